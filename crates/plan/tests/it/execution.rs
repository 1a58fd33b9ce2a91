use std::time::Duration;

use tickwood_plan::{
    EmbeddedPlanner, Mission, MissionError, Observer, Pace, PlannedDurations, Step, StepEvent,
};

use crate::{
    FakePerformers, LAMPS, ONE_BY_ONE, ROOMS, THREE_PIPES, TIGHT_REPAIRS, TWO_ROBOTS, assert_sound,
    execute, ms, task, validate,
};

#[test]
fn independent_steps_run_together() {
    let debrief =
        execute(&task(ROOMS, TWO_ROBOTS), ONE_BY_ONE, 0, &mut PlannedDurations::default());
    assert_eq!(
        debrief.schedule.to_string(),
        "0.000: (move r1 a b)  [5.000]\n0.000: (move r2 a b)  [5.000]\n\
         5.001: (move r1 b c)  [5.000]\n"
    );
}

#[test]
fn required_overlap_keeps_the_planned_makespan() {
    let task = task(LAMPS, THREE_PIPES);
    let debrief = execute(&task, TIGHT_REPAIRS, 0, &mut PlannedDurations::default());
    assert_sound(&task, &debrief);
    assert_eq!(debrief.schedule.makespan(), ms(12_002));
}

#[test]
fn required_overlap_survives_other_durations() {
    let task = task(LAMPS, THREE_PIPES);
    for (burn, fix) in
        [(500, 400), (10_000, 8000), (5000, 4900), (5010, 4010), (60_000, 10), (100, 100), (0, 0)]
    {
        let mut performers = FakePerformers::new(|step: &Step| {
            (ms(if step.call.action() == "burn" { burn } else { fix }), true)
        });
        assert_sound(&task, &execute(&task, TIGHT_REPAIRS, 0, &mut performers));
    }
}

#[test]
fn a_lamp_that_goes_out_early_stops_the_repair() {
    let mut performers = FakePerformers::new(|step: &Step| {
        (ms(if step.call.action() == "burn" { 1000 } else { 4000 }), true)
    });
    let debrief = execute(&task(LAMPS, THREE_PIPES), TIGHT_REPAIRS, 0, &mut performers);
    assert_eq!(
        debrief.result.unwrap_err().to_string(),
        "step 1, (fix p1 l1), failed: over all condition (lit l1) is false"
    );
    assert_eq!(performers.cancelled, [0]);
    assert!(debrief.state.holds("(idle)") && !debrief.state.holds("(fuelled l1)"));
}

#[test]
fn steps_that_support_each_other_start_as_one() {
    let domain = "(define (domain d) (:predicates (ready ?a) (holds ?a) (moved ?a))
      (:durative-action come :parameters (?a) :duration (= ?duration 1) :effect (at end (ready ?a)))
      (:durative-action carry :parameters (?a ?b) :duration (= ?duration 3)
        :condition (and (at start (ready ?a)) (over all (holds ?b)))
        :effect (and (at start (holds ?a)) (at end (not (holds ?a))) (at end (moved ?a)))))";
    let task = task(domain, "(:objects x y) (:init (ready x)) (:goal (and (moved x) (moved y)))");
    let plan = "0: (come y)\n7: (carry x y)\n7: (carry y x)";
    let debrief = execute(&task, plan, 0, &mut PlannedDurations::default());
    assert_sound(&task, &debrief);
    assert_eq!(debrief.schedule.makespan(), ms(4001));
}

#[test]
fn an_early_end_waits_for_its_condition() {
    let domain = "(define (domain d) (:predicates (open) (boarded) (gone))
      (:durative-action board :duration (= ?duration 2)
        :condition (at start (open)) :effect (at end (boarded)))
      (:durative-action call :duration (= ?duration 5)
        :condition (at end (boarded)) :effect (and (at start (open)) (at end (gone)))))";
    let task = task(domain, "(:goal (gone))");
    let mut performers = FakePerformers::new(|step: &Step| {
        (ms(if step.call.action() == "call" { 100 } else { 9000 }), true)
    });
    let debrief = execute(&task, "0: (call)\n1: (board)", 0, &mut performers);
    assert_eq!(debrief.schedule.to_string(), "0.000: (call)  [9.002]\n0.001: (board)  [9.000]\n");
}

