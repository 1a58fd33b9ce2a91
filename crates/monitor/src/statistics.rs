//! Counts and tick times per node.

use std::fmt;
use std::time::{Duration, Instant};

use tickwood::{Blackboard, Blueprint, NodeId, NodeInfo, Observer, Status, Transition};

use crate::printable;

/// An [`Observer`] that counts each node's ticks and results, and times its ticks in real time.
/// It displays as a table.
///
/// ```
/// use tickwood::{NodeId, Registry};
/// use tickwood_monitor::Statistics;
///
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysFailure/></BehaviorTree></root>"#;
/// let blueprint = Registry::new().load_text(xml)?;
/// let mut tree = blueprint.instantiate();
/// let id = tree.observe(Statistics::new(&blueprint));
/// tree.tick()?;
/// let statistics = tree.remove_observer(id).unwrap();
/// assert_eq!(statistics.nodes()[NodeId::ROOT.index()].failures, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Statistics {
    blueprint: Blueprint,
    nodes: Vec<NodeStatistics>,
    /// The nodes whose ticks are under way, outermost first.
    open: Vec<OpenTick>,
}

/// What one node has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeStatistics {
    /// How often it was ticked, also where a precondition answered for it.
    pub ticks: u64,
    /// How often it returned SUCCESS.
    pub successes: u64,
    /// How often it returned FAILURE.
    pub failures: u64,
    /// How often it returned SKIPPED.
    pub skips: u64,
    /// How often it went from RUNNING to IDLE.
    pub halts: u64,
    /// The time in its ticks, with its children's.
    pub total: Duration,
    /// The time in its ticks, without its children's.
    pub own: Duration,
    /// Its longest tick, with its children.
    pub longest: Duration,
}

#[derive(Debug)]
struct OpenTick {
    node: NodeId,
    started: Instant,
    in_children: Duration,
}

impl Statistics {
    /// All zero, for a tree made from `blueprint`.
    pub fn new(blueprint: &Blueprint) -> Self {
        let nodes = vec![NodeStatistics::default(); blueprint.nodes().len()];
        Self { blueprint: blueprint.clone(), nodes, open: Vec::new() }
    }

    /// The figures of every node, by [`NodeId::index`].
    pub fn nodes(&self) -> &[NodeStatistics] {
        &self.nodes
    }
}

impl Observer for Statistics {
    fn tick_started(&mut self, _: Duration, _: &Blackboard) {
        self.open.clear();
    }

    fn transition(&mut self, &Transition { node, from, to, .. }: &Transition<'_>) {
        if let Some(counts) = self.nodes.get_mut(node.uid().index()) {
            counts.halts += u64::from((from, to) == (Status::Running, Status::Idle));
        }
    }

    fn follows_nodes(&self) -> bool {
        true
    }

    fn node_started(&mut self, node: NodeInfo<'_>, _: Status, _: &Blackboard) {
        let (started, in_children) = (Instant::now(), Duration::ZERO);
        self.open.push(OpenTick { node: node.uid(), started, in_children });
    }

    fn node_ended(&mut self, node: NodeInfo<'_>, result: Status, _: &Blackboard) {
        let Some(counts) = self.nodes.get_mut(node.uid().index()) else { return };
        counts.ticks += 1;
        counts.successes += u64::from(result == Status::Success);
        counts.failures += u64::from(result == Status::Failure);
        counts.skips += u64::from(result == Status::Skipped);

        // An error that this node caught has left the ticks below it open.
        while self.open.pop_if(|tick| tick.node > node.uid()).is_some() {}
        let Some(tick) = self.open.pop_if(|tick| tick.node == node.uid()) else { return };
        let time = tick.started.elapsed();
        counts.total += time;
        counts.own += time.saturating_sub(tick.in_children);
        counts.longest = counts.longest.max(time);
        if let Some(parent) = self.open.last_mut() {
            parent.in_children += time;
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for heading in
            ["ticks", "success", "failure", "skipped", "halted", "total ms", "own ms", "worst ms"]
        {
            write!(f, "{heading:>9} ")?;
        }
        writeln!(f, " node")?;
        for (node, counts) in self.blueprint.nodes().zip(&self.nodes) {
            for count in
                [counts.ticks, counts.successes, counts.failures, counts.skips, counts.halts]
            {
                write!(f, "{count:>9} ")?;
            }
            for time in [counts.total, counts.own, counts.longest] {
                write!(f, "{:>9.3} ", time.as_secs_f64() * 1e3)?;
            }
            writeln!(f, " {}", printable(&node.path()))?;
        }
        Ok(())
    }
}
