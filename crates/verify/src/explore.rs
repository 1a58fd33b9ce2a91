//! The breadth-first search over a tree's states.
//!
//! A tick is explored by running it again and again from the same snapshot, each time with one more
//! leaf result decided. The clock stays at zero: a timer is made to expire by moving its deadline.

use std::{
    collections::VecDeque,
    ops::Range,
    rc::Rc,
    time::{Duration, Instant},
};

use tickwood::{Diagnostic, ErrorKind, Leaf, ObserverId, Snapshot, Status, Tree, VirtualClock};

use crate::{
    Doubt, Options, Progress, Violation,
    environment::{Input, Writer},
    graph::{Graph, Key, VertexId},
    monitor::Monitor,
    stand_in::{Choice, Open, SharedDecisions, StandIn},
    subject::{Subject, refusal},
    zone::{Origin, Zone},
};

/// In a key, the deadline of the zone's first timer; each further one is a nanosecond later.
const RUNNING_TIMERS: Duration = Duration::from_secs(1 << 62);
/// A timer that is set for longer never expires: a virtual clock ends at about twice this.
const LONGEST_TIMER: Duration = Duration::from_secs(1 << 33);

/// All that decides one tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tick {
    /// For each timer that ran before it, whether it has expired.
    pub(crate) expired: Vec<bool>,
    /// For each input, the place of the value that is written; past the last for no write.
    pub(crate) inputs: Vec<usize>,
    /// Whether the tree is halted just before it, so that it only cleans up.
    pub(crate) halts: bool,
    pub(crate) choices: Vec<Choice>,
    /// The timers that run after it.
    pub(crate) timers: Vec<Origin>,
}

/// A run that ends in a violation.
pub(crate) struct Path {
    pub(crate) ticks: Vec<Tick>,
    /// The leaves' results during a final halt, if the violation lies there.
    pub(crate) halt: Option<Vec<Choice>>,
    pub(crate) violation: Violation,
}

pub(crate) enum Ending {
    Complete,
    Violated(Path),
    Stopped(Doubt),
}

/// A state between ticks, with the first way by which it was reached.
pub(crate) struct Reached {
    pub(crate) vertex: VertexId,
    pub(crate) depth: usize,
    earlier: usize,
    tick: Tick,
}

/// Where the runs of one tick, or of one halt, begin.
struct Start<'a> {
    reached: usize,
    snapshot: &'a Snapshot,
    marks: &'a [bool],
    zone: &'a Zone,
    /// Without choices; `None` for a halt.
    tick: Option<&'a Tick>,
}

