# The whole round, driven by the simulated robot.
version: 1
mission: ..

scenarios:
  - name: backs off from the shut gate and gets home
    expect:
      entries: {score: 3}
      order:
        - halt: through the gate
        - success: back off
        - success: through the gate
      pose: {x: 0.5, y: 0.9, theta: 0, within: 0.02}
      at_rest: true

  - name: passes an open gate at once
    simulator: {obstacle.radius: 0}
    expect:
      never: [start: back off]

  - name: gives up clear of a gate that never opens
    simulator: {obstacle.duration_sec: 0}
    expect:
      status: FAILURE
      count: [{start: through the gate, times: 3}]
      never: [start: round the pylon]
      pose: {x: 2.4, y: 1.4}
      at_rest: true
