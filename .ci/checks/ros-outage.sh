#!/bin/bash
# Peers that die, and servers that return after their DDS lease has ended.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_{dead_peers,outage}.py
