//! Verdicts on small random trees, against running every sequence of results from the start.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use tickwood::{
    Blueprint, Context, Leaf, NodeId, Status, VirtualClock,
    mock::{CallKind, Record},
};
use tickwood_verify::{Options, Verdict};

use crate::{document, names, options, random_tree::random_tree, registry, replay, try_verify};

const TICKS: usize = 4;
/// Trees with more runs than this are left out.
const RUNS: usize = 1500;
const RESULTS: [Status; 3] = [Status::Success, Status::Failure, Status::Running];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Property {
    NeverCounts(u8),
    Exclusive,
    BOnlyAfterA,
}

impl Property {
    const ALL: [Self; 5] = [
        Self::NeverCounts(1),
        Self::NeverCounts(2),
        Self::NeverCounts(3),
        Self::Exclusive,
        Self::BOnlyAfterA,
    ];

    fn options(self) -> Options {
        options(|options| {
            options.initial = vec![("n".into(), "0".into()), ("place".into(), "0".into())];
            match self {
                Self::NeverCounts(n) => options.invariants.push(format!("n != {n}")),
                Self::Exclusive => options.exclusive.push(names(["A", "B"])),
                Self::BOnlyAfterA => options.only_after.push(("B".into(), "A".into())),
            }
        })
    }
}

/// Judges a run by its leaves' calls and its entries alone.
#[derive(Default)]
struct Judge {
    running: BTreeMap<NodeId, String>,
    a_succeeded: bool,
    broken: BTreeSet<Property>,
}

impl Judge {
    /// `result` is `None` for a halt.
    fn call(&mut self, uid: NodeId, id: &str, result: Option<Status>) {
        if self.running.remove(&uid).is_none() {
            let other = if id == "A" { "B" } else { "A" };
            let overlaps = id != "C" && self.running.values().any(|running| running == other);
            self.broken.extend(overlaps.then_some(Property::Exclusive));
            self.broken.extend((id == "B" && !self.a_succeeded).then_some(Property::BOnlyAfterA));
        }
        self.a_succeeded |= id == "A" && result == Some(Status::Success);
        self.running.extend((result == Some(Status::Running)).then(|| (uid, id.to_owned())));
    }

    fn of(records: &[Record]) -> Self {
        let mut judge = Self::default();
        for record in records {
            for call in &record.calls {
                judge.call(
                    call.uid,
                    &call.name,
                    call.status.filter(|_| call.call != CallKind::Halt),
                );
            }
            let n = record.blackboard["n"].as_f64().filter(|_| record.tick.is_some());
            judge.broken.extend(n.map(|n| Property::NeverCounts(n as u8)));
        }
        judge
    }
}

#[derive(Default)]
struct Run {
    /// Grows with zeros as the run asks for more.
    choices: Vec<usize>,
    used: usize,
    judge: Judge,
    ticked: BTreeSet<NodeId>,
}

struct Scripted(Arc<Mutex<Run>>);

impl Leaf for Scripted {
    fn tick(&mut self, cx: &mut Context) -> tickwood::Result<Status> {
        let run = &mut *self.0.lock().unwrap();
        run.choices.resize(run.choices.len().max(run.used + 1), 0);
        let status = RESULTS[run.choices[run.used]];
        run.used += 1;
        run.judge.call(cx.node().uid(), cx.node().id(), Some(status));
        run.ticked.insert(cx.node().uid());
        Ok(status)
    }

    fn halt(&mut self, cx: &mut Context) -> tickwood::Result<()> {
        self.0.lock().unwrap().judge.call(cx.node().uid(), cx.node().id(), None);
        Ok(())
    }
}