pub(crate) struct Explorer<'a> {
    subject: &'a Subject,
    options: &'a Options,
    report: &'a mut dyn FnMut(Progress) -> bool,
    pub(crate) tree: Tree,
    monitor: ObserverId<Monitor>,
    pub(crate) decisions: SharedDecisions,
    pub(crate) graph: Graph,
    /// In the order of their discovery, and so by depth.
    pub(crate) reached: Vec<Reached>,
    /// What `reached` and the choices in waiting take.
    bytes: usize,
    /// What the zones take that are being split or made.
    zone_bytes: usize,
    /// Whether a halt from the state that is being expanded can leave clean-ups.
    halt_cleans_up: bool,
    began: Instant,
    reported: Duration,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(
        subject: &'a Subject,
        options: &'a Options,
        began: Instant,
        report: &'a mut dyn FnMut(Progress) -> bool,
    ) -> Result<Self, Diagnostic> {
        let decisions = SharedDecisions::default();
        let tree = subject.blueprint.instantiate_with(|setup, _| {
            let leaf_model = subject.environment.leaf_models[setup.node().uid().index()].clone();
            let is_watched = Monitor::watches(setup.node(), options);
            Ok(leaf_model.map(|leaf_model| {
                let leaf = StandIn {
                    leaf_model,
                    decisions: decisions.clone(),
                    is_watched,
                    must_succeed: false,
                };
                Box::new(leaf) as Box<dyn Leaf>
            }))
        });
        let tree = tree.map_err(|why| why.to_diagnostic())?;
        let mut tree = tree.with_clock(VirtualClock::new()).allowing_pauses();
        for (key, text) in &options.initial {
            tree.blackboard_mut().set_text(key, text).map_err(|why| refusal(why.to_string()))?;
        }
        let mut monitor = Monitor::new(&mut tree, options)?;
        monitor.deadline = began.checked_add(options.max_time);
        let key = Key {
            snapshot: tree.snapshot().map_err(|why| why.to_diagnostic())?,
            marks: monitor.marks.clone(),
        };
        let mut graph = Graph::default();
        graph.reach(None, key, Zone::without_timers());
        Ok(Self {
            subject,
            options,
            report,
            monitor: tree.observe(monitor),
            tree,
            decisions,
            graph,
            reached: vec![Reached { vertex: 0, depth: 0, earlier: 0, tick: Tick::default() }],
            bytes: 0,
            zone_bytes: 0,
            halt_cleans_up: false,
            began,
            reported: Duration::ZERO,
        })
    }

    pub(crate) fn monitor(&mut self) -> &mut Monitor {
        self.tree.observer_mut(self.monitor).expect("the monitor is never removed")
    }

    pub(crate) fn progress(&self) -> Progress {
        let depth = self.reached.last().map_or(0, |last| last.depth);
        Progress { states: self.reached.len(), depth, elapsed: self.began.elapsed() }
    }

    pub(crate) fn run(&mut self) -> Ending {
        let mut next = 0;
        while next < self.reached.len() {
            if let Err(ending) = self.expand(next) {
                return ending;
            }
            next += 1;
        }
        Ending::Complete
    }

    fn check_bounds(&mut self) -> Result<(), Ending> {
        let progress = self.progress();
        let is_due = progress.elapsed >= self.reported + Duration::from_millis(100);
        if is_due {
            self.reported = progress.elapsed;
        }
        Err(Ending::Stopped(match () {
            () if progress.states > self.options.max_states => Doubt::States,
            () if progress.elapsed > self.options.max_time => Doubt::Time,
            () if self.zone_bytes.saturating_add(self.bytes + self.graph.bytes())
                > self.options.max_memory =>
            {
                Doubt::Memory
            }
            () if is_due && !(self.report)(progress) => Doubt::Stopped,
            () => return Ok(()),
        }))
    }

    /// Tries a halt, and a tick for each set of expired timers and each write from outside.
    /// Where the halt leaves clean-ups, each tick is also tried after it.
    fn expand(&mut self, reached: usize) -> Result<(), Ending> {
        let vertex = &self.graph.vertices[self.reached[reached].vertex as usize];
        let (key, zone) = (Rc::clone(&vertex.key), vertex.zone.later(self.options.lateness));
        self.halt_cleans_up = false;
        if reached > 0 {
            self.branch_out(&Start {
                reached,
                snapshot: &key.snapshot,
                marks: &key.marks,
                zone: &zone,
                tick: None,
            })?;
        }
        let writes = self.possible_writes(&key.snapshot, reached == 0);
        let mut pending = vec![(zone, Vec::new())];
        while let Some((zone, expired)) = pending.pop() {
            self.zone_bytes = Zone::bytes(zone.timers()).saturating_mul(pending.len() + 3);
            self.check_bounds()?;
            if expired.len() < zone.timers() {
                for answer in [true, false] {
                    let part = zone.where_expired(expired.len(), answer);
                    pending.extend(part.map(|part| (part, [&expired[..], &[answer]].concat())));
                }
                continue;
            }
            let mut snapshot = key.snapshot.clone();
            for deadline in snapshot.timers_mut() {
                if running_timer(*deadline).is_some_and(|timer| expired[timer]) {
                    *deadline = Duration::ZERO;
                }
            }
            let inputs = writes.iter().map(|places| places.start).collect();
            let mut tick = Tick { expired, inputs, ..Tick::default() };
            loop {
                self.branch_out(&Start {
                    reached,
                    snapshot: &snapshot,
                    marks: &key.marks,
                    zone: &zone,
                    tick: Some(&tick),
                })?;
                tick.halts = self.halt_cleans_up && !tick.halts;
                if !tick.halts && !count_on(&mut tick.inputs, &writes) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// For each input, the places that [`Tick::inputs`] may have in the tick after `snapshot`.
    fn possible_writes(&mut self, snapshot: &Snapshot, is_first: bool) -> Vec<Range<usize>> {
        let inputs = &self.subject.environment.inputs;
        if inputs.iter().any(|input| input.writer != Writer::Outside) {
            self.tree.restore(snapshot);
        }
        let restarts = !is_first && self.tree.status() != Status::Running;
        let places = |input: &Input| {
            let (count, entry) = (input.values.len(), self.tree.blackboard().entry(input.entry));
            let is_given = self.options.initial.iter().any(|(key, _)| *key == input.key);
            match input.writer {
                Writer::Outside if is_first && !is_given => 0..count,
                Writer::Outside => 0..count + 1,
                _ if !restarts || entry.is_none_or(|it| it.value().is_none()) => count..count + 1,
                Writer::Restart { is_certain } => 0..count + usize::from(!is_certain),
            }
        };
        inputs.iter().map(places).collect()
    }

    /// Tries every sequence of leaf results from `start`.
    fn branch_out(&mut self, start: &Start<'_>) -> Result<(), Ending> {
        // A halt is no way to finish, so the graph has no edge for it.
        let halts = start.tick.is_some_and(|tick| tick.halts);
        let origin = (!halts).then_some(self.reached[start.reached].vertex);
        // Each holds the choices up to an open one, and the leaf that it is open for.
        let mut open = VecDeque::new();
        open.extend(self.attempt(start, origin, &[])?.map(|(from, leaf)| (from, Vec::new(), leaf)));
        while let Some((from, mut choices, leaf)) = open.pop_front() {
            self.bytes -= size_of_val(&*choices);
            let leaf_model = self.subject.environment.leaf_models[leaf.node.index()].as_ref();
            for step in leaf_model.into_iter().flat_map(|leaf_model| leaf_model.choices(leaf.phase))
            {
                choices.push(Choice { node: leaf.node, step: step as u32 });
                if let Some((from, leaf)) = self.attempt(start, from, &choices)? {
                    self.bytes += size_of_val(&*choices);
                    open.push_back((from, choices.clone(), leaf));
                }
                choices.pop();
            }
        }
        Ok(())
    }

    /// Runs from `start` with `choices`. If that ends at an open choice that has not been seen, it
    /// gives the vertex from which to go on, and the leaf.
    fn attempt(
        &mut self,
        start: &Start<'_>,
        from: Option<VertexId>,
        choices: &[Choice],
    ) -> Result<Option<(Option<VertexId>, Open)>, Ending> {
        self.check_bounds()?;
        let result = self.act_out(start, choices);
        if self.monitor().is_overdue {
            return Err(Ending::Stopped(Doubt::Time));
        }
        let open = self.decisions.lock().open.take();
        let watched = self.monitor().violation.take();
        let is_paused =
            result.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Paused));
        if let Some(leaf) = open {
            // A halt goes on after a pause, and a node may swallow one. That is no real state.
            let is_in_tick = start.tick.is_some_and(|tick| !tick.halts);
            let state = if is_paused && is_in_tick { self.state(start)? } else { None };
            return match (state, watched) {
                (None, _) => Ok(Some((from, leaf))),
                (Some(_), Some(violation)) => {
                    self.decisions.lock().improvised = Some(choices.to_vec());
                    let _ = self.act_out(start, choices);
                    if self.monitor().is_overdue {
                        return Err(Ending::Stopped(Doubt::Time));
                    }
                    let choices = self.decisions.lock().improvised.take().unwrap_or_default();
                    Err(self.violated(start, &choices, violation))
                }
                (Some((key, zone, _)), None) => {
                    Ok(self.graph.reach(from, key, zone).map(|vertex| (Some(vertex), leaf)))
                }
            };
        }
        let result = watched
            .map_or_else(|| result.map_err(|error| Violation::Error(error.to_string())), Err);
        let status = result.map_err(|violation| self.violated(start, choices, violation))?;
        let Some(tick) = start.tick else { return Ok(None) };
        if let Some(from) = from {
            self.graph.vertices[from as usize].finishes |= status != Status::Running;
        }
        if status == Status::Running || self.options.restart && status != Status::Idle {
            let (key, zone, timers) = self.state(start)?.ok_or(Ending::Stopped(Doubt::NoReplay))?;
            if let Some(vertex) = self.graph.reach(from, key, zone) {
                self.bytes +=
                    2 * size_of::<Reached>() + size_of_val(choices) + size_of_val(&*timers);
                let tick = Tick { choices: choices.to_vec(), timers, ..tick.clone() };
                let depth = self.reached[start.reached].depth + 1;
                self.reached.push(Reached { vertex, depth, earlier: start.reached, tick });
            }
        }
        Ok(None)
    }

    fn act_out(&mut self, start: &Start<'_>, choices: &[Choice]) -> tickwood::Result<Status> {
        self.tree.restore(start.snapshot);
        self.monitor().marks.copy_from_slice(start.marks);
        let mut decisions = self.decisions.lock();
        decisions.choices.clear();
        decisions.choices.extend(choices.iter().rev());
        drop(decisions);
        let Some(tick) = start.tick else {
            let had_ended = self.tree.is_cleaning_up();
            self.tree.halt()?;
            self.halt_cleans_up |= !had_ended && self.tree.is_cleaning_up();
            return Ok(Status::Idle);
        };
        self.write_inputs(tick)?;
        if tick.halts {
            self.tree.halt()?;
        }
        let had_ended = self.tree.is_cleaning_up();
        if tick.halts && !had_ended {
            return Ok(Status::Idle);
        }
        // A halted run is over with its last clean-up.
        self.tree.tick().map(|status| match status {
            Status::Running if had_ended => self.tree.status(),
            status => status,
        })
    }

    fn write_inputs(&mut self, tick: &Tick) -> tickwood::Result<()> {
        let written = self.subject.environment.inputs.iter().zip(&tick.inputs);
        let mut written =
            written.filter_map(|(input, &place)| Some((input.entry, input.values.get(place)?)));
        written.try_for_each(|(entry, value)| self.tree.blackboard_mut().set_json(entry, value))
    }

    /// The tree's state, with its timers moved out into a zone; `None` if a node hides some of it.
    fn state(&mut self, start: &Start<'_>) -> Result<Option<(Key, Zone, Vec<Origin>)>, Ending> {
        let Ok(mut snapshot) = self.tree.snapshot() else { return Ok(None) };
        let mut timers = Vec::new();
        for deadline in snapshot.timers_mut().iter_mut().filter(|deadline| !deadline.is_zero()) {
            timers.push(match running_timer(*deadline) {
                Some(timer) => Origin::Kept(timer),
                None if *deadline <= LONGEST_TIMER => Origin::Started(*deadline),
                None => continue,
            });
            *deadline = RUNNING_TIMERS + Duration::from_nanos(timers.len() as u64 - 1);
        }
        self.zone_bytes = self.zone_bytes.max(Zone::bytes(timers.len()));
        self.check_bounds()?;
        let key = Key { snapshot, marks: self.monitor().marks.clone() };
        Ok(Some((key, start.zone.carried_over(&timers), timers)))
    }

    fn violated(&self, start: &Start<'_>, choices: &[Choice], violation: Violation) -> Ending {
        let back = std::iter::successors(Some(start.reached), |&at| Some(self.reached[at].earlier));
        let mut ticks: Vec<_> =
            back.take_while(|&at| at > 0).map(|at| self.reached[at].tick.clone()).collect();
        ticks.reverse();
        ticks.extend(start.tick.map(|tick| Tick { choices: choices.to_vec(), ..tick.clone() }));
        Ending::Violated(Path {
            ticks,
            halt: start.tick.is_none().then(|| choices.to_vec()),
            violation,
        })
    }
}

/// Moves `places` to their next combination, if there is one.
fn count_on(places: &mut [usize], ranges: &[Range<usize>]) -> bool {
    places.iter_mut().zip(ranges).any(|(place, range)| {
        *place = if *place + 1 < range.end { *place + 1 } else { range.start };
        *place != range.start
    })
}

/// The timer of the zone for which `deadline` stands.
fn running_timer(deadline: Duration) -> Option<usize> {
    (deadline.as_secs() == RUNNING_TIMERS.as_secs()).then_some(deadline.subsec_nanos() as usize)
}
