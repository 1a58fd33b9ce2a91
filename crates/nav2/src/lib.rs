//! Navigation2's control nodes and decorators, those that need no ROS.
//!
//! They use only tickwood's public API, so they are also examples of how to write one.

mod nonblocking_sequence;
mod persistent_sequence;
mod pipeline_sequence;
mod rate_controller;
mod recovery_node;
mod round_robin;
mod single_trigger;

use tickwood::Registry;

/// Adds `PipelineSequence`, `RecoveryNode`, `RoundRobin`, `NonblockingSequence`,
/// `PersistentSequence`, `RateController` and `SingleTrigger`.
pub fn register(registry: &mut Registry) {
    registry
        .add_control::<pipeline_sequence::PipelineSequence>("PipelineSequence")
        .pure()
        .description("A Sequence that keeps ticking the children before the running one.");
    registry
        .add_control::<recovery_node::RecoveryNode>("RecoveryNode")
        .children(2..=2)
        .pure()
        .description("Runs the first child; after a failure, the second and then the first again.");
    registry
        .add_control::<round_robin::RoundRobin>("RoundRobin")
        .pure()
        .description("A Fallback that starts after the child that last succeeded.");
    registry
        .add_control::<nonblocking_sequence::NonblockingSequence>("NonblockingSequence")
        .pure()
        .description("Ticks every child on each tick, until one fails or all succeed together.");
    registry
        .add_control::<persistent_sequence::PersistentSequence>("PersistentSequence")
        .pure()
        .description("A Sequence whose place is kept in an entry.");
    registry
        .add_decorator::<rate_controller::RateController>("RateController")
        .pure()
        .description("Runs its child again at a limited rate, and is RUNNING in between.");
    registry
        .add_decorator::<single_trigger::SingleTrigger>("SingleTrigger")
        .pure()
        .description("Runs its child once, then fails until it is reset.");
}
