//! Moves the constraints on ends, which an executor cannot delay, to starts, which it can.
//!
//! Whatever must precede a step's end, and was planned before its start, becomes a predecessor
//! of the start. That holds however long anything takes. What remains is required overlap, such
//! as a match that must outlast the mending it lights. There the start keeps its planned lead
//! over the steps it must outlast, which holds as long as durations are near the plan's.

use std::time::Duration;

use super::bits::Bits;
use super::{Lead, Order};
use crate::event::EventKind;

/// The edges between the nodes' ranks, a total order that agrees with every edge. A step's
/// searches stay among the events of the steps that it overlaps.
struct Graph {
    ranks: Vec<usize>,
    /// The node of each rank.
    nodes: Vec<usize>,
    earlier: Vec<Bits>,
    later: Vec<Bits>,
    /// For each start: the starts of the steps over which it keeps a lead, and their ends.
    leaders: Vec<(Bits, Bits)>,
    /// For each start: its new predecessors that need a gap.
    gapped: Vec<Bits>,
}

impl Graph {
    fn new(order: &Order) -> Self {
        let count = order.nodes.len();
        let mut nodes = Vec::from_iter(0..count);
        nodes.sort_by_key(|&node| (order.nodes[node].time, node));
        let mut ranks = vec![0; count];
        nodes.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let ranked = || nodes.iter().map(|&node| &order.nodes[node]);
        let earlier = ranked().map(|it| it.after.keys().map(|&node| ranks[node]).collect());
        let later = ranked().map(|it| it.before.iter().map(|&node| ranks[node]).collect());
        let (earlier, later) = (earlier.collect(), later.collect());
        let (leaders, gapped) = (vec![Default::default(); count], vec![Bits::default(); count]);
        Self { ranks, nodes, earlier, later, leaders, gapped }
    }

    /// What `end` waits for, as far back as `start`, and the ends of the steps whose leads hold
    /// any of that up. A lead waits for its step's start, and never for what that step's end needs.
    fn needs(&self, start: usize, end: usize) -> (Bits, Bits) {
        let (mut needed, mut led_by, mut frontier) = (Bits::default(), Bits::default(), vec![end]);
        while let Some(rank) = frontier.pop() {
            if rank > start {
                let (starts, ends) = &self.leaders[rank];
                needed.absorb(&self.earlier[rank], |found| frontier.push(found));
                needed.absorb(starts, |found| frontier.push(found));
                led_by.absorb(ends, drop);
            }
        }
        (needed, led_by)
    }

    /// What waits for `start`, up to `horizon` at least.
    fn dependents(&self, start: usize, horizon: usize) -> Bits {
        let (mut dependents, mut frontier) = (Bits::default(), vec![start]);
        while let Some(rank) = frontier.pop() {
            if rank < horizon {
                dependents.absorb(&self.later[rank], |found| frontier.push(found));
            }
        }
        dependents
    }
}

impl Order {
    pub(super) fn protect_ends(&mut self) {
        let mut spans = self.spans.clone();
        spans.sort_unstable_by(|a, b| b.cmp(a));
        let makespan = self.nodes.iter().map(|node| node.time).max().unwrap_or_default();
        for &(start, end) in &spans {
            self.postpone(start, end, makespan);
        }
        let mut graph = Graph::new(self);
        // Latest first, so that a step sees what the steps inside it wait for.
        spans.sort_by_key(|&(start, _)| std::cmp::Reverse(graph.ranks[start]));
        for (start, end) in spans {
            self.protect(&mut graph, start, end);
        }
        self.link_starts(&graph);
    }

    /// Plans an overlapping step as late as costs nothing, so less of the overlap remains.
    fn postpone(&mut self, start: usize, end: usize, makespan: Duration) {
        let overlaps = self.nodes[end].after.keys().any(|&earlier| earlier > start);
        let alone =
            matches!(&self.nodes[start].kind, Some(EventKind::Start(steps)) if steps.len() == 1);
        if !overlaps || !alone {
            return;
        }
        let mut slack = makespan - self.nodes[end].time;
        for node in [start, end] {
            for next in self.nodes[node].before.iter().filter(|&&next| next != end) {
                let next = &self.nodes[*next];
                slack =
                    slack.min(next.time.saturating_sub(self.nodes[node].time + next.after[&node]));
            }
        }
        self.nodes[start].time += slack;
        self.nodes[end].time += slack;
    }

