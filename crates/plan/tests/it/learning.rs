//! Trees that tell the executor what they have found.

use std::time::Duration;

use tickwood::{Registry, Status};
use tickwood_plan::{Debrief, EmbeddedPlanner, Knowledge, Mission, Pace, Task, Trees, register};
use tickwood_transport::Bus;

use crate::{task, validate};

const DOMAIN: &str = "(define (domain aisles) (:types place)
  (:predicates (at ?a - place) (way ?a ?b - place) (lit)) (:functions (charge))
  (:durative-action move :parameters (?a ?b - place) :duration (= ?duration 5)
    :condition (and (at start (at ?a)) (at start (way ?a ?b)) (over all (lit)))
    :effect (and (at start (not (at ?a))) (at start (decrease (charge) 1)) (at end (at ?b)))))";
const PROBLEM: &str = "(:objects a b c d - place)
  (:init (at a) (lit) (= (charge) 9) (way a b) (way b d) (way b c) (way c d)) (:goal (at d))";
const STRAIGHT: &str = "(move a b)\n(move b d)";

fn xml(body: &str) -> String {
    format!(
        r#"<root BTCPP_format="4"><BehaviorTree><Sequence>{body}</Sequence></BehaviorTree></root>"#
    )
}

fn nodes(task: &Task) -> (Knowledge, Registry, impl Sized + use<>) {
    let (knowledge, bus, mut registry) = (Knowledge::new(task), Bus::local(), Registry::new());
    let services = knowledge.serve(&bus).unwrap();
    register(&mut registry, &bus);
    (knowledge, registry, services)
}

fn execute(body: &str, replans: usize) -> Debrief {
    let (task, folder) = (task(DOMAIN, PROBLEM), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("move.xml"), xml(body)).unwrap();
    let (knowledge, registry, _services) = nodes(&task);
    let mut trees = Trees::open(folder.path(), &task, |_| Ok(registry.clone())).unwrap();
    let mut planner = EmbeddedPlanner::new(Duration::from_secs(60));
    let mission = Mission::new(&task, &mut planner, Pace::Fast).replans(replans);
    mission.learning(knowledge).execute(validate(&task, STRAIGHT).unwrap(), &mut trees, &mut ())
}

#[test]
fn a_replan_goes_round_what_the_failed_step_found() {
    let body = r#"<ForceFailure _successIf="arg0 .. arg1 != 'bd'">
        <RetractFact fact="(WAY {arg0} {arg1})"/></ForceFailure>"#;
    let debrief = execute(body, 1);
    let steps = debrief.schedule.records().iter().map(|it| it.step.call.to_string());
    assert_eq!(steps.collect::<String>(), "(move a b)(move b d)(move b c)(move c d)");
    assert!(debrief.result.is_ok() && !debrief.state.holds("(way b d)"));
}

#[test]
fn undoing_a_failed_step_leaves_what_it_found() {
    let body = r#"<RetractFact fact="(at {arg0})"/><AssertFact fact="(at c)"/>
        <SetFunction function="(charge)" value="3.5"/><AlwaysFailure/>"#;
    let state = execute(body, 0).state;
    assert!(state.holds("(at c)") && !state.holds("(at a)"), "{state}");
    assert_eq!(state.value("(charge)"), Some(3.5));
}

#[test]
fn a_finding_stops_a_step_that_needs_the_opposite() {
    for (body, cause) in [
        (
            r#"<RetractFact fact="(lit)"/><Sleep msec="9000"/>"#,
            "step 1, (move a b), failed: over all",
        ),
        (r#"<RetractFact fact="(way b d)"/>"#, "step 2, (move b d), failed: at start"),
    ] {
        let debrief = execute(body, 0);
        assert!(debrief.schedule.makespan() < Duration::from_secs(1));
        let error = debrief.result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn what_the_task_lacks_is_refused_at_load_or_fails_its_node() {
    let (knowledge, registry, _services) = nodes(&task(DOMAIN, PROBLEM));
    for (node, cause) in [
        (r#"<AssertFact fact="(wya {x} b)"/>"#, "unknown predicate `wya`; did you mean `way`?"),
        (r#"<RetractFact fact="(way {x})"/>"#, "`way` takes 2 arguments, not 1"),
        (r#"<AssertFact fact="(at kitchen)"/>"#, "unknown object `kitchen`"),
        (r#"<SetFunction function="(lit)" value="1"/>"#, "unknown function `lit`"),
        (r#"<AssertFact fact="(not (lit))"/>"#, "expected a name and its objects"),
    ] {
        let checked = registry.load_text(&xml(node)).and_then(|tree| knowledge.check(&tree));
        let error = checked.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for (script, node, cause) in [
        ("x := 'kitchen'", r#"AssertFact fact="(at {x})""#, "unknown object `kitchen`"),
        ("x := 'a b'", r#"AssertFact fact="(way {x})""#, "`a b` is no PDDL name"),
        ("y := 'a'", r#"AssertFact fact="(at {x})""#, "entry `x` has no value"),
        ("y := 'a'; x := '(at {y})'", r#"AssertFact fact="{x}""#, "expected a name"),
        ("x := 1 / 0", r#"SetFunction function="(charge)" value="{x}""#, "inf is no value"),
    ] {
        let body = format!(r#"<Script code="{script}"/><{node} failure_reason="{{why}}"/>"#);
        let mut tree = registry.load_text(&xml(&body)).unwrap().instantiate();
        assert_eq!(tree.tick().unwrap(), Status::Failure);
        let why: String = tree.blackboard().get("why").unwrap();
        assert!(why.contains(cause), "{why}");
    }
    assert!(knowledge.set_fact("(at b)", true).is_ok());
    assert!(knowledge.set_function("(charge)", f64::NAN).is_err());
}

#[test]
fn without_a_plan_the_nodes_succeed() {
    let mut registry = Registry::new();
    register(&mut registry, &Bus::local());
    let mut tree =
        registry.load_text(&xml(r#"<AssertFact fact="(any thing)"/>"#)).unwrap().instantiate();
    drop(registry);
    assert_eq!(tree.tick().unwrap(), Status::Success);
}
