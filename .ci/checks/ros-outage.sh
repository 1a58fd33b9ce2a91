#!/bin/bash
# Servers that return after their DDS lease has ended.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_outage.py
