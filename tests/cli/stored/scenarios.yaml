version: 1
mission: .
entries: {item: cup}
mocks:
  Grip: {delay: 30}
scenarios:
  - name: it grips, and sets off
    writes: [{at: 10, set: {item: plate}}]
    expect:
      status: SUCCESS
      entries: {item: plate}
      always: item != 'fork'
      at_rest: true
      pose: {x: 0, y: 0, within: 0.1}
  - name: it gives up
    mocks:
      Grip: {statuses: [FAILURE]}
    expect: {status: FAILURE}
