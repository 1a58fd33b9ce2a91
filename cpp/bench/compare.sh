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
for _ in 1 2 3 4 5; do
  ours=$("$out/1/leaves")
  theirs=$("$out/2/leaves")
  awk "BEGIN { printf \"tickwood %d ns, BehaviorTree.CPP %d ns, ratio %.2f\n\", $ours, $theirs, $theirs / $ours }"
done
