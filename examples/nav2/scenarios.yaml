version: 1
tree: navigate.xml
mission: .
entries: {goal: "2;1;0"}

scenarios:
  - name: arrives without a recovery
    expect:
      status: SUCCESS
      never: [{start: ClearEntireCostmap}]
      pose: {x: 2, y: 1, within: 0.1}

  - name: backs up and spins when the robot makes no progress
    simulator: {follow_path.error_code: 105, follow_path.failures: 2}
    expect:
      status: SUCCESS
      order: [{success: BackUp}, {success: Spin}, {success: FollowPath}]

  - name: gives up at once on an occupied goal
    simulator: {compute_path_to_pose.error_code: 206}
    expect:
      status: FAILURE
      entries: {planner_error: 206}
      never: [{start: BackUp}, {start: FollowPath}]

  - name: drives to a new goal
    writes: [{at: 2000, set: {goal: "0;2;0"}}]
    expect:
      status: SUCCESS
      pose: {x: 0, y: 2, within: 0.1}

  - name: stops when it is halted
    limit: 2000
    expect: {status: RUNNING, at_rest: true}
