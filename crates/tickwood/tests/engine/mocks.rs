//! Mocks files and substitution rules.

use serde_json::json;
use tickwood::{
    Document, Json, Registry,
    Status::{Failure, Running, Success},
    mock::{Mocks, Rig, Trace},
};

use crate::{ms, xml};

fn parse(json: &Json) -> Mocks {
    json.to_string().parse().unwrap()
}

fn rig(mocks: Json, xml: &str) -> Rig {
    Rig::with(Registry::new(), &parse(&mocks), xml)
}

#[test]
fn the_most_precise_key_counts() {
    let writing = |value: &str| json!({"statuses": ["SUCCESS"], "outputs": {"out": value}});
    let mut rig = rig(
        json!({"Go": writing("id"), "name:near": writing("name"), "path:inner/*": writing("path"), "#4": writing("uid")}),
        &xml(
            r#"<Sequence><Go out="{a}"/><Go name="near" out="{b}"/><Go name="near" out="{c}"/><SubTree ID="S" name="inner"/></Sequence>"#,
            r#"<BehaviorTree ID="S"><Go name="near" out="{@d}"/></BehaviorTree>"#,
        ),
    );
    rig.tick();
    assert_eq!(
        ["a", "b", "c", "d"].map(|key| rig.get::<String>(key)),
        ["id", "name", "uid", "path"]
    );
}

