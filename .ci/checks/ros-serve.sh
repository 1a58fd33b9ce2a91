#!/bin/bash
# ExecuteTree, a declared action, and a thousand goals with random cancels.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_serve.py
