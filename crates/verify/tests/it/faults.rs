//! Trees with one fault each. The fault is found, its run replays, and the mended tree is proved.

use tickwood_verify::{Options, Verdict};

use crate::{names, options, replay, try_verify};

/// `mend` lists replacements. The violation's text holds `words`, and its run takes `ticks`.
#[track_caller]
fn seeded(
    faulty: &str,
    mend: &[(&str, &str)],
    set: impl FnOnce(&mut Options),
    words: &str,
    ticks: usize,
) {
    let options = options(set);
    let verdict = try_verify(faulty, &options).unwrap().verdict;
    let Verdict::Violated(run) = verdict else { panic!("not found: {verdict:?}") };
    assert!(run.violation.to_string().contains(words), "{}", run.violation);
    assert_eq!(run.records.len(), ticks, "{run}");
    let lines = |records| serde_json::to_value::<&Vec<_>>(records).unwrap();
    assert_eq!(lines(&replay(faulty, &run)), lines(&run.records));

    let mended = mend.iter().fold(faulty.to_owned(), |xml, (old, new)| xml.replace(old, new));
    let report = try_verify(&mended, &options).unwrap();
    assert!(matches!(report.verdict, Verdict::Holds), "{:?}", report.verdict);
}

fn exclusive(a: &str, b: &str) -> impl FnOnce(&mut Options) {
    let group = names([a, b]);
    |options| options.exclusive.push(group)
}

fn invariant(script: &str) -> impl FnOnce(&mut Options) {
    |options| options.invariants.push(script.to_owned())
}

fn only_after(node: &str, needed: &str) -> impl FnOnce(&mut Options) {
    |options| options.only_after.push((node.to_owned(), needed.to_owned()))
}

#[test]
fn a_reactive_node_starts_one_action_before_it_halts_another() {
    let mended = "<WhileDoElse><Ok/><Drive/><Dock/></WhileDoElse>";
    let faulty = "<ReactiveSequence><Fallback><Ok/><Dock/></Fallback><Drive/></ReactiveSequence>";
    seeded(
        faulty,
        &[(faulty, mended)],
        exclusive("Dock", "Drive"),
        "`Dock::4` starts while `Drive::5`",
        2,
    );
}

#[test]
fn a_retry_counter_is_off_by_one() {
    let faulty = r#"<Sequence><Script code="tries := 0"/>
        <RetryUntilSuccessful num_attempts="-1">
          <Grip _skipIf="tries > 3" _post="tries += 1"/>
        </RetryUntilSuccessful></Sequence>"#;
    let mend = [("tries > 3", "tries >= 3")];
    seeded(faulty, &mend, invariant("tries <= 3"), "`tries <= 3` is false", 4);
}

