//! The engine beside programs that do less: `bonsai-bt`, and a plain function.

use std::hint::black_box;

use anyhow::{Result, bail, ensure};
use bonsai_bt::{ActionArgs, BT, Behavior, Event, UpdateArgs};
use tickwood::{Blackboard, NodeInfo, Observer, Registry, Status, Tree};

use crate::{in_turns, tree_file};

/// The tree after its first tick, which runs its `RunOnce` part. It is tracked, as in `run`.
pub(crate) fn warm(name: &str) -> Result<Tree> {
    let mut tree = Registry::new().load_file(tree_file(name))?.instantiate();
    tree.track_activity();
    tree.tick()?;
    Ok(tree)
}

fn translate(node: NodeInfo<'_>, memory: bool) -> Result<Behavior<bonsai_bt::Status>> {
    let children = node.children().filter(|child| child.id() != "RunOnce");
    let mut children =
        children.map(|child| translate(child, memory)).collect::<Result<Vec<_>>>()?;
    Ok(match node.id() {
        "Sequence" => Behavior::Sequence(children).memory(memory),
        "Fallback" => Behavior::Select(children).memory(memory),
        "Parallel" => Behavior::WhenAll(children),
        "Inverter" => Behavior::Invert(children.remove(0).into()),
        "ForceFailure" => {
            Behavior::Invert(Behavior::AlwaysSucceed(children.remove(0).into()).into())
        }
        "AlwaysSuccess" | "Script" => Behavior::Action(bonsai_bt::Success),
        "AlwaysFailure" => Behavior::Action(bonsai_bt::Failure),
        other => bail!("bonsai-bt has no `{other}`"),
    })
}

struct LeafTicks(u64);

impl Observer for LeafTicks {
    fn follows_nodes(&self) -> bool {
        true
    }

    fn node_started(&mut self, node: NodeInfo<'_>, _: Status, _: &Blackboard) {
        self.0 += u64::from(node.children().next().is_none());
    }
}

pub(crate) fn beside_bonsai() -> Result<()> {
    let mut tree = warm("control")?;
    let counter = tree.observe(LeafTicks(0));
    tree.tick()?;
    let leaves = tree.remove_observer(counter).map_or(0, |counter| counter.0);

    let event: Event = UpdateArgs { dt: 0.0 }.into();
    let tick = |bonsai: &mut BT<bonsai_bt::Status, u64>| {
        bonsai.tick(&event, &mut |leaf: ActionArgs<Event, bonsai_bt::Status>, ticked: &mut u64| {
            *ticked += 1;
            (*leaf.action, leaf.dt)
        });
        bonsai.reset_bt();
    };
    let mut with_memory = BT::new(translate(tree.blueprint().root(), true)?, 0);
    let mut memoryless = BT::new(translate(tree.blueprint().root(), false)?, 0);
    for bonsai in [&mut with_memory, &mut memoryless] {
        tick(bonsai);
        ensure!(
            *bonsai.blackboard() == leaves,
            "bonsai-bt ticks {} leaves, not {leaves}",
            bonsai.blackboard()
        );
    }

    let mut resetting = memoryless.clone();
    let [ours, remembering, forgetting, reset] = in_turns(
        2_000,
        [
            &mut || drop(black_box(tree.tick())),
            &mut || tick(&mut with_memory),
            &mut || tick(&mut memoryless),
            &mut || resetting.reset_bt(),
        ],
    );
    println!("control, {leaves} leaves a tick. tickwood: {:.2} µs", ours / 1e3);
    let rows = [
        ("with memory", remembering),
        ("memoryless", forgetting),
        ("memoryless, less its reset", forgetting - reset),
    ];
    for (variant, theirs) in rows {
        println!("bonsai-bt, {variant}: {:.2} µs, {:.1}× as long", theirs / 1e3, theirs / ours);
    }
    Ok(())
}

struct Robot {
    battery: f64,
    speed: f64,
    estop: bool,
    mode: String,
    count: u64,
}

/// The work of `guards.xml`. Each guard reads the state anew, as a node does.
fn guards(robot: &mut Robot) {
    let charged = [16.0, 26.0, 22.0, 9.0, 5.0, 16.0, 14.0, 30.0]
        .iter()
        .all(|&least| black_box(&*robot).battery > least);
    let slow = [2.0, 5.0, 5.0, 4.0, 4.0, 2.0, 5.0]
        .iter()
        .all(|factor| black_box(&*robot).speed * factor < 9.5);
    let free = (0..5).map(|_| black_box(&*robot)).all(|robot| !robot.estop && robot.mode == "auto");
    robot.count += u64::from(charged && slow && free);
}

pub(crate) fn beside_plain_rust() -> Result<()> {
    let mut tree = warm("guards")?;
    let mut robot =
        Robot { battery: 80.0, speed: 1.25, estop: false, mode: "auto".into(), count: 1 };
    let [ours, plain] =
        in_turns(500_000, [&mut || drop(black_box(tree.tick())), &mut || guards(&mut robot)]);
    ensure!(tree.blackboard().get::<u64>("count")? == robot.count, "the two did different work");
    println!(
        "guards. tickwood: {ours:.0} ns; a plain function: {plain:.0} ns; ratio {:.0}×",
        ours / plain
    );
    Ok(())
}
