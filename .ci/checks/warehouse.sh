#!/usr/bin/env bash
# The warehouse example does what its README says.
set -euo pipefail
cd examples/warehouse
"$TICKWOOD" check --strict
"$TICKWOOD" check plan/move.xml --given arg1 --strict
"$TICKWOOD" test --min-coverage 100
"$TICKWOOD" verify --max-time 300
ran=$("$TICKWOOD" plan plan/domain.pddl plan/problem.pddl --trees plan --mocks plan/blocked.json --replan 2 --fast)
echo "$ran"
[ "$(grep -c aisle1 <<<"$ran")" = 1 ]
grep -q 'goal reached: 3 steps.* 1 replans' <<<"$ran"
