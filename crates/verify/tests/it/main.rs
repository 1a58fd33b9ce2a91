//! Verification, against seeded faults and against brute force.

mod brute_force;
mod faults;
mod long_ticks;
#[path = "../../../tickwood/tests/engine/random_tree.rs"]
mod random_tree;
mod threads;
mod verdicts;

use std::time::Duration;

use tickwood::{
    Diagnostics, Document, Registry,
    mock::{Mocks, Record, Trace},
};
use tickwood_verify::{Counterexample, Options, Report, verify};

fn registry() -> Registry {
    let mut registry = Registry::new();
    tickwood_nav2::register(&mut registry);
    registry.set_distro(Some("lyrical"));
    registry
}

/// `xml` is a file, or a tree's outermost node. `Ok` and `Clear` are conditions.
fn document(xml: &str) -> Document {
    let file = format!(
        r#"<root BTCPP_format="4"><BehaviorTree>{xml}</BehaviorTree><TreeNodesModel>
             <Condition ID="Ok"/><Condition ID="Clear"/>
             <Action ID="Measure"><output_port name="out" type="int"/></Action>
             <Action ID="Look"><output_port name="out" type="bool"/></Action>
             <Action ID="Use"><input_port name="in" type="int"/></Action>
           </TreeNodesModel></root>"#
    );
    Document::from_text(if xml.starts_with("<root") { xml } else { &file }).unwrap()
}

/// Options that no slow machine can run out of.
fn options(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    options.max_time = Duration::MAX;
    set(&mut options);
    options
}

fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).into()
}

fn try_verify(xml: &str, options: &Options) -> Result<Report, Diagnostics> {
    verify(&registry(), &document(xml), options, |_| true)
}

/// The trace that the counterexample's file gives, without anything else of the verifier.
fn replay(xml: &str, counterexample: &Counterexample) -> Vec<Record> {
    let mocks: Mocks = serde_json::to_string(&counterexample.mocks).unwrap().parse().unwrap();
    let (mut registry, document) = (registry(), document(xml));
    let calls = mocks.register(&mut registry, &document).unwrap();
    let mut trace =
        Trace::new(registry.load(&document, None).unwrap().instantiate(), &mocks, calls);
    let ticks = mocks.timeline.last().unwrap().tick.get();
    let mut records: Vec<_> = (0..ticks).map(|_| trace.tick()).collect();
    records.extend((counterexample.records.len() > records.len()).then(|| trace.halt()));
    records
}
