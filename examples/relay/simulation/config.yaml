simulator:
  ros__parameters:
    noise:
      seed: 1
      slip: 0.05
    # The gate on path 7. It opens 3.5 s after the robot first touches it.
    obstacle:
      x: 3.05
      y: 1.4
      radius: 0.15
      duration_sec: 3.5
