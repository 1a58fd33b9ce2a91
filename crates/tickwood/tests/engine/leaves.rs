use std::{task::Poll, time::Duration};

use tickwood::{
    Child, Context, Control, Decorator, Input, Inputs, Outcome, Outputs, Ports, Result,
    StatefulAction, Status, Status::*, Tree, sleep,
};

use crate::{Bench, Journal, ms};

#[derive(Ports)]
struct Settle {
    pause: Input<Duration>,
}

impl StatefulAction for Settle {
    type Run = Duration;

    fn start(&mut self, cx: &mut Context) -> Result<Duration> {
        Ok(cx.now() + *self.pause.get(cx)?)
    }

    fn poll(&mut self, until: &mut Duration, cx: &mut Context) -> Result<Poll<Outcome>> {
        Ok(cx.poll_until(*until).map(|()| Outcome::Success))
    }
}

#[test]
fn a_stateful_action_starts_afresh_after_a_halt() {
    let mut bench = Bench::new();
    bench.registry.add_stateful::<Settle>("Settle");
    let mut tree = bench.tree(r#"<Settle pause="0.05s"/>"#);

    assert_eq!(tree.tick().unwrap(), Running);
    assert_eq!(tree.next_wakeup(), Some(ms(50)));
    bench.clock.advance(ms(40));
    tree.halt().unwrap();
    assert_eq!(tree.tick().unwrap(), Running);
    assert_eq!(tree.next_wakeup(), Some(ms(90)));
    bench.clock.advance(ms(50));
    assert_eq!(tree.tick().unwrap(), Success);
}

#[test]
fn dropping_a_running_tree_halts_it_once() {
    let bench = Bench::new();
    let mut tree = bench.tree(r#"<Sequence><Drive name="a"/></Sequence>"#);
    tree.tick().unwrap();
    drop(tree);
    assert_eq!(bench.journal.take(), ["start a", "halt a"]);
}

#[derive(Inputs)]
struct Dock {
    bay: u32,
    #[port(default = 30)]
    pause: Duration,
    note: Option<String>,
}

#[derive(Outputs)]
struct Docked {
    charger: u32,
    echo: Option<String>,
}

struct Goal(Journal);

impl Drop for Goal {
    fn drop(&mut self) {
        self.0.note("goal dropped");
    }
}

fn docking(body: &str) -> (Bench, Tree) {
    let mut bench = Bench::new();
    let journal = bench.journal.clone();
    bench.registry.add_async("Dock", move |Dock { bay, pause, note }| {
        let goal = Goal(journal.clone());
        async move {
            sleep(pause).await;
            drop(goal);
            Ok((bay < 10).then_some(Docked { charger: bay + 100, echo: note }))
        }
    });
    let tree = bench.tree(body);
    (bench, tree)
}

#[test]
fn an_async_action_sleeps_on_the_tree_clock_and_writes_its_outputs() {
    let (_, mut tree) = docking(r#"<Dock bay="3" charger="{charger}" echo="{echo}"/>"#);
    assert_eq!(tree.run(ms(1000)).unwrap(), Success);
    assert_eq!(tree.clock().now(), ms(30));
    assert_eq!(tree.blackboard().get::<u32>("charger").unwrap(), 103);
    assert!(tree.blackboard().get::<String>("echo").is_err());
}

#[test]
fn no_outputs_mean_failure() {
    let (_, mut tree) = docking(r#"<Dock bay="11" pause="0"/>"#);
    assert_eq!(tree.tick().unwrap(), Failure);
}

#[test]
fn halting_an_async_action_drops_its_future() {
    let (bench, mut tree) = docking(r#"<Timeout msec="10"><Dock bay="3"/></Timeout>"#);
    assert_eq!(tree.tick().unwrap(), Running);
    assert!(bench.journal.take().is_empty());
    bench.clock.advance(ms(10));
    assert_eq!(tree.tick().unwrap(), Failure);
    assert_eq!(bench.journal.take(), ["goal dropped"]);
}

#[test]
fn each_node_has_its_own_clone_of_a_closure() {
    let mut bench = Bench::new();
    let mut calls = 0;
    bench.registry.add_condition_fn("First", move |()| {
        calls += 1;
        Ok(calls == 1)
    });
    let mut tree = bench.tree("<Sequence><First/><First/></Sequence>");
    assert_eq!([tree.tick().unwrap(), tree.tick().unwrap()], [Success, Failure]);
}

#[derive(Ports)]
struct Pick {
    index: Input<u8>,
}

impl Control for Pick {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let (others, rest) = children.split_at_mut(usize::from(*self.index.get(cx)?));
        Child::halt_all(others, cx)?;
        rest[0].tick(cx)
    }
}

#[derive(Ports)]
struct Twice {
    done: bool,
}

impl Decorator for Twice {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let status = child.tick(cx)?;
        self.done = !self.done;
        Ok(if self.done { Running } else { status })
    }
}

#[test]
fn the_engine_halts_the_children_of_a_users_control() {
    let mut bench = Bench::new();
    bench.registry.add_control::<Pick>("Pick").children(2..=2);
    let mut tree = bench.tree(r#"<Pick index="{i}"><Drive name="a"/><Drive name="b"/></Pick>"#);
    for index in [0, 1] {
        tree.blackboard_mut().set("i", index).unwrap();
        tree.tick().unwrap();
    }
    tree.halt().unwrap();
    assert_eq!(bench.journal.take(), ["start a", "halt a", "start b", "halt b"]);

    let refusal = bench.registry.load_text(&crate::xml(r#"<Pick index="0"><Drive/></Pick>"#, ""));
    assert_eq!(refusal.unwrap_err()[0].message, "`Pick` takes 2 children, but has 1");
}

#[test]
fn the_engine_resets_the_finished_child_of_a_users_decorator() {
    let mut bench = Bench::new();
    bench.registry.add_decorator::<Twice>("Twice");
    let mut tree = bench.tree("<Twice><AlwaysFailure/></Twice>");
    assert_eq!(tree.tick().unwrap(), Running);
    assert_eq!(tree.statuses(), [Running, Idle]);
    assert_eq!(tree.tick().unwrap(), Failure);
}

#[test]
fn trees_of_one_blueprint_are_independent_and_move_between_threads() {
    let blueprint = Bench::new().blueprint(r#"<Script code="n += 1"/>"#, "");
    let workers = (1..=4).map(|ticks| {
        let mut tree = blueprint.instantiate();
        std::thread::spawn(move || {
            tree.blackboard_mut().set("n", 0).unwrap();
            (0..ticks).for_each(|_| assert_eq!(tree.tick().unwrap(), Success));
            tree.blackboard().get::<i32>("n").unwrap()
        })
    });
    assert_eq!(workers.map(|worker| worker.join().unwrap()).collect::<Vec<_>>(), [1, 2, 3, 4]);
}
