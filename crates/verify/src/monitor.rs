//! Watches a run for the properties. Exploration and replay use the same one.

use std::time::{Duration, Instant};

use tickwood::{
    Assertion, Blackboard, Blueprint, Change, Diagnostic, EntryId, Error, Interceptor, NodeId,
    NodeInfo, Observer, Outcome, Status, Tree, Truth,
};

use crate::{Options, Violation, environment::unknown_key, subject::refusal};

/// A node that a property is about.
struct Watched {
    node: NodeId,
    /// For each exclusive group, a bit for each of its names that means this node.
    sides: Vec<u64>,
    /// The ordering rules that hold it back, and those that its success satisfies.
    waits_for: Vec<usize>,
    satisfies: Vec<usize>,
}

struct Invariant {
    assertion: Assertion,
    was_checked: bool,
    /// An entry for want of which it was passed over after some tick.
    lacked: Option<EntryId>,
}

pub(crate) struct Monitor {
    blueprint: Blueprint,
    watched: Vec<Watched>,
    /// By [`NodeId::index`], the node's place in `watched`.
    places: Vec<Option<usize>>,
    needed: Vec<String>,
    invariants: Vec<Invariant>,
    /// Part of a run's state: whether each watched node is active, then whether each rule is met.
    pub(crate) marks: Vec<bool>,
    /// The first since it was last taken.
    pub(crate) violation: Option<Violation>,
    /// By [`NodeId::index`], whether the node was ever ticked past its preconditions.
    pub(crate) ran: Vec<bool>,
    /// From then on every node is made to fail, which ends a tick that loops.
    pub(crate) deadline: Option<Instant>,
    pub(crate) is_overdue: bool,
    visits: u64,
    /// Clean-ups are ticked after the root, and may write too.
    has_clean_ups: bool,
}

/// How many nodes are ticked between two looks at the time.
const VISITS_PER_LOOK: u64 = 1024;

fn check_names(blueprint: &Blueprint, options: &Options) -> Result<(), Diagnostic> {
    if options.exclusive.iter().any(|group| !(2..=64).contains(&group.len())) {
        return Err(refusal("an exclusive group needs 2 to 64 names"));
    }
    let ordered = options.only_after.iter().flat_map(|(node, needed)| [node, needed]);
    let mut names = options.exclusive.iter().flatten().chain(ordered);
    match names.find(|name| !blueprint.nodes().any(|node| node.is_called(name))) {
        None => Ok(()),
        Some(name) => Err(refusal(format!("no node has the name or ID `{name}`"))
            .suggesting(name, blueprint.nodes().flat_map(|node| [node.name(), node.id()]))),
    }
}

impl Invariant {
    fn new(text: &str, blackboard: &mut Blackboard) -> Result<Self, Diagnostic> {
        let before = blackboard.clone();
        let assertion = Assertion::compile(text, blackboard)
            .map_err(|why| refusal(format!("in the invariant `{text}`: {why}")))?;
        let reads = assertion.script().reads();
        if let Some((_, key)) = reads.iter().find(|(entry, _)| before.entry(*entry).is_none()) {
            return Err(unknown_key(key, &before));
        }
        Ok(Self { assertion, was_checked: false, lacked: None })
    }

    fn text(&self) -> &str {
        self.assertion.script().text()
    }
}

impl Monitor {
    /// A monitor for `tree`, whose initial entries are written.
    pub(crate) fn new(tree: &mut Tree, options: &Options) -> Result<Self, Diagnostic> {
        let blueprint = tree.blueprint().clone();
        check_names(&blueprint, options)?;
        let watched: Vec<_> =
            blueprint.nodes().filter_map(|node| Self::watch(node, options)).collect();
        let mut places = vec![None; blueprint.nodes().len()];
        for (place, watched) in watched.iter().enumerate() {
            places[watched.node.index()] = Some(place);
        }
        let has_clean_ups = blueprint.nodes().any(NodeInfo::is_finally);
        let invariants =
            options.invariants.iter().map(|text| Invariant::new(text, tree.blackboard_mut()));
        Ok(Self {
            invariants: invariants.collect::<Result<_, _>>()?,
            needed: options.only_after.iter().map(|(_, needed)| needed.clone()).collect(),
            marks: vec![false; watched.len() + options.only_after.len()],
            violation: None,
            ran: vec![false; places.len()],
            deadline: None,
            is_overdue: false,
            visits: 0,
            has_clean_ups,
            blueprint,
            watched,
            places,
        })
    }

    /// Whether a property is about `node`.
    pub(crate) fn watches(node: NodeInfo<'_>, options: &Options) -> bool {
        Self::watch(node, options).is_some()
    }

    fn watch(node: NodeInfo<'_>, options: &Options) -> Option<Watched> {
        let bits = |group: &Vec<String>| {
            group.iter().fold(0, |bits, name| bits << 1 | u64::from(node.is_called(name)))
        };
        let sides: Vec<_> = options.exclusive.iter().map(bits).collect();
        let rules = |side: fn(&(String, String)) -> &String| -> Vec<_> {
            (0..options.only_after.len())
                .filter(|&rule| node.is_called(side(&options.only_after[rule])))
                .collect()
        };
        let (waits_for, satisfies) = (rules(|rule| &rule.0), rules(|rule| &rule.1));
        let matters =
            sides.iter().any(|&bits| bits != 0) || !waits_for.is_empty() || !satisfies.is_empty();
        matters.then_some(Watched { node: node.uid(), sides, waits_for, satisfies })
    }