/// The earliest tick at which each property breaks, and the leaves that ever run, with ticks 10 ms
/// apart.
fn enumerate(blueprint: &Blueprint) -> Option<(BTreeMap<Property, usize>, BTreeSet<NodeId>)> {
    let shared = Arc::new(Mutex::new(Run::default()));
    let mut earliest = BTreeMap::new();
    for _ in 0..RUNS {
        let clock = VirtualClock::new();
        let leaf = || Box::new(Scripted(Arc::clone(&shared))) as Box<dyn Leaf>;
        let mut tree = blueprint
            .instantiate_with(|setup, _| Ok((!setup.node().is_known()).then(leaf)))
            .unwrap()
            .with_clock(clock.clone());
        ["n", "place"]
            .into_iter()
            .for_each(|key| tree.blackboard_mut().set_text(key, "0").unwrap());
        for tick in 1..=TICKS {
            let status = tree.tick().unwrap();
            clock.advance(Duration::from_millis(10));
            let n = Property::NeverCounts(tree.blackboard().get("n").unwrap());
            for &property in shared.lock().unwrap().judge.broken.iter().chain([&n]) {
                earliest
                    .entry(property)
                    .and_modify(|first| *first = tick.min(*first))
                    .or_insert(tick);
            }
            if status != Status::Running {
                break;
            }
        }
        let (mut choices, ticked) = {
            let run = shared.lock().unwrap();
            (run.choices[..run.used].to_vec(), run.ticked.clone())
        };
        drop(tree);
        while choices.pop_if(|last| *last + 1 == RESULTS.len()).is_some() {}
        let Some(last) = choices.last_mut() else { return Some((earliest, ticked)) };
        *last += 1;
        *shared.lock().unwrap() = Run { choices, ticked, ..Run::default() };
    }
    None
}

/// Compares the verdicts on many trees, and counts the proofs and the violations.
fn compare(timed: bool) -> (usize, usize) {
    let (mut proofs, mut violations) = (0, 0);
    for seed in 0..300 {
        let xml = random_tree(&mut Rng::with_seed(seed), 2 + seed as usize % 2, timed);
        let blueprint = registry().analyze(&document(&xml), None).blueprint.unwrap();
        let Some((earliest, ticked)) = enumerate(&blueprint) else { continue };
        for property in Property::ALL {
            // A tree may lack the nodes that a property names.
            let Ok(report) = try_verify(&xml, &property.options()) else {
                assert!(!(xml.contains("<A ") && xml.contains("<B ")), "{xml}");
                continue;
            };
            let brute = earliest.get(&property).copied();
            match report.verdict {
                Verdict::Holds => {
                    proofs += 1;
                    assert_eq!(brute, None, "{property:?} in {xml}");
                    let dead =
                        report.warnings.iter().filter(|warning| warning.code == "never-runs");
                    for path in dead.map(|warning| warning.node.as_ref().unwrap()) {
                        let node = blueprint.nodes().find(|node| node.path() == *path).unwrap();
                        assert!(!ticked.iter().any(|&uid| node.contains(uid)), "{path} in {xml}");
                    }
                }
                Verdict::Violated(run) => {
                    violations += 1;
                    let records = replay(&xml, &run);
                    assert!(
                        Judge::of(&records).broken.contains(&property),
                        "{property:?} in {xml}\n{run}"
                    );
                    let ticks = records.iter().filter(|record| record.tick.is_some()).count();
                    assert!(
                        brute.is_none_or(|brute| ticks <= brute),
                        "{property:?} in {xml}\n{run}"
                    );
                    // Brute force tries neither other timings nor halts.
                    if !timed && ticks == records.len() {
                        assert_eq!(
                            brute,
                            Some(ticks).filter(|&ticks| ticks <= TICKS),
                            "{property:?} in {xml}"
                        );
                    }
                }
                Verdict::Inconclusive(doubt) => panic!("{doubt}: {property:?} in {xml}"),
            }
        }
    }
    (proofs, violations)
}

#[test]
fn verdicts_and_their_lengths_agree_with_brute_force() {
    let (proofs, violations) = compare(false);
    assert!(proofs > 200 && violations > 200, "{proofs} proofs, {violations} violations");
}

#[test]
fn with_timers_nothing_that_brute_force_finds_is_missed() {
    let (proofs, violations) = compare(true);
    assert!(proofs > 200 && violations > 100, "{proofs} proofs, {violations} violations");
}
