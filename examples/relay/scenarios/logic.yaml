# The tree's logic alone: every path takes a second.
version: 1
tree: ../tree/main.xml
mocks:
  WaitStart: SUCCESS
  FollowPath: {delay: 1000}

scenarios:
  - name: nothing moves before the start signal
    mocks:
      WaitStart: {from: {5000: SUCCESS}}
    expect:
      never: [{start: FollowPath, to: 4999}]

  - name: each ball goes from its rack to its goal
    expect:
      order:
        - {start: to the rack, with: {path_index: 0}}
        - {start: to the goal, with: {path_index: 1}}
        - {start: to the rack, with: {path_index: 2}}
        - {start: to the goal, with: {path_index: 3}}
        - {start: to the rack, with: {path_index: 4}}
        - {start: to the goal, with: {path_index: 5}}
      time: {from: 11900, to: 11900}

  - name: a ball that is not delivered scores nothing
    mocks:
      "path:second ball/to the goal": FAILURE
    expect:
      status: FAILURE
      entries: {score: 1}
      never: [start: third ball]

  - name: a slow gate is left after 3.5 s
    mocks:
      "name:through the gate": RUNNING
    expect:
      status: FAILURE
      order:
        - {start: through the gate, from: 7900}
        - {halt: through the gate, to: 11400}
      count: [{success: back off, times: 3}]
