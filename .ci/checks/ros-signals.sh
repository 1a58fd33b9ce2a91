#!/bin/bash
# Fifty pauses and a hundred bursts of signals, each while the robot drives.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_signals.py
