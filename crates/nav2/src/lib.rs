//! Navigation2's control nodes and decorators, those that need no ROS.
//!
//! They use only tickwood's public API, so they are also examples of how to write one.

mod distro;
mod nonblocking_sequence;
mod persistent_sequence;
mod pipeline_sequence;
mod rate_controller;
mod read_once;
mod recovery_node;
mod round_robin;
mod single_trigger;

pub use distro::Distro;
use tickwood::Registry;

/// Chooses the release whose rules the nodes follow: `distro`, else the one that `ROS_DISTRO` names.
pub fn choose_distro(registry: &mut Registry, distro: Option<Distro>) {
    let name = distro.map(|it| it.to_string()).or_else(|| std::env::var("ROS_DISTRO").ok());
    registry.set_distro(name.as_deref().filter(|name| !name.trim().is_empty()));
}

/// Adds `PipelineSequence`, `RecoveryNode`, `RoundRobin`, `NonblockingSequence`,
/// `PersistentSequence`, `RateController` and `SingleTrigger`.
///
/// Unless a release is [chosen](choose_distro), a tree's files must tell it: v3 means Humble, and
/// `wrap_around` the newest. A tree whose result still depends on the release does not load.
pub fn register(registry: &mut Registry) {
    registry
        .add_control::<pipeline_sequence::PipelineSequence>("PipelineSequence")
        .rearranges()
        .pure()
        .description("A Sequence that keeps ticking the children before the running one.");
    registry
        .add_control::<recovery_node::RecoveryNode>("RecoveryNode")
        .children(2..=2)
        .by_distro(read_once::check)
        .pure()
        .description("Runs the first child; after a failure, the second and then the first again.");
    registry
        .add("RoundRobin", round_robin::definition())
        .pure()
        .description("A Fallback that starts after the child that last succeeded.");
    registry
        .add_control::<nonblocking_sequence::NonblockingSequence>("NonblockingSequence")
        .rearranges()
        .by_distro(distro::check_new_nodes)
        .pure()
        .description("Ticks every child on each tick, until one fails or all succeed together.");
    registry
        .add_control::<persistent_sequence::PersistentSequence>("PersistentSequence")
        .by_distro(distro::check_new_nodes)
        .pure()
        .description("A Sequence whose place is kept in an entry.");
    registry
        .add_decorator::<rate_controller::RateController>("RateController")
        .by_distro(read_once::check)
        .pure()
        .description("Runs its child again at a limited rate, and is RUNNING in between.");
    registry
        .add_decorator::<single_trigger::SingleTrigger>("SingleTrigger")
        .pure()
        .description("Runs its child once, then fails until it is reset.");
}
