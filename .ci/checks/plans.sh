#!/bin/bash
# Executes the public PDDL plans, refuses the broken ones, and plans the PlanSys2 examples.
set -euo pipefail
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

fail() { echo "plans: $*" >&2; exit 1; }
plan() {
  local case=$SHARED/pddl/$1
  shift
  "$TICKWOOD" plan "$case/domain.pddl" "$case/problem.pddl" --fast --quiet "$@" >"$out/stdout"
}
makespan() { tr '[]' '::' <"$1" | awk -F: '$1 + $3 > end { end = $1 + $3 } END { print end + 0 }'; }
steps() { cut -d: -f2 "$1" | sort; }

count=0
for file in "$SHARED"/pddl/*/plan.txt; do
  case=$(basename "$(dirname "$file")")
  plan "$case" --plan "$file" --executed "$out/ran" || fail "$case did not reach its goal"
  diff <(steps "$file") <(steps "$out/ran") || fail "$case ran other steps or durations"
  planned=$(makespan "$file") ran=$(makespan "$out/ran")
  awk "BEGIN { exit !($ran <= $planned * 1.02 + 0.1) }" || fail "$case took $ran s, not $planned s"
  plan "$case" --plan "$out/ran" --dry-run || fail "$case ran an invalid schedule"
  echo "$case: planned $planned s, executed $ran s"
  count=$((count + 1))
done
[ "$count" -ge 10 ] || fail "found only $count plans"

refuses() {
  local status=0
  plan "$1" --plan "$SHARED/pddl/$1/broken.txt" 2>"$out/stderr" || status=$?
  [ "$status" = 2 ] || fail "$1/broken.txt exited with $status"
  grep -q "$2" "$out/stderr" || fail "$1/broken.txt: wrong cause: $(cat "$out/stderr")"
}
refuses patrol 'goal: (patrolled wp4) is false'
refuses bt-factory 'step 4, .*at start .*(robot_at r2d2 steering_wheels_zone) .*(robot_available r2d2)'
refuses road-trip '(move herbie rp0 wp3).*(fuel_level herbie).* 0.3333.* 0.5215'
refuses matchcellar '(mend_fuse fuse2 match0), at 12.002 s: over all condition (light match0)'

for case in simple cascade patrol bt-wheel bt-factory road-trip; do
  plan "$case" --time-limit 150 || fail "$case was not solved without a plan"
  echo "$case: $(tail -n 1 "$out/stdout")"
done