    fn objection_to_start(&self, place: usize, node: NodeInfo<'_>) -> Option<Violation> {
        let (active, met) = self.marks.split_at(self.watched.len());
        let starting = &self.watched[place];
        if let Some(&rule) = starting.waits_for.iter().find(|&&rule| !met[rule]) {
            let needed = self.needed[rule].clone();
            return Some(Violation::TooEarly { started: node.path(), needed });
        }
        let differ = |(&a, &b): (&u64, &u64)| a != 0 && b != 0 && (a | b).count_ones() > 1;
        let excludes = |other: &Watched| starting.sides.iter().zip(&other.sides).any(differ);
        let (other, _) =
            self.watched.iter().zip(active).find(|&(other, &active)| active && excludes(other))?;
        let active = self.blueprint.node(other.node.get())?.path();
        Some(Violation::Overlap { started: node.path(), active })
    }

    /// The first invariant that is false, or that cannot be computed although its entries are set.
    fn broken_invariant(&mut self, blackboard: &mut Blackboard) -> Option<Violation> {
        self.invariants.iter_mut().find_map(|invariant| {
            match invariant.assertion.test(blackboard) {
                Ok(Truth::Lacks(entry)) => {
                    invariant.lacked = invariant.lacked.max(Some(entry));
                    None
                }
                Ok(truth) => {
                    invariant.was_checked = true;
                    (truth == Truth::False).then(|| Violation::Invariant(invariant.text().into()))
                }
                Err(error) => Some(Violation::Error(error.to_string())),
            }
        })
    }

    /// Adds what `other` has seen of other runs of the same tree.
    pub(crate) fn gather(&mut self, other: &Self) {
        self.ran.iter_mut().zip(&other.ran).for_each(|(ran, other)| *ran |= other);
        for (invariant, other) in self.invariants.iter_mut().zip(&other.invariants) {
            invariant.was_checked |= other.was_checked;
            invariant.lacked = invariant.lacked.max(other.lacked);
        }
    }

    /// Each invariant that was passed over after some tick, and an entry that it lacked.
    pub(crate) fn passed_over(&self) -> impl Iterator<Item = (&str, EntryId)> {
        let checked = self.invariants.iter().filter(|invariant| invariant.was_checked);
        checked.filter_map(|invariant| Some((invariant.text(), invariant.lacked?)))
    }

    /// An invariant that could not be computed after any tick.
    pub(crate) fn never_checked(&self) -> Option<String> {
        let unchecked = self.invariants.iter().find(|invariant| !invariant.was_checked);
        unchecked.map(|invariant| invariant.text().to_owned())
    }
}

impl Observer for Monitor {
    fn interceptor(&mut self) -> Option<&mut dyn Interceptor> {
        Some(self)
    }

    fn takes_batches(&self) -> bool {
        true
    }

    fn changes(&mut self, _: Duration, changes: &[Change]) {
        if self.watched.is_empty() {
            return;
        }
        for change in changes {
            if let (Status::Idle, Some(place)) = (change.to, self.places[change.node.index()]) {
                self.marks[place] = false;
            }
        }
    }

    fn tick_ended(&mut self, result: Result<Status, &Error>, blackboard: &Blackboard) {
        let is_due = self.has_clean_ups && result.is_ok() && !self.invariants.is_empty();
        if is_due && self.violation.is_none() {
            self.violation = self.broken_invariant(&mut blackboard.clone());
        }
        if result.is_ok_and(|status| status != Status::Running) {
            self.marks[self.watched.len()..].fill(false);
        }
    }
}

impl Interceptor for Monitor {
    fn before_node(
        &mut self,
        node: NodeInfo<'_>,
        _: Status,
        _: &mut Blackboard,
    ) -> Option<Outcome> {
        self.ran[node.uid().index()] = true;
        if let Some(place) = self.places[node.uid().index()].filter(|&place| !self.marks[place]) {
            if self.violation.is_none() {
                self.violation = self.objection_to_start(place, node);
            }
            self.marks[place] = true;
        }
        self.visits += 1;
        if self.visits.is_multiple_of(VISITS_PER_LOOK) {
            self.is_overdue = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        }
        self.is_overdue.then_some(Outcome::Failure)
    }

    fn after_node(
        &mut self,
        node: NodeInfo<'_>,
        result: Status,
        blackboard: &mut Blackboard,
    ) -> Option<Outcome> {
        if let Some(place) = self.places[node.uid().index()] {
            self.marks[place] = result == Status::Running;
            for rule in self.watched[place].satisfies.iter().filter(|_| result == Status::Success) {
                self.marks[self.watched.len() + rule] = true;
            }
        }
        // The root's post-conditions are the last that a tick writes.
        if node.uid() == NodeId::ROOT && !self.has_clean_ups && self.violation.is_none() {
            self.violation = self.broken_invariant(blackboard);
        }
        None
    }
}
