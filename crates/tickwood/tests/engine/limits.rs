//! Input past a limit is refused; input below it runs.

use tickwood::{ErrorKind, Registry, Status, limits, mock::Rig};

use crate::xml;

/// Trees `S0` to `S{levels}`, each of which uses the next `uses` times.
fn subtrees(levels: usize, uses: usize) -> String {
    let level = |level| {
        let next = format!(r#"<SubTree ID="S{}"/>"#, level + 1).repeat(uses);
        format!(r#"<BehaviorTree ID="S{level}"><Sequence>{next}</Sequence></BehaviorTree>"#)
    };
    let last = format!(r#"<BehaviorTree ID="S{levels}"><AlwaysSuccess/></BehaviorTree>"#);
    xml(r#"<SubTree ID="S0"/>"#, &((0..levels).map(level).collect::<String>() + &last))
}

fn refusal(xml: &str) -> String {
    let findings = Registry::new().load_text(xml).unwrap_err();
    findings.into_iter().next().unwrap().message
}

fn script(code: &str) -> String {
    xml(&format!(r#"<Script code="{code}"/>"#), "")
}

#[test]
fn subtrees_that_double_at_each_level_are_refused() {
    for levels in [20, 64, 200] {
        let message = refusal(&subtrees(levels, 2));
        assert!(message.contains(&limits::NODES.to_string()), "{message}");
    }
}

#[test]
fn a_hundred_thousand_nodes_run() {
    let blueprint = Registry::new().load_text(&subtrees(15, 2)).unwrap();
    assert!(blueprint.nodes().len() > 100_000);
    assert_eq!(blueprint.instantiate().tick().unwrap(), Status::Success);
}

#[test]
fn a_long_chain_of_subtrees_is_refused() {
    for levels in [limits::DEPTH / 2, 20_000] {
        let message = refusal(&subtrees(levels, 1));
        assert!(message.contains(&limits::DEPTH.to_string()), "{message}");
    }
}

#[test]
fn the_deepest_tree_ticks_saves_and_halts_on_a_default_stack() {
    let mut rig = Rig::new(&subtrees(limits::DEPTH / 2 - 1, 1).replace("AlwaysSuccess", "Hang"));
    assert_eq!(rig.tick(), Status::Running);
    let snapshot = rig.tree_mut().snapshot().unwrap();
    rig.tree_mut().restore(&snapshot);
    rig.halt();
    assert_eq!(rig.halted(), ["Hang"]);
}

#[test]
fn the_deepest_tree_ticks_on_a_default_stack_while_it_is_observed() {
    struct Silent;
    impl tickwood::Observer for Silent {}

    for id in ["ReactiveSequence", "Parallel"] {
        let [open, close] = ["", "/"].map(|slash| format!("<{slash}{id}>").repeat(100));
        let call = |next| format!(r#"<SubTree ID="T{next}"/>"#);
        let trees = (0..10).map(|level| {
            let inner = if level < 9 { call(level + 1) } else { "<AlwaysSuccess/>".into() };
            format!(r#"<BehaviorTree ID="T{level}">{open}{inner}{close}</BehaviorTree>"#)
        });
        let trees: String = trees.collect();
        let xml = format!(r#"<root BTCPP_format="4" main_tree_to_execute="T0">{trees}</root>"#);
        let mut tree = tickwood::Registry::new().load_text(&xml).unwrap().instantiate();
        tree.observe(Silent);
        assert_eq!(tree.tick().unwrap(), Status::Success);
    }
}

#[test]
fn deep_scripts_are_refused() {
    let deep = [
        format!("{}1{}", "(".repeat(200_000), ")".repeat(200_000)),
        format!("1{}", "+1".repeat(200_000)),
        format!("{}1", "!".repeat(200_000)),
        format!("{}1", "a:=".repeat(200_000)),
        format!("{}1", "1?1:".repeat(200_000)),
    ];
    for code in deep {
        let message = refusal(&script(&code));
        assert!(message.contains(&limits::SCRIPT_DEPTH.to_string()), "{message}");
    }
}

#[test]
fn a_script_near_the_depth_limit_runs() {
    let depth = limits::SCRIPT_DEPTH - 8;
    let mut rig = Rig::new(&script(&format!(
        "a := {}1{}; b := 0{}",
        "(".repeat(depth),
        ")".repeat(depth),
        "+1".repeat(depth)
    )));
    rig.tick();
    assert_eq!((rig.get("a"), rig.get("b")), (1, depth as i32));
}

#[test]
fn a_text_that_keeps_doubling_ends_in_an_error() {
    for code in ["s += s", "s = s + s", "s := s .. s"] {
        let mut rig =
            Rig::new(&format!(r#"<Repeat num_cycles="-1"><Script code="{code}"/></Repeat>"#));
        rig.set("s", "ab".to_owned());
        let error = (0..30).find_map(|_| rig.tree_mut().tick().err()).unwrap();
        assert!(error.to_string().contains(&ErrorKind::TextTooLong.to_string()), "{error}");
    }
}
