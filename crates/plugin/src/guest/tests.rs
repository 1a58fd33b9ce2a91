//! Rust nodes through the whole interface, without a library around it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tickwood::*;

fn hosted(register: impl FnOnce(&mut Registry)) -> Result<Registry, crate::ErrorKind> {
    let mut registry = Registry::new();
    for (id, definition) in crate::host::definitions(&super::describe(register).plugin, None)? {
        registry.add(&id, definition);
    }
    Ok(registry)
}

fn tree(registry: &Registry, body: &str) -> Tree {
    let xml =
        format!(r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>"#);
    registry.load_text(&xml).unwrap().instantiate().with_clock(VirtualClock::new())
}

#[derive(Ports)]
struct Sum {
    terms: Input<Vec<f64>>,
    #[port(default = "1")]
    factor: Input<u8>,
    label: Option<Input<String>>,
    total: InOut<f64>,
    report: Output<String>,
    doubled: Output<Vec<f64>>,
}

impl Action for Sum {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let terms = self.terms.get(cx)?.clone();
        let sum = terms.iter().sum::<f64>() * f64::from(*self.factor.get(cx)?);
        self.total.update(cx, |total| *total += sum)?;
        let report = match &mut self.label {
            Some(label) => label.get(cx)?.clone(),
            None => cx.node().name().to_owned(),
        };
        self.report.set(cx, report)?;
        self.doubled.set(cx, terms.iter().map(|term| term * 2.0).collect())?;
        Ok(Outcome::Success)
    }
}

fn add_sum(registry: &mut Registry) {
    registry.add_action::<Sum>("Sum");
}

#[test]
fn a_leaf_does_the_same_as_when_it_is_linked_in() {
    let mut linked = Registry::new();
    add_sum(&mut linked);
    let body = r#"<Sequence>
        <Script code="total := 0.5"/>
        <Sum name="a &lt; &quot;b&quot;" terms="1;2" total="{total}" report="{first}" doubled="{list}"/>
        <Sum terms="{list}" factor="3" label="größer" total="{total}" report="{second}" doubled="{list}"/>
    </Sequence>"#;
    for registry in [linked, hosted(add_sum).unwrap()] {
        let mut tree = tree(&registry, body);
        assert_eq!(tree.tick().unwrap(), Status::Success);
        let expected = r#"{"first":"a < \"b\"","list":[4.0,8.0],"second":"größer","total":21.5}"#;
        assert_eq!(tree.blackboard().to_json(ScopeId::ROOT), expected.parse::<Json>().unwrap());
    }
}

