#!/bin/bash
# Every conformance case, through the command.
set -euo pipefail
python3 "$SHARED/conformance/run.py" "$TICKWOOD"
