initial_pose:
  x: 0.5 # m
  y: 0.4 # m
  yaw: 0.0 # degrees
