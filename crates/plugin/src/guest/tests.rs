//! Rust leaves through the whole interface, without a library around it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tickwood::*;

fn hosted(register: impl FnOnce(&mut Registry)) -> Result<Registry, crate::ErrorKind> {
    let mut registry = Registry::new();
    for (id, definition) in crate::host::definitions(super::describe(register))? {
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

#[test]
fn a_node_with_children_is_refused() {
    let sequence = Registry::new().get("Sequence").unwrap().clone();
    let refusal = hosted(|registry| _ = registry.add("Chain", sequence)).unwrap_err();
    assert!(refusal.to_string().contains("`Chain` is no leaf"));
}
