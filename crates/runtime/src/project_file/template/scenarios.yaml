# `tickwood test` runs these on the simulator.
version: 1
mission: ..

scenarios:
  - name: drives to the shelf and back
    expect:
      order:
        - success: to_shelf
        - success: to_home
      pose: {x: 0, y: 0}
      at_rest: true
