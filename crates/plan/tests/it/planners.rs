use std::time::Duration;

use tickwood_plan::{
    EmbeddedPlanner, Mission, MissionError, Pace, Planner, PlannerError, ValidPlan,
};

use crate::{LAMPS, ROOMS, THREE_PIPES, TWO_ROBOTS, task};

const PATIENCE: Duration = Duration::from_secs(600);

fn solve(
    domain: &str,
    problem: &str,
    mut planner: impl Planner,
) -> Result<ValidPlan, MissionError> {
    let task = task(domain, problem);
    Mission::new(&task, &mut planner, Pace::Fast).plan(task.initial_state(), &mut ())
}

#[test]
fn the_embedded_planner_finds_required_overlap() {
    assert_eq!(solve(LAMPS, THREE_PIPES, EmbeddedPlanner::new(PATIENCE)).unwrap().steps().len(), 6);
}

#[test]
fn the_embedded_planner_handles_quantifiers_conditional_effects_and_numbers() {
    let domain = "(define (domain d) (:requirements :adl :fluents) (:types item place)
      (:constants home - place) (:functions (fuel))
      (:predicates (held ?i - item) (at ?i - item ?p - place) (here ?p - place))
      (:action fill :parameters () :precondition (< (fuel) 2) :effect (increase (fuel) 1))
      (:action take :parameters (?i - item) :precondition (not (held ?i)) :effect (held ?i))
      (:action go :parameters (?to - place)
        :precondition (and (here home) (>= (fuel) 2) (exists (?i - item) (held ?i)))
        :effect (and (not (here home)) (here ?to)
                     (forall (?i - item) (when (held ?i) (at ?i ?to))))))";
    let problem = "(:domain d) (:objects a b - item shop - place) (:init (here home) (= (fuel) 0))
      (:goal (forall (?i - item) (at ?i shop)))";
    assert_eq!(solve(domain, problem, EmbeddedPlanner::new(PATIENCE)).unwrap().steps().len(), 5);
}

/// Plans with one durative action, `do`, from a state in which only `(p a)` holds.
fn steps_with(condition: &str, effect: &str, goal: &str) -> Result<usize, MissionError> {
    let domain = format!(
        "(define (domain d) (:types t) (:predicates (p ?x - t) (g ?x - t) (h))
           (:durative-action do :parameters (?x - t) :duration (= ?duration 2)
             :condition {condition} :effect {effect}))"
    );
    let problem = format!("(:domain d) (:objects a b - t) (:init (p a)) (:goal {goal})");
    solve(&domain, &problem, EmbeddedPlanner::new(PATIENCE)).map(|plan| plan.steps().len())
}

#[test]
fn the_embedded_planner_reaches_a_goal_with_alternatives() {
    for goal in ["(or (g a) (g b))", "(exists (?y - t) (g ?y))"] {
        assert_eq!(steps_with("()", "(at end (g ?x))", goal).unwrap(), 1, "{goal}");
    }
}

#[test]
fn the_embedded_planner_reads_times_inside_quantifiers_and_conditional_effects() {
    let condition = "(and (and (forall (?y - t) (at start (not (g ?y))))))";
    for effect in [
        "(when (at start (p ?x)) (at start (g ?x)))",
        "(forall (?y - t) (when (at end (p ?y)) (at end (g ?y))))",
        "(and (at start (not (p ?x))) (when (at start (p ?x)) (at end (g ?x))))",
        "(forall (?y - t) (and (at start (not (p ?y))) (when (at start (p ?y)) (at end (g ?y)))))",
    ] {
        let steps = steps_with(condition, effect, "(and (g a) (not (g b)))");
        assert_eq!(steps.unwrap(), 1, "{effect}");
    }
}

#[test]
fn an_action_may_supply_its_own_over_all_condition() {
    for (condition, effect) in [
        ("(h)", "(h)"),
        ("(and (h) (not (g ?x)))", "(and (h))"),
        ("(not (p ?x))", "(not (p ?x))"),
        ("(imply (p ?x) (h))", "(when (p ?x) (h))"),
    ] {
        let effect = format!("(and (at start {effect}) (at end (not (h))) (at end (g ?x)))");
        let steps = steps_with(&format!("(over all {condition})"), &effect, "(and (g a) (g b))");
        assert_eq!(steps.unwrap(), 2, "{condition}");
    }
}

