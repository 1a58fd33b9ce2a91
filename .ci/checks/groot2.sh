#!/bin/sh
# Talks to the Groot2 server through libzmq, as Groot2 does.
exec python3 crates/monitor/checks/test_groot2.py
