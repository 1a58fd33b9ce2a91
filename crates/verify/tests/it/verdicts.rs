//! Warnings, doubts and refusals.

use std::time::Duration;

use tickwood::{Child, Context, Decorator, Ports, State, Status};
use tickwood_verify::{Doubt, Options, Verdict, verify};

use crate::{document, names, options, registry, try_verify};

type Setting = fn(&mut Options);

const COUNTER: &str = r#"<Sequence><Script code="n := 0"/><Repeat num_cycles="-1"><Script code="n += 1"/></Repeat></Sequence>"#;

fn verdict(xml: &str, set: impl FnOnce(&mut Options)) -> Verdict {
    try_verify(xml, &options(set)).unwrap().verdict
}

#[track_caller]
fn doubt(xml: &str, set: impl FnOnce(&mut Options)) -> Doubt {
    match verdict(xml, set) {
        Verdict::Inconclusive(doubt) => doubt,
        other => panic!("{other:?}"),
    }
}

fn warnings(xml: &str) -> Vec<String> {
    let report = try_verify(xml, &options(|_| {})).unwrap();
    report.warnings.into_iter().map(|warning| warning.message).collect()
}

#[test]
fn each_bound_ends_an_endless_search_without_a_verdict() {
    assert_eq!(doubt(COUNTER, |options| options.max_states = 50), Doubt::States);
    assert_eq!(doubt(COUNTER, |options| options.max_memory = 100_000), Doubt::Memory);
    assert_eq!(doubt(COUNTER, |options| options.max_time = Duration::from_millis(5)), Doubt::Time);
    let report = verify(&registry(), &document(COUNTER), &options(|_| {}), |_| false).unwrap();
    assert!(matches!(report.verdict, Verdict::Inconclusive(Doubt::Stopped)));
}

#[test]
fn undeclared_values_prove_nothing_but_truth_values_need_no_declaration() {
    let xml = r#"<Sequence><Measure out="{x}"/><ScriptCondition code="x > 20"/></Sequence>"#;
    assert_eq!(doubt(xml, |_| {}), Doubt::GuessedValues(names(["x"])));
    let xml = r#"<Look out="{x}"/>"#;
    assert!(matches!(
        verdict(xml, |options| options.invariants = names(["!x"])),
        Verdict::Violated(_)
    ));
    assert!(matches!(
        verdict(xml, |options| options.invariants = names(["x < 2"])),
        Verdict::Holds
    ));
}

#[test]
fn an_invariant_that_never_has_its_entries_proves_nothing() {
    let xml = r#"<Fallback><AlwaysSuccess/><Script code="n := 1"/></Fallback>"#;
    assert_eq!(
        doubt(xml, |options| options.invariants = names(["n == 1"])),
        Doubt::NeverChecked("n == 1".into())
    );
}

