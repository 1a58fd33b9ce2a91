use tickwood_xml::{Diagnostic, Span, suggest};

fn unknown_port() -> Diagnostic {
    let span = Span::new("patrol.xml", "<root>\r\n  <Dock é=\"\" bey=\"3\"/>\r\n").narrow(22..25);
    Diagnostic::error("unknown-port", "`Dock` has no port `bey`")
        .at(&span)
        .in_node("Dock::2")
        .suggesting("bey", ["speed", "bay"])
}

#[test]
fn displays_as_rustc_does() {
    let expected = r#"error[unknown-port]: `Dock` has no port `bey`
 --> patrol.xml:2:14
  |
2 |   <Dock é="" bey="3"/>
  |              ^^^
  |
  = note: in node `Dock::2`
  = help: did you mean `bay`?"#;
    assert_eq!(unknown_port().to_string(), expected);
}

#[test]
fn serializes_flat() {
    let expected = serde_json::json!({
        "severity": "error", "code": "unknown-port", "message": "`Dock` has no port `bey`",
        "file": "patrol.xml", "line": 2, "column": 14, "node": "Dock::2", "help": "did you mean `bay`?",
    });
    assert_eq!(serde_json::to_value(unknown_port()).unwrap(), expected);
}

#[test]
fn a_huge_line_is_clipped_and_keeps_its_column() {
    let span = Span::new("f", "é".repeat(50_000) + "HERE" + &"x".repeat(50_000));
    let shown = Diagnostic::error("c", "m").at(&span.narrow(100_000..200_000)).to_string();
    assert!(shown.contains("f:1:50001") && shown.contains("HERE") && shown.len() < 1000, "{shown}");
}

#[test]
fn terminal_escapes_stay_out_of_the_report() {
    let escape = "\u{1b}[2J";
    let finding = Diagnostic::error("c", escape).at(&Span::new("f", escape));
    assert!(!finding.in_node(escape).with_help(escape).to_string().contains('\u{1b}'));
}

#[test]
fn narrowing_clamps() {
    let span = Span::new("f", "aéb").narrow(1..usize::MAX);
    assert_eq!(span.text(), "éb");
    assert_eq!(span.narrow(1..1).text(), "é");
    assert_eq!(span.narrow(9..12).text(), "");
}

#[test]
fn suggests_only_what_is_close() {
    let nodes = ["Sequence", "Fallback", "Sleep"];
    assert_eq!(suggest("Sequense", nodes), Some("Sequence"));
    assert_eq!(suggest("FALLBACK", nodes), Some("Fallback"));
    assert_eq!(suggest("Spin", nodes), None);
}
