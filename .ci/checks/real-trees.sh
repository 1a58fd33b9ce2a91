#!/usr/bin/env bash
# `check` finds no error in real teams' trees, except in the files listed as broken, and each of
# those fails for its stated reason. `convert` turns every file into one that shows the same trees.
set -euo pipefail

# A file, and the code of the error that it must draw.
declare -A broken=(
  # These include a file that their repository does not have.
  [AutoAPMS__auto-apms/1.0.0/auto_apms_examples/config/behavior_tree/px4/relative_goto/project.btproj]=unreadable-file
  [memristor__mep3/2022/mep3_behavior/assets/strategies/strategy.xml]=unreadable-file
  [memristor__mep3/2022/mep3_behavior/assets/tasks/example_moving.xml]=unreadable-file
  [memristor__mep3/2022/mep3_behavior/assets/tasks/example_scoreboard.xml]=unreadable-file
  # This one has a text in double quotes, which BehaviorTree.CPP's scripts lack too.
  [PickNikRobotics__moveit_pro_example_ws/src/factory_sim/objectives/plan_and_execute_with_world_vertical_orientation.xml]=script-syntax
)

tickwood=$(realpath "$TICKWOOD")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r --no-preserve=mode "$SHARED/trees/." "$scratch"
cd "$scratch"

files=0 failures=0
fail() {
  echo "FAIL $1"
  failures=$((failures + 1))
}

while IFS= read -r file; do
  files=$((files + 1))
  status=0
  report=$("$tickwood" check "$file" 2>&1) || status=$?
  code=${broken[$file]:-}
  if [[ -z $code && $status != 0 ]]; then
    fail "$file: check exits $status"
    grep -A6 '^error' <<<"$report" || true
  elif [[ -n $code && ($status != 1 || $report != *"error[$code]"*) ]]; then
    fail "$file: check exits $status, and should report $code"
  fi

  before=$("$tickwood" show "$file" 2>/dev/null || echo refused)
  "$tickwood" convert "$file" >"$file.v4" 2>/dev/null || fail "$file: convert refuses it"
  after=$("$tickwood" show "$file.v4" 2>/dev/null || echo refused)
  [[ $before == "$after" ]] || fail "$file: convert changes its trees"
done < <(find . \( -name '*.xml' -o -name '*.btproj' \) -printf '%P\n' | sort)

echo "$files files, ${#broken[@]} of them broken; $failures failures"
((files > 100 && failures == 0))
