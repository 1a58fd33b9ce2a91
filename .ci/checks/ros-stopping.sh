#!/bin/bash
# Velocities, stalled ticks, lost guards and TwistStamped, against Cyclone DDS and Fast DDS.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_stopping.py
