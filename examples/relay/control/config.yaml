# Only what differs from the defaults, which docs/pursuit.md lists.
simple_pure_pursuit:
  ros__parameters:
    path:
      follow:
        lookahead_distance: 0.35
        gain:
          rotate: 4.0
        stop:
          mode: velocity_ff
          velocity_ff:
            max_deceleration: 1.5
