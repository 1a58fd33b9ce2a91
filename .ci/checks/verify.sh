#!/bin/bash
# Proves properties of the example mission, and explores Navigation2's default tree.
set -euo pipefail

"$TICKWOOD" verify examples/relay/tree/main.xml --set score=0 --max-time 100 \
  --exclusive FollowPath,FollowPath --only-after FollowPath,WaitStart --invariant 'score <= 3'

nav2=$SHARED/trees/ros-navigation__navigation2/main/nav2_bt_navigator/behavior_trees
"$TICKWOOD" verify "$nav2/navigate_to_pose_w_replanning_and_recovery.xml" --distro lyrical --max-time 100 \
  --exclusive FollowPath,Spin,BackUp
