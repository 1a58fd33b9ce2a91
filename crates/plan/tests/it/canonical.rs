//! The built-in planner plans whatever the reader takes.

use std::time::Duration;

use tickwood_plan::{EmbeddedPlanner, Mission, Pace, Planner};

use crate::task;

const PATIENCE: Duration = Duration::from_secs(600);

/// The plan's text, or the error's.
fn solve_with(mut planner: impl Planner, sections: &str, problem: &str) -> String {
    let task = task(&format!("(define (domain d) {sections})"), problem);
    let found = Mission::new(&task, &mut planner, Pace::Fast).plan(task.initial_state(), &mut ());
    found.map_or_else(|error| error.to_string(), |plan| plan.to_string())
}

fn solve(sections: &str, problem: &str) -> String {
    solve_with(EmbeddedPlanner::new(PATIENCE), sections, problem)
}

const HOP: &str = "(:types TYPE) (:predicates (PREDICATE ?x - TYPE))
  (:durative-action ACTION :parameters (?VARIABLE ?to - TYPE) :duration (= ?duration 2)
    :condition (at start (PREDICATE ?VARIABLE)) :effect (at end (PREDICATE ?to)))";
const HOP_PROBLEM: &str =
    "(:objects a OBJECT - TYPE) (:init (PREDICATE a)) (:goal (PREDICATE OBJECT))";

#[test]
fn any_name_that_is_read_is_planned_with() {
    let plain =
        [("TYPE", "t"), ("PREDICATE", "p"), ("ACTION", "go"), ("VARIABLE", "v"), ("OBJECT", "b")];
    let odd = [
        "küche",
        "部屋",
        "3rd",
        "101",
        "_x",
        "v1.2",
        "number",
        "either",
        "tw_61",
        "running-go",
        "reach-goal",
        "go-end",
    ];
    for (slot, _) in plain {
        for name in odd {
            let fill = |text: &str| {
                let text = text.replace(slot, name);
                plain.iter().fold(text, |text, (slot, name)| text.replace(slot, name))
            };
            let expected = fill("0.000: (ACTION a OBJECT)  [2.000]\n");
            assert_eq!(solve(&fill(HOP), &fill(HOP_PROBLEM)), expected, "{slot} {name}");
        }
    }
}

#[test]
fn any_syntax_that_is_read_is_planned_with() {
    for (duration, condition, effect, seconds) in [
        ("(= ?duration pace)", "(at start (= pace 3))", "(at end (increase pace 1))", "3.000"),
        ("(= ?duration 2.5e1)", "(at start (< +1 (pace)))", "(at end ())", "25.000"),
        ("(> ?duration 4)", "()", "()", "4.002"),
        ("(and (and (< ?duration 4)))", "(and (and))", "()", "3.998"),
        ("(and (>= ?duration 1) (>= ?duration 6))", "()", "()", "6.000"),
        (
            "(= ?duration 7)",
            "(at start (= ?duration 7))",
            "(at end (assign pace ?duration))",
            "7.000",
        ),
        ("(= ?duration 1)", "(at start (forall (?n - none) (has ?n)))", "()", "1.000"),
        ("(= ?duration 1)", "(over all (not (exists (?n - none) (has ?n))))", "()", "1.000"),
    ] {
        let sections = format!(
            "(:durative-action work :effect (and (at end (done)) {effect}) :duration {duration} :condition {condition})
             (:functions (pace)) (:predicates (done) (has ?n - none)) (:types none)
             (:requirements :derived-predicates :continuous-effects)"
        );
        let problem =
            "(:metric minimize total-time) (:goal (done)) (:init (not (done)) (= pace 3))";
        assert_eq!(
            solve(&sections, problem),
            format!("0.000: (work)  [{seconds}]\n"),
            "{duration} {condition}"
        );
    }
}

#[test]
fn an_object_has_all_its_types() {
    for (types, objects) in [
        ("duck - boat duck - car", "(:objects d - duck)"),
        ("boat - car car - boat", "(:objects d - car)"),
        ("boat car", "(:objects d - boat) (:objects d - car d -car)"),
    ] {
        let sections = format!(
            "(:types {types}) (:predicates (wet) (home))
             (:action sail :parameters (?b - boat) :effect (wet))
             (:action drive :parameters (?c - car) :precondition (and (wet) (= ?c d)) :effect (home))"
        );
        let plan = solve(&sections, &format!("{objects} (:goal (home))"));
        assert!(plan.contains("(sail d)") && plan.contains("(drive d)"), "{types}: {plan}");
    }
}

const TRIP: &str =
    "(:predicates (in ?x) (road ?x ?y)) (:functions (km ?x ?y) (fuel) (toll) (spare))
  (:durative-action go :parameters (?x ?y) :duration (= ?duration (km ?x ?y))
    :condition (and (at start (in ?x)) (at start (road ?x ?y)) (at start (> (fuel) 0)))
    :effect (and (at end (in ?y)) (at end (increase (toll) 1))))";

#[test]
fn a_function_without_a_value_is_named_as_the_cause() {
    let values = ["(= (km a b) 1)", "(= (km b é) 1)", "(= (fuel) 1)", "(= (toll) 0)"];
    let trip = |values: &str, goal: &str| {
        solve(
            TRIP,
            &format!(
                "(:objects a b é) (:init (in a) (road a b) (road b é) {values})\n(:goal {goal})"
            ),
        )
    };
    for (missing, fluent, step) in
        [(1, "(km b é)", "(go b é)"), (2, "(fuel)", "(go a b)"), (3, "(toll)", "(go a b)")]
    {
        assert_eq!(
            trip(&values.concat().replace(values[missing], ""), "(in é)"),
            format!(
                "no plan was found: domain:2:21: {fluent} has no value in :init, but {step} needs it"
            )
        );
    }
    let goal = trip(&values.concat(), "(> (spare) 0)");
    assert!(
        goal.ends_with("problem:2:1: (spare) has no value in :init, but the goal needs it"),
        "{goal}"
    );
    let dry = trip(&values.concat().replace("(fuel) 1", "(fuel) 0"), "(in é)");
    assert!(dry.starts_with("no plan was found") && !dry.contains("no value"), "{dry}");
}

#[cfg(unix)]
#[test]
fn another_planner_gets_standard_names_and_answers_in_them() {
    let script = r#"! grep -q ü "$0" "$1" && grep -q minimize "$1" && sed -n "s/^(:goal (p \(.*\)))/(GO A \1)/p" "$1""#;
    let planner =
        tickwood_plan::ExternalPlanner::new(&format!("sh -c '{script}'"), PATIENCE).unwrap();
    let fill = |text: &str| {
        let names = [("TYPE", "t"), ("PREDICATE", "p"), ("ACTION", "go"), ("OBJECT", "tür")];
        names.iter().fold(text.to_owned(), |text, (slot, name)| text.replace(slot, name))
    };
    let problem = fill(HOP_PROBLEM) + "(:metric minimize (total-time))";
    assert_eq!(solve_with(planner, &fill(HOP), &problem), "0.000: (go a tür)  [2.000]\n");
}
