use tickwood::Status::{Running, Success};
use tickwood::{Definition, Input, Leaf, Port, Status};
use tickwood_nav2::Distro::{Humble, Jazzy};

use super::*;

fn refusal(registry: &Registry, xml: &str, models: &str) -> Option<String> {
    let text = format!(
        r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{xml}</BehaviorTree><TreeNodesModel>{models}</TreeNodesModel></root>"#
    );
    let finding = registry.load_text(&text).err()?.into_iter().find(|it| it.is_error())?;
    Some(format!("{}: {}", finding.code, finding.message))
}

struct Done;

impl Leaf for Done {
    fn tick(&mut self, _: &mut tickwood::Context) -> tickwood::Result<Status> {
        Ok(Success)
    }
}

#[test]
fn an_element_that_does_not_fit_is_someone_elses() {
    let registry = Robot::new(Jazzy).registry();
    let model = r#"<Action ID="Spin"><input_port name="turns"/></Action>"#;
    for (xml, models, reason) in [
        (r#"<Wait msec="5"/>"#, "", "has no port `msec`"),
        (r#"<NavigateToPose goal="kitchen"/>"#, "", "cannot read its `goal`"),
        ("<NavigateToPose/>", "", "needs the port `goal`"),
        ("<Wait><AlwaysSuccess/></Wait>", "", "cannot have 1 children"),
        ("<Spin/>", model, "lacks the port `turns`"),
    ] {
        let refusal = refusal(&registry, xml, models).unwrap();
        assert!(refusal.starts_with("unknown-node") && refusal.contains(reason), "{refusal}");
    }
    assert_eq!(refusal(&registry, "<Spin/>", &model.replace("turns", "spin_dist")), None);
}

#[test]
fn a_release_has_only_its_own_nodes_and_ports() {
    for xml in ["<DockRobot/>", r#"<Spin error_code_id="{code}"/>"#] {
        assert!(refusal(&Robot::new(Humble).registry(), xml, "").is_some());
        assert_eq!(refusal(&Robot::new(Jazzy).registry(), xml, ""), None);
    }
}

#[test]
fn a_teams_node_stays_and_so_does_a_missions_follow_path() {
    let mut registry = Registry::new();
    registry.add("Spin", Definition::leaf(Vec::new(), |_| Done));
    registry
        .add("FollowPath", Definition::leaf(vec![Port::of::<Input<i32>>("path_index")], |_| Done))
        .shared_name();
    for _ in 0..2 {
        Robot::new(Jazzy).stack.register(&mut registry);
    }
    let tick = |xml| Rig::with(registry.clone(), &Mocks::new(), xml).tick();
    let trees = ["<Spin/>", r#"<FollowPath path_index="1"/>"#, r#"<FollowPath path="{path}"/>"#];
    assert_eq!(trees.map(tick), [Success, Success, Running]);
}
