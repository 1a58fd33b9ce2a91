use tickwood_scenario::Coverage;

use crate::{HEAD, LOW, PATROL, run_file};

fn gaps(coverage: &Coverage) -> Vec<String> {
    let text = coverage.to_string();
    text.lines().map(|line| line.split_once("tree.xml:").unwrap().1.to_owned()).collect()
}

#[test]
fn scenarios_add_up() {
    let cover = |scenarios: &str| {
        run_file(&[("tree.xml", PATROL)], &format!("{HEAD}{scenarios}")).unwrap().1
    };
    let one = cover("- name: full\n");
    assert_eq!(
        [one.nodes(), one.outcomes()].map(|it| it.to_string()),
        ["4/6 (66.6%)", "4/12 (33.3%)"]
    );
    let three = cover(&format!(
        "- name: full\n- {{name: low, {LOW}}}\n- {{name: stuck, {LOW}, mocks: {{Dock: FAILURE}}}}"
    ));
    assert_eq!(three.nodes().percent(), 100.0);
    assert_eq!(gaps(&three), ["5:6: `round` never failed"]);
}

#[test]
fn a_subtree_counts_once_even_if_mocked_and_impossible_outcomes_not_at_all() {
    let tree = r#"<root BTCPP_format="4" main_tree_to_execute="A">
        <BehaviorTree ID="A"><Sequence><SubTree ID="B"/><SubTree ID="B"/></Sequence></BehaviorTree>
        <BehaviorTree ID="B"><Script code="a := 1"/></BehaviorTree>
        <BehaviorTree ID="Unused"><AlwaysFailure/></BehaviorTree></root>"#;
    let cover = |mocks: &str| {
        let yaml =
            format!("{{version: 1, tree: tree.xml, scenarios: [{{name: a, mocks: {{{mocks}}}}}]}}");
        run_file(&[("tree.xml", tree)], &yaml).unwrap().1
    };
    assert_eq!(cover("").outcomes().to_string(), "4/4 (100.0%)");
    assert_eq!(gaps(&cover("B: SUCCESS")), ["3:31: `Script` never ran"]);
}
