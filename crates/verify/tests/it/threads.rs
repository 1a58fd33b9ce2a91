//! The search gives the same on any number of threads.

use tickwood_verify::{Options, Verdict};

use crate::{options, try_verify};

type Set = fn(&mut Options);

/// Everything that a report says but the time. The nodes that never run make each attempt large
/// enough for another thread.
fn findings(body: &str, set: Set, threads: usize) -> (bool, String) {
    let unused = "<AlwaysSuccess/>".repeat(1_100);
    let xml = format!(r#"<Sequence>{body}<Sequence _skipIf="true">{unused}</Sequence></Sequence>"#);
    let mut options = options(set);
    options.threads = threads.try_into().unwrap();
    let report = try_verify(&xml, &options).unwrap();
    let said = format!("{:?} {:?} {}", report.verdict, report.warnings, report.explored.states);
    (matches!(report.verdict, Verdict::Holds), said)
}

#[test]
fn verdicts_counterexamples_and_warnings_do_not_depend_on_the_threads() {
    let counts = r#"<Script code="n := 0"/><Parallel>
        <Sequence><A _onSuccess="n += 1"/><Use in="{late}"/></Sequence>
        <Sequence><B _onSuccess="n += 2"/><Measure out="{late}"/></Sequence>
        <Sequence><Sleep msec="5"/><C _onFailure="n += 4"/></Sequence></Parallel>"#;
    let new_keys = r#"<Script code="x := 'a := 1'; y := 'b := 2'"/><Parallel>
        <Sequence><A/><Script code="{x}"/><C/></Sequence>
        <Sequence><B/><Script code="{y}"/><D/></Sequence><E/></Parallel>"#;
    let cases: [(_, Set, _); 3] = [
        (counts, |options| options.invariants = vec!["n < 8".into()], true),
        (counts, |options| options.invariants = vec!["n < 7".into()], false),
        (new_keys, |_| {}, true),
    ];
    for (body, set, holds) in cases {
        let alone = findings(body, set, 1);
        assert_eq!(alone.0, holds, "{}", alone.1);
        assert_eq!(findings(body, set, 3), alone);
    }
}
