use std::time::Duration;

use tickwood_monitor::Statistics;

use crate::{HANG, tree};

#[test]
fn every_tick_result_and_halt_is_counted_and_times_add_up() {
    let (mut tree, _) = tree(&format!(
        r#"<ReactiveSequence>
             <AlwaysSuccess _skipIf="true"/><Inverter><AlwaysFailure/></Inverter>{HANG}
           </ReactiveSequence>"#
    ));
    let id = tree.observe(Statistics::new(tree.blueprint()));
    (0..3).for_each(|_| drop(tree.tick()));
    tree.halt().unwrap();
    let statistics = tree.remove_observer(id).unwrap();
    let nodes = statistics.nodes();
    let counts = nodes
        .iter()
        .map(|node| [node.ticks, node.successes, node.failures, node.skips, node.halts]);
    assert_eq!(
        Vec::from_iter(counts),
        [[3, 0, 0, 0, 1], [3, 0, 0, 3, 0], [3, 3, 0, 0, 0], [3, 0, 3, 0, 0], [3, 0, 0, 0, 1]]
    );
    assert!(Duration::ZERO < nodes[0].longest && nodes[0].longest <= nodes[0].total);
    assert_eq!(nodes.iter().map(|node| node.own).sum::<Duration>(), nodes[0].total);
    assert!(statistics.to_string().ends_with(" Sleep::5\n"));
}
