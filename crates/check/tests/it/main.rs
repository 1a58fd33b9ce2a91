//! Tests of the public interface.

mod control_flow;
mod convert;
mod documents;
mod drawing;
mod entries;
mod planned;
mod user_reports;

use tickwood::{Diagnostics, Document, Registry};
use tickwood_check::Checker;

/// A v4 file whose main tree is `main`, followed by `rest`.
fn file(main: &str, rest: &str) -> String {
    format!(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main"><BehaviorTree ID="Main">{main}</BehaviorTree>{rest}</root>"#
    )
}

fn check_with(registry: &Registry, text: &str) -> Diagnostics {
    Checker::new(registry).check(&Document::from_text(text).unwrap())
}

fn check(text: &str) -> Diagnostics {
    check_with(&Registry::new(), text)
}

/// The messages of the findings of one kind.
fn messages(code: &str, main: &str, rest: &str) -> Vec<String> {
    let findings = check(&file(main, rest)).into_iter();
    findings.filter(|finding| finding.code == code).map(|finding| finding.message).collect()
}

fn codes(findings: &Diagnostics) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.code).collect()
}
