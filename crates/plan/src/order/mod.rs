//! The causal order of a valid plan: which starts and ends must wait for which.
//!
//! Two events keep their planned order if one writes what the other reads or writes differently.
//! Any execution that respects these edges reads the same values as the plan, and so is valid.

mod bits;
mod overlap;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use crate::atom::Atom;
use crate::event::{Event, EventKind};
use crate::formula::{Change, GroundAction, Snap};
use crate::plan::SEPARATION;
use crate::state::Write;

/// Beyond this many events, a group is waited for through one junction, to keep edges linear.
const JUNCTION_THRESHOLD: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// `None` for a junction.
    pub(crate) kind: Option<EventKind>,
    /// The time in a schedule that satisfies every edge.
    time: Duration,
    /// The nodes that must come first, each with the gap to keep after it.
    pub(crate) after: BTreeMap<usize, Duration>,
    pub(crate) before: Vec<usize>,
    pub(crate) leads: Vec<Lead>,
}

/// A start holds back until `step` has finished, or has run for `lead`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lead {
    pub(crate) step: usize,
    pub(crate) lead: Duration,
    /// Whether `step` can end before this start, so that waiting longer is safe.
    pub(crate) can_wait: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub(crate) nodes: Vec<Node>,
    /// Each step's start node and end node.
    pub(crate) spans: Vec<(usize, usize)>,
}

/// How an event touches an atom. Uses of one kind commute, except exclusive ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Add,
    Delete,
    Accumulate,
    Exclusive,
}

#[derive(Clone, Copy)]
struct Access {
    usage: Use,
    /// An invariant covers an open interval, so it needs no gap from a write at either end.
    needs_gap: bool,
}

/// The latest uses of one atom, as nodes with their `needs_gap`.
#[derive(Default)]
struct History {
    usage: Option<Use>,
    commuting: Vec<(usize, bool)>,
    earlier: Vec<(usize, bool)>,
}

impl Order {
    pub(crate) fn new(trace: &[Event], actions: &[Arc<GroundAction>]) -> Self {
        let mut order = Self { nodes: Vec::new(), spans: vec![(0, 0); actions.len()] };
        let mut histories: HashMap<&Atom, History> = HashMap::new();
        for event in trace {
            let accesses = accesses(event, actions);
            for (atom, access) in &accesses {
                order.begin_group(histories.entry(atom).or_default(), access.usage);
            }
            let node = order.push(Some(event.kind.clone()), event.time);
            for (atom, access) in accesses {
                let history = histories.entry(atom).or_default();
                for &(earlier, needs_gap) in &history.earlier {
                    order.link(earlier, node, needs_gap && access.needs_gap);
                }
                history.commuting.push((node, access.needs_gap));
            }
            match event.kind {
                EventKind::Start(ref steps) => {
                    steps.iter().for_each(|&step| order.spans[step].0 = node);
                }
                EventKind::End(step) => {
                    order.spans[step].1 = node;
                    order.link(order.spans[step].0, node, false);
                }
            }
        }
        order.protect_ends();
        order
    }

    /// Closes the atom's group of commuting uses, unless `usage` can join it.
    fn begin_group(&mut self, history: &mut History, usage: Use) {
        if history.usage.replace(usage) == Some(usage) && usage != Use::Exclusive {
            return;
        }
        history.earlier = std::mem::take(&mut history.commuting);
        if let [.., (last, _)] = history.earlier[..]
            && history.earlier.len() > JUNCTION_THRESHOLD
        {
            let junction = self.push(None, self.nodes[last].time);
            let members = std::mem::replace(&mut history.earlier, vec![(junction, true)]);
            members.into_iter().for_each(|(member, _)| self.link(member, junction, false));
        }
    }

    fn push(&mut self, kind: Option<EventKind>, time: Duration) -> usize {
        let (after, before, leads) = Default::default();
        self.nodes.push(Node { kind, time, after, before, leads });
        self.nodes.len() - 1
    }

    /// No gap is wider than the plan's own, so no event is later than planned.
    fn link(&mut self, from: usize, to: usize, needs_gap: bool) {
        let planned = self.nodes[to].time.saturating_sub(self.nodes[from].time);
        let gap = if needs_gap { planned.min(SEPARATION) } else { Duration::ZERO };
        if !self.nodes[to].after.contains_key(&from) {
            self.nodes[from].before.push(to);
        }
        let kept = self.nodes[to].after.entry(from).or_default();
        *kept = gap.max(*kept);
    }
}

fn accesses<'a>(event: &'a Event, actions: &'a [Arc<GroundAction>]) -> BTreeMap<&'a Atom, Access> {
    let mut accesses = BTreeMap::new();
    let mut note = |atom: &'a Atom, usage, needs_gap| {
        let access = accesses.entry(atom).or_insert(Access { usage, needs_gap });
        access.needs_gap |= needs_gap;
        if access.usage != usage {
            access.usage = Use::Exclusive;
        }
    };
    let mut read = |atom| note(atom, Use::Read, true);
    let steps = match &event.kind {
        EventKind::Start(steps) => {
            for action in steps.iter().map(|&step| &actions[step]) {
                action.duration.visit_atoms(&mut read);
                action
                    .end
                    .effects
                    .iter()
                    .for_each(|effect| effect.remembered.visit_atoms(&mut read));
                visit_reads(&action.start, &mut read);
            }
            &steps[..]
        }
        EventKind::End(step) => {
            visit_reads(&actions[*step].end, &mut read);
            std::slice::from_ref(step)
        }
    };
    // A write in the middle of an invariant is safe only given the invariant's other atoms.
    for &step in steps.iter().chain(&event.watchers) {
        actions[step].invariant.visit_atoms(&mut |atom| note(atom, Use::Read, false));
    }
    for write in &event.writes {
        let usage = match write {
            Write::Fact { is: true, .. } => Use::Add,
            Write::Fact { is: false, .. } => Use::Delete,
            Write::Value { additive: true, .. } => Use::Accumulate,
            Write::Value { additive: false, .. } => Use::Exclusive,
        };
        note(write.atom(), usage, true);
    }
    accesses
}

fn visit_reads<'a>(snap: &'a Snap, read: &mut impl FnMut(&'a Atom)) {
    snap.condition.visit_atoms(read);
    for effect in &snap.effects {
        effect.guard.visit_atoms(read);
        if let Change::Update(_, _, amount) = &effect.change {
            amount.visit_atoms(read);
        }
    }
}
