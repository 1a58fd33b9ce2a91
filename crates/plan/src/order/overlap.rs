//! Moves the constraints on ends, which an executor cannot delay, to starts, which it can.
//!
//! Whatever must precede a step's end, and was planned before its start, becomes a predecessor
//! of the start. That holds however long anything takes. What remains is required overlap, such
//! as a match that must outlast the mending it lights. There the start keeps its planned lead
//! over the steps it must outlast, which holds as long as durations are near the plan's.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Lead, Order};
use crate::validate::EventKind;

impl Order {
    pub(super) fn protect_ends(&mut self) {
        let mut spans = self.spans.clone();
        spans.sort_unstable_by(|a, b| b.cmp(a));
        let makespan = self.nodes.iter().map(|node| node.time).max().unwrap_or_default();
        for &(start, end) in &spans {
            self.postpone(start, end, makespan);
        }
        // Latest first, so that a step sees what the steps inside it wait for.
        spans.sort_by_key(|&(start, _)| std::cmp::Reverse(self.rank(start)));
        for (start, end) in spans {
            self.protect(start, end);
        }
    }

    /// A total order that agrees with every edge.
    fn rank(&self, node: usize) -> (Duration, usize) {
        (self.nodes[node].time, node)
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

    fn protect(&mut self, start: usize, end: usize) {
        let rank = self.rank(start);
        let needed = self.reach(end, |node| {
            let during = self.rank(node) > rank;
            let led_by = self.nodes[node].leads.iter().map(|lead| self.spans[lead.step].1);
            let earlier = self.nodes[node].after.keys().copied().chain(led_by);
            earlier.filter(move |_| during)
        });
        let mut outlasted = Vec::new();
        for node in needed {
            match self.nodes[node].kind {
                _ if self.rank(node) < rank => {
                    let may_touch = self.nodes[end].after.get(&node) == Some(&Duration::ZERO);
                    self.link(node, start, !may_touch);
                }
                Some(EventKind::End(step)) if self.rank(self.spans[step].0) < rank => {
                    outlasted.push(step);
                }
                _ => {}
            }
        }
        let Some(horizon) = outlasted.iter().map(|&step| self.rank(self.spans[step].1)).max()
        else {
            return;
        };
        let dependents = self.reach(start, |node| {
            self.nodes[node].before.iter().copied().filter(|&next| self.rank(next) <= horizon)
        });
        for step in outlasted {
            let (its_start, its_end) = self.spans[step];
            let lead = self.nodes[start].time - self.nodes[its_start].time;
            let can_wait = !dependents.contains(&its_end);
            self.nodes[start].leads.push(Lead { step, lead, can_wait });
        }
    }

    fn reach<I: Iterator<Item = usize>>(
        &self,
        from: usize,
        neighbours: impl Fn(usize) -> I,
    ) -> BTreeSet<usize> {
        let mut seen = BTreeSet::new();
        let mut frontier = vec![from];
        while let Some(node) = frontier.pop() {
            frontier.extend(neighbours(node).filter(|&next| seen.insert(next)));
        }
        seen
    }
}
