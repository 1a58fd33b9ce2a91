#!/bin/bash
# Loads this folder's plugins into each command that takes one.
# usage: commands.sh TICKWOOD BUILD_FOLDER
set -euo pipefail

tickwood=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
cd "$2"
tree=$here/test_plugin.xml
tutorial=$here/../../examples/tutorial.xml

# usage: expect STATUS PATTERN ARGUMENT…
expect() {
  local status=0
  "$tickwood" "${@:3}" --plugin ./libtest_plugin.so --plugin ./libtutorial_nodes.so >log 2>&1 || status=$?
  if [ "$status" != "$1" ] || ! grep -q -- "$2" log; then
    echo "tickwood ${*:3}: expected the status $1 and '$2', but got $status and:"
    cat log
    exit 1
  fi
}

expect 0 '<Decorator ID="Twice"' models
expect 0 '' check "$tree"
expect 0 SUCCESS run "$tree"
expect 3 'the entry \[goal\]' run "$tree" --tree Throws
expect 1 'why: `Follow.*failed.*: there is no route' run "$tree" --tree Lost
expect 0 'linear 0.5' run "$tutorial" --fast --record command.jsonl
expect 0 'count 3' trace "$tree" --tree Counts --ticks 3
expect 0 'count 3' bench "$tree" --tree Counts --ticks 3
expect 0 '' verify "$tree" --tree Counts

rm -f counts.json
expect 1 'count 2' run "$tree" --tree Counts --fast --checkpoint counts.json --time-limit 0.005
expect 0 'count 3' run "$tree" --tree Counts --fast --checkpoint counts.json --resume
[ "$(grep -c '^count ' log)" = 1 ]

printf 'version: 1\ntree: %s\nscenarios:\n  - name: arrives\n    expect: {status: SUCCESS}\n' "$tutorial" >scenario.yaml
expect 0 'linear 0.5' test scenario.yaml

mkdir -p steps
cp "$tutorial" steps/approach.xml
echo '(define (domain d) (:predicates (near)) (:action approach :parameters () :effect (near)))' >domain.pddl
echo '(define (problem p) (:domain d) (:init) (:goal (near)))' >problem.pddl
expect 0 'linear 0.5' plan domain.pddl problem.pddl --trees steps --fast

# Neither recording needs the plugin again.
./record ./libtutorial_nodes.so "$tutorial" program.jsonl
"$tickwood" replay command.jsonl
"$tickwood" replay program.jsonl
