#!/bin/bash
# Plays PlanSys2 performers against `tickwood plan --ros`, over DDS.
set -euo pipefail
.ci/netns.sh python -m pytest -q -p no:cacheprovider tests/ros/plan_checks.py
