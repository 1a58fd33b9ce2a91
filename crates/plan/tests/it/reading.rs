use tickwood_plan::{Plan, Source, Task};

use crate::{ONE_BY_ONE, ROOMS, TWO_ROBOTS, plan, task, try_task, validate};

fn refusal(domain: &str, problem: &str) -> String {
    try_task(domain, problem).unwrap_err().to_string()
}

#[test]
fn errors_name_the_place_and_the_remedy() {
    for (from, to, message) in [
        ("(door ?a ?b)))", "(dor ?a ?b)))", "4:53: unknown predicate `dor`; did you mean `door`?"),
        ("(at ?r ?b)", "(at ?b)", "5:54: `at` takes 2 arguments, not 1"),
        ("(at ?r ?b)", "(at ?r ?c)", "5:61: unknown variable `?c`"),
        ("?a - room)", "?a - rom)", "2:31: unknown type `rom`; did you mean `room`?"),
        ("(:types robot room)", "(:types robot room", "1:24: this `(` is never closed"),
        (":duration (= ?duration 5)", "", "3:21: `move` has no `:duration`"),
        ("(at start (at ?r ?a))", "(at ?r ?a)", "4:21: expected `(at start …)`, `(over all …)`"),
    ] {
        let error = refusal(&ROOMS.replace(from, to), TWO_ROBOTS);
        assert!(error.starts_with(&format!("domain:{message}")), "{error}");
    }
    let swapped = TWO_ROBOTS.replace("(at r1 a)", "(at a r1)");
    assert_eq!(refusal(ROOMS, &swapped), "problem:2:14: `a` is not of type `robot`");
}

#[test]
fn unsupported_features_are_refused_by_name() {
    for (section, name) in [
        ("(:derived (p) (p))", "derived predicates"),
        ("(:constraints (always (p)))", "trajectory constraints"),
        ("(:process drip :parameters ())", "processes"),
        ("(:functions (where) - place)", "object fluents"),
        ("(:constants c - (either a b))", "`either` types"),
        ("(:action a :precondition (preference nice (p)))", "preferences"),
        ("(:action a :effect (oneof (p) (p)))", "uncertain effects"),
        ("(:durative-action a :duration (= ?duration 1) :effect (increase (f) (* #t 2)))", "#t"),
    ] {
        let domain = format!("(define (domain d) (:predicates (p)) (:functions (f)) {section})");
        let error = refusal(&domain, "(:goal (p))");
        assert!(error.contains(name) && error.ends_with("are not supported"), "{error}");
    }
    let timed = TWO_ROBOTS.replace("(door a b)", "(at 10 (door a b))");
    assert!(refusal(ROOMS, &timed).ends_with("timed initial literals are not supported"));
}

#[test]
fn deep_nesting_and_huge_expansions_are_refused() {
    let deep = format!("(:goal {}(p){})", "(not ".repeat(100_000), ")".repeat(100_000));
    assert!(refusal(ROOMS, &deep).ends_with("nested deeper than 100 levels"));

    let variables: String = (0..80).map(|n| format!("?v{n} ")).collect();
    let wide = format!("(:objects a b - room) (:goal (forall ({variables}) (and)))");
    assert!(refusal(ROOMS, &wide).contains("expand to more than"));
}

#[test]
fn case_bom_and_line_endings_do_not_matter() {
    let saved =
        |text: &str| format!("\u{feff}; título\n{}", text.to_uppercase()).replace('\n', "\r\n");
    let expected = validate(&task(ROOMS, TWO_ROBOTS), ONE_BY_ONE).unwrap().to_string();
    let task = task(&saved(ROOMS), &TWO_ROBOTS.to_uppercase());
    assert_eq!(validate(&task, &saved(ONE_BY_ONE)).unwrap().to_string(), expected);
}

#[test]
fn a_restated_problem_means_the_same() {
    let domain = "(define (domain d) (:predicates (p ?x)) (:functions (f ?x) - number))";
    let task = task(domain, "(:objects a) (:init (p a) (= (f a) -1e-7)) (:goal (p a))");
    let text = task.problem_text(task.initial_state());
    let again = Task::parse(Source::new("d", domain), &Source::new("p", &text)).unwrap();
    assert_eq!(again.initial_state(), task.initial_state());
    assert_eq!(again.initial_state().value("(f a)"), Some(-1e-7));
}

#[test]
fn a_planners_whole_output_gives_its_last_plan() {
    let output = "Constructing lookup tables: [10%]\nb (3.000 | 5.000)\n; Plan found with metric 9
        0.000: (slow a)  [9.000]\n;;;; Solution Found\n; Cost: 2\n0.000: (quick a)  [2.000]\n";
    assert_eq!(plan(output), plan("0: (quick a) [2]"));
}

#[test]
fn plans_are_read_as_plansys2_prints_them() {
    for printed in [
        "0\t(go a)\t4\n4.001\t(go b)\t1.5",
        "ROS2 Planning System console.\n> get plan\nplan: \n0 (go a) 4\n4.001 (go b) 1.5\n> ",
        "plan: \n0:\t(old a)\t[1]\n> get plan\nplan: \n0:\t(go a)\t[4]\n4.001:\t(go b)\t[1.5]",
        "The plan read from \"p.txt\" is \n0:\t(go a)\t[4]\n4.001:\t(go b)\t[1.5]",
        "[INFO] [logger]: [Executing Plan] Executing Plan with 2 actions\n\t(go a) [0, 4]\n\t(go b) [4.001, 1.5]",
    ] {
        assert_eq!(plan(printed), plan("0: (go a) [4]\n4.001: (go b) [1.5]"), "{printed}");
    }
    for line in ["0 (a) 4,5", "0 a) 4", "(a) [0,5]"] {
        let error = Plan::parse(&Source::new("plan", &format!("plan:\n{line}"))).unwrap_err();
        assert!(error.to_string().starts_with("plan:2:1: "), "{line}: {error}");
    }
}

#[test]
fn a_malformed_step_is_never_skipped() {
    for line in ["0,5: (a) [1]", "-1: (a) [1]", "0: (a) [nan]", "1e30: (a)", "0: (a) (b)", "go a"] {
        let error = Plan::parse(&Source::new("plan", &format!("(a)\n{line}"))).unwrap_err();
        assert!(error.to_string().starts_with("plan:2:1: "), "{line}: {error}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let spaced = crate::LAMPS.replace('(', " ( ").replace(')', " ) ");
    let words: Vec<_> =
        spaced.split_whitespace().chain(["when", "forall", "=", "-", "é"]).collect();
    let mut accepted = 0;
    for _ in 0..1500 {
        let mut damaged = words[..words.len() - 5].to_vec();
        let at = random.usize(..damaged.len());
        damaged[at] = random.choice(&words).unwrap();
        if let Ok(task) = try_task(&damaged.join(" "), crate::THREE_PIPES) {
            accepted += usize::from(validate(&task, crate::TIGHT_REPAIRS).is_ok());
        }
    }
    assert!((1..750).contains(&accepted), "{accepted}");
}
