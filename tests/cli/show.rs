use crate::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("a.xml", "<root><BehaviorTree ID='A'><SubTree ID='B'/></BehaviorTree></root>"),
        ("b.xml", "<root><BehaviorTree ID='B'><Dock/></BehaviorTree></root>"),
    ])
}

#[test]
fn expands_subtrees_from_other_files() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox.run("show a.xml b.xml --tree A").stdout,
        "A\n1 └─ SubTree B\n2    └─ Dock\n"
    );
    assert!(sandbox.run("show a.xml b.xml --tree A --format dot").stdout.contains("n1 -> n2;"));
}

#[test]
fn without_a_main_tree_text_lists_all_and_a_graph_asks_which() {
    let sandbox = sandbox();
    assert_eq!(sandbox.run("show a.xml b.xml").stdout, "A\n1 └─ SubTree B\n\nB\n1 └─ Dock\n");
    let run = sandbox.run("show a.xml b.xml --format mermaid");
    assert!(run.code == 2 && run.stderr.contains("--tree"), "{run:?}");
}

#[test]
fn a_missions_folder_stands_for_its_tree() {
    let tree = crate::run::tree("<AlwaysSuccess/>");
    let sandbox = Sandbox::with(&[("m/tree/main.xml", &tree)]);
    for command in ["show", "convert", "verify", "trace --ticks 1", "bench --ticks 1"] {
        assert_eq!(sandbox.run(&format!("{command} m")).code, 0, "{command}");
    }
    let overwrite = sandbox.run("verify m --counterexample m/tree/main.xml");
    assert!(overwrite.code == 2 && overwrite.stderr.contains("overwritten"), "{overwrite:?}");
    assert!(sandbox.run("verify m --models m").stderr.contains("it is a folder"));
}
