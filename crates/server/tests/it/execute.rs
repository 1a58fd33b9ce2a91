use serde_json::json;
use tickwood::Registry;
use tickwood_server::{ExecuteTree, Library, Mapped, Mapping, WhenBusy};

use super::*;

const TREES: [(&str, &str); 7] = [
    (
        "Tidy",
        r#"<Finally><Sequence><Script code="works := true; success := true"/><Sleep msec="3600000"/></Sequence>
        <Sequence><Sleep msec="20"/><Script code="is_tidy := true"/></Sequence></Finally>"#,
    ),
    ("Idle", FOR_EVER),
    ("Greet", r#"<SubTree ID="Say" who="{name}" out_msg="{out_msg}"/>"#),
    ("Say", r#"<Script code="out_msg := 'hello ' .. who"/>"#),
    ("Nap", r#"<Sequence><Script code="out_msg := 'napping'"/><Sleep msec="{time}"/></Sequence>"#),
    ("Echo", r#"<Script code="out_msg := payload"/>"#),
    ("Broken", "<Unknown/>"),
];

fn library() -> Library {
    Library::open(vec![folder(&TREES).path().to_owned()], Registry::new()).unwrap()
}

fn client(bus: &Bus) -> Client {
    let mut interfaces = Interfaces::new([]);
    ExecuteTree::add_layouts(&mut interfaces);
    Client::new(&beside(bus), "run", "btcpp_ros2_interfaces/action/ExecuteTree", &mut interfaces)
}

fn start(when_busy: WhenBusy) -> (Client, Serving) {
    let bus = Bus::local();
    let offer = |it: &mut TreeServer| {
        ExecuteTree::new(&library(), when_busy).offer(it, "run", None).unwrap()
    };
    (client(&bus), serve(&bus, offer))
}

impl Client {
    fn run(&self, tree: &str, payload: &str) -> Goal<Untyped> {
        self.send(json!({ "target_tree": tree, "payload": payload }))
    }

    fn said(&self, goal: &Goal<Untyped>) -> (Ending, String) {
        let (ending, result) = self.result(goal);
        (ending, result["return_message"].as_str().unwrap().to_owned())
    }
}

#[test]
fn a_payload_is_for_its_own_run_only() {
    let (client, _server) = start(WhenBusy::Queue);
    let greeted = client.said(&client.run("Greet", r#"{"name": "R2"}"#));
    assert_eq!(greeted, (Ending::Succeeded, "hello R2".into()));
    let (ending, error) = client.said(&client.run("Greet", ""));
    assert!(ending == Ending::Aborted && error.contains("who"), "{error}");
    assert_eq!(client.said(&client.run("Echo", "{not json")).1, "{not json");
}

#[test]
fn a_goal_that_cannot_run_is_aborted_with_the_cause() {
    let (client, _server) = start(WhenBusy::Queue);
    for (tree, payload, cause) in [
        ("Broken", "", "`Unknown`"),
        ("Gret", "", "the trees are Echo, Greet, Idle, Nap, Say, Tidy"),
        ("Nap", r#"{"time": "long"}"#, "the payload does not fit"),
    ] {
        let (ending, message) = client.said(&client.run(tree, payload));
        assert!(ending == Ending::Aborted && message.contains(cause), "{message}");
    }
}

#[test]
fn queued_goals_wait_may_be_cancelled_and_end_with_the_server() {
    let (client, server) = start(WhenBusy::Queue);
    let [first, second, third, fourth] =
        [(); 4].map(|()| client.run("Nap", r#"{"time": 3600000}"#));
    assert_eq!(client.feedback(&first)["message"], "napping");
    second.cancel();
    assert_eq!(client.result(&second).0, Ending::Canceled);
    assert!(third.take_feedback().is_none());
    first.cancel();
    assert_eq!(client.result(&first).0, Ending::Canceled);
    client.feedback(&third);
    drop(server);
    for goal in [third, fourth] {
        assert_eq!(client.said(&goal), (Ending::Aborted, "the server has stopped".into()));
    }
}

#[test]
fn a_busy_server_may_reject() {
    let (client, _server) = start(WhenBusy::Reject);
    let first = client.run("Idle", "");
    assert!(matches!(client.try_result(&client.run("Echo", "a")), Err(GoalError::Rejected(_))));
    first.cancel();
    client.result(&first);
    assert_eq!(client.result(&client.run("Echo", "a")).0, Ending::Succeeded);
}

#[test]
fn a_goal_preempts_unless_it_cannot_start() {
    let (client, _server) = start(WhenBusy::Preempt);
    let first = client.run("Idle", "");
    assert_eq!(client.result(&client.run("Ecko", "a")).0, Ending::Aborted);
    let (ending, message) = client.said(&client.run("Nap", r#"{"time": "soon"}"#));
    assert!(ending == Ending::Aborted && message.contains("does not fit"), "{message}");
    assert_eq!(first.stage(), Stage::WaitResult);
    assert_eq!(client.result(&client.run("Echo", "a")).0, Ending::Succeeded);
    assert_eq!(client.said(&first), (Ending::Aborted, "a newer goal took its place".into()));
}

#[test]
fn fields_are_entries_and_the_outcome_fills_what_the_tree_leaves() {
    let (bus, mut interfaces) = (Bus::local(), Interfaces::new([]));
    let ros_type = "site/action/Rest";
    let layout = "int32 millis\n---\nbool success\nstring message\nint32 time\n---\nstring out_msg";
    interfaces.add_fallback(ros_type, layout.into());
    let client = Client::new(&beside(&bus), "rest", ros_type, &mut interfaces);
    let mut mapping = Mapping {
        name: "rest".into(),
        ros_type: ros_type.into(),
        tree: "Nap".into(),
        ..Mapping::default()
    };
    let mut misspelt = mapping.clone();
    misspelt.entries[0].insert("milis".into(), "time".into());
    let refusal =
        Mapped::new(&library(), WhenBusy::Queue, misspelt, &mut interfaces).err().unwrap();
    assert!(refusal.to_string().contains("no field `milis`; its fields are millis"), "{refusal}");

    mapping.entries[0].insert("millis".into(), "time".into());
    let _server = serve(&bus, move |server| {
        let action = Mapped::new(&library(), WhenBusy::Queue, mapping, &mut interfaces);
        action.unwrap().offer(server, None).unwrap();
    });
    let (_, result) = client.result(&client.send(json!({ "millis": 2 })));
    assert_eq!(result, json!({ "success": true, "message": "", "time": 2 }));
    let long = client.send(json!({ "millis": 3_600_000 }));
    assert_eq!(client.feedback(&long)["out_msg"], "napping");
    long.cancel();
    let (_, result) = client.result(&long);
    assert_eq!(
        result,
        json!({ "success": false, "message": "the goal was cancelled", "time": 3_600_000 })
    );
}

#[test]
fn a_cancelled_goal_ends_after_its_clean_up() {
    let (bus, mut interfaces) = (Bus::local(), Interfaces::new([]));
    let [name, ros_type, tree] = ["tidy", "site/action/Tidy", "Tidy"].map(str::to_owned);
    interfaces.add_fallback(&ros_type, "---\nbool is_tidy\nbool success\n---\nbool works".into());
    let client = Client::new(&beside(&bus), &name, &ros_type, &mut interfaces);
    let mapping = Mapping { name, ros_type, tree, ..Mapping::default() };
    let _server = serve(&bus, move |server| {
        let action = Mapped::new(&library(), WhenBusy::Queue, mapping, &mut interfaces);
        action.unwrap().offer(server, None).unwrap();
    });
    let goal = client.send(json!({}));
    client.feedback(&goal);
    goal.cancel();
    assert_eq!(
        client.result(&goal),
        (Ending::Canceled, json!({ "is_tidy": true, "success": false }))
    );
}

#[test]
fn a_tree_is_ticked_while_the_simulator_is_paused() {
    struct Paused;
    impl tickwood::Clock for Paused {
        fn now(&self) -> Duration {
            Duration::ZERO
        }
    }
    let count = r#"<Sequence><Script code="n := 0"/>
        <Inverter><KeepRunningUntilFailure><ScriptCondition code="n += 1; n < 5"/></KeepRunningUntilFailure></Inverter></Sequence>"#;
    let library = Library::open(vec![folder(&[("Count", count)]).path().into()], Registry::new());
    let (bus, mut options) = (Bus::local(), Options::default());
    options.clock = Arc::new(Paused);
    let _server = serve_with(&bus, options, move |server| {
        ExecuteTree::new(&library.unwrap(), WhenBusy::Queue).offer(server, "run", None).unwrap();
    });
    let client = client(&bus);
    assert_eq!(client.result(&client.run("Count", "")).0, Ending::Succeeded);
}

#[test]
fn a_mapped_goal_that_does_not_fit_preempts_nothing_and_an_unfit_result_says_why() {
    let (bus, mut interfaces) = (Bus::local(), Interfaces::new([]));
    let [name, ros_type, tree] = ["count", "site/action/Count", "Count"].map(str::to_owned);
    let layout =
        "string time\n---\nbool success\nstring message\nint32 done\nint32 laps\n---\nint32 laps";
    interfaces.add_fallback(&ros_type, layout.into());
    let client = Client::new(&beside(&bus), &name, &ros_type, &mut interfaces);
    let body = r#"<Sequence><Script code="done := 1.5; laps := 2; message := 'fine'"/>
        <Sleep msec="{time}"/></Sequence>"#;
    let library = Library::open(vec![folder(&[("Count", body)]).path().into()], Registry::new());
    let mapping = Mapping { name, ros_type, tree, ..Mapping::default() };
    let _server = serve(&bus, move |server| {
        let action = Mapped::new(&library.unwrap(), WhenBusy::Preempt, mapping, &mut interfaces);
        action.unwrap().offer(server, None).unwrap();
    });
    let (ending, result) = client.result(&client.send(json!({ "time": "1" })));
    let message = result["message"].as_str().unwrap();
    assert!(message.contains("does not fit") && message.contains("done"), "{message}");
    let expected = json!({ "success": false, "message": message, "done": 0, "laps": 2 });
    assert_eq!((ending, &result), (Ending::Aborted, &expected));

    let long = client.send(json!({ "time": "3600000" }));
    client.feedback(&long);
    assert_eq!(client.result(&client.send(json!({ "time": "soon" }))).0, Ending::Aborted);
    long.cancel();
    assert_eq!(client.result(&long).0, Ending::Canceled);
}
