use tickwood::Registry;
use tickwood_scenario::Suite;

use crate::{HEAD, PATROL, folder, run_file, try_patrol};

#[test]
fn a_faulty_scenario_is_refused_at_its_line() {
    for (keys, cause) in [
        ("expct: {}", "unknown field `expct`"),
        ("limit: 2s", "whole number of milliseconds"),
        ("mocks: {Dock: {delay: 1s}}", "times are in milliseconds"),
        ("mocks: {Dock: {delay: '1000'}}", "without quotes"),
        ("mocks: {Dock: {delay:\u{a0}1000}}", "plain space after"),
        ("mocks: {Dock:\u{a0}SUCCESS}", "plain space after"),
        ("expect: {entries: {bay:99}}", "`bay:99` is one word"),
        ("expect: {never: [{start: Dock, with: {bay:3}}]}", "`bay:3` is one word"),
        ("entries: {bay:\u{a0}3}", "plain space after"),
        ("expect: {order: [halt:\u{a0}Drive]}", "plain space after"),
        ("expect: {order: [halt Drive]}", "`key: value` pairs"),
        ("expect: {order: {halt: Drive}}", "expected a list"),
        ("limit: @5", "unexpected character"),
        ("limit: 86400001", "at most"),
        ("mocks: {Dock: SUCESS}", "`SUCESS` is not SUCCESS"),
        ("mocks: {Dock: {script: '1 +'}}", "mock `Dock`"),
        ("mocks: {Dock: []}", "mock `Dock`"),
        ("main: Other", "there is no tree `Other`"),
        ("expect: {never: [start: Dokc]}", "did you mean `Dock`?"),
        ("expect: {never: [{start: Dock, with: {bya: 1}}]}", "did you mean `bay`?"),
        ("expect: {never: [{start: Dock, halt: Dock}]}", "exactly one of"),
        ("expect: {never: [{start: Dock, from: 2, to: 1}]}", "`from` is after `to`"),
        ("expect: {count: [start: Dock]}", "`times`"),
        ("expect: {script: 'a =='}", "in a script"),
        ("expect: {script: 'bay = 99'}", "it assigns; to compare, write `==`"),
        ("expect: {always: 'charge > 0 && (bay += 1)'}", "it assigns"),
        ("expect: {status: FAILURE, error: x}", "has no `status`"),
        ("expect: {pose: {x: 1, y: 1}}", "there is no robot"),
    ] {
        let faults = try_patrol(keys).unwrap_err();
        assert!(faults.to_string().contains(cause), "{keys}: {faults}");
        assert_eq!(faults[0].span.as_ref().unwrap().line(), 9, "{keys}: {faults}");
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_cause() {
    let good = format!("{HEAD}- name: a\n");
    for (yaml, cause) in [
        (good.replace("version: 1", "version: 2\nnew_key: 1"), "of version 1"),
        (good.replace("version: 1", "version:\u{a0}1"), "plain space after"),
        (good.replace("version: 1", ""), "needs `version: 1`"),
        (good.replace("tree: tree.xml", ""), "needs a `tree` or a `mission`"),
        (good.replace("tree.xml", "other.xml"), "cannot read"),
        (good.replace("  Drive:", "  #"), "`Drive` is not a registered node"),
        (format!("{good}- name: a"), "an earlier scenario has this name"),
        (format!("{HEAD} []"), "no scenarios"),
    ] {
        let faults = run_file(&[("tree.xml", PATROL)], &yaml).unwrap_err();
        assert!(faults.to_string().contains(cause), "{yaml}: {faults}");
    }
}

#[test]
fn a_misspelt_entry_or_mock_is_a_warning_also_in_a_file_from_windows() {
    let yaml = format!(
        "\u{FEFF}# é\n{HEAD}- name: a\n  entries: {{chrage: 1}}\n  mocks: {{round: FAILURE}}"
    );
    let folder = folder(&[("tree.xml", PATROL), ("test.yaml", &yaml.replace('\n', "\r\n"))]);
    let suite = Suite::from_file(folder.path().join("test.yaml")).unwrap();
    let warnings = suite.scenarios().next().unwrap().check(&Registry::new()).unwrap();
    let remedies: Vec<_> = warnings
        .iter()
        .map(|it| (it.span.as_ref().unwrap().text(), it.help.as_deref().unwrap()))
        .collect();
    let by_name = "to mock a node by its name, write `name:round`";
    assert_eq!(remedies, [("FAILURE", by_name), ("1", "did you mean `charge`?")]);
}
