#!/bin/bash
# The node notices the end of a DDS thread, and any thread may fetch unhurried messages.
# These tests open sockets, so `cargo test` leaves them out.
set -euo pipefail
.ci/netns.sh cargo test --locked --offline --lib -- --ignored dds:: | grep 'ok. 2 passed'