#[test]
fn a_key_is_read_before_it_is_written_on_a_rare_branch() {
    let faulty = r#"<Sequence>
        <Fallback><Ok _onSuccess="bay := 1"/><Clear _onSuccess="bay := 2"/><AskForHelp/></Fallback>
        <Script code="goal := bay * 10"/></Sequence>"#;
    let mend = [("<AskForHelp/>", r#"<AskForHelp _onSuccess="bay := 0"/>"#)];
    seeded(faulty, &mend, |_| {}, "entry `bay` has no value", 1);
}

#[test]
fn a_parallel_moves_the_arm_while_the_base_drives() {
    let faulty = "<Parallel><Drive/><Sequence><Scan/><Reach/></Sequence></Parallel>";
    let mend = [(faulty, "<Sequence><Parallel><Drive/><Scan/></Parallel><Reach/></Sequence>")];
    seeded(faulty, &mend, exclusive("Drive", "Reach"), "`Reach::5` starts", 1);
}

#[test]
fn a_forced_success_hides_that_the_door_is_shut() {
    let faulty = "<Sequence><ForceSuccess><OpenDoor/></ForceSuccess><Enter/></Sequence>";
    let mend = [
        ("<ForceSuccess>", r#"<RetryUntilSuccessful num_attempts="3">"#),
        ("/ForceSuccess", "/RetryUntilSuccessful"),
    ];
    seeded(faulty, &mend, only_after("Enter", "OpenDoor"), "before `OpenDoor` has succeeded", 1);
}

#[test]
fn a_timeout_leaves_the_motor_on() {
    let faulty = r#"<Sequence><Script code="motor := false; done := false"/>
        <ForceSuccess><Timeout msec="5000">
          <Sequence><Script code="motor = true"/><Drive _post="motor = false"/></Sequence>
        </Timeout></ForceSuccess>
        <Script code="done = true"/></Sequence>"#;
    let mend = [("_post=", r#"_onHalted="motor = false" _post="#)];
    seeded(faulty, &mend, invariant("!(done && motor)"), "is false", 2);
}

#[test]
fn a_timeout_is_shorter_than_the_waits_within_it() {
    let faulty = r#"<Sequence><Script code="late := false"/>
        <Timeout msec="1000" _onFailure="late = true">
          <Repeat num_cycles="3"><Sleep msec="330"/></Repeat>
        </Timeout></Sequence>"#;
    seeded(faulty, &[("1000", "1031")], invariant("!late"), "is false", 4);
}

#[test]
fn a_guard_is_checked_only_at_the_start() {
    let faulty = r#"<Sequence><ScriptCondition code="!estop"/>
        <Sequence _onHalted="moving := false" _post="moving := false"><Script code="moving := true"/><Drive/></Sequence>
        </Sequence>"#;
    let mend = [
        ("<Sequence><ScriptC", "<ReactiveSequence><ScriptC"),
        ("\n        </Sequence>", "</ReactiveSequence>"),
    ];
    let set = |options: &mut Options| {
        options.inputs.push(("estop".into(), vec![false.into(), true.into()]));
        options.invariants.push("!(estop && moving)".into());
    };
    seeded(faulty, &mend, set, "is false", 2);
}

#[test]
fn one_measured_value_asks_for_more_children_than_there_are() {
    let faulty = r#"<Sequence><Measure out="{range}"/><Script code="needed := range - 5"/>
        <Parallel success_count="{needed}"><Ok/></Parallel></Sequence>"#;
    let set = |options: &mut Options| {
        options.outputs.push(("range".into(), vec![5.into(), 6.into(), 7.into()]))
    };
    seeded(faulty, &[("range - 5", "range > 5")], set, "2 is more than", 1);
}

#[test]
fn a_halt_script_needs_an_entry_that_comes_later() {
    let faulty = r#"<Sequence _onHalted="aborts += 1"><Undock/><Script code="aborts := 0"/><Drive/></Sequence>"#;
    let mend =
        [(r#"<Undock/><Script code="aborts := 0"/>"#, r#"<Script code="aborts := 0"/><Undock/>"#)];
    seeded(faulty, &mend, |_| {}, "`aborts`", 2);
}

#[test]
fn a_sequence_with_memory_skips_its_check_on_the_second_run() {
    let faulty = "<SequenceWithMemory><Clear/><Drive/></SequenceWithMemory>";
    let set = |options: &mut Options| {
        options.restart = true;
        only_after("Drive", "Clear")(options);
    };
    seeded(faulty, &[("SequenceWithMemory", "Sequence")], set, "before `Clear`", 3);
}

#[test]
fn a_precondition_forgets_to_look_again_after_a_halt() {
    let faulty = r#"<Sequence><Script code="armed := true; fired := false"/>
        <ForceSuccess><Repeat num_cycles="2"><ForceSuccess><Timeout msec="100" _post="armed = false">
          <Precondition if="armed"><Cut _onSuccess="fired = !armed"/></Precondition>
        </Timeout></ForceSuccess></Repeat></ForceSuccess></Sequence>"#;
    let mend = [
        (r#"<Precondition if="armed">"#, r#"<Sequence _failureIf="!armed">"#),
        ("/Precondition", "/Sequence"),
    ];
    seeded(faulty, &mend, invariant("!fired"), "is false", 2);
}

#[test]
fn a_pipeline_keeps_an_earlier_stage_running() {
    let faulty = r#"<PipelineSequence><RateController hz="1"><Calibrate/></RateController><Drive/></PipelineSequence>"#;
    seeded(
        faulty,
        &[("PipelineSequence", "Sequence")],
        exclusive("Calibrate", "Drive"),
        "`Calibrate::3` starts",
        2,
    );
}
