//! Tests of the monitors on real trees. `checks/` has those that need an independent client.

#[cfg(feature = "groot2")]
mod groot2;
mod logs;
mod overload;
mod reading;
mod statistics;
#[cfg(feature = "web")]
mod viewer;
mod why;

use tickwood::{Registry, Status, Tree, VirtualClock};
use tickwood_monitor::Transition;

const HANG: &str = r#"<Sleep msec="1000"/>"#;

/// A tree whose main tree is `body`, on a virtual clock.
fn tree(body: &str) -> (Tree, VirtualClock) {
    tree_with(body, "")
}

fn tree_with(body: &str, other_trees: &str) -> (Tree, VirtualClock) {
    let xml = format!(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
             <BehaviorTree ID="Main">{body}</BehaviorTree>{other_trees}</root>"#
    );
    let clock = VirtualClock::new();
    (Registry::new().load_text(&xml).unwrap().instantiate().with_clock(clock.clone()), clock)
}

/// A tree with one node more than 16 bits can number.
fn oversized() -> Tree {
    tree(&format!("<Sequence>{}</Sequence>", "<AlwaysSuccess/>".repeat(65_535))).0
}

fn steps(transitions: &[Transition]) -> Vec<(u32, Status)> {
    transitions.iter().map(|transition| (transition.uid, transition.to)).collect()
}

const READABLE: &[&str] = if cfg!(feature = "sqlite") { &["btlog", "db3"] } else { &["btlog"] };
