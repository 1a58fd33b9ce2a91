use crate::{LOW, fails, messages, passes, try_patrol};

#[test]
fn the_status_is_success_unless_another_is_expected() {
    passes("expect: {}");
    let stuck = format!("{LOW}, mocks: {{Dock: FAILURE}}");
    fails(&stuck, "expected SUCCESS, but the tree returned FAILURE at 2005 ms");
    passes(&format!("{stuck}, expect: {{status: failure}}"));
}

#[test]
fn a_run_stops_at_its_limit_and_that_is_no_halt() {
    fails(
        "limit: 1234",
        "expected SUCCESS, but the tree was still RUNNING at the limit of 1234 ms",
    );
    passes("limit: 1234, expect: {status: RUNNING, never: [halt: Drive]}");
}

#[test]
fn each_expectation_can_pass_and_fail() {
    for (met, unmet, message) in [
        (
            "time: {from: 3005, to: 3005}",
            "time: {to: 3004}",
            "expected the end by 3004 ms, but it came at 3005 ms",
        ),
        (
            "entries: {docked: true, charge: 0.1, bay: 3.0}",
            "entries: {bay: 4}",
            "expected `bay` to be 4, but it is 3",
        ),
        (
            "entries: {other: null}",
            "entries: {other: 1}",
            "expected `other` to be 1, but it is unset",
        ),
        ("script: docked && bay == 3", "script: bay > 3", "this does not hold at 3005 ms"),
        ("always: charge > 0", "always: charge > 0.5", "this does not hold at 2005 ms"),
        (
            "order: [start: round, halt: Drive, start: Dock, success: Dock]",
            "order: [start: Dock, halt: Drive]",
            "`halt Drive` came at 2005 ms, but not after `start Dock` at 2005 ms",
        ),
        (
            "order: [start: 'Dock::6']",
            "order: [start: Dock, start: Dock]",
            "`start Dock` came at 2005 ms, but not after `start Dock` at 2005 ms",
        ),
        (
            "order: [{start: Drive, with: {speed: 0.5}}, {start: Dock, with: {bay: 3}}]",
            "order: [{start: Dock, with: {bay: 2}}]",
            "there was no `start Dock bay=2`",
        ),
        (
            "order: [{halt: Drive, from: 2005}]",
            "order: [{halt: Drive, to: 2000}]",
            "there was no `halt Drive` by 2000 ms",
        ),
        (
            "count: [{start: Dock, times: 1}]",
            "count: [{start: Dock, times: 2}]",
            "expected 2 of `start Dock`, but counted 1",
        ),
        (
            "never: [failure: Dock]",
            "never: [failure: BatteryOk]",
            "expected no `failure BatteryOk`, but there was one at 2005 ms",
        ),
    ] {
        passes(&format!("{LOW}, expect: {{{met}}}"));
        fails(&format!("{LOW}, expect: {{{unmet}}}"), message);
    }
}

#[test]
fn an_error_fails_unless_it_is_expected() {
    let unset = "entries: {charge: null}";
    assert!(messages(&try_patrol(unset).unwrap())[0].starts_with("entry `charge` has no value"));
    passes(&format!("{unset}, expect: {{error: has no value}}"));
    assert!(!try_patrol(&format!("{unset}, expect: {{error: other}}")).unwrap().passed());
    fails("expect: {error: any}", "expected this error, but the tree returned SUCCESS at 5000 ms");
}

#[test]
fn writes_come_in_the_order_of_their_times_and_none_may_be_left() {
    let set = |at, bay| format!("{{at: {at}, set: {{bay: {bay}}}}}");
    passes(&format!(
        "writes: [{}, {}, {}], expect: {{entries: {{bay: 6}}}}",
        set(9, 5),
        set(9, 6),
        set(0, 7)
    ));
    fails(&format!("writes: [{}]", set(5001, 1)), "the run ended at 5000 ms, before this write");
}

#[test]
fn always_counts_once_its_entries_have_values_and_fails_if_they_never_do() {
    passes(&format!("{LOW}, expect: {{always: docked}}"));
    fails(&format!("{LOW}, expect: {{always: '!docked'}}"), "this does not hold at 3005 ms");
    fails("expect: {always: docked}", "this could not be checked, as `docked` had no value");
    passes(&format!("{LOW}, expect: {{always: charge > 0.5 || docked}}"));
    fails(
        &format!("{LOW}, expect: {{always: charge > 0.5 || dokced}}"),
        "this could not be checked, as `dokced` had no value",
    );
}
