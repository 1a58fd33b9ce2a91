//! What can be tested without a network. The checks against DDS peers are in `tests/ros`.

mod args;
