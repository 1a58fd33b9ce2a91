#!/bin/bash
# Records a run over DDS, and replays it with no server: both must log the same transitions.
set -euo pipefail
if [ "${1:-}" != --isolated ]; then
  exec sh .ci/netns.sh bash "$0" --isolated
fi
out=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$out"' EXIT
cd "$out"

mkdir -p mission/{tree,control,path/trajectory}
printf '0,0,0\n1000,0,0\n' >mission/path/trajectory/0.csv
printf '0.2,0.3,0\n' >mission/path/trajectory/1.csv
# A loaded machine must not pass for a stale pose or a blocked robot.
cat >mission/control/config.yaml <<'YAML'
simple_pure_pursuit:
  ros__parameters:
    path.follow:
      abort: {pose_timeout_sec: 100.0, blocked_timeout_sec: 100.0}
      goal.dist_threshold: 0.1
      velocity.max_linear: 0.3
YAML
cat >mission/tree/main.xml <<'XML'
<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Sequence>
      <WaitStart/>
      <Inverter><FollowPath name="rejected" path_index="9" failure_reason="{why}"/></Inverter>
      <ScriptCondition code="why != ''"/>
      <Inverter><Timeout msec="500"><FollowPath name="halted" path_index="0"/></Timeout></Inverter>
      <FollowPath name="arrives" path_index="{last}"/>
    </Sequence>
  </BehaviorTree>
</root>
XML

"$TICKWOOD" pursuit mission --simulate &
server=$!
"$TICKWOOD" run mission --ros --set last=1 --time-limit 100 --record run.jsonl --log run.txt
kill "$server"
wait "$server" || true

"$TICKWOOD" replay run.jsonl --log replay.txt | tee verdict
grep -q '^identical: ' verdict
grep -q 'halted  *RUNNING -> IDLE' run.txt
# Each log counts time from when it was opened.
diff <(cut -d] -f2- run.txt) <(cut -d] -f2- replay.txt)
