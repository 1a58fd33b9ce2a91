use tickwood_plan::PlannedDurations;

use crate::{
    LAMPS, ONE_BY_ONE, ROOMS, THREE_PIPES, TIGHT_REPAIRS, TWO_ROBOTS, execute, task, validate,
};

#[test]
fn a_fault_names_its_step_and_cause() {
    let task = task(ROOMS, TWO_ROBOTS);
    for (plan, message) in [
        ("(mvoe r1 a b)", "step 1, (mvoe r1 a b): unknown action `mvoe`; did you mean `move`?"),
        ("(move r1 a)", "step 1, (move r1 a): `move` takes 3 arguments, not 2"),
        ("(move a a b)", "step 1, (move a a b): `a` is not of type `robot`"),
        ("(move r1 a b) [7]", "at 0.000 s: duration (= ?duration 5) is false: 7 is not = 5"),
        ("0: (move r1 a b)\n0: (move r1 a b)", "at start condition (at r1 a) is false"),
        ("(move r1 a b)\n(move r1 b c)", "the plan does not reach the goal: (at r2 b) is false"),
    ] {
        let error = validate(&task, plan).unwrap_err().to_string();
        assert!(error.ends_with(message), "{error}");
    }
}

#[test]
fn missing_times_are_filled_in() {
    assert_eq!(
        validate(&task(ROOMS, TWO_ROBOTS), ONE_BY_ONE).unwrap().to_string(),
        "0.000: (move r1 a b)  [5.000]\n5.001: (move r1 b c)  [5.000]\n\
         10.002: (move r2 a b)  [5.000]\n"
    );
}

#[test]
fn an_invariant_covers_an_open_interval() {
    let task = task(LAMPS, THREE_PIPES);
    assert!(validate(&task, TIGHT_REPAIRS).is_ok());
    assert_eq!(
        validate(&task, &TIGHT_REPAIRS.replace("8.002", "8.003")).unwrap_err().to_string(),
        "step 6, (fix p3 l3), at 12.002 s: over all condition (lit l3) is false"
    );
    assert!(validate(&task, &TIGHT_REPAIRS.replace("0: (burn l1)", "0.001: (burn l1)")).is_err());
}

#[test]
fn quantifiers_subtypes_constants_and_conditional_effects_work() {
    let domain = "(define (domain d) (:types box - item item place) (:constants home - place)
      (:predicates (held ?i - item) (at ?i - item ?p - place) (here ?p - place))
      (:action go :parameters (?from ?to - place)
        :precondition (and (here ?from) (not (= ?from ?to)) (exists (?b - box) (held ?b))
                           (imply (= ?to home) (forall (?i - item) (held ?i))))
        :effect (and (not (here ?from)) (here ?to)
                     (forall (?i - item) (when (held ?i) (at ?i ?to))))))";
    let task = task(
        domain,
        "(:objects b - box i - item shop - place) (:init (held b) (here home))
         (:goal (and (at b shop) (not (at i shop))))",
    );
    assert!(validate(&task, "(go home shop)").is_ok());
    let error = |plan| validate(&task, plan).unwrap_err().to_string();
    assert!(error("(go home home)").contains("precondition (not (= home home)) is false"));
    assert!(error("(go home shop)\n(go shop home)").contains("step 2"));
}

#[test]
fn effects_read_the_state_before_them() {
    let domain = "(define (domain d) (:predicates (p) (q) (r)) (:functions (x) (y) (z))
      (:durative-action a :duration (and (>= ?duration (x)) (<= ?duration 9))
        :effect (and (at start (not (p)))
                     (when (at start (p)) (at end (q)))
                     (at end (when (p) (r)))
                     (at end (and (assign (x) (y)) (assign (y) (x))))
                     (at end (increase (z) (* ?duration (- 2) 0.5))))))";
    let task = task(domain, "(:init (p) (= (x) 1) (= (y) 2) (= (z) 10)) (:goal (q))");
    let debrief = execute(&task, "0: (a) [3]", 0, &mut PlannedDurations::default());
    assert_eq!(debrief.state.to_string(), "(q)\n(= (x) 2)\n(= (y) 1)\n(= (z) 7)\n");
}

#[test]
fn missing_numbers_are_named() {
    let domain = "(define (domain d) (:functions (x) (y))
      (:action test :precondition (not (> (y) 0)))
      (:action bump :effect (increase (y) 1))
      (:action split :effect (assign (x) (/ 1 (x)))))";
    let task = task(domain, "(:init (= (x) 0)) (:goal (and))");
    let error = |plan| validate(&task, plan).unwrap_err().to_string();
    assert!(error("(test)").ends_with("(y) has no value"));
    assert!(error("(bump)").ends_with("(y) has no value"));
    assert!(error("(split)").ends_with("(/ 1 (x)) is not a finite number"));
}
