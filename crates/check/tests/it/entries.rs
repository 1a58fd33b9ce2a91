use crate::{check, file, messages};

const SLEEPER: &str = r#"<BehaviorTree ID="S"><Sleep msec="{pause}"/></BehaviorTree>"#;

fn sequence(body: &str) -> String {
    format!("<Sequence>{body}</Sequence>")
}

#[test]
fn a_key_that_nothing_writes_is_reported_once() {
    for body in [
        r#"<Sleep msec="{k}"/><Sleep msec="{k}"/>"#,
        r#"<Script code="k += 1"/>"#,
        r#"<AlwaysSuccess _skipIf="k"/>"#,
        r#"<LoopInt queue="{k}" value="{v}"><AlwaysSuccess/></LoopInt>"#,
        r#"<SubTree ID="S" pause="{k}"/>"#,
    ] {
        let expected = ["the entry `k` is read here, but never written"];
        assert_eq!(messages("never-written", &sequence(body), SLEEPER), expected, "{body}");
    }
}

#[test]
fn an_assignment_needs_an_entry_that_something_creates() {
    let messages = |body| messages("never-written", &sequence(body), "");
    let expected = ["the entry `k` is never created: `=` needs a `:=` before it"];
    assert_eq!(messages(r#"<Script code="k = 1"/>"#), expected);
    assert_eq!(messages(r#"<Script code="k := 0; k = 1"/>"#), [""; 0]);
    assert_eq!(messages(r#"<Script code="k = 1"/><Sleep msec="{k}"/>"#), [""; 0]);
}

#[test]
fn every_way_of_writing_counts() {
    for writer in [
        r#"<Script code="pause := 1"/>"#,
        r#"<AlwaysSuccess _post="@pause := 1"/>"#,
        r#"<SetBlackboard output_key="pause" value="1"/>"#,
        r#"<Script code="key := 'pau' + 'se'"/><SetBlackboard output_key="{key}" value="1"/>"#,
        r#"<Unknown port="{pause}"/>"#,
        r#"<Unknown key="pause"/>"#,
        r#"<SubTree ID="Elsewhere" _autoremap="true"/>"#,
    ] {
        let main = sequence(&format!(r#"{writer}<SubTree ID="S" _autoremap="true"/>"#));
        assert_eq!(messages("never-written", &main, SLEEPER), [""; 0], "{writer}");
    }
    assert!(check(&file(r#"<SubTree ID="S" pause="5"/>"#, SLEEPER)).is_empty());
}

#[test]
fn a_model_tells_inputs_from_outputs() {
    let model = r#"<TreeNodesModel><Action ID="A"><input_port name="i"/><output_port name="o"/></Action></TreeNodesModel>"#;
    let findings = check(&file(&sequence(r#"<A o="{target}"/><A i="{traget}"/>"#), model));
    assert_eq!(findings.len(), 1, "{findings}");
    assert_eq!(findings[0].help.as_deref(), Some("did you mean `target`?"));
}

#[test]
fn a_forgotten_remap_is_named() {
    let main = sequence("<Script code='pause := 1'/>\n<SubTree ID='S'/>");
    let help = r#"a subtree has its own entries: add `pause="{pause}"` at <text>:2:2"#;
    assert_eq!(check(&file(&main, SLEEPER))[0].help.as_deref(), Some(help));
}

#[test]
fn an_unused_subtree_gets_its_entries_from_a_caller_elsewhere() {
    assert!(check(&file("<AlwaysSuccess/>", SLEEPER)).is_empty());
}

#[test]
fn only_an_order_of_two_texts_is_reported() {
    let count = |setup: &str, condition: &str| {
        let main = sequence(&format!(
            r#"<SetBlackboard output_key="a" value="9"/>{setup}<AlwaysSuccess _skipIf="{condition}"/>"#
        ));
        messages("text-comparison", &main, "").len()
    };
    assert_eq!(count("", "a >= '10'"), 1);
    assert_eq!(
        count(r#"<Script code="c := a"/><SetBlackboard output_key="b" value="{c}"/>"#, "a < b"),
        1
    );
    assert_eq!(count("", "a < 10"), 0);
    assert_eq!(count("", "a == '10'"), 0);
    assert_eq!(count(r#"<Script code="b := 10"/>"#, "a < b"), 0);
    assert_eq!(count(r#"<Unknown out="{b}"/>"#, "a < b"), 0);
}

#[test]
fn parts_are_reads_of_their_entry_and_no_keys() {
    let main = r#"<ForEach items="{stops}" item="{stop}"><Sequence>
        <Script code="wait := stop.times[lap]"/><Sleep msec="{stop.wait}"/></Sequence></ForEach>"#;
    let findings = crate::check(&crate::file(main, "")).to_string();
    for key in ["stops", "lap", "stop.wait"] {
        assert!(findings.contains(&format!("`{key}` is read here, but never")), "{findings}");
    }
    assert!(findings.contains(r#"<Script code="it := stop.wait"/>"#), "{findings}");
    assert!(!findings.contains("`stop` is read"), "{findings}");
}
