# The settings of every tickwood command in this folder. Paths are relative to this file.
version: 1

# distro: jazzy             # Your Nav2 release, if not ROS_DISTRO.
# ros_nodes: [nodes.yaml]   # ROS 2 actions, services and topics, declared as leaves.
# interfaces: [interfaces]  # Folders with their .msg, .srv and .action files.
# plugins: [leaves.py]      # Your own nodes.
# given: [goal]             # Entries that your program writes.

# What `tickwood verify` proves of every run.
verify:
  only_after:
    - [to_home, to_shelf]
