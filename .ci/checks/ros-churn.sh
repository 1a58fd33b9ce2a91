#!/bin/bash
# Ten thousand endpoints that come and go, killed peers, and requests to a node that is starting.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_churn.py