#[test]
fn a_mock_narrows_a_leaf_or_acts_as_written() {
    let xml = r#"<Sequence><Script code="n := 0"/><Repeat num_cycles="2"><Grip _onFailure="n = 9"/></Repeat></Sequence>"#;
    let with = |mocks: &str| {
        verdict(xml, |options| {
            (options.mocks, options.invariants) = (mocks.parse().unwrap(), names(["n < 2"]))
        })
    };
    assert!(matches!(with("{}"), Verdict::Violated(_)));
    assert!(matches!(with(r#"{"Grip": {"statuses": ["RUNNING", "SUCCESS"]}}"#), Verdict::Holds));
    assert!(matches!(with(r#"{"SubstitutionRules": {"Grip": "AlwaysSuccess"}}"#), Verdict::Holds));
    assert!(matches!(
        with(r#"{"Grip": {"statuses": ["SUCCESS"], "delay": 50, "post": "n += 1"}}"#),
        Verdict::Violated(_)
    ));
}

#[test]
fn it_warns_of_dead_nodes_dead_ends_and_inputs_without_a_value() {
    assert_eq!(
        warnings("<Fallback><ForceSuccess><A/></ForceSuccess><Sequence><B/></Sequence></Fallback>"),
        ["`Sequence` can never run"]
    );
    assert_eq!(
        warnings("<KeepRunningUntilFailure><AlwaysSuccess/></KeepRunningUntilFailure>"),
        ["the tree can never finish"]
    );
    assert_eq!(
        warnings(
            r#"<Fallback><Ok/><Repeat num_cycles="-1"><ForceSuccess><Ok/></ForceSuccess></Repeat></Fallback>"#
        ),
        ["some runs can never finish: the shortest is trapped after tick 1, in `Repeat`"]
    );
    let careless =
        r#"<Sequence><ForceSuccess><Measure out="{x}"/></ForceSuccess><Use in="{x}"/></Sequence>"#;
    assert_eq!(warnings(careless), ["`Use` may read its port `in` before the entry is written"]);
    assert_eq!(warnings(&careless.replace("ForceSuccess", "Sequence")), [""; 0]);
}

#[test]
fn a_condition_is_never_running() {
    let exclusive = |options: &mut Options| options.exclusive.push(names(["first", "B"]));
    assert!(matches!(
        verdict(r#"<Parallel><Ok name="first"/><B/></Parallel>"#, exclusive),
        Verdict::Holds
    ));
    assert!(matches!(
        verdict(r#"<Parallel><A name="first"/><B/></Parallel>"#, exclusive),
        Verdict::Violated(_)
    ));
}

#[test]
fn a_word_means_the_action_rather_than_a_control_named_after_it() {
    let xml = r#"<RecoveryNode name="Drive"><Drive/><BackUp/></RecoveryNode>"#;
    assert!(matches!(
        verdict(xml, |options| options.exclusive.push(names(["Drive", "BackUp"]))),
        Verdict::Holds
    ));
}

#[test]
fn results_within_one_tick_do_not_multiply() {
    let xml = format!("<Sequence>{}</Sequence>", "<ForceSuccess><Ok/></ForceSuccess>".repeat(80));
    assert!(matches!(verdict(&xml, |_| {}), Verdict::Holds));
}

#[test]
fn what_cannot_be_meant_is_refused() {
    let refusal = |xml: &str, set: Setting| try_verify(xml, &options(set)).unwrap_err().to_string();
    let xml = r#"<Sequence><Script code="speed := 1"/><Measure out="{x}"/></Sequence>"#;
    let cases: [(Setting, &str); 6] = [
        (|options| options.exclusive.push(names(["Script", "Mesure"])), "`Measure`"),
        (|options| options.invariants = names(["sped < 2"]), "`speed`"),
        (|options| options.invariants = names(["speed = 2"]), "assigns"),
        (|options| options.invariants = names(["speed <"]), "in the invariant"),
        (|options| options.inputs.push(("x".into(), vec!["far".into()])), "`far`"),
        (|options| options.outputs.push(("speed".into(), vec![1.into()])), "no leaf has an output"),
    ];
    for (set, words) in cases {
        assert!(refusal(xml, set).contains(words), "{}", refusal(xml, set));
    }
    assert!(refusal("<Theirs><A/></Theirs>", |_| {}).contains("only leaves may be unknown"));
}

/// Fails if its child fails twice. It keeps the first in a local that it does not name.
#[derive(Ports)]
struct Twice {}

impl Decorator for Twice {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> tickwood::Result<Status> {
        let first = child.tick(cx)?;
        child.halt(cx)?;
        Ok(if (first, child.tick(cx)?) == (Status::Failure, Status::Failure) {
            Status::Failure
        } else {
            Status::Success
        })
    }

    fn state(&mut self, _: &mut State) {}
}

#[test]
fn a_users_decorator_is_explored_if_it_is_pure() {
    let document = document(r#"<Twice _onFailure="n := 1"><Ok/></Twice>"#);
    let options = options(|options| options.invariants = names(["n != 1"]));
    let mut registry = registry();
    registry.add_decorator::<Twice>("Twice");
    assert!(
        verify(&registry, &document, &options, |_| true).unwrap_err().to_string().contains("pure")
    );
    registry.add_decorator::<Twice>("Twice").pure();
    assert!(matches!(
        verify(&registry, &document, &options, |_| true).unwrap().verdict,
        Verdict::Violated(_)
    ));
}

#[test]
fn an_entry_that_is_compared_with_texts_is_guessed_to_hold_them() {
    let xml = r#"<Sequence><Decide next="{next}"/><Go _skipIf="next != 'MOVE'"/></Sequence>"#;
    assert_eq!(doubt(xml, |_| {}), Doubt::GuessedValues(names(["next"])));
    let report =
        try_verify(xml, &options(|options| options.invariants = names(["next != 'STOP'"])))
            .unwrap();
    assert!(matches!(report.verdict, Verdict::Violated(_)));
    assert_eq!(report.warnings[0].code, "guessed-values");
}

#[test]
fn every_verdict_comes_with_the_entries_that_nothing_writes() {
    let waiting = warnings(r#"<SkipUnlessUpdated entry="goal"><Go/></SkipUnlessUpdated>"#);
    assert_eq!(waiting, ["`Go` can never run", "the tree reads, but never writes, `goal`"]);
    assert_eq!(warnings(r#"<Go _skipIf="tired"/>"#), ["the tree reads, but never writes, `tired`"]);
}

#[test]
fn very_many_timers_reach_the_bound_on_memory() {
    let xml = format!("<Parallel>{}</Parallel>", r#"<Sleep msec="5"/>"#.repeat(20_000));
    assert_eq!(doubt(&xml, |_| {}), Doubt::Memory);
}

#[test]
fn a_leaf_may_write_while_it_runs_or_as_it_fails() {
    let measure = r#"<Measure out="{code}"/>"#;
    let on_two = r#"<Script code="hit := 1" _skipIf="code != 2"/>"#;
    let check = |options: &mut Options| {
        options.initial = vec![("code".into(), "0".into()), ("hit".into(), "0".into())];
        options.outputs.push(("code".into(), vec![0.into(), 2.into()]));
        options.invariants = names(["hit == 0"]);
    };
    for xml in [
        format!("<Fallback>{measure}{on_two}</Fallback>"),
        format!(r#"<Parallel success_count="1">{measure}{on_two}</Parallel>"#),
    ] {
        assert!(matches!(verdict(&xml, check), Verdict::Violated(_)), "{xml}");
    }
}

#[test]
fn it_warns_of_an_invariant_that_some_ticks_escape() {
    let xml = r#"<Sequence><Go/><Script code="done := 1"/></Sequence>"#;
    let report = try_verify(xml, &options(|options| options.invariants = names(["done == 1"])));
    assert_eq!(
        report.unwrap().warnings[0].message,
        "`done == 1` was not checked after ticks that left `done` unset"
    );
}

#[test]
fn the_bound_on_time_ends_a_tick_that_loops() {
    let retrying = |child| {
        format!(
            r#"<RecoveryNode number_of_retries="2000000000">{child}<AlwaysSuccess/></RecoveryNode>"#
        )
    };
    let xml = retrying(retrying("<AlwaysFailure/>".into()));
    assert_eq!(doubt(&xml, |options| options.max_time = Duration::from_millis(200)), Doubt::Time);
}

#[test]
fn a_leafs_input_that_nothing_writes_is_a_warning_in_any_scope() {
    assert_eq!(warnings(r#"<Use in="{sped}"/>"#), ["the tree reads, but never writes, `sped`"]);
    let given = options(|options| options.initial.push(("speed".into(), "1".into())));
    assert!(try_verify(r#"<Use in="{speed}"/>"#, &given).unwrap().warnings.is_empty());
    let unmapped = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
        <BehaviorTree ID="Main"><Sequence><Script code="x := 1"/><SubTree ID="S"/></Sequence></BehaviorTree>
        <BehaviorTree ID="S"><Use in="{x}"/></BehaviorTree>
        <TreeNodesModel><Action ID="Use"><input_port name="in"/></Action></TreeNodesModel></root>"#;
    assert_eq!(warnings(unmapped), ["the subtree `S` reads, but never writes, `x`"]);
    let indirect = |key| {
        warnings(&format!(
            r#"<Sequence><Script code="k := '{key}'"/><SetBlackboard output_key="{{k}}" value="1"/><Use in="{{x}}"/></Sequence>"#
        ))
    };
    assert_eq!(indirect("x"), [""; 0]);
    assert_eq!(indirect("y"), ["`Use` may read its port `in` before the entry is written"]);
}

#[test]
fn a_port_without_a_model_is_never_taken_for_an_input() {
    let xml = r#"<Sequence><Script code="load := 5"/><Weigh kg="{load}"/><Script code="seen := load"/></Sequence>"#;
    let Doubt::Unexplored(reasons) =
        doubt(xml, |options| options.invariants = names(["seen == 5"]))
    else {
        panic!()
    };
    assert_eq!(reasons, ["the port `kg` of `Weigh` has no model, and may write `load`"]);
    let modelled = xml.replace("Weigh kg", "Use in");
    assert!(matches!(
        verdict(&modelled, |it| it.invariants = names(["seen == 5"])),
        Verdict::Holds
    ));

    // With its values declared, both directions are explored.
    for (invariant, holds) in [("seen == 5", false), ("seen == 9", false), ("seen >= 5", true)] {
        let verdict = verdict(xml, |options| {
            options.invariants = names([invariant]);
            options.outputs.push(("load".into(), vec![9.into()]));
        });
        assert_eq!(matches!(verdict, Verdict::Holds), holds, "{invariant}");
        assert_eq!(matches!(verdict, Verdict::Violated(_)), !holds, "{invariant}");
    }
}

#[test]
fn a_subtree_that_is_not_loaded_may_write_what_it_shares_and_hold_any_node() {
    let shared = r#"<Sequence><Script code="n := 0"/><SubTree ID="Far" _autoremap="true"/><Go _skipIf="n"/></Sequence>"#;
    assert!(matches!(doubt(shared, |_| {}), Doubt::Unexplored(_)));
    assert!(matches!(verdict(&shared.replace("true", "false"), |_| {}), Verdict::Holds));

    let beside = r#"<Parallel><SubTree ID="Far"/><Sequence><A/><B/></Sequence></Parallel>"#;
    let exclusive = |options: &mut Options| options.exclusive.push(names(["A", "B"]));
    assert!(matches!(doubt(beside, exclusive), Doubt::Unexplored(_)));
    let mocked = verdict(beside, |options| {
        exclusive(options);
        options.mocks = r#"{"Far": {"statuses": ["RUNNING", "SUCCESS"]}}"#.parse().unwrap();
    });
    assert!(matches!(mocked, Verdict::Holds));
}

#[derive(Ports)]
struct Count {
    #[port(default = "{n}")]
    total: tickwood::Output<i32>,
}

impl tickwood::Action for Count {
    fn tick(&mut self, cx: &mut Context) -> tickwood::Result<tickwood::Outcome> {
        self.total.set(cx, 7).map(|()| true.into())
    }
}

#[test]
fn a_write_through_a_ports_default_is_not_overlooked() {
    let mut registry = registry();
    registry.add_action::<Count>("Count");
    let document = document(r#"<Sequence><Script code="n := 0"/><Count/></Sequence>"#);
    let options = options(|options| options.invariants = names(["n == 0"]));
    let verdict = verify(&registry, &document, &options, |_| true).unwrap().verdict;
    assert!(matches!(verdict, Verdict::Inconclusive(Doubt::Unexplored(_))), "{verdict:?}");
}

#[test]
fn a_clean_up_may_overlap_with_what_follows_its_halt_but_not_with_its_own_work() {
    let xml =
        "<Fallback><Timeout msec='50'><Finally><Pick/><Stow/></Finally></Timeout><Go/></Fallback>";
    let exclusive = |pair| verdict(xml, |options| options.exclusive = vec![names(pair)]);
    assert!(matches!(exclusive(["Pick", "Stow"]), Verdict::Holds));
    assert!(matches!(exclusive(["Go", "Stow"]), Verdict::Violated(_)));
    assert_eq!(warnings(xml), [""; 0]);
}

#[test]
fn the_clean_ups_after_a_halt_of_the_whole_tree_are_explored() {
    let xml = r#"<Finally><Sequence><Script code="held := 1"/><Pick _post="held := 0"/></Sequence>
                   <Sequence><Stow/><Script code="dropped := held"/></Sequence></Finally>"#;
    let Verdict::Violated(found) = verdict(xml, |it| it.invariants = names(["dropped == 0"]))
    else {
        panic!("only a halt skips `_post`");
    };
    assert!(found.to_string().contains("the tree is halted"), "{found}");
    assert_eq!(crate::replay(xml, &found).last().unwrap().blackboard["dropped"], 1.0);
}

#[test]
fn guesses_have_the_fields_and_items_that_the_tree_reads() {
    let xml = r#"<root BTCPP_format="4"><BehaviorTree><Sequence>
          <Hear out="{order}"/>
          <Script code="stops := order.stops; far := order.scan[3] > 1 || order.kind == 'rush'"/>
          <ForEach items="{stops}" item="{stop}">
            <Parallel _skipIf="stop.pose.x == 0 || !far"><Drive/><Lift/></Parallel>
          </ForEach>
        </Sequence></BehaviorTree>
        <TreeNodesModel><Action ID="Hear"><output_port name="out"/></Action></TreeNodesModel></root>"#;
    let verdict = |set: fn(&mut tickwood_verify::Options)| {
        crate::try_verify(xml, &options(set)).unwrap().verdict
    };
    assert!(matches!(verdict(|_| ()), Verdict::Inconclusive(Doubt::GuessedValues(_))));
    let Verdict::Violated(run) = verdict(|it| it.exclusive.push(names(["Drive", "Lift"]))) else {
        panic!("both run for a stop that is far");
    };
    assert!(run.violation.to_string().contains("`Lift"), "{run}");
    let declared = verdict(|it| {
        let order = serde_json::json!({"stops": [{"pose": {"x": 0}}], "scan": [0, 0, 0, 2]});
        it.outputs.push(("order".into(), vec![order]));
        it.exclusive.push(names(["Drive", "Lift"]));
    });
    assert!(matches!(declared, Verdict::Holds), "{declared:?}");
}
