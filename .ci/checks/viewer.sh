#!/bin/sh
# Drives the viewer in headless Chromium.
exec python3 crates/monitor/checks/test_viewer.py
