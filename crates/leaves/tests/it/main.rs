//! Tests of the leaves, over the in-process transport.

mod action_leaf;
mod commands;
mod other_leaves;
mod publisher_loss;
mod rig;
mod soak;
mod user_reports;

use tickwood_transport::Action;
use tickwood_transport::msgs::{Float64, Int32};

struct Count;

impl Action for Count {
    const TYPE: &'static str = "demo/action/Count";
    type Goal = Int32;
    type Result = Float64;
    type Feedback = Int32;
}
