#!/usr/bin/env bash
# For each of Nav2's releases: `models` has every node and port of its own models, our layouts are
# those of its interface files, and its trees load, drive the simulated robot, replay and are verified.
set -euo pipefail
unset ROS_DISTRO AMENT_PREFIX_PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0 trees=0 layouts=0
fail() {
  echo "FAIL $1"
  failures=$((failures + 1))
}

for distro in humble jazzy kilted lyrical; do
  release=$SHARED/nav2/$distro
  "$TICKWOOD" models --distro "$distro" >"$scratch/ours.xml"
  python3 - "$release/nav2_tree_nodes.xml" "$scratch/ours.xml" <<'PY' || fail "$distro: models"
import sys
from xml.etree import ElementTree

theirs, ours = (
    {node.get("ID"): {port.get("name") for port in node} for node in ElementTree.parse(file).getroot()[0]}
    for file in sys.argv[1:]
)
missing = {id: ports - ours.get(id, set()) for id, ports in theirs.items() if id not in ours or ports - ours[id]}
print(f"{len(theirs) - len(missing)} of {len(theirs)} nodes", missing or "")
sys.exit(bool(missing))
PY

  # Comments, constants and default values do not travel.
  fields() { "$TICKWOOD" interface "$@" 2>/dev/null | awk '!/=/ { print $1, $2 }'; }
  for file in "$release"/interfaces/nav2_msgs/{action,srv}/*; do
    type=${file#"$release/interfaces/"} type=${type%.*}
    ours=$(fields "$type" --distro "$distro") || continue
    layouts=$((layouts + 1))
    [[ $ours == "$(fields "$type" --interfaces "$release/interfaces" --interfaces "$SHARED/nav2/common")" ]] ||
      fail "$distro: the layout of $type"
  done

  for tree in "$release"/trees/*.xml; do
    name="$distro/$(basename "$tree")"
    trees=$((trees + 1))
    report=$("$TICKWOOD" check "$tree" --distro "$distro" 2>&1) || fail "$name: check"
    [[ $report != *unknown-node* ]] || fail "$name: an unknown node"

    # `follow_point` keeps a metre from its goal for ever, and the calibration drives squares.
    goals=(--goal '2;1;1.5') end='2 1 0.1' limit=60 expected=0
    case $name in
      *through_poses*) goals=(--goal '0;2;0' "${goals[@]}") ;;
      *follow_point*) end='1.1 0.55 0.15' limit=8 expected=timeout ;;
      *odometry_calibration*) goals=() end='0 0 3' limit=400 ;;
    esac
    # The decorators that look outside the tree are the ones at which a replay could diverge.
    record=()
    ! grep -qE '<(DistanceController|SpeedController|GoalUpdater|PathLonger)' "$tree" || record=(--record "$scratch/run.rec")
    status=0
    "$TICKWOOD" run "$tree" --distro "$distro" "${goals[@]}" --fast --time-limit $limit \
      --poses "$scratch/poses.csv" "${record[@]}" >"$scratch/run.txt" 2>&1 || status=$?
    [[ $expected == timeout ]] && grep -qi 'time limit' "$scratch/run.txt" && status=timeout
    [[ $status == "$expected" ]] || fail "$name: run exits $status"
    tail -1 "$scratch/poses.csv" | awk -F, -v end="$end" \
      'BEGIN { split(end, e, " ") } { exit !(($2 - e[1]) ^ 2 + ($3 - e[2]) ^ 2 <= e[3] ^ 2) }' ||
      fail "$name: the robot ends at $(tail -1 "$scratch/poses.csv")"

    ((${#record[@]} == 0)) || report=$("$TICKWOOD" replay "$scratch/run.rec" 2>&1) || fail "$name: replay: $report"

    status=0
    report=$("$TICKWOOD" verify "$tree" --distro "$distro" --max-states 100 2>&1) || status=$?
    ((status == 0 || status == 4)) || fail "$name: verify exits $status: $report"
  done

  for default in to_pose through_poses; do
    "$TICKWOOD" verify "$release/trees/navigate_${default}_w_replanning_and_recovery.xml" --distro "$distro" \
      --max-time 100 --exclusive FollowPath,Spin,BackUp >"$scratch/verify.txt" 2>&1 ||
      fail "$distro: verify of navigate_$default: $(tail -5 "$scratch/verify.txt")"
  done
done

"$TICKWOOD" test examples/nav2 --distro jazzy

echo "$trees trees and $layouts layouts; $failures failures"
((trees > 40 && layouts > 70 && failures == 0))
