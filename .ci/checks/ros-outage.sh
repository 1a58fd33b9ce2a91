#!/bin/bash
# Peers that die, servers that return after their DDS lease has ended, and the loss of a DDS thread.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_{dead_peers,outage}.py
.ci/netns.sh cargo test --locked --offline --lib -- --ignored dds::participant
