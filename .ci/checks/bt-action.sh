#!/bin/bash
# Plays PlanSys2's executor and a lifecycle manager against `tickwood bt-action`, over DDS.
set -euo pipefail
.ci/netns.sh python -m pytest -q -p no:cacheprovider tests/ros/bt_action_checks.py
