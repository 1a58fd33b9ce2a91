//! The recorded behaviour of BehaviorTree.CPP 4.10, case by case.

use std::path::Path;

use serde::Deserialize;
use tickwood::{
    Diagnostics, Document, Json, Registry,
    mock::{Mocks, Trace},
};

#[derive(Deserialize)]
struct Case {
    id: String,
    xml: String,
    mocks: Mocks,
    ticks: usize,
    #[serde(default)]
    exit: u8,
    #[serde(default)]
    stderr: Vec<String>,
    expect: Option<Json>,
}

fn start(case: &Case) -> Result<Trace, Diagnostics> {
    let mut registry = Registry::new();
    tickwood_nav2::register(&mut registry);
    registry.set_distro(Some("lyrical"));
    let document = Document::from_text(&case.xml)?;
    let calls = case.mocks.register(&mut registry, &document)?;
    Ok(Trace::new(registry.load(&document, None)?.instantiate(), &case.mocks, calls))
}

/// The trace, or the exit status and the message that the command would give.
fn run(case: &Case) -> Result<Json, (u8, String)> {
    let mut trace = start(case).map_err(|findings| (2, findings.to_string()))?;
    let lines = (0..=case.ticks).map(|tick| {
        let record = if tick < case.ticks { trace.tick() } else { trace.halt() };
        let line = serde_json::to_value(&record).unwrap();
        record.result.map(|_| line).map_err(|error| (3, error.to_string()))
    });
    lines.collect()
}

/// Extra members count only among values, where `true` equals 1.
fn agrees(want: &Json, got: &Json, among_values: bool) -> bool {
    let number = |json: &Json| json.as_f64().or(json.as_bool().map(f64::from));
    match (want, got) {
        (Json::Object(wanted), Json::Object(found)) => {
            let extra = found.keys().filter(|_| among_values);
            let holds_values = |key: &str| key == "blackboard" || key == "inputs";
            wanted.keys().chain(extra).all(|key| agrees(&want[key], &got[key], holds_values(key)))
        }
        (Json::Array(want), Json::Array(got)) => {
            want.len() == got.len()
                && want.iter().zip(got).all(|(want, got)| agrees(want, got, false))
        }
        _ => match (number(want), number(got)) {
            (Some(want), Some(got)) => (want - got).abs() <= 1e-12_f64.max(1e-9 * want.abs()),
            _ => want == got,
        },
    }
}

fn check(group: &str, count: usize) {
    let file =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/conformance/{group}.jsonl"));
    let text = std::fs::read_to_string(file).unwrap();
    assert_eq!(text.lines().count(), count);
    for line in text.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let outcome = run(&case);
        let passes = match (&outcome, &case.expect) {
            (Ok(got), Some(want)) => agrees(want, got, false),
            (Err((exit, message)), None) => {
                *exit == case.exit && case.stderr.iter().all(|word| message.contains(word))
            }
            _ => false,
        };
        assert!(passes, "{}: {}\nwant {:?}\ngot {outcome:?}", case.id, case.xml, case.expect);
    }
}

macro_rules! groups {
    ($($group:ident: $count:literal),*) => {$(
        #[test]
        fn $group() {
            check(stringify!($group), $count);
        }
    )*};
}

groups!(accepts: 20, blackboard: 300, conditions: 300, controls: 400, loops: 200);
groups!(mixed: 200, nav2: 150, refusals: 28, scripts: 400, timing: 200);
