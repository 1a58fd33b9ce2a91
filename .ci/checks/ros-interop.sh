#!/bin/bash
# Goals, topics, parameters and the node graph, against Cyclone DDS and Fast DDS.
set -euo pipefail
.ci/netns.sh pytest -q -p no:cacheprovider --tb=short tests/ros/test_{goals,topics,declared,pursuit,nav2}.py
