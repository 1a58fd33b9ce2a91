//! Tests of the public interface.

#[cfg(feature = "performers")]
mod auction;
mod canonical;
mod execution;
#[cfg(feature = "performers")]
mod learning;
mod planners;
mod properties;
mod reading;
mod validation;

use std::collections::BTreeMap;
use std::time::Duration;

use tickwood_plan::{
    Debrief, EmbeddedPlanner, InvalidPlan, Mission, Pace, Performers, Plan, ReadError, Report,
    Source, Step, StepId, Task, ValidPlan, Validator,
};

/// A lamp burns for 5 s, and a 4 s repair needs its light and the only pair of hands.
const LAMPS: &str = "(define (domain lamps) (:types lamp pipe)
  (:predicates (idle) (fuelled ?l - lamp) (lit ?l - lamp) (fixed ?p - pipe))
  (:durative-action burn :parameters (?l - lamp) :duration (= ?duration 5)
    :condition (at start (fuelled ?l))
    :effect (and (at start (not (fuelled ?l))) (at start (lit ?l)) (at end (not (lit ?l)))))
  (:durative-action fix :parameters (?p - pipe ?l - lamp) :duration (= ?duration 4)
    :condition (and (at start (idle)) (over all (lit ?l)))
    :effect (and (at start (not (idle))) (at end (idle)) (at end (fixed ?p)))))";
const THREE_PIPES: &str = "(:objects l1 l2 l3 - lamp p1 p2 p3 - pipe)
  (:init (idle) (fuelled l1) (fuelled l2) (fuelled l3)) (:goal (forall (?p - pipe) (fixed ?p)))";
const TIGHT_REPAIRS: &str = "0: (fix p1 l1) [4]\n0: (burn l1) [5]\n3.001: (burn l2) [5]
  4.001: (fix p2 l2) [4]\n7.002: (burn l3) [5]\n8.002: (fix p3 l3) [4]";

const ROOMS: &str = "(define (domain rooms) (:types robot room)
  (:predicates (at ?r - robot ?a - room) (door ?a ?b - room))
  (:durative-action move :parameters (?r - robot ?a ?b - room) :duration (= ?duration 5)
    :condition (and (at start (at ?r ?a)) (at start (door ?a ?b)))
    :effect (and (at start (not (at ?r ?a))) (at end (at ?r ?b)))))";
const TWO_ROBOTS: &str = "(:objects r1 r2 - robot a b c - room)
  (:init (at r1 a) (at r2 a) (door a b) (door b c)) (:goal (and (at r1 c) (at r2 b)))";
const ONE_BY_ONE: &str = "(move r1 a b)\n(move r1 b c)\n(move r2 a b)";

/// `problem` holds only the sections.
fn try_task(domain: &str, problem: &str) -> Result<Task, ReadError> {
    let problem = format!("(define (problem test) {problem})");
    Task::parse(Source::new("domain", domain), &Source::new("problem", &problem))
}

fn task(domain: &str, problem: &str) -> Task {
    try_task(domain, problem).unwrap()
}

fn plan(text: &str) -> Plan {
    Plan::parse(&Source::new("plan", text)).unwrap()
}

fn validate(task: &Task, text: &str) -> Result<ValidPlan, InvalidPlan> {
    Validator::new(task).validate(&plan(text))
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Performers whose `fate` says how long each step takes and whether it succeeds.
struct FakePerformers<F> {
    fate: F,
    running: BTreeMap<StepId, (Duration, bool)>,
    cancelled: Vec<usize>,
}

impl<F: FnMut(&Step) -> (Duration, bool)> FakePerformers<F> {
    fn new(fate: F) -> Self {
        Self { fate, running: BTreeMap::new(), cancelled: Vec::new() }
    }
}

impl<F: FnMut(&Step) -> (Duration, bool)> Performers for FakePerformers<F> {
    fn start(&mut self, id: StepId, step: &Step, now: Duration) {
        let (duration, succeeds) = (self.fate)(step);
        assert!(self.running.insert(id, (now + duration, succeeds)).is_none());
    }

    fn cancel(&mut self, id: StepId, _now: Duration) {
        self.cancelled.extend(self.running.remove(&id).map(|_| id.index()));
    }

    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
        for (id, (_, succeeds)) in self.running.extract_if(.., |_, (end, _)| *end <= now) {
            reports.push(if succeeds {
                Report::Succeeded(id)
            } else {
                Report::Failed(id, "no".into())
            });
        }
    }

    fn next_poll(&self) -> Option<Duration> {
        self.running.values().map(|&(end, _)| end).min()
    }
}

fn execute(task: &Task, plan: &str, replans: usize, performers: &mut dyn Performers) -> Debrief {
    let mut planner = EmbeddedPlanner::new(Duration::from_secs(600));
    let mut mission = Mission::new(task, &mut planner, Pace::Fast).replans(replans);
    mission.execute(validate(task, plan).unwrap(), performers, &mut ())
}

/// Asserts that the goal was reached by a schedule that is a valid plan, durations apart.
#[track_caller]
fn assert_sound(task: &Task, debrief: &Debrief) {
    let schedule = debrief.schedule.to_string();
    assert!(debrief.result.is_ok(), "{:?}\n{schedule}", debrief.result);
    let validated = Validator::new(task).check_durations(false).validate(&plan(&schedule));
    assert!(validated.is_ok(), "{validated:?}\n{schedule}");
}
