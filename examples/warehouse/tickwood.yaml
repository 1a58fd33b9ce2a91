version: 1
trees: trees
main: Shift
ros_nodes: nodes.yaml
interfaces: interfaces

verify:
  # The base never moves while the arm does, and the robot charges only at rest.
  exclusive:
    - [Drive, Pick, StowArm, Charge]
  output:
    charge: [0.1, 0.9]
    order:
      - {picks: []}
      - {picks: [{shelf: aisle1, item: bolts}, {shelf: aisle2, item: nuts}]}
