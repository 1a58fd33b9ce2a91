version: 1
EStop:     {subscribe: /estop, type: std_msgs/msg/Bool}
Battery:   {subscribe: /battery, type: std_msgs/msg/Float64}
NextOrder: {subscribe: /orders, type: warehouse_msgs/msg/Order}
Drive:     {action: /drive, type: warehouse_msgs/action/Drive}
Pick:      {action: /pick, type: warehouse_msgs/action/Pick}
StowArm:   {action: /stow_arm, type: warehouse_msgs/action/Run}
Charge:    {action: /charge, type: warehouse_msgs/action/Run}
