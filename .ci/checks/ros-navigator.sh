#!/bin/bash
# The navigator on Jazzy's files: recoveries, pre-emption, cancels, dead peers and the lifecycle.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_navigator.py
