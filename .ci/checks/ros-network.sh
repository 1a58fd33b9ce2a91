#!/bin/bash
# Two hosts with packet loss and partitions, and discovery without multicast.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_network.py