#[test]
fn an_id_does_not_mean_a_control_of_that_name() {
    let mut rig =
        rig(json!({"Go": {"statuses": ["SUCCESS"]}}), r#"<Inverter name="Go"><Go/></Inverter>"#);
    assert_eq!(rig.tick(), Failure);
}

#[test]
fn a_mock_stands_in_for_a_subtree_or_an_unknown_decorator() {
    let mocks =
        json!({"Elsewhere": {"statuses": ["SUCCESS"]}, "Theirs": {"statuses": ["FAILURE"]}});
    let mut rig =
        rig(mocks, r#"<Sequence><SubTree ID="Elsewhere"/><Theirs><Hang/></Theirs></Sequence>"#);
    assert_eq!(rig.tick(), Failure);
    assert_eq!(rig.started(), ["Elsewhere", "Theirs"]);
}

#[test]
fn results_may_go_by_time_and_outputs_by_call() {
    let mut door = rig(json!({"Door": {"from": {"20": "FAILURE", "100": "SUCCESS"}}}), "<Door/>");
    assert_eq!((door.tick(), door.tree_mut().next_wakeup()), (Running, Some(ms(20))));
    for (step, status) in [(20, Failure), (79, Failure), (1, Success)] {
        door.advance(ms(step));
        assert_eq!(door.tick(), status);
    }
    let steps = json!([{"status": "FAILURE", "outputs": {"code": 7}}, "SUCCESS"]);
    let mut plan = rig(
        json!({"Plan": {"statuses": steps, "outputs": {"code": 0}}}),
        r#"<Plan code="{code}"/>"#,
    );
    assert_eq!((plan.tick(), plan.get("code")), (Failure, 7));
    assert_eq!((plan.tick(), plan.get("code")), (Success, 0));
}

fn rules() -> Json {
    json!({
        "TestNodeConfigs": {
            "Slow": {"async_delay": 30, "return_status": "SUCCESS", "post_script": "done := true"},
            "Depends": {"return_status_script": "done ? FAILURE : SUCCESS", "failure_script": "why := 'late'"}
        },
        "SubstitutionRules": {"arm/*": "AlwaysSuccess", "arm/lift": "Slow", "Talk": "Depends"}
    })
}

#[test]
fn substitution_rules_replace_nodes_by_id_name_or_path() {
    let file = xml(
        r#"<Sequence><SubTree ID="S" name="arm"/><Talk text="hello"/></Sequence>"#,
        r#"<BehaviorTree ID="S"><Grip/></BehaviorTree>"#,
    );
    let mut early = rig(rules(), &file);
    early.set("done", false);
    assert_eq!((early.tick(), early.started()), (Success, vec!["Talk"]));

    let file = file
        .replace("<Grip/>", r#"<Grip name="lift"/>"#)
        .replace(r#"name="arm""#, r#"name="arm" _autoremap="true""#);
    // Rules survive being written and read again.
    let mut late = rig(serde_json::to_value(parse(&rules())).unwrap(), &file);
    assert_eq!(late.tick(), Running);
    late.advance(ms(30));
    assert_eq!((late.tick(), late.get("why")), (Failure, "late".to_owned()));
}

#[test]
fn a_trace_follows_the_timeline() {
    let mocks = parse(
        &json!({"@timeline": [{"tick": 3, "time": 500, "set": {"go": true}}, {"tick": 1, "set": {"go": false}}]}),
    );
    let file = xml(r#"<Sequence><Sleep msec="400"/><ScriptCondition code="go"/></Sequence>"#, "");
    let tree = Registry::new().load_text(&file).unwrap().instantiate();
    let mut trace = Trace::new(tree, &mocks, Default::default());
    let ticks = [(); 4].map(|()| trace.tick()).map(|record| (record.time, record.result.unwrap()));
    assert_eq!(
        ticks,
        [(ms(0), Running), (ms(10), Running), (ms(500), Success), (ms(510), Running)]
    );
}

#[test]
fn a_faulty_file_says_what_is_wrong_and_where() {
    let cases = [
        ("[]", "node IDs"),
        (r#"{"A": ["SUCCESS"]}"#, "mock `A`: invalid type"),
        (r#"{"A": "SUCCESS"}"#, "expected a mock, such as"),
        (r#"{"A": {"status": ["SUCCESS"]}}"#, "unknown field `status`"),
        (r#"{"A": {"statuses": ["DONE"]}}"#, "`DONE` is not"),
        (r#"{"A": {"statuses": []}}"#, "mock `A`: it needs exactly one"),
        (r#"{"A": {"statuses": ["IDLE"]}}"#, "IDLE"),
        (r#"{"A": {"script": "1 +"}}"#, "in the script `1 +`"),
        (r#"{"A": {"script": "2"}, "A": {"script": "3"}}"#, "twice"),
        (r#"{"@version": 2}"#, "version 2"),
        (r#"{"@timeline": [{"tick": 1, "time": 5}, {"tick": 2, "time": 4}]}"#, "backwards"),
        (r#"{"TestNodeConfigs": {"T": {}}}"#, "`T` needs `return_status`"),
    ];
    for (text, words) in cases {
        let message = text.parse::<Mocks>().unwrap_err().to_string();
        assert!(message.contains(words) && message.contains("line 1"), "{message}");
    }
    assert!("\u{feff}{\r\n\"A\": {\"statuses\": [\"success\"]}}".parse::<Mocks>().is_ok());
}

#[test]
fn a_rule_for_no_leaf_is_refused_and_a_key_for_no_node_is_pointed_out() {
    let document = Document::from_text(&xml("<AlwaysSuccess/>", "")).unwrap();
    let mocks = parse(&json!({"SubstitutionRules": {"x": "AlwaysSucess"}}));
    let refusal = mocks.register(&mut Registry::new(), &document).unwrap_err();
    assert!(refusal.help.unwrap().contains("AlwaysSuccess"));
    let mock = json!({"statuses": ["SUCCESS"]});
    let mocks = parse(&json!({"Other": mock, "name:other": mock, "#1": mock}));
    let blueprint = Registry::new().load(&document, None).unwrap();
    assert_eq!(mocks.unused(&blueprint, &document, &Registry::new()).len(), 3);
}

#[test]
fn a_misspelt_id_or_output_is_pointed_out() {
    let other = r#"<BehaviorTree ID="Other"><Beep/></BehaviorTree>"#;
    let file = xml(r#"<Sequence><Sleep/><Grab item="{item}"/><Grab/></Sequence>"#, other);
    let (document, real) = (Document::from_text(&file).unwrap(), Registry::new());
    let writing = |outputs: Json| json!({"statuses": ["SUCCESS"], "outputs": outputs});
    let mocks = parse(&json!({
        "Beep": writing(json!({"any": 1})),
        "sleep": writing(json!({})),
        "Sleep": writing(json!({"msec": 1})),
        "Grab": {"statuses": [{"status": "FAILURE", "outputs": {"item": 1, "itme": 2}}]},
    }));
    let mut mocked = real.clone();
    mocks.register(&mut mocked, &document).unwrap();
    let warnings = mocks.unused(&mocked.load(&document, None).unwrap(), &document, &real);
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|it| (&*it.message, it.help.as_deref().unwrap()))),
        [
            ("mock `sleep` stands in for no node", "did you mean `Sleep`?"),
            ("mock `Grab` writes `itme`, but has no such port", "did you mean `item`?"),
        ]
    );
}

#[test]
fn a_mock_for_a_leaf_spares_the_subtree_of_that_id_unless_it_is_named() {
    let xml = xml(
        r#"<Sequence><SubTree ID="Dock"/><SubTree ID="Dock" name="again"/></Sequence>"#,
        r#"<BehaviorTree ID="Dock"><Inverter><Dock name="inner"/></Inverter></BehaviorTree>"#,
    );
    let mocks = json!({"Dock": {"statuses": ["FAILURE"]}, "name:again": {"statuses": ["SUCCESS"]}});
    let mut rig = rig(mocks, &xml);
    assert_eq!(rig.tick(), Success);
    assert_eq!(rig.started(), ["inner", "again"]);
    let nodes = rig.tree_mut().blueprint().nodes();
    let replaced: Vec<_> = nodes.filter(|it| it.is_substituted()).map(|it| it.name()).collect();
    assert_eq!(replaced, ["inner", "again"]);
}

#[test]
fn a_stand_in_keeps_its_hook_for_the_halt_of_the_tree() {
    let mut bench = crate::Bench::new();
    let (mut stand_in, journal) = (bench.drive(), bench.journal.clone());
    stand_in.on_tree_halt(move || journal.note("stop"));
    bench.registry.substitute(|id, _, _| id == "Go", stand_in);
    let mut tree = bench.tree(r#"<Parallel><Go name="a"/><Go name="b"/></Parallel>"#);
    tree.tick().unwrap();
    drop(tree);
    assert_eq!(bench.journal.take(), ["start a", "start b", "halt a", "halt b", "stop"]);
}
