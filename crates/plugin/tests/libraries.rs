//! Real libraries, built by the `cc` that Rust links with.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tickwood::mock::{Mocks, Rig};
use tickwood::{Outcome, Registry, SharedBlackboard, Status, Tree, VirtualClock};
use tickwood_plugin::{ErrorKind, register};

const EXAMPLE: &str = include_str!("../../../examples/plugins/c/battery.c");
const PARENTS: &str = include_str!("../../../examples/plugins/c/parents.c");

fn load(registry: &Registry, body: &str) -> Result<(Tree, VirtualClock), String> {
    let xml =
        format!(r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>"#);
    let (blueprint, clock) =
        (registry.load_text(&xml).map_err(|faults| faults.to_string())?, VirtualClock::new());
    Ok((blueprint.instantiate().with_clock(clock.clone()), clock))
}

fn compile(folder: &TempDir, name: &str, source: &str) -> String {
    compile_against("include", folder, name, source)
}

fn compile_against(headers: &str, folder: &TempDir, name: &str, source: &str) -> String {
    let path = format!("{}/lib{name}.so", folder.path().display());
    let include = &format!("-I{}/{headers}", env!("CARGO_MANIFEST_DIR"));
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wl,-z,now", include, "-o", &path, "-x", "c", "-"]);
    let mut cc = cc.stdin(Stdio::piped()).spawn().unwrap();
    cc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(cc.wait().unwrap().success());
    path
}

fn registry_of(source: &str) -> Result<Registry, tickwood_plugin::Error> {
    let (folder, mut registry) = (TempDir::new().unwrap(), Registry::new());
    register(&mut registry, &[compile(&folder, "test", source)]).map(|()| registry)
}

/// A plugin whose one node has these fields, and may use `tick` and `ports`.
fn one_node(fields: &str, tick: &str) -> String {
    format!(
        r#"#include "tickwood_plugin.h"
        static uint32_t tick(void *state, const tickwood_context *cx, bool starting) {{
            tickwood_value v = {{TICKWOOD_INT}};
            {tick};
            return TICKWOOD_SUCCESS;
        }}
        static const tickwood_port ports[] = {{{{"in", TICKWOOD_INPUT, TICKWOOD_INT}}, {{"out", TICKWOOD_OUTPUT}}, {{"out"}}, {{"odd", 9}}}};
        static const tickwood_node node = {{{fields}}};
        static const tickwood_plugin plugin = {{TICKWOOD_ABI_VERSION, &node, 1}};
        const tickwood_plugin *tickwood_plugin_entry(void) {{ return &plugin; }}"#
    )
}

#[test]
fn the_example_runs_on_the_trees_clock() {
    let registry = registry_of(EXAMPLE).unwrap();
    let xml = include_str!("../../../examples/plugins/c/recharge.xml");
    let mut tree = registry.load_text(xml).unwrap().instantiate().with_clock(VirtualClock::new());
    assert_eq!(tree.run(Duration::from_secs(60)).unwrap(), Status::Success);
    assert_eq!(tree.clock().now(), Duration::from_millis(300));
    assert_eq!(tree.blackboard().get::<f64>("charge").unwrap(), 1.0);
}

#[test]
fn a_halted_leaf_starts_again() {
    let (mut tree, clock) = load(&registry_of(EXAMPLE).unwrap(), "<Recharge/>").unwrap();
    assert_eq!(tree.tick().unwrap(), Status::Running);
    tree.halt().unwrap();
    clock.advance(Duration::from_millis(500));
    assert_eq!(tree.tick().unwrap(), Status::Running);
    assert_eq!(tree.next_wakeup(), Some(Duration::from_secs(1)));
}

#[test]
fn faults_of_the_tree_name_the_port() {
    let registry = registry_of(EXAMPLE).unwrap();
    assert!(load(&registry, r#"<BatteryOk level="high"/>"#).unwrap_err().contains("`level`"));
    assert!(load(&registry, r#"<BatteryOk levle="1"/>"#).unwrap_err().contains("`levle`"));
    let error = |body| load(&registry, body).unwrap().0.tick().unwrap_err().to_string();
    assert!(
        error(r#"<BatteryOk level="{charge}"/>"#)
            .ends_with("port `level`: entry `charge` has no value")
    );
    assert!(error("<BatteryOk/>").ends_with("port `level` is not given and has no default"));
    assert!(
        error(r#"<Recharge msec="-1"/>"#)
            .ends_with("in `Recharge::1`: `msec` must be between 0 and a day")
    );
}

#[test]
fn a_plugins_mistakes_in_a_tick_are_errors() {
    let mistakes = [
        ("return 9", "returned 9, which is no status"),
        ("return TICKWOOD_ERROR", "without a message"),
        ("return TICKWOOD_RUNNING", "a synchronous node returned RUNNING"),
        ("cx->get(cx, 2, &v)", "used port 2"),
        ("cx->get(cx, 1, &v)", "port `out`: it is an output"),
        ("cx->set(cx, 0, &v)", "port `in`: it is an input"),
        ("v.type = TICKWOOD_TEXT; cx->set(cx, 1, &v)", "its text is NULL"),
        (r#"v.type = TICKWOOD_JSON; v.text = "[1,"; cx->set(cx, 1, &v)"#, "its JSON is broken"),
    ];
    for (tick, message) in mistakes {
        let fields = r#".id = "Odd", .kind = TICKWOOD_CONDITION, .ports = ports, .port_count = 2, .tick = tick"#;
        let registry = registry_of(&one_node(fields, tick)).unwrap();
        let error = load(&registry, r#"<Odd in="1" out="{out}"/>"#)
            .unwrap()
            .0
            .tick()
            .unwrap_err()
            .to_string();
        assert!(error.contains(message), "{tick}: {error}");
    }
}

#[test]
fn faulty_tables_are_refused() {
    let faults = [
        (".tick = tick", "its node 0 has no ID"),
        (r#".id = "A""#, "its node `A` has no `tick`"),
        (r#".id = "A", .tick = tick, .kind = 7"#, "the unknown kind 7"),
        (r#".id = "A", .tick = tick, .port_count = 1"#, "a NULL table of ports"),
        (r#".id = "A", .tick = tick, .ports = ports, .port_count = 3"#, "two ports called `out`"),
        (
            r#".id = "A", .tick = tick, .ports = ports + 3, .port_count = 1"#,
            "the unknown direction 9",
        ),
        (r#".id = "Sequence", .tick = tick"#, "its node `Sequence` is built in"),
    ];
    for (fields, message) in faults {
        let error = registry_of(&one_node(fields, "")).unwrap_err().to_string();
        assert!(error.ends_with(message), "{fields}: {error}");
    }
}

#[test]
fn each_wrong_library_is_told_apart() {
    let kind = |source| registry_of(source).unwrap_err().kind;
    assert!(matches!(kind("int other;"), ErrorKind::NoEntry(_)));
    assert!(matches!(
        kind("void *tickwood_plugin_entry(void) { return 0; }"),
        ErrorKind::Invalid(_)
    ));
    let newer = "static int version = 3; void *tickwood_plugin_entry(void) { return &version; }";
    assert!(matches!(kind(newer), ErrorKind::Version(3)));
    assert!(matches!(
        kind("void BT_RegisterNodesFromPlugin(void) {}"),
        ErrorKind::BehaviorTreeCpp(_)
    ));
    let without_its_libraries =
        "void absent(void); void BT_RegisterRosNodeFromPlugin(void) { absent(); }";
    assert!(matches!(kind(without_its_libraries), ErrorKind::BehaviorTreeCpp(_)));
    let unlinked = "void absent(void); void tickwood_plugin_entry(void) { absent(); }";
    assert!(matches!(kind(unlinked), ErrorKind::Unloadable(reason) if reason.contains("absent")));

    let kind = |name: &str| register(&mut Registry::new(), &[name]).unwrap_err().kind;
    assert!(
        matches!(kind("no_such_plugin"), ErrorKind::NotFound(file) if file == *"libno_such_plugin.so")
    );
    assert!(matches!(kind("no/such/plugin.so"), ErrorKind::NoSuchFile));
    assert!(matches!(
        kind(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")),
        ErrorKind::Unloadable(_)
    ));
}

#[test]
fn two_plugins_may_not_define_one_node_but_one_may_be_named_twice() {
    let (folder, mut registry) = (TempDir::new().unwrap(), Registry::new());
    let [first, second] = ["first", "second"].map(|name| compile(&folder, name, EXAMPLE));
    let error = register(&mut registry, &[&first, &second]).unwrap_err().to_string();
    assert_eq!(
        error,
        format!("plugin `{second}`: its node `BatteryOk` is already defined by plugin `{first}`")
    );
    assert!(registry.get("BatteryOk").is_none());
    register(&mut registry, &[&first, &first]).unwrap();
    assert!(registry.get("BatteryOk").is_some());
}

#[test]
fn a_plugin_of_the_first_release_still_builds_and_its_old_build_still_loads() {
    for headers in ["include", "tests/stored"] {
        let (folder, mut registry) = (TempDir::new().unwrap(), Registry::new());
        let library = compile_against(headers, &folder, "old", include_str!("stored/battery.c"));
        register(&mut registry, &[library]).unwrap();
        let body = r#"<Sequence><Recharge msec="40" level="{charge}"/><BatteryOk level="{charge}"/></Sequence>"#;
        let (mut tree, _) = load(&registry, body).unwrap();
        assert_eq!(tree.run(Duration::from_secs(1)).unwrap(), Status::Success);
        assert_eq!(tree.clock().now(), Duration::from_millis(40));
    }
}

#[test]
fn a_control_and_a_decorator_tick_and_halt_their_children() {
    let body = r#"<Race><Hang/><Stable ticks="2"><Leaf plan="SFSS"/></Stable></Race>"#;
    let mut rig = Rig::with(registry_of(PARENTS).unwrap(), &Mocks::new(), body);
    assert_eq!(
        [(); 4].map(|()| rig.tick()),
        [Status::Running, Status::Running, Status::Running, Status::Success]
    );
    assert_eq!(rig.halted(), ["Hang"]);

    assert_eq!(rig.tick(), Status::Running);
    rig.halt();
    assert_eq!(rig.halted(), ["Hang", "Hang"]);
    assert_eq!(rig.tree_mut().statuses(), [Status::Idle; 4]);
    assert!(
        load(&registry_of(PARENTS).unwrap(), "<Stable/>").unwrap_err().contains("takes one child")
    );
}

#[test]
fn a_control_that_overlooks_an_error_or_a_panic_starts_nothing_more() {
    let tick = "cx->tick_child(cx, 0); cx->tick_child(cx, 1)";
    let mut registry =
        registry_of(&one_node(r#".id = "All", .kind = TICKWOOD_CONTROL, .tick = tick"#, tick))
            .unwrap();
    registry.add_fn("Crash", |()| -> tickwood::Result<Outcome> { panic!("wheel fell off") });
    for first in [r#"<Crash name="first"/>"#, r#"<Script name="first" code="a = 1"/>"#] {
        let (mut tree, _) =
            load(&registry, &format!(r#"<All>{first}<Script code="went := 1"/></All>"#)).unwrap();
        assert_eq!(tree.tick().unwrap_err().path(), Some("first"));
        assert!(tree.blackboard().get::<i32>("went").is_err());
    }
    let error = load(&registry, "<All><AlwaysSuccess/></All>").unwrap().0.tick().unwrap_err();
    assert!(error.to_string().ends_with("the plugin used child 1, which it does not have"));
}

#[test]
fn plugins_run_on_a_shared_blackboard() {
    let (folder, mut registry, shared) =
        (TempDir::new().unwrap(), Registry::new(), SharedBlackboard::new());
    register(&mut registry, &[compile(&folder, "a", EXAMPLE), compile(&folder, "b", PARENTS)])
        .unwrap();
    let (tree, clock) = load(&registry, r#"<Race><Recharge level="{charge}"/></Race>"#).unwrap();
    let mut tree = tree.blueprint().instantiate_on(&shared).unwrap().with_clock(clock);
    assert_eq!(tree.run(Duration::from_secs(1)).unwrap(), Status::Success);
    assert_eq!(shared.get::<f64>("charge").unwrap(), 1.0);
}

/// A decorator that succeeds in its third tick, and keeps its count.
fn extended(limit: u32, restore: &str) -> String {
    format!(
        r#"#include "tickwood_plugin.h"
        static char count[] = "0";
        static uint32_t tick(void *state, const tickwood_context *cx, bool starting) {{
            return ++count[0] == '3' ? TICKWOOD_SUCCESS : TICKWOOD_RUNNING;
        }}
        static const char *save(void *state, const char **json) {{ *json = count; return NULL; }}
        static const char *restore(void *state, const char *json) {{ {restore}; return NULL; }}
        static const tickwood_state_hooks hooks = {{save, restore}};
        static const tickwood_node node = {{.id = "Third{limit}", .kind = TICKWOOD_DECORATOR, .tick = tick}};
        static const tickwood_enum enums[] = {{{{"Limit", {limit}}}}};
        static const tickwood_extended_plugin whole = {{{{TICKWOOD_ABI_VERSION_EXTENDED, &node, 1}}, enums, 1, &hooks}};
        const tickwood_plugin *tickwood_plugin_entry(void) {{ return &whole.plugin; }}"#
    )
}

#[test]
fn a_plugins_enums_reach_scripts_unless_two_plugins_disagree() {
    let registry = registry_of(&extended(7, "")).unwrap();
    let (mut tree, _) = load(&registry, r#"<ScriptCondition code="Limit == 7"/>"#).unwrap();
    assert_eq!(tree.tick().unwrap(), Status::Success);

    let folder = TempDir::new().unwrap();
    let both = [7, 8].map(|limit| compile(&folder, &format!("p{limit}"), &extended(limit, "")));
    let error = register(&mut Registry::new(), &both).unwrap_err().to_string();
    assert!(error.contains("its enum `Limit` is 8, but 7 in plugin"), "{error}");
}

#[test]
fn a_node_gets_its_state_back_or_its_next_tick_is_an_error() {
    let after_restore = |restore| {
        let registry = registry_of(&extended(7, restore)).unwrap();
        let (mut tree, _) = load(&registry, "<Third7><AlwaysSuccess/></Third7>").unwrap();
        tree.tick().unwrap();
        let after_one = tree.snapshot().unwrap();
        tree.tick().unwrap();
        tree.restore(&after_one);
        tree.tick()
    };
    assert_eq!(after_restore("count[0] = json[0]").unwrap(), Status::Running);
    let error = after_restore(r#"return "too old""#).unwrap_err().to_string();
    assert!(error.ends_with("its state cannot be restored: too old"), "{error}");
}
