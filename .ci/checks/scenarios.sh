#!/usr/bin/env bash
# The example mission has no findings, and its scenarios pass and run every node.
set -euo pipefail
"$TICKWOOD" check examples/relay/tree/main.xml --strict
"$TICKWOOD" test examples/relay --min-coverage 100 --min-outcome-coverage 70
