//! A violating run, as mocks for `trace` and as a timeline.

use std::{collections::BTreeMap, fmt, time::Duration};

use tickwood::{
    Json, NodeId, PortValue, ScopeId, Status,
    mock::{CallKind, Mock, Mocks, Moment, Record, Step, Trace},
};

use crate::{
    Violation,
    explore::Path,
    monitor::Monitor,
    schedule::{self, Sighting},
    subject::Subject,
    zone::Origin,
};

/// A run that breaks a property. It displays as a timeline.
#[derive(Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// What goes wrong in the last record.
    pub violation: Violation,
    /// Mocks with which a [`Trace`] of the same tree makes this run.
    pub mocks: Mocks,
    /// That trace: its ticks, and the halt if the violation lies there.
    pub records: Vec<Record>,
    /// Keys that hold nothing but a token.
    hidden: Vec<String>,
}

fn tick_times(path: &Path, lateness: Duration) -> Option<Vec<Duration>> {
    let mut running: Vec<(usize, Duration)> = Vec::new();
    let mut sightings = Vec::new();
    for (seen_in, tick) in path.ticks.iter().enumerate() {
        let seen = running.iter().zip(&tick.expired);
        for (&(started_in, length), &expired) in seen {
            sightings.push(Sighting { started_in, seen_in, length, expired });
        }
        let carried = tick.timers.iter().map(|origin| match *origin {
            Origin::Kept(timer) => running[timer],
            Origin::Started(length) => (seen_in, length),
        });
        running = carried.collect();
    }
    schedule::times(path.ticks.len(), &sightings, lateness)
}

fn timeline(subject: &Subject, path: &Path) -> Option<Vec<Moment>> {
    let (options, mut initial) = (&subject.options, subject.blueprint.blackboard().clone());
    let mut usual_time = Duration::ZERO;
    let mut moments = Vec::new();
    for ((tick, time), earlier) in
        path.ticks.iter().zip(tick_times(path, options.lateness)?).zip(0..)
    {
        let mut moment = Moment::after_ticks(earlier);
        moment.time = (time != usual_time).then_some(time);
        moment.halt = tick.halts;
        usual_time = time + Trace::PERIOD;
        for (key, text) in options.initial.iter().filter(|_| earlier == 0) {
            initial.set_text(key, text).ok()?;
            moment.set.insert(key.clone(), initial.find(ScopeId::ROOT, key)?.value()?.to_json());
        }
        for (input, &place) in subject.environment.inputs.iter().zip(&tick.inputs) {
            let written = input.values.get(place).map(|value| (input.key.clone(), value.clone()));
            moment.set.extend(written);
        }
        // The last moment tells `trace` how many ticks to make.
        if moment != Moment::after_ticks(earlier) || earlier + 1 == path.ticks.len() as u64 {
            moments.push(moment);
        }
    }
    Some(moments)
}

fn mocks(subject: &Subject, path: &Path) -> Option<Mocks> {
    let leaf_models = &subject.environment.leaf_models;
    let mut steps = BTreeMap::<NodeId, Vec<Step>>::new();
    for choice in path.ticks.iter().map(|tick| &tick.choices).chain(&path.halt).flatten() {
        let step = leaf_models[choice.node.index()].as_ref()?.steps.get(choice.step as usize)?;
        steps.entry(choice.node).or_default().push(step.clone());
    }
    for (node, leaf_model) in subject.blueprint.nodes().zip(leaf_models) {
        if let Some([only]) = leaf_model.as_ref().map(|leaf_model| leaf_model.steps.as_slice()) {
            steps.insert(node.uid(), vec![only.clone()]);
        }
    }
    let mut mocks = subject.mocks.clone();
    mocks.extend(
        steps.into_iter().map(|(node, steps)| (format!("#{node}"), Mock::returning(steps))),
    );
    mocks.timeline = timeline(subject, path)?;
    Some(mocks)
}

impl Counterexample {
    /// Makes the run of `path` from mocks alone. `None` if it does not end in the same violation.
    pub(crate) fn replay(subject: &Subject, path: &Path) -> Option<Self> {
        let mocks = mocks(subject, path)?;
        let (mut tree, calls) = subject.mocked(&mocks)?;
        for (key, _) in &subject.options.initial {
            tree.blackboard_mut().entry_id(ScopeId::ROOT, key);
        }
        let monitor = Monitor::new(&mut tree, &subject.options).ok()?;
        let monitor = tree.observe(monitor);
        let mut trace = Trace::new(tree, &mocks, calls);
        let mut records: Vec<_> = path.ticks.iter().map(|_| trace.tick()).collect();
        records.extend(path.halt.as_ref().map(|_| trace.halt()));
        let error =
            records.last()?.result.as_ref().err().map(|error| Violation::Error(error.to_string()));
        let watched = trace.tree_mut().observer_mut(monitor)?.violation.take();
        let violation =
            [watched, error].into_iter().flatten().find(|found| *found == path.violation)?;
        let blackboard = subject.blueprint.blackboard();
        let tokens =
            subject.environment.found.tokens.iter().filter_map(|&entry| blackboard.entry(entry));
        let hidden = tokens.filter(|it| it.scope() == ScopeId::ROOT).map(|it| it.key().to_owned());
        Some(Self { violation, mocks, records, hidden: hidden.collect() })
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut before = &Json::Null;
        let mut moments = self.mocks.timeline.iter().peekable();
        for record in &self.records {
            match record.tick {
                Some(tick) => {
                    writeln!(f, "tick {tick} at {} ms", record.time.as_nanos() as f64 / 1e6)?
                }
                None => writeln!(f, "halt")?,
            }
            let moment = moments.next_if(|moment| Some(moment.tick.get()) == record.tick);
            let outside = moment.map(|moment| &moment.set);
            for (key, value) in outside.into_iter().flatten() {
                writeln!(f, "  set    {key} = {value}")?;
            }
            if moment.is_some_and(|moment| moment.halt) {
                writeln!(f, "  the tree is halted")?;
            }
            for call in &record.calls {
                let verb = match call.call {
                    CallKind::Start => "start",
                    CallKind::Running => "tick",
                    CallKind::Halt => "halt",
                };
                let result = call.status.map(|status| format!(" -> {status}")).unwrap_or_default();
                writeln!(f, "  {verb:6} {} #{}{result}", call.name, call.uid)?;
            }
            for (key, value) in record.blackboard.as_object().into_iter().flatten() {
                let earlier = outside.and_then(|set| set.get(key)).or(before.get(key));
                if earlier != Some(value) && !self.hidden.contains(key) {
                    writeln!(f, "  now    {key} = {value}")?;
                }
            }
            match &record.result {
                Ok(Status::Running | Status::Idle) => {}
                Ok(status) => writeln!(f, "  the tree returns {status}")?,
                Err(error) => writeln!(f, "  error  {}", error.kind())?,
            }
            before = &record.blackboard;
        }
        Ok(())
    }
}
