# One order of two lines comes at the start. Undisturbed, the robot stows its arm until 1 s, drives until 6 s,
# picks until 9 s, stows until 10 s, does the same in aisle2 until 19 s, and reaches packing at 24 s.
version: 1
tree: ../trees/shift.xml
entries: {pressed: false, charge: 0.9}
mocks:
  EStop: SUCCESS
  Battery: SUCCESS
  NextOrder:
    from: {0: SUCCESS, 2000: RUNNING}
    outputs:
      message: {picks: [{shelf: aisle1, item: bolts}, {shelf: aisle2, item: nuts}]}
  Drive: {delay: 5000}
  Pick: {delay: 3000}
  StowArm: {delay: 1000}
  Charge: {delay: 10000, on_success: "@charge := 1.0"}

scenarios:
  - name: fills an order, and waits for the next
    limit: 30000
    expect:
      status: RUNNING
      order:
        - {start: Drive, with: {to: aisle1}}
        - {start: Pick, with: {item: bolts}}
        - {start: Drive, with: {to: aisle2}}
        - {start: Pick, with: {item: nuts}}
        - {start: Drive, with: {to: packing}}
      never:
        - start: Charge

  - name: the e-stop halts a drive at once
    writes:
      - {at: 3000, set: {pressed: true}}
    expect:
      status: FAILURE
      time: {to: 3000}
      order:
        - halt: Drive

  - name: the e-stop halts a pick, and the clean-up does not move the arm
    writes:
      - {at: 7000, set: {pressed: true}}
    expect:
      status: FAILURE
      order:
        - {halt: Pick, to: 7000}
      never:
        - start: stow

  - name: a silent e-stop counts as pressed
    mocks:
      EStop: {from: {0: SUCCESS, 3000: FAILURE}}
    expect:
      status: FAILURE
      order:
        - {halt: Drive, to: 3000}

  - name: a jammed pick is cleaned up before each new attempt
    mocks:
      Pick: RUNNING
    expect:
      status: FAILURE
      entries: {arm_out: false}
      count:
        - {halt: Pick, times: 3}
        - {success: stow, times: 3}

  - name: a low battery interrupts a pick, and the order goes on after charging
    writes:
      - {at: 16000, set: {charge: 0.1}}
    limit: 50000
    expect:
      status: RUNNING
      order:
        - halt: Pick
        - success: stow
        - {start: Drive, with: {to: charger}}
        - success: Charge
        - {start: Drive, with: {to: aisle2}}
        - success: Pick
        - {start: Drive, with: {to: packing}}
      count:
        - {start: Drive, with: {to: aisle1}, times: 1}

  - name: an item that is on board is not picked again after charging
    writes:
      - {at: 9500, set: {charge: 0.1}}
    limit: 50000
    expect:
      status: RUNNING
      count:
        - {success: Charge, times: 1}
        - {start: Pick, with: {item: bolts}, times: 1}
        - {start: Pick, with: {item: nuts}, times: 1}

  - name: the robot does not drive with its arm out
    mocks:
      "name:stow": FAILURE
    expect:
      status: FAILURE
      count:
        - {start: Drive, times: 1}
