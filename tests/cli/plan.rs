use crate::Sandbox;

const DOMAIN: &str = "(define (domain rooms) (:types room)
  (:predicates (at ?r - room) (door ?a ?b - room))
  (:durative-action move :parameters (?a ?b - room) :duration (= ?duration 5)
    :condition (and (at start (at ?a)) (at start (door ?a ?b)))
    :effect (and (at start (not (at ?a))) (at end (at ?b)))))";
const PROBLEM: &str = "(define (problem tour) (:domain rooms) (:objects a b c - room)
  (:init (at a) (door a b) (door b c)) (:goal (at c)))";
pub(crate) const PLAN: &str = "0.000: (move a b)  [5.000]\n5.001: (move b c)  [5.000]\n";

pub(crate) fn rooms(more: &[(&str, &str)]) -> Sandbox {
    Sandbox::with(&[&[("d", DOMAIN), ("p", PROBLEM), ("plan", PLAN)], more].concat())
}

fn saved(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.0.path().join(name)).unwrap()
}

#[test]
fn plans_executes_and_saves_the_schedule() {
    let sandbox = rooms(&[]);
    let run = sandbox.run("plan d p --fast --executed out.txt --gantt out.svg");
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(saved(&sandbox, "out.txt"), PLAN);
    assert!(saved(&sandbox, "out.svg").contains("(move b c)"));
    assert!(run.stdout.contains("; goal reached: 2 steps done in 10.001 s"), "{run:?}");
    assert!(run.stderr.contains("started   (move a b)"), "{run:?}");
}

#[test]
fn an_invalid_plan_is_refused_before_anything_starts() {
    let run = rooms(&[("bad", "0: (move a b) [5]\n3: (move b c) [5]")]).run("plan d p --plan bad");
    assert_eq!(run.code, 2);
    assert_eq!(
        run.stderr,
        "error: bad: step 2, (move b c), at 3.000 s: at start condition (at b) is false\n"
    );
}

#[test]
fn an_unreachable_goal_fails() {
    let run = rooms(&[("shut", &PROBLEM.replace("(door b c)", ""))]).run("plan d shut --fast");
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("no plan was found"), "{run:?}");
    assert!(run.stderr.contains("--plan FILE") && !run.stderr.contains("ladder"), "{run:?}");
}

#[test]
fn a_failure_reports_the_state() {
    let run = rooms(&[]).run("plan d p --plan plan --fast --step-timeout 2");
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("step 1, (move a b), failed: still running after 2s"), "{run:?}");
    assert!(run.stdout.contains("; state:\n;   (at a)\n"), "{run:?}");
}

#[test]
fn a_chart_replaces_a_chart_but_no_recording() {
    let sandbox = rooms(&[("t.xml", &crate::run::tree("<AlwaysSuccess/>"))]);
    assert_eq!(sandbox.run("run t.xml --record ran").code, 0);
    let recording = saved(&sandbox, "ran");
    let run = sandbox.run("plan d p --plan plan --fast --gantt ran");
    assert!(run.code == 2 && run.stderr.contains("ran is a recording"), "{run:?}");
    assert_eq!(saved(&sandbox, "ran"), recording);
    for _ in 0..2 {
        assert_eq!(sandbox.run("plan d p --plan plan --fast --gantt out.svg").code, 0);
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let sandbox = rooms(&[]);
    assert_eq!(sandbox.run("plan d p --fast --executed ./p").code, 2);
    assert_eq!(saved(&sandbox, "p"), PROBLEM);
    assert_eq!(sandbox.run("plan d p --fast --gantt missing/out.svg").code, 2);
}
