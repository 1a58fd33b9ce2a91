#!/bin/bash
# Fifty cold starts against each DDS peer, and servers that die.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_discovery.py