    fn protect(&mut self, graph: &mut Graph, start: usize, end: usize) {
        let rank = graph.ranks[start];
        let (needed, mut awaited) = graph.needs(rank, graph.ranks[end]);
        for earlier in needed.iter().take_while(|&earlier| earlier < rank) {
            let node = graph.nodes[earlier];
            if self.nodes[end].after.get(&node) == Some(&Duration::ZERO) {
                self.link(node, start, false);
            } else {
                graph.gapped[rank].insert(earlier);
            }
            graph.earlier[rank].insert(earlier);
            graph.later[earlier].insert(rank);
        }
        awaited.absorb(&needed, drop);
        let is_outlasted = |other: usize| match self.nodes[graph.nodes[other]].kind {
            Some(EventKind::End(step)) if other > rank => {
                (graph.ranks[self.spans[step].0] < rank).then_some((step, other))
            }
            _ => None,
        };
        let outlasted: Vec<_> = awaited.iter().filter_map(is_outlasted).collect();
        let Some(&(_, horizon)) = outlasted.last() else { return };
        let dependents = graph.dependents(rank, horizon);
        for (step, its_end) in outlasted {
            let its_start = self.spans[step].0;
            let lead = self.nodes[start].time - self.nodes[its_start].time;
            let can_wait = !dependents.contains(its_end);
            self.nodes[start].leads.push(Lead { step, lead, can_wait });
            graph.leaders[rank].0.insert(graph.ranks[its_start]);
            graph.leaders[rank].1.insert(its_end);
        }
    }

    /// Adds the new edges that the latest of them does not imply, so that steps which all
    /// overlap form a chain.
    fn link_starts(&mut self, graph: &Graph) {
        for (gapped, &start) in graph.gapped.iter().zip(&graph.nodes) {
            let Some(latest) = gapped.iter().last() else { continue };
            for earlier in gapped.iter().filter(|&rank| !graph.gapped[latest].contains(rank)) {
                self.link(graph.nodes[earlier], start, true);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Plan, Source, Task, Validator};

    /// The edges and leads of `steps` steps that start a second apart and last `seconds`.
    fn size(condition: &str, moment: &str, steps: usize, seconds: f64) -> (usize, usize) {
        let domain = format!(
            "(define (domain d) (:functions (n)) (:durative-action a :duration (>= ?duration 1)
               :condition ({condition} (>= (n) 0)) :effect ({moment} (increase (n) 1))))"
        );
        let problem = Source::new("p", "(define (problem p) (:init (= (n) 0)) (:goal (and)))");
        let task = Task::parse(Source::new("d", &domain), &problem).unwrap();
        let text: String = (0..steps).map(|start| format!("{start}: (a) [{seconds}]\n")).collect();
        let plan = Plan::parse(&Source::new("plan", &text)).unwrap();
        let nodes = Validator::new(&task).validate(&plan).unwrap().order.nodes;
        let edges = nodes.iter().map(|node| node.after.len()).sum();
        (edges, nodes.iter().map(|node| node.leads.len()).sum())
    }

    #[test]
    fn the_order_has_a_few_edges_a_step_and_a_lead_for_each_overlap_at_most() {
        for (condition, moment) in [("over all", "at end"), ("at end", "at start")] {
            for (steps, at_once) in [(2000, 5), (300, 300)] {
                let (edges, leads) = size(condition, moment, steps, at_once as f64 - 0.5);
                assert!(edges <= 10 * steps, "{condition}, {at_once}: {edges} edges");
                assert!(leads <= steps * at_once, "{condition}, {at_once}: {leads} leads");
            }
        }
    }
}
