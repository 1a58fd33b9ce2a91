//! Random temporal plans, judged by a model that shares no code with the executor.

use std::collections::BTreeSet;

use fastrand::Rng;
use tickwood_plan::{Executor, Outcome, PlannedDurations, Status, Step, StepEvent, Task};

use crate::{FakePerformers, assert_sound, execute, ms, task, validate};

const FACTS: usize = 8;
const SEEDS: u64 = 1500;

type Facts = [bool; FACTS];
type Literals = Vec<(usize, bool)>;

#[derive(Default)]
struct Action {
    start: u64,
    end: u64,
    at_start: Literals,
    over_all: Literals,
    at_end: Literals,
    start_effects: Literals,
    end_effects: Literals,
}

struct Case {
    initial: Facts,
    goal: Literals,
    actions: Vec<Action>,
    task: Task,
    plan: String,
}

fn holds(facts: &Facts, literals: &Literals) -> bool {
    literals.iter().all(|&(fact, value)| facts[fact] == value)
}

fn apply(facts: &mut Facts, literals: &Literals) {
    literals.iter().for_each(|&(fact, value)| facts[fact] = value);
}

/// Up to `most` of the literals that are true in all of `states`.
fn sample(random: &mut Rng, states: &[Facts], most: usize) -> Literals {
    let steady = (0..FACTS).filter(|&fact| states.iter().all(|s| s[fact] == states[0][fact]));
    let count = random.usize(..=most);
    random.choose_multiple(steady, count).into_iter().map(|fact| (fact, states[0][fact])).collect()
}

fn pddl(moment: &str, literals: &Literals) -> String {
    let literal = |&(fact, value): &(usize, bool)| match value {
        true => format!("(f{fact})"),
        false => format!("(not (f{fact}))"),
    };
    format!("({moment} (and {}))", literals.iter().map(literal).collect::<String>())
}

/// Draws a timeline of effects first, and then conditions that are true of it.
fn generate(random: &mut Rng, overlapping: bool) -> Case {
    let mut actions: Vec<_> = (0..random.usize(2..10)).map(|_| Action::default()).collect();
    let mut timeline: Vec<_> = (0..actions.len()).flat_map(|index| [index; 2]).collect();
    if overlapping {
        for _ in 0..random.usize(..6 * timeline.len()) {
            let at = random.usize(1..timeline.len());
            timeline.swap(at - 1, at);
        }
    }
    let mut states = vec![std::array::from_fn(|_| random.bool())];
    let mut time = 0;
    for (at, &index) in timeline.iter().enumerate() {
        let (action, mut facts) = (&mut actions[index], states[at]);
        time += if random.bool() { 1 } else { random.u64(1..3000) };
        let wanted = std::array::from_fn(|_| random.bool());
        let effects = sample(random, &[wanted], 2);
        apply(&mut facts, &effects);
        if let Some(began) = timeline[..at].iter().position(|&other| other == index) {
            action.over_all = sample(random, &states[began + 1..], 2);
            action.at_end = sample(random, &states[at..], 1);
            (action.end, action.end_effects) = (time, effects);
        } else {
            action.at_start = sample(random, &states[at..], 2);
            (action.start, action.start_effects) = (time, effects);
        }
        states.push(facts);
    }
    let (initial, goal) = (states[0], sample(random, &states[timeline.len()..], FACTS));
    let (task, plan) = write(&initial, &goal, &actions);
    Case { initial, goal, actions, task, plan }
}

fn write(initial: &Facts, goal: &Literals, actions: &[Action]) -> (Task, String) {
    let predicates: String = (0..FACTS).map(|fact| format!("(f{fact})")).collect();
    let (mut domain, mut plan) =
        (format!("(define (domain d) (:predicates {predicates})"), String::new());
    for (index, action) in actions.iter().enumerate() {
        let (start, duration) =
            (action.start as f64 / 1e3, (action.end - action.start) as f64 / 1e3);
        plan += &format!("{start}: (a{index}) [{duration}]\n");
        domain += &format!(
            "\n(:durative-action a{index} :duration (= ?duration {duration})
               :condition (and {} {} {}) :effect (and {} {}))",
            pddl("at start", &action.at_start),
            pddl("over all", &action.over_all),
            pddl("at end", &action.at_end),
            pddl("at start", &action.start_effects),
            pddl("at end", &action.end_effects),
        );
    }
    let init: String = (0..FACTS).filter(|&f| initial[f]).map(|f| format!("(f{f})")).collect();
    (task(&(domain + ")"), &format!("(:init {init}) {}", pddl(":goal", goal))), plan)
}

#[test]
fn planned_durations_reach_the_goal_no_later_than_planned() {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let Case { task, plan, .. } = generate(&mut Rng::with_seed(seed), true);
        let debrief = execute(&task, &plan, 0, &mut PlannedDurations::default());
        assert!(debrief.result.is_ok(), "{:?}\n{plan}{}", debrief.result, task.domain_text());
        let executed = validate(&task, &debrief.schedule.to_string()).unwrap();
        assert!(executed.makespan() <= validate(&task, &plan).unwrap().makespan());
    }
}

#[test]
fn a_plan_without_overlap_succeeds_whatever_the_durations() {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let Case { task, plan, .. } = generate(&mut random, false);
        let mut performers = FakePerformers::new(|_: &Step| (ms(random.u64(1..9000)), true));
        assert_sound(&task, &execute(&task, &plan, 0, &mut performers));
    }
}

#[test]
fn no_action_starts_or_goes_on_while_its_conditions_are_false() {
    let mut successes = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let case = generate(&mut random, true);
        let mut performers = FakePerformers::new(|step: &Step| {
            (step.duration.mul_f64(random.f64() * 3.0), random.f64() > 0.05)
        });
        let mut executor = Executor::new(&case.task, validate(&case.task, &case.plan).unwrap());
        let (mut facts, mut now) = (case.initial, ms(0));
        let (mut started, mut open) = (BTreeSet::new(), BTreeSet::new());
        let ending = (0..200).find_map(|_| {
            let status = executor.advance(now, &mut performers);
            for event in executor.take_events() {
                match event {
                    StepEvent::Started(id, ..) => {
                        let action = &case.actions[id.index()];
                        assert!(started.insert(id) && open.insert(id));
                        assert!(holds(&facts, &action.at_start));
                        apply(&mut facts, &action.start_effects);
                        assert!(holds(&facts, &action.over_all));
                    }
                    StepEvent::Ended(id, record) => {
                        assert!(open.remove(&id) && !performers.running.contains_key(&id));
                        if record.outcome == Outcome::Succeeded {
                            assert!(holds(&facts, &case.actions[id.index()].at_end));
                            apply(&mut facts, &case.actions[id.index()].end_effects);
                        }
                    }
                    _ => {}
                }
            }
            assert!(performers.running.keys().all(|id| open.contains(id)));
            for id in &open {
                let action = &case.actions[id.index()];
                assert!(holds(&facts, &action.over_all));
                assert!(performers.running.contains_key(id) || !action.at_end.is_empty());
            }
            let Status::Running(wake) = status else { return Some(status) };
            now = wake;
            None
        });
        assert!(open.is_empty() && performers.running.is_empty());
        if ending.expect("the executor hangs") == Status::Succeeded {
            assert!(holds(&facts, &case.goal) && started.len() == case.actions.len());
            successes += 1;
        }
    }
    assert!((SEEDS / 4..SEEDS * 9 / 10).contains(&successes), "{successes}");
}
