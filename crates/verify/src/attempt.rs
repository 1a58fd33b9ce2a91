//! One run of a tick, or of a halt, from a snapshot. Its outcome depends on nothing but where it
//! starts and what is chosen, so any thread's tree can act it out.

use std::{sync::Arc, time::Duration};

use tickwood::{Diagnostic, ErrorKind, Leaf, ObserverId, Status, Tree, VirtualClock};

use crate::{
    Violation,
    graph::{Key, VertexId},
    monitor::Monitor,
    stand_in::{Choice, Open, SharedDecisions, StandIn},
    subject::{Subject, refusal},
    trail::{Trail, Trails},
    zone::{Origin, Zone},
};

/// In a key, the deadline of the zone's first timer; each further one is a nanosecond later.
const RUNNING_TIMERS: Duration = Duration::from_secs(1 << 62);
/// A timer that is set for longer never expires: a virtual clock ends at about twice this.
const LONGEST_TIMER: Duration = Duration::from_secs(1 << 33);

/// The timer of the zone for which `deadline` stands.
pub(crate) fn running_timer(deadline: Duration) -> Option<usize> {
    (deadline.as_secs() == RUNNING_TIMERS.as_secs()).then_some(deadline.subsec_nanos() as usize)
}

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

/// Where the runs of one tick, or of one halt, begin.
pub(crate) struct Start {
    pub(crate) reached: usize,
    pub(crate) key: Key,
    pub(crate) zone: Zone,
    /// Without choices; `None` for a halt.
    pub(crate) tick: Option<Tick>,
}

pub(crate) struct Attempt {
    pub(crate) start: Arc<Start>,
    /// The vertex that leads to its outcome.
    pub(crate) from: Option<VertexId>,
    /// The choices to act out: those of the trail, and then one more.
    pub(crate) trail: Trail,
    pub(crate) last: Option<Choice>,
    /// The latest pause of this tick from which it can go on. Its timers are those of the start.
    pub(crate) midway: Option<Arc<Key>>,
    /// How many of the choices come after that pause, or else after the start.
    pub(crate) remaining: usize,
}

/// A tree's state, with its timers taken out.
pub(crate) struct State {
    pub(crate) key: Key,
    pub(crate) timers: Vec<Origin>,
}

pub(crate) enum Outcome {
    /// A leaf waits for a choice. There is no state if a node hides some of it.
    Open(Open, Option<State>, Option<Arc<Key>>),
    /// The tick is over. There is a state if another tick follows.
    Ticked(Status, Option<State>),
    Halted {
        cleans_up: bool,
    },
    /// With all the choices that lead to the end of the tick.
    Violated(Violation, Vec<Choice>),
    /// A node has hidden its state between ticks.
    Opaque,
    Overdue,
}

impl Outcome {
    pub(crate) fn ends_search(&self) -> bool {
        matches!(self, Self::Violated(..) | Self::Opaque | Self::Overdue)
    }
}

