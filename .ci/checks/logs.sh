#!/bin/sh
# Reads the logs with independent readers, also after kill -9 and on a full disk.
exec python3 crates/monitor/checks/test_logs.py
