#!/bin/bash
# Builds leaves.cpp against two installations, and runs the two programs in turns.
# usage: compare.sh TICKWOOD_PREFIX BEHAVIORTREE_CPP_PREFIX
set -euo pipefail

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
for side in 1 2; do
  cmake -S "$(dirname "$0")" -B "$out/$side" -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="${!side}" >/dev/null
  cmake --build "$out/$side" >/dev/null
done
# A shared host slows either program by half for seconds at a time, so each side's best turn counts.
for _ in {1..15}; do echo "$("$out/1/leaves") $("$out/2/leaves")"; done | awk '
  { printf "tickwood %d ns, BehaviorTree.CPP %d ns\n", $1, $2 }
  NR == 1 || $1 < ours { ours = $1 }
  NR == 1 || $2 < theirs { theirs = $2 }
  END { printf "best: tickwood %d ns, BehaviorTree.CPP %d ns, ratio %.2f\n", ours, theirs, theirs / ours }'