/// A tree whose leaves are stand-ins, with its monitor.
pub(crate) struct Runner<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) tree: Tree,
    monitor: ObserverId<Monitor>,
    pub(crate) decisions: SharedDecisions,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(subject: &'a Subject) -> Result<Self, Diagnostic> {
        let (options, decisions) = (&subject.options, SharedDecisions::default());
        let tree = subject.blueprint.instantiate_with(|setup, _| {
            let leaf_model = subject.environment.leaf_models[setup.node().uid().index()].clone();
            let is_watched = Monitor::watches(setup.node(), options);
            let (decisions, must_succeed) = (decisions.clone(), false);
            let leaf = |leaf_model| StandIn { leaf_model, decisions, is_watched, must_succeed };
            Ok(leaf_model.map(|model| Box::new(leaf(model)) as Box<dyn Leaf>))
        });
        let tree = tree.map_err(|why| why.to_diagnostic())?;
        let mut tree = tree.with_clock(VirtualClock::new()).allowing_pauses();
        for (key, text) in &options.initial {
            tree.blackboard_mut().set_text(key, text).map_err(|why| refusal(why.to_string()))?;
        }
        let mut monitor = Monitor::new(&mut tree, options)?;
        monitor.deadline = subject.began.checked_add(options.max_time);
        Ok(Self { subject, monitor: tree.observe(monitor), tree, decisions })
    }

    pub(crate) fn monitor(&mut self) -> &mut Monitor {
        self.tree.observer_mut(self.monitor).expect("the monitor is never removed")
    }

    pub(crate) fn run(&mut self, attempt: &Attempt, trails: &Trails) -> Outcome {
        let Attempt { start, trail, last, .. } = attempt;
        let choices = || trails.choices(*trail).into_iter().chain(*last).collect();
        let mut cleans_up = false;
        let result = self.act_out(attempt, trails, &mut cleans_up);
        if self.monitor().is_overdue {
            return Outcome::Overdue;
        }
        let open = self.decisions.lock().open.take();
        let watched = self.monitor().violation.take();
        if let Some(leaf) = open {
            // A halt goes on after a pause, and a node may swallow one. That is no real state.
            let is_paused = result.is_err_and(|error| matches!(error.kind(), ErrorKind::Paused));
            let is_in_tick = start.tick.as_ref().is_some_and(|tick| !tick.halts);
            let key = if is_paused && is_in_tick { self.key().ok() } else { None };
            let is_resumable = last.is_some() && self.subject.resumable[leaf.node.index()];
            let midway = key.as_ref().filter(|_| is_resumable).cloned().map(Arc::new);
            let state = key.map(State::of);
            let Some(violation) = watched.filter(|_| state.is_some()) else {
                return Outcome::Open(leaf, state, midway);
            };
            self.decisions.lock().improvised = Some(choices());
            let _ = self.act_out(attempt, trails, &mut cleans_up);
            let choices = self.decisions.lock().improvised.take().unwrap_or_default();
            self.monitor().violation = None;
            return match self.monitor().is_overdue {
                true => Outcome::Overdue,
                false => Outcome::Violated(violation, choices),
            };
        }
        match (watched, result) {
            (Some(violation), _) => Outcome::Violated(violation, choices()),
            (None, Err(error)) => Outcome::Violated(Violation::Error(error.to_string()), choices()),
            (None, Ok(_)) if start.tick.is_none() => Outcome::Halted { cleans_up },
            (None, Ok(status))
                if status == Status::Running
                    || self.subject.options.restart && status != Status::Idle =>
            {
                let state = self.key().map(State::of);
                state.map_or(Outcome::Opaque, |state| Outcome::Ticked(status, Some(state)))
            }
            (None, Ok(status)) => Outcome::Ticked(status, None),
        }
    }

    /// `cleans_up` is set if a halt leaves clean-ups that were not under way before.
    fn act_out(
        &mut self,
        attempt: &Attempt,
        trails: &Trails,
        cleans_up: &mut bool,
    ) -> tickwood::Result<Status> {
        let Attempt { start, trail, last, midway, remaining, .. } = attempt;
        let Key { snapshot, marks } = midway.as_deref().unwrap_or(&start.key);
        self.tree.restore(snapshot);
        self.monitor().marks.copy_from_slice(marks);
        let mut decisions = self.decisions.lock();
        decisions.choices.clear();
        decisions
            .choices
            .extend(last.iter().copied().chain(trails.backwards(*trail)).take(*remaining));
        drop(decisions);
        if midway.is_some() {
            return self.tree.tick();
        }
        let Some(tick) = &start.tick else {
            let had_ended = self.tree.is_cleaning_up();
            self.tree.halt()?;
            *cleans_up = !had_ended && self.tree.is_cleaning_up();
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

    pub(crate) fn key(&mut self) -> tickwood::Result<Key> {
        Ok(Key { snapshot: self.tree.snapshot()?, marks: self.monitor().marks.clone() })
    }
}

impl State {
    fn of(mut key: Key) -> Self {
        let mut timers = Vec::new();
        for deadline in key.snapshot.timers_mut().iter_mut().filter(|deadline| !deadline.is_zero())
        {
            timers.push(match running_timer(*deadline) {
                Some(timer) => Origin::Kept(timer),
                None if *deadline <= LONGEST_TIMER => Origin::Started(*deadline),
                None => continue,
            });
            *deadline = RUNNING_TIMERS + Duration::from_nanos(timers.len() as u64 - 1);
        }
        Self { key, timers }
    }
}