/// The first move of `r2` fails after a second.
fn stumbling() -> FakePerformers<impl FnMut(&Step) -> (Duration, bool)> {
    let mut stumbled = false;
    FakePerformers::new(move |step: &Step| {
        let stumbles = step.call.arguments()[0] == "r2" && !std::mem::replace(&mut stumbled, true);
        (if stumbles { ms(1000) } else { step.duration }, !stumbles)
    })
}

#[test]
fn a_failure_cancels_the_rest_and_takes_their_starts_back() {
    let (task, mut performers) = (task(ROOMS, TWO_ROBOTS), stumbling());
    let debrief = execute(&task, ONE_BY_ONE, 0, &mut performers);
    assert_eq!(debrief.result.unwrap_err().to_string(), "step 3, (move r2 a b), failed: no");
    assert_eq!(performers.cancelled, [0]);
    assert_eq!(&debrief.state, task.initial_state());
    assert_eq!(
        debrief.schedule.to_string(),
        "; failed: 0.000: (move r2 a b)  [1.000]\n; cancelled: 0.000: (move r1 a b)  [1.000]\n"
    );
}

#[test]
fn replanning_continues_from_the_state_reached() {
    let task = task(ROOMS, TWO_ROBOTS);
    let debrief = execute(&task, ONE_BY_ONE, 3, &mut stumbling());
    assert_sound(&task, &debrief);
    assert_eq!((debrief.replans, debrief.schedule.makespan()), (1, ms(11_002)));

    let debrief =
        execute(&task, ONE_BY_ONE, 2, &mut FakePerformers::new(|_: &Step| (ms(1), false)));
    assert!(matches!(debrief.result, Err(MissionError::Failed(_))));
    assert_eq!(debrief.replans, 2);
}

#[test]
fn an_interrupt_cancels_what_is_running_and_is_not_replanned() {
    struct Impatient(bool);
    impl Observer for Impatient {
        fn step(&mut self, _: &StepEvent) {
            self.0 = true;
        }
        fn interrupted(&mut self) -> bool {
            self.0
        }
    }
    let (task, mut performers) = (task(ROOMS, TWO_ROBOTS), stumbling());
    let mut planner = EmbeddedPlanner::new(ms(600_000));
    let mut mission = Mission::new(&task, &mut planner, Pace::Fast).replans(1);
    let plan = validate(&task, ONE_BY_ONE).unwrap();
    let debrief = mission.execute(plan, &mut performers, &mut Impatient(false));
    assert!(matches!(debrief.result, Err(MissionError::Interrupted)));
    assert_eq!(performers.cancelled, [0, 2]);
}

#[test]
fn thousands_of_steps_share_a_counter() {
    let domain = "(define (domain d) (:functions (stock))
      (:durative-action make :duration (= ?duration 1) :effect (at end (increase (stock) 1)))
      (:durative-action count :duration (= ?duration 1) :condition (at start (= (stock) 3000))))";
    let task = task(domain, "(:init (= (stock) 0)) (:goal (= (stock) 3000))");
    let plan = "(make)\n".repeat(3000) + &"(count)\n".repeat(3000);
    let debrief = execute(&task, &plan, 0, &mut PlannedDurations::default());
    assert_sound(&task, &debrief);
    assert_eq!(debrief.schedule.makespan(), ms(2001));
}

#[test]
fn the_chart_shows_every_step_and_keeps_text_as_text() {
    let debrief = execute(&task(ROOMS, TWO_ROBOTS), ONE_BY_ONE, 1, &mut stumbling());
    let svg = debrief.schedule.gantt("<script>&\u{1}");
    assert_eq!(svg.matches("<g>").count(), 5);
    assert!(svg.contains("1.000 s failed") && svg.contains("1.000 s cancelled"));
    assert!(svg.contains("<title>&lt;script&gt;&amp; </title>"));
}
