//! Tests of the public interface.

mod diagnostics;
mod files;
mod fuzz;
mod models;
mod syntax;
mod v3;

use tickwood_xml::{Diagnostic, Document, Element};

fn v3_file(body: &str) -> String {
    format!(
        "<root main_tree_to_execute=\"Main\">\n<BehaviorTree ID=\"Main\">\n{body}\n</BehaviorTree>\n</root>\n"
    )
}

fn v4_file(body: &str) -> String {
    v3_file(body).replacen("<root", "<root BTCPP_format=\"4\"", 1)
}

/// A node and its children on one line: `Sequence(Action:Dock[bay=3] Wait)`.
fn outline(node: &Element) -> String {
    let join = |open, parts: Vec<String>, close| match parts[..] {
        [] => String::new(),
        _ => format!("{open}{}{close}", parts.join(" ")),
    };
    let kind = node.kind.map(|kind| format!("{kind}:")).unwrap_or_default();
    let attributes = node.attributes.iter().map(|a| format!("{}={}", a.name, a.value)).collect();
    let children = node.children.iter().map(outline).collect();
    format!("{kind}{}{}{}", node.id, join('[', attributes, ']'), join('(', children, ')'))
}

fn main_outline(text: &str) -> String {
    outline(&Document::from_text(text).unwrap().main_tree(None).unwrap().root)
}

fn codes(findings: &[Diagnostic]) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.code).collect()
}

fn warning_codes(text: &str) -> Vec<&'static str> {
    codes(Document::from_text(text).unwrap().warnings())
}

#[track_caller]
fn assert_refused(text: &str, words: &[&str]) {
    let message = Document::from_text(text).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not all in:\n{message}");
}
