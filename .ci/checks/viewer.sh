#!/bin/sh
# Drives the viewer in headless Chromium, and opens it in Firefox.
exec python3 -m unittest discover --start-directory crates/monitor/checks --pattern 'test_viewer*.py' "$@"
