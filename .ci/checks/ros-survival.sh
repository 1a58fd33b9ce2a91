#!/bin/bash
# Over DDS: a clean-up after a signal, an edit beside a running goal, and a resume after `kill -9`.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_survival.py
