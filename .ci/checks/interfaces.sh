#!/bin/bash
# Reads every public interface file, and compares our encodings with those of rosbags.
set -euo pipefail
python3 tests/interfaces/compare.py "$TICKWOOD" "$SHARED/interfaces"