#[test]
fn errors_name_the_hosts_node_and_entry() {
    let registry = hosted(add_sum).unwrap();
    let error = |body| tree(&registry, body).tick().unwrap_err().to_string();
    let unset = error(r#"<Sum name="bill" terms="{prices}" total="0"/>"#);
    assert!(unset.ends_with("in `bill`: port `terms`: entry `prices` has no value"), "{unset}");
    let too_large = error(r#"<Sum terms="1" factor="300" total="0"/>"#);
    assert!(too_large.contains("`factor`") && too_large.contains("300"), "{too_large}");
}

#[test]
fn an_async_leaf_sleeps_on_the_hosts_clock_and_is_dropped_by_a_halt() {
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    struct Motor;
    impl Drop for Motor {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Relaxed);
        }
    }
    let work = |()| async {
        let _motor = Motor;
        sleep(Duration::from_secs(2)).await;
        Ok(Outcome::Success)
    };
    let registry = hosted(|registry| _ = registry.add_async("Work", work)).unwrap();
    let mut tree =
        tree(&registry, r#"<Fallback><Timeout msec="500"><Work/></Timeout><Work/></Fallback>"#);
    assert_eq!(tree.tick().unwrap(), Status::Running);
    tree.sleep_until(Duration::from_millis(500));
    assert_eq!((tree.tick().unwrap(), DROPPED.load(Relaxed)), (Status::Running, 1));
    assert_eq!(tree.run(Duration::from_secs(60)).unwrap(), Status::Success);
    assert_eq!(tree.clock().now(), Duration::from_millis(2500));
}

#[test]
fn the_halt_hook_follows_the_hosts_tree() {
    static STOPS: AtomicUsize = AtomicUsize::new(0);
    let registry = hosted(|registry| {
        registry
            .add_fn("Spin", |()| Ok(Outcome::Success))
            .on_tree_halt(|| _ = STOPS.fetch_add(1, Relaxed));
    });
    let mut tree = tree(&registry.unwrap(), r#"<Sequence><Spin/><Sleep msec="10"/></Sequence>"#);
    assert_eq!((tree.tick().unwrap(), STOPS.load(Relaxed)), (Status::Running, 0));
    drop(tree);
    assert_eq!(STOPS.load(Relaxed), 1);
}

#[test]
fn panics_stay_inside_the_plugin() {
    let refusal = hosted(|_| panic!("no gripper")).unwrap_err();
    assert_eq!(refusal.to_string(), "it reports: panicked: no gripper");

    let registry = hosted(|registry| {
        registry.add_fn("Crash", |()| -> Result<Outcome> { panic!("in a tick") });
        registry
            .add("Unbuilt", Definition::action(Vec::new(), |_| -> Sum { panic!("while built") }));
    });
    let error = |body| tree(registry.as_ref().unwrap(), body).tick().unwrap_err().to_string();
    assert!(error("<Crash/>").ends_with("panicked: in a tick"));
    assert!(error("<Unbuilt/>").ends_with("while built"));
}

/// Controls and decorators, with their attributes and how many children each takes.
const PARENTS: [(&str, &str, usize); 19] = [
    ("Sequence", "", 3),
    ("AsyncFallback", "", 2),
    ("SequenceWithMemory", "", 2),
    ("ReactiveSequence", "", 3),
    ("Parallel", r#"success_count="2""#, 3),
    ("ParallelAll", "", 2),
    ("IfThenElse", "", 3),
    ("WhileDoElse", "", 2),
    ("TryCatch", r#"catch_on_halt="true""#, 2),
    ("Switch2", r#"variable="{case}" case_1="1" case_2="2""#, 3),
    ("PipelineSequence", "", 2),
    ("PersistentSequence", r#"current_child_idx="{place}""#, 2),
    ("Inverter", "", 1),
    ("RetryUntilSuccessful", r#"num_attempts="{n}""#, 1),
    ("Timeout", r#"msec="25""#, 1),
    ("Delay", r#"delay_msec="15""#, 1),
    ("LoopInt", r#"queue="1;2" value="{n}""#, 1),
    ("SingleTrigger", "", 1),
    ("RateController", r#"hz="40""#, 1),
];

fn random_node(random: &mut fastrand::Rng, depth: u32) -> String {
    let guards = [
        "",
        "",
        "",
        r#"_skipIf="n == 1""#,
        r#"_while="n != 2""#,
        r#"_post="n := (n + 1) & 3; case := '' .. n""#,
        r#"_onHalted="n := 2""#,
    ];
    let guard = random.choice(guards).unwrap();
    if depth == 0 {
        let plan: String = (0..3)
            .map(|_| random.choice("SSFRRK".as_bytes()).map(|&it| it as char).unwrap())
            .collect();
        return format!(r#"<Leaf plan="{plan}" {guard}/>"#);
    }
    let (id, ports, count) = random.choice(PARENTS).unwrap();
    let children: String = (0..count).map(|_| random_node(random, depth - 1)).collect();
    format!("<{id} {ports} {guard}>{children}</{id}>")
}

fn linked_parents() -> Registry {
    let mut linked = Registry::new();
    tickwood_nav2::register(&mut linked);
    linked
}

fn hosted_parents() -> Registry {
    let linked = linked_parents();
    let add = |registry: &mut Registry| {
        for (id, ..) in PARENTS {
            registry.add(id, linked.get(id).unwrap().clone());
        }
    };
    hosted(add).unwrap()
}

#[test]
fn controls_and_decorators_do_the_same_as_when_they_are_linked_in() {
    let registries = [linked_parents(), hosted_parents()];
    for seed in 0..300 {
        let xml = random_node(&mut fastrand::Rng::with_seed(seed), 1 + seed as u32 % 3);
        let [linked, hosted] = registries.clone().map(|registry| {
            let mut rig = mock::Rig::with(registry, &mock::Mocks::new(), &xml);
            ["n", "place"].into_iter().for_each(|key| rig.set(key, 0));
            let ticks = [false, false, false, true, false, false, false, true].map(|halts| {
                let result = (rig.tick(), rig.tree_mut().statuses(), rig.tree_mut().next_wakeup());
                rig.advance(Duration::from_millis(10));
                halts.then(|| rig.halt());
                (result, rig.get::<i32>("n"), rig.get::<i32>("place"))
            });
            (rig.calls().to_vec(), ticks)
        });
        assert_eq!(linked, hosted, "{xml}");
    }
}

#[test]
fn an_error_below_a_control_names_its_own_node_and_lets_the_control_clean_up() {
    let body = r#"<TryCatch catch_on_halt="true"><Sleep name="nap" msec="{pause}"/><Script code="safe := 1"/></TryCatch>"#;
    let mut tree = tree(&hosted_parents(), body);
    assert_eq!(tree.tick().unwrap_err().path(), Some("nap"));
    assert_eq!(tree.blackboard().get::<i32>("safe").unwrap(), 1);
}

#[test]
fn a_control_with_too_few_children_says_so() {
    let error =
        tree(&hosted_parents(), "<IfThenElse><AlwaysSuccess/></IfThenElse>").tick().unwrap_err();
    assert!(
        error.to_string().ends_with("`IfThenElse` takes 2 to 3 children, but has 1"),
        "{error}"
    );
}

#[test]
fn the_reason_for_a_failure_reaches_the_host() {
    #[derive(Ports)]
    struct Grip {}
    impl Action for Grip {
        fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
            cx.explain("the gripper is empty");
            Ok(Outcome::Failure)
        }
    }
    struct Reasons(Vec<String>);
    impl Observer for Reasons {
        fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
            if let Note::Reason(reason) = note {
                self.0.push(format!("{}: {reason}", node.name()));
            }
        }
    }
    let registry = hosted(|registry| _ = registry.add_action::<Grip>("Grip")).unwrap();
    let mut tree = tree(&registry, r#"<Grip name="left"/>"#);
    let id = tree.observe(Reasons(Vec::new()));
    assert_eq!(tree.tick().unwrap(), Status::Failure);
    assert_eq!(tree.remove_observer(id).unwrap().0, ["left: the gripper is empty"]);
}
