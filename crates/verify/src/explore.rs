//! The breadth-first search over a tree's states.
//!
//! A tick is explored by running it again and again, each time with one more leaf result decided:
//! from its start, or from the last pause at which it can be taken up. The clock stays at zero: a
//! timer is made to expire by moving its deadline.

use std::{collections::VecDeque, ops::Range, rc::Rc, sync::Arc, time::Duration};

use tickwood::{Diagnostic, Snapshot, Status};

use crate::{
    Doubt, Options, Progress, Violation,
    attempt::{Attempt, Outcome, Start, State, Tick, running_timer},
    environment::{Input, Writer},
    graph::{Graph, Key, VertexId},
    monitor::Monitor,
    runners::Runners,
    stand_in::Choice,
    subject::Subject,
    trail::{Trail, Trails},
    zone::{Origin, Zone},
};

/// The most attempts that are handed to the threads at once.
const WAVE: usize = 512;
/// For this many states that were found, one more is expanded together with the others.
const STATES_PER_MEMBER: usize = 64;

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
    /// Its choices are those of `trail`.
    tick: Tick,
    trail: Trail,
    /// Whether a halt from it can leave clean-ups.
    halt_cleans_up: bool,
}

pub(crate) struct Explorer<'a> {
    subject: &'a Subject,
    report: &'a mut dyn FnMut(Progress) -> bool,
    pub(crate) runners: Runners<'a>,
    pub(crate) graph: Graph,
    /// In the order of their discovery, and so by depth.
    pub(crate) reached: Vec<Reached>,
    waiting: VecDeque<Attempt>,
    trails: Trails,
    /// What `reached` takes.
    bytes: usize,
    /// What the starts of the waiting attempts take.
    start_bytes: usize,
    /// What the zones take that are being split or made.
    zone_bytes: usize,
    reported: Duration,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(
        subject: &'a Subject,
        report: &'a mut dyn FnMut(Progress) -> bool,
    ) -> Result<Self, Diagnostic> {
        let mut runners = Runners::new(subject)?;
        let key = runners.main.key().map_err(|why| why.to_diagnostic())?;
        let mut graph = Graph::default();
        graph.reach(None, key, Zone::without_timers());
        let (tick, trail) = Default::default();
        let first = Reached { vertex: 0, depth: 0, earlier: 0, tick, trail, halt_cleans_up: false };
        Ok(Self {
            subject,
            report,
            runners,
            graph,
            reached: vec![first],
            waiting: VecDeque::new(),
            trails: Trails::default(),
            bytes: 0,
            start_bytes: 0,
            zone_bytes: 0,
            reported: Duration::ZERO,
        })
    }

    pub(crate) fn monitor(&mut self) -> &mut Monitor {
        self.runners.main.monitor()
    }

    pub(crate) fn progress(&self) -> Progress {
        let depth = self.reached.last().map_or(0, |last| last.depth);
        Progress { states: self.reached.len(), depth, elapsed: self.subject.began.elapsed() }
    }

    pub(crate) fn run(&mut self) -> Ending {
        let mut next = 0;
        while next < self.reached.len() {
            // A group keeps to one depth, so that a shorter run is never found after a longer one.
            let group = self.reached[next..].iter().take(self.group_size());
            let end = next + group.take_while(|it| it.depth == self.reached[next].depth).count();
            if let Err(ending) = self.expand(next..end) {
                return ending;
            }
            next = end;
        }
        self.runners.gather();
        Ending::Complete
    }

    /// How many states, and how many starts, are explored side by side. It must not depend on the
    /// number of threads, since it decides the order in which states are found.
    fn group_size(&self) -> usize {
        (1 + self.reached.len() / STATES_PER_MEMBER).min(WAVE)
    }

    fn check_bounds(&mut self) -> Result<(), Ending> {
        let progress = self.progress();
        let is_due = progress.elapsed >= self.reported + Duration::from_millis(100);
        if is_due {
            self.reported = progress.elapsed;
        }
        let kept = self.bytes + self.graph.bytes() + self.trails.bytes();
        let in_waiting = self.start_bytes + self.waiting.len() * size_of::<Attempt>();
        let Options { max_states, max_time, max_memory, .. } = self.subject.options;
        Err(Ending::Stopped(match () {
            () if progress.states > max_states => Doubt::States,
            () if progress.elapsed > max_time => Doubt::Time,
            () if self.zone_bytes.saturating_add(kept + in_waiting) > max_memory => Doubt::Memory,
            () if is_due && !(self.report)(progress) => Doubt::Stopped,
            () => return Ok(()),
        }))
    }

    fn expand(&mut self, group: Range<usize>) -> Result<(), Ending> {
        for reached in group.clone().filter(|&reached| reached > 0) {
            let (key, zone) = self.state_of(reached);
            self.branch_out(Start { reached, key: Key::clone(&key), zone, tick: None })?;
        }
        self.finish_waiting()?;
        group.into_iter().try_for_each(|reached| self.try_ticks(reached))?;
        self.finish_waiting()
    }

    fn state_of(&self, reached: usize) -> (Rc<Key>, Zone) {
        let vertex = &self.graph.vertices[self.reached[reached].vertex as usize];
        (Rc::clone(&vertex.key), vertex.zone.later(self.subject.options.lateness))
    }

    /// Tries a tick for each set of expired timers and each write from outside. Where a halt leaves
    /// clean-ups, each tick is also tried after it.
    fn try_ticks(&mut self, reached: usize) -> Result<(), Ending> {
        let (key, zone) = self.state_of(reached);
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
            let mut key = Key::clone(&key);
            for deadline in key.snapshot.timers_mut() {
                if running_timer(*deadline).is_some_and(|timer| expired[timer]) {
                    *deadline = Duration::ZERO;
                }
            }
            let inputs = writes.iter().map(|places| places.start).collect();
            let mut tick = Tick { expired, inputs, ..Tick::default() };
            loop {
                let (key, zone) = (key.clone(), zone.clone());
                self.branch_out(Start { reached, key, zone, tick: Some(tick.clone()) })?;
                tick.halts = self.reached[reached].halt_cleans_up && !tick.halts;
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
            self.runners.main.tree.restore(snapshot);
        }
        let tree = &self.runners.main.tree;
        let restarts = !is_first && tree.status() != Status::Running;
        let places = |input: &Input| {
            let (count, entry) = (input.values.len(), tree.blackboard().entry(input.entry));
            let is_given = self.subject.options.initial.iter().any(|(key, _)| *key == input.key);
            match input.writer {
                Writer::Outside if is_first && !is_given => 0..count,
                Writer::Outside => 0..count + 1,
                _ if !restarts || entry.is_none_or(|it| it.value().is_none()) => count..count + 1,
                Writer::Restart { is_certain } => 0..count + usize::from(!is_certain),
            }
        };
        inputs.iter().map(places).collect()
    }

    /// Tries every sequence of leaf results from `start`, now or together with the next starts.
    fn branch_out(&mut self, start: Start) -> Result<(), Ending> {
        // A halt is no way to finish, so the graph has no edge for it.
        let halts = start.tick.as_ref().is_some_and(|tick| tick.halts);
        let from = (!halts).then_some(self.reached[start.reached].vertex);
        self.start_bytes += start.key.snapshot.size_in_bytes() + Zone::bytes(start.zone.timers());
        let (start, (trail, last, midway)) = (Arc::new(start), Default::default());
        self.waiting.push_back(Attempt { start, from, trail, last, midway, remaining: 0 });
        let is_large = self.start_bytes > self.subject.options.max_memory / 16;
        if self.waiting.len() >= self.group_size() || is_large {
            self.finish_waiting()?;
        }
        Ok(())
    }

    fn finish_waiting(&mut self) -> Result<(), Ending> {
        while !self.waiting.is_empty() {
            self.check_bounds()?;
            let wave: Vec<_> = self.waiting.drain(..self.waiting.len().min(WAVE)).collect();
            for (attempt, outcome) in wave.iter().zip(self.runners.run(&wave, &self.trails)) {
                self.follow(attempt, outcome)?;
            }
        }
        self.start_bytes = 0;
        Ok(())
    }

    /// Enters an outcome in the graph. An open choice that has not been seen makes more attempts.
    fn follow(&mut self, attempt: &Attempt, outcome: Outcome) -> Result<(), Ending> {
        let Attempt { start, from, trail, last, .. } = attempt;
        match outcome {
            Outcome::Overdue => return Err(Ending::Stopped(Doubt::Time)),
            Outcome::Opaque => return Err(Ending::Stopped(Doubt::NoReplay)),
            Outcome::Violated(violation, choices) => {
                return Err(self.violated(start, choices, violation));
            }
            Outcome::Halted { cleans_up } => {
                self.reached[start.reached].halt_cleans_up |= cleans_up;
            }
            Outcome::Open(leaf, state, midway) => {
                let from = match state {
                    Some(State { key, timers }) => match self.reach(attempt, key, &timers)? {
                        Some(vertex) => Some(vertex),
                        None => return Ok(()),
                    },
                    None => *from,
                };
                let trail = self.trails.extended(*trail, *last);
                let remaining = if midway.is_some() { 1 } else { attempt.remaining + 1 };
                let midway = midway.or_else(|| attempt.midway.clone());
                let model = self.subject.environment.leaf_models[leaf.node.index()].as_ref();
                for step in model.into_iter().flat_map(|model| model.choices(leaf.phase)) {
                    let last = Some(Choice { node: leaf.node, step: step as u32 });
                    let (start, midway) = (Arc::clone(start), midway.clone());
                    self.waiting.push_back(Attempt { start, from, trail, last, midway, remaining });
                }
            }
            Outcome::Ticked(status, state) => {
                if let Some(from) = from {
                    self.graph.vertices[*from as usize].finishes |= status != Status::Running;
                }
                if let Some(State { key, timers }) = state
                    && let Some(vertex) = self.reach(attempt, key, &timers)?
                {
                    self.bytes += 2 * size_of::<Reached>() + size_of_val(&*timers);
                    self.reached.push(Reached {
                        vertex,
                        depth: self.reached[start.reached].depth + 1,
                        earlier: start.reached,
                        tick: Tick { timers, ..start.tick.clone().unwrap_or_default() },
                        trail: self.trails.extended(*trail, *last),
                        halt_cleans_up: false,
                    });
                }
            }
        }
        Ok(())
    }

    /// The vertex of the state that `attempt` has led to, if that is new.
    fn reach(
        &mut self,
        attempt: &Attempt,
        key: Key,
        timers: &[Origin],
    ) -> Result<Option<VertexId>, Ending> {
        self.zone_bytes = self.zone_bytes.max(Zone::bytes(timers.len()));
        self.check_bounds()?;
        Ok(self.graph.reach(attempt.from, key, attempt.start.zone.carried_over(timers)))
    }

    fn violated(&self, start: &Start, choices: Vec<Choice>, violation: Violation) -> Ending {
        let back = std::iter::successors(Some(start.reached), |&at| Some(self.reached[at].earlier));
        let earlier = back.take_while(|&at| at > 0).map(|at| &self.reached[at]);
        let mut ticks: Vec<_> = earlier
            .map(|it| Tick { choices: self.trails.choices(it.trail), ..it.tick.clone() })
            .collect();
        ticks.reverse();
        let halt = start.tick.is_none().then(|| choices.clone());
        ticks.extend(start.tick.clone().map(|tick| Tick { choices, ..tick }));
        Ending::Violated(Path { ticks, halt, violation })
    }
}

/// Moves `places` to their next combination, if there is one.
fn count_on(places: &mut [usize], ranges: &[Range<usize>]) -> bool {
    places.iter_mut().zip(ranges).any(|(place, range)| {
        *place = if *place + 1 < range.end { *place + 1 } else { range.start };
        *place != range.start
    })
}
