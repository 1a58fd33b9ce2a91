//! Findings as SARIF 2.1.0, which code-review tools show beside the source.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::json;
use tickwood::{Diagnostic, Json};

/// What a part of a URI's path cannot hold as it is.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A SARIF log of one run. Files below `root` are named relative to it, as such tools expect.
pub fn sarif(findings: &[Diagnostic], root: &Path) -> Json {
    let codes: BTreeSet<_> = findings.iter().map(|finding| finding.code).collect();
    let rules: Vec<_> = codes.into_iter().map(|code| json!({"id": code})).collect();
    let results: Vec<_> = findings.iter().map(|finding| result(finding, root)).collect();
    let driver = json!({"name": "tickwood", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}

fn result(finding: &Diagnostic, root: &Path) -> Json {
    let help = finding.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let locations = finding.span.iter().map(|span| {
        let length = span.text().len();
        let end = span.narrow(length..length);
        let region = json!({
            "startLine": span.line(), "startColumn": span.column(),
            "endLine": end.line(), "endColumn": end.column(),
        });
        let file = json!({"uri": uri(Path::new(span.file()), root)});
        json!({"physicalLocation": {"artifactLocation": file, "region": region}})
    });
    // A message quotes the user's text, and SARIF takes `[text](address)` for a link.
    let text = format!("{}{help}", finding.message).replace("](", "] (");
    json!({
        "ruleId": finding.code,
        "level": if finding.is_error() { "error" } else { "warning" },
        "message": {"text": text},
        "locations": locations.collect::<Vec<_>>(),
    })
}

fn uri(file: &Path, root: &Path) -> String {
    let file = file.strip_prefix(root).unwrap_or(file);
    let mut parts = Vec::new();
    for part in file.components() {
        match (part, parts.last()) {
            (Component::CurDir | Component::RootDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let encode =
        |part: &Component| percent_encode(part.as_os_str().as_encoded_bytes(), ESCAPED).to_string();
    let path = parts.iter().map(encode).collect::<Vec<_>>().join("/");
    if file.is_absolute() { format!("file:///{path}") } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_text_makes_no_link() {
        let finding = Diagnostic::warning("code", "cannot read `[a](b)`");
        assert_eq!(result(&finding, Path::new("."))["message"]["text"], "cannot read `[a] (b)`");
    }
}
