#!/bin/bash
# The example mission, killed at 100 random moments and resumed, always ends with the right score.
set -euo pipefail
python3 tests/resume/kill.py "$TICKWOOD"