#[test]
fn steps_that_the_embedded_planner_schedules_wrongly_are_put_in_order() {
    let domain = "(define (domain d) (:predicates (open) (in) (lit) (rung) (counted))
      (:functions (n))
      (:action enter :parameters () :precondition (open) :effect (and (in) (lit)))
      (:action count :parameters () :precondition (and (lit) (not (counted)))
        :effect (and (counted) (increase (n) 1)))
      (:durative-action ring :parameters () :duration (= ?duration 6)
        :effect (and (at end (rung)) (at end (when (= (n) 1) (open))) (at end (not (lit))))))";
    let problem = "(:domain d) (:init (= (n) 1)) (:goal (and (rung) (in) (counted)))";
    let plan = solve(domain, problem, EmbeddedPlanner::new(PATIENCE)).unwrap();
    let actions: Vec<_> = plan.steps().iter().map(|step| step.call.action()).collect();
    assert_eq!(actions, ["ring", "enter", "count"]);
}

#[test]
fn an_invalid_plan_of_the_embedded_planner_counts_as_none() {
    // The condition holds again at the end, but not in between.
    let domain = "(define (domain d) (:predicates (calm) (done))
      (:durative-action shake :parameters () :duration (= ?duration 5) :condition (over all (calm))
        :effect (and (at start (not (calm))) (at end (done))))
      (:action soothe :parameters () :precondition (not (calm)) :effect (calm)))";
    let found =
        solve(domain, "(:domain d) (:init (calm)) (:goal (done))", EmbeddedPlanner::new(PATIENCE));
    assert!(matches!(found, Err(MissionError::Planner(PlannerError::NoPlan(_)))), "{found:?}");
}

#[test]
fn a_goal_that_holds_needs_no_steps() {
    let plan = solve(ROOMS, "(:goal (and))", EmbeddedPlanner::new(PATIENCE)).unwrap();
    assert_eq!(plan.steps(), []);
}

#[cfg(unix)]
mod external {
    use tickwood_plan::ExternalPlanner;

    use super::*;

    const SOLUTION: &str = r"searching (hard)...\n(move r1 a b)\n(move r1 b c)\n(move r2 a b)\n";

    fn run(command: &str, limit: Duration) -> Result<usize, String> {
        let solved = solve(ROOMS, TWO_ROBOTS, ExternalPlanner::new(command, limit).unwrap());
        solved.map(|plan| plan.steps().len()).map_err(|error| error.to_string())
    }

    #[test]
    fn gets_both_files_and_may_print_or_write_its_plan() {
        let solver = format!(r#"grep -q :types "$0" && grep -q :init "$1" && printf "{SOLUTION}""#);
        assert_eq!(run(&format!("sh -c '{solver}'"), PATIENCE), Ok(3));
        let writer = format!(r#"sh -c '{solver} > "$2"' {{domain}} {{problem}} {{plan}}"#);
        assert_eq!(run(&writer, PATIENCE), Ok(3));
    }

    #[test]
    fn is_run_without_a_shell() {
        let error = run("echo $HOME; {domain}", PATIENCE).unwrap_err();
        assert!(error.contains("last printing `$HOME; "), "{error}");
    }

    #[test]
    fn is_not_trusted() {
        let error = run(r#"sh -c 'echo "(move r1 b c)"'"#, PATIENCE).unwrap_err();
        assert!(error.starts_with("the planner returned an invalid plan: step 1"), "{error}");
        assert!(run("./no-such-planner", PATIENCE).unwrap_err().starts_with("cannot run"));
    }

    #[test]
    fn is_stopped_at_the_time_limit() {
        let error = run("sh -c 'sleep 600'", Duration::from_millis(20)).unwrap_err();
        assert_eq!(error, "no plan was found within the time limit of 20ms");
    }
}
