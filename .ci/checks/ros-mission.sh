#!/bin/bash
# The example mission over DDS, and a thousand goals that are halted at random.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_{mission,soak}.py
