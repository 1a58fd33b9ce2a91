#!/bin/bash
# The node notices the end of a DDS thread. The test opens sockets, so `cargo test` leaves it out.
set -euo pipefail
.ci/netns.sh cargo test --locked --offline --lib -- --ignored dds::participant | grep 'ok. 1 passed'
