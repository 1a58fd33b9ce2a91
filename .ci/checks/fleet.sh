#!/bin/bash
# Runs the bt-factory plan on performer processes over DDS, and kills one in mid-action.
set -euo pipefail
[ "${1:-}" = inside ] || exec .ci/netns.sh bash "$0" inside

out=$(mktemp -d)
declare -A pid
trap 'kill -KILL "${pid[@]}" 2>/dev/null || true; rm -rf "$out"' EXIT
factory=$SHARED/pddl/bt-factory

fail() { echo "fleet: $*" >&2; tail -n 60 "$out"/*.log >&2; exit 1; }
await() {
  for _ in $(seq 1200); do "$@" && return; sleep 0.05; done
  fail "timed out waiting for: $*"
}
# Starts the performer $1 of the action $2, whose tree sleeps for $3 ms.
performer() {
  echo "<root BTCPP_format='4'><BehaviorTree ID='Work'><Sleep msec='$3'/></BehaviorTree></root>" >"$out/$1.xml"
  "$TICKWOOD" bt-action --ros-args -r "__node:=$1" -p "action_name:=$2" \
    -p "bt_xml_file:=$out/$1.xml" -p rate:=50.0 -p bt_file_logging:=true \
    -p "bt_log_directory:=$out/logs" >"$out/$1.log" 2>&1 &
  pid[$1]=$!
  disown
}
# Each activation leaves one log, so the performers themselves count what ran.
activations() { find "$out/logs" -path "*/$1/*.btlog" 2>/dev/null | wc -l; }
has_run() { [ "$(activations "$1")" -gt 0 ]; }
plan() {
  "$TICKWOOD" plan "$factory/domain.pddl" "$factory/problem.pddl" "$@" >"$out/result" 2>"$out/plan.log"
}
execute() { plan --plan "$factory/plan.txt" --ros --silence-limit 10 --executed "$out/ran" "$@"; }
steps() { grep -v '^;' "$1" | cut -d: -f2 | cut -d'[' -f1 | sort; }
# Executes the plan with the performer $1 of `assemble`, and kills it once it is at work.
execute_and_kill() {
  performer "$1" assemble 600000
  execute "${@:2}" &
  pid[executor]=$!
  await has_run "$1"
  kill -KILL "${pid[$1]}"
  unset "pid[$1]"
}
await_executor() {
  local executor=${pid[executor]}
  unset "pid[executor]"
  wait "$executor"
}

performer mover move 100
performer carrier transport 100
performer fitter assemble 100
execute || fail "the plan failed"
diff <(steps "$factory/plan.txt") <(steps "$out/ran") || fail "other steps ran"
[ "$(activations '*')" = 19 ] || fail "19 steps caused $(activations '*') activations"
plan --plan "$out/ran" --any-duration --dry-run || fail "the executed schedule is invalid"
echo "three performers: 19 steps, 19 activations, a valid schedule"
kill -KILL "${pid[fitter]}"
unset "pid[fitter]"

execute_and_kill victim
status=0
await_executor || status=$?
[ "$status" = 1 ] || fail "exit status $status after a kill"
grep 'error: .*(assemble .*victim has shown no sign of work' "$out/plan.log" || fail "no cause"
[ "$(activations victim)" = 1 ] || fail "the victim ran $(activations victim) times"

rm -r "$out/logs"
execute_and_kill second_victim --replan 1
performer spare assemble 100
await_executor || fail "replanning failed"
grep 'goal reached.* 1 replans' "$out/result" || fail "no replan"
[ "$(activations spare)" = 3 ] || fail "three cars took $(activations spare) assemblies"
plan --plan "$out/ran" --any-duration --dry-run || fail "the replanned schedule is invalid"
