use std::collections::HashSet;

use fastrand::Rng;
use tickwood::VirtualClock;

use crate::planned::registry;
use crate::{check_with, file, messages};

fn unreachable(main: &str) -> Vec<String> {
    let endless =
        r#"<BehaviorTree ID="Endless"><Repeat num_cycles="-1"><A/></Repeat></BehaviorTree>"#;
    messages("unreachable", main, endless)
}

#[test]
fn a_child_after_one_that_never_lets_it_run_is_reported() {
    for (main, expected) in [
        (
            "<Sequence><AlwaysFailure/><A/></Sequence>",
            "`A` can never run: `AlwaysFailure` on line 1 never succeeds",
        ),
        (
            "<Fallback><ForceSuccess><A/></ForceSuccess><B/><C/></Fallback>",
            "`B` and the nodes after it can never run: `ForceSuccess` on line 1 never fails",
        ),
        (
            r#"<Sequence><SubTree ID="Endless"/><B/></Sequence>"#,
            "`B` can never run: `Endless` on line 1 never succeeds",
        ),
        (
            "<IfThenElse><AlwaysSuccess/><A/><B/></IfThenElse>",
            "`B` can never run: `AlwaysSuccess` on line 1 never fails",
        ),
        (r#"<Repeat num_cycles="0"><A/></Repeat>"#, "`A` can never run: `Repeat` runs it 0 times"),
    ] {
        assert_eq!(unreachable(main), [expected]);
    }
}

#[test]
fn a_parallel_that_counts_more_children_than_it_has_is_reported() {
    let found =
        |ports| messages("impossible-count", &format!("<Parallel {ports}><A/><B/></Parallel>"), "");
    assert_eq!(found(r#"failure_count="3""#), ["`failure_count` is 3, but `Parallel` has only 2"]);
    assert_eq!(found(r#"success_count="2" failure_count="-1""#), [""; 0]);
}

#[test]
fn a_skip_a_timeout_or_a_parallel_lets_the_next_child_run() {
    for main in [
        r#"<Sequence><AlwaysFailure _skipIf="x"/><A/></Sequence>"#,
        r#"<Fallback><Timeout msec="5"><Sleep msec="9"/></Timeout><A/></Fallback>"#,
        r#"<Parallel><SubTree ID="Endless"/><A/></Parallel>"#,
    ] {
        assert_eq!(unreachable(main), [""; 0], "{main}");
    }
}

fn random_node(rng: &mut Rng, depth: u32) -> String {
    let guard =
        ["", "", "", "", " _skipIf='s'", " _failureIf='s'", " _successIf='s'", " _while='s'"];
    let guard = rng.choice(guard).unwrap();
    let (tag, children) = match rng.u8(..if depth == 0 { 4 } else { 12 }) {
        0 => ("AlwaysSuccess", 0),
        1 => ("AlwaysFailure", 0),
        2 | 3 => (rng.choice(["Leaf plan='SFRSFFSRF'", "Leaf plan='FRSSRFFS'"]).unwrap(), 0),
        4..=7 => {
            let tags = [
                "Sequence",
                "Fallback",
                "ReactiveSequence",
                "ReactiveFallback",
                "SequenceWithMemory",
                "AsyncFallback",
                "IfThenElse",
                "WhileDoElse",
            ];
            (rng.choice(tags).unwrap(), rng.usize(2..=3))
        }
        _ => {
            let tags = [
                "Inverter",
                "ForceSuccess",
                "ForceFailure",
                "KeepRunningUntilFailure",
                "Repeat num_cycles='0'",
                "Repeat num_cycles='2'",
                "RetryUntilSuccessful num_attempts='2'",
                "RunOnce",
            ];
            (rng.choice(tags).unwrap(), 1)
        }
    };
    let inner: String = (0..children).map(|_| random_node(rng, depth - 1)).collect();
    format!("\n<{tag}{guard}>{inner}</{}>", tag.split(' ').next().unwrap())
}

/// The lines of the nodes that were ticked.
struct Ticked(HashSet<usize>);

impl tickwood::Observer for Ticked {
    fn transition(&mut self, transition: &tickwood::Transition) {
        self.0.insert(transition.node.span().line());
    }
}

#[test]
fn what_is_called_unreachable_never_runs_on_the_engine() {
    let (registry, _) = registry();
    let mut reported = 0;
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let text = file(&random_node(&mut rng, 4), "");
        let mut tree =
            registry.load_text(&text).unwrap().instantiate().with_clock(VirtualClock::new());
        let ticked = tree.observe(Ticked(HashSet::new()));
        for _ in 0..20 {
            tree.blackboard_mut().set("s", rng.bool()).unwrap();
            tree.tick().unwrap();
        }
        let ticked = tree.remove_observer(ticked).unwrap().0;
        for finding in check_with(&registry, &text).iter().filter(|it| it.code == "unreachable") {
            reported += 1;
            assert!(!ticked.contains(&finding.span.as_ref().unwrap().line()), "{finding}\n{text}");
        }
    }
    assert!(reported > 200, "only {reported} findings");
}

#[test]
fn conditions_before_an_action_do_not_overlap() {
    let model = r#"<TreeNodesModel><Condition ID="Near"/><Action ID="Dock"/></TreeNodesModel>"#;
    let overlaps = |first| {
        let main = format!("<ReactiveSequence>{first}<Dock/></ReactiveSequence>");
        messages("reactive-overlap", &main, model).len()
    };
    for quick in ["<Near/>", "<Unknown/>", r#"<Action ID="IsFree"/>"#, r#"<Script code="a:=1"/>"#] {
        assert_eq!(overlaps(quick), 0, "{quick}");
    }
    for slow in ["<Dock/>", r#"<Sleep msec="1"/>"#, "<Fallback><Near/><Charge/></Fallback>"] {
        assert_eq!(overlaps(slow), 1, "{slow}");
    }
}

#[test]
fn a_finally_ends_as_its_work_does_and_needs_a_clean_up_that_ends() {
    let doomed = "<Sequence><Finally><AlwaysFailure/><Stow/></Finally><Go/></Sequence>";
    assert_eq!(messages("unreachable", doomed, "").len(), 1);
    let fallible = "<Fallback><Finally><AlwaysSuccess/><Stow/></Finally><Go/></Fallback>";
    assert_eq!(messages("unreachable", fallible, ""), [""; 0]);
    let endless = "<Finally><Go/><Repeat num_cycles='-1'><Sleep msec='1'/></Repeat></Finally>";
    assert_eq!(messages("cleanup-never-ends", endless, ""), ["the clean-up `Repeat` never ends"]);
    assert_eq!(messages("child-count", "<Finally><Go/></Finally>", "").len(), 1);
}
