//! Blackboards that exist before their trees, and are lent while a tree is ticked.

use std::{
    sync::{Arc, Mutex, mpsc},
    task::Poll,
    thread::{self, JoinHandle},
};

use serde_json::json;
use tickwood::{
    Context, Definition, Error, ErrorKind, Input, Leaf, Outcome, Port, Result, SharedBlackboard,
    SharedTree, StatefulAction, Status, Status::*,
};

use crate::{Bench, ms};

const COUNTER: &str =
    r#"<BehaviorTree ID="Count"><Script code="own += 1; total += own"/></BehaviorTree>"#;
const COUNT: &str = r#"<SubTree ID="Count" own="0" total="{total}"/>"#;

impl Bench {
    fn tree_on(&self, shared: &SharedBlackboard, body: &str) -> SharedTree {
        self.blueprint(body, COUNTER).instantiate_on(shared).unwrap().with_clock(self.clock.clone())
    }

    /// Adds `Call`, a leaf with the port `n`, that runs `hook`.
    fn add_call(
        &mut self,
        hook: impl Fn(&mut Input<i32>, &mut Context) -> Result<Status> + Clone + Send + Sync + 'static,
    ) {
        struct Call<F>(F, Input<i32>);
        impl<F: Fn(&mut Input<i32>, &mut Context) -> Result<Status> + Send + 'static> Leaf for Call<F> {
            fn tick(&mut self, cx: &mut Context) -> Result<Status> {
                (self.0)(&mut self.1, cx)
            }
        }
        let ports = vec![Port::of::<Option<Input<i32>>>("n")];
        self.registry
            .add("Call", Definition::leaf(ports, move |setup| Call(hook.clone(), setup.port("n"))));
    }
}

#[test]
fn two_trees_share_the_main_scope_and_keep_their_subtrees_apart() {
    let (bench, shared) = (Bench::new(), SharedBlackboard::new());
    shared.set("total", 100).unwrap();
    let (mut first, mut second) = (bench.tree_on(&shared, COUNT), bench.tree_on(&shared, COUNT));
    for _ in 0..3 {
        assert_eq!(first.tick().unwrap(), Success);
    }
    second.tick().unwrap();
    assert_eq!(first.lock().unwrap().blackboard().get::<i32>("total").unwrap(), 107);

    drop(first);
    let mut third = bench.tree_on(&shared, COUNT);
    second.tick().unwrap();
    third.tick().unwrap();
    drop((second, third));
    assert_eq!(shared.get::<i32>("total").unwrap(), 110);
    assert_eq!(shared.lock().unwrap().entries().count(), 1);
}

#[test]
fn a_child_scope_has_its_own_keys_and_reaches_the_root_by_at() {
    let (bench, root) = (Bench::new(), SharedBlackboard::new());
    root.set("laps", 1).unwrap();
    let (apart, joined) = (root.child(false).unwrap(), root.child(true).unwrap());
    let mut tree = bench.tree_on(&apart, r#"<Script code="laps := @laps + step; @laps := 2"/>"#);
    tree.handle().set("step", 10);
    tree.tick().unwrap();
    let laps = [&root, &apart, &joined].map(|scope| scope.get::<i32>("laps").unwrap());
    assert_eq!(laps, [2, 11, 2]);

    drop(apart);
    tree.tick().unwrap();
    assert_eq!(tree.lock().unwrap().blackboard().get::<i32>("laps").unwrap(), 12);
    drop(tree);
    assert_eq!(root.lock().unwrap().entries().count(), 1);
}

#[test]
fn each_tree_keeps_its_own_time_and_enums() {
    let shared = SharedBlackboard::new();
    shared.set("mode", "FAST".to_owned()).unwrap();
    let trees = [1, 2].map(|number| {
        let mut bench = Bench::new();
        bench.registry.add_enum("FAST", number);
        bench.clock.advance(ms(1000 * number as u64));
        bench.tree_on(
            &shared,
            r#"<Sequence><Script code="n := mode * 1"/><Sleep msec="5"/></Sequence>"#,
        )
    });
    let seen = trees.map(|mut tree| {
        tree.tick().unwrap();
        (shared.get::<i32>("n").unwrap(), tree.lock().unwrap().next_wakeup().unwrap())
    });
    assert_eq!(seen, [(1, ms(1005)), (2, ms(2005))]);
}

#[test]
fn ten_thousand_loads_and_drops_leave_the_blackboard_no_larger() {
    let (bench, shared) = (Bench::new(), SharedBlackboard::new());
    shared.set("total", 0).unwrap();
    shared.lock().unwrap().keep_journal();
    let _resident = bench.tree_on(&shared, COUNT);
    let cycle = || {
        bench.tree_on(&shared.child(true).unwrap(), COUNT).tick().unwrap();
    };
    (0..3).for_each(|_| cycle());
    let heap = allocation_counter::measure(|| (0..10_000).for_each(|_| cycle()));
    assert_eq!((heap.bytes_current, heap.count_current), (0, 0));
    assert_eq!(shared.get::<i32>("total").unwrap(), 10_003);
    assert_eq!(shared.lock().unwrap().entries().count(), 2);
}

#[test]
fn ticks_on_a_shared_blackboard_allocate_nothing() {
    let (mut bench, shared) = (Bench::new(), SharedBlackboard::new());
    bench.add_call(|n, cx| cx.lend(|lent| n.get(&*lent.reclaim()?).map(|_| Success)));
    shared.set("total", 0).unwrap();
    let mut tree =
        bench.tree_on(&shared, &format!(r#"<Sequence>{COUNT}<Call n="{{total}}"/></Sequence>"#));
    tree.tick().unwrap();
    let heap = allocation_counter::measure(|| (0..100).for_each(|_| _ = tree.tick().unwrap()));
    assert_eq!(heap.count_total, 0);
}

/// Like BehaviorTree.CPP's `ThreadedAction`: its worker writes until it is told to stop, and then
/// once more, while the halt waits for it.
struct Threaded(SharedBlackboard);

impl StatefulAction for Threaded {
    type Run = (mpsc::Sender<()>, JoinHandle<()>);

    fn start(&mut self, _: &mut Context) -> Result<Self::Run> {
        let (scope, (alive, told)) = (self.0.clone(), mpsc::channel());
        let work = move || {
            while told.try_recv() == Err(mpsc::TryRecvError::Empty) {
                scope.set("state", "working".to_owned()).unwrap();
            }
            scope.set("state", "stopped".to_owned()).unwrap();
        };
        Ok((alive, thread::spawn(work)))
    }

    fn poll(&mut self, _: &mut Self::Run, _: &mut Context) -> Result<Poll<Outcome>> {
        Ok(Poll::Pending)
    }

    fn halt(&mut self, (alive, worker): Self::Run, cx: &mut Context) -> Result<()> {
        drop(alive);
        cx.lend(|_| worker.join()).map_err(|_| Error::other("the worker panicked"))
    }
}

#[test]
fn a_worker_writes_entries_while_a_halt_joins_it() {
    let (mut bench, shared) = (Bench::new(), SharedBlackboard::new());
    let threaded =
        Definition::stateful(Vec::new(), |setup| Threaded(setup.shared_blackboard().unwrap()));
    bench.registry.add("Threaded", threaded);
    let blueprint = bench.blueprint(
        r#"<Fallback>
             <Timeout msec="10"><SubTree ID="Arm" state="{arm}"/></Timeout>
             <Script code="seen := arm"/>
           </Fallback>"#,
        r#"<BehaviorTree ID="Arm"><Threaded/></BehaviorTree>"#,
    );
    for round in 0..60 {
        shared
            .lock()
            .unwrap()
            .import_json(shared.scope(), &json!({"arm": "", "seen": ""}))
            .unwrap();
        let mut tree = blueprint.instantiate_on(&shared).unwrap().with_clock(bench.clock.clone());
        assert_eq!(tree.tick().unwrap(), Running);
        match round % 3 {
            0 => tree.halt().unwrap(),
            1 => drop(tree),
            _ => {
                assert_eq!(tree.run(ms(1)).unwrap(), Success);
                assert_eq!(shared.get::<String>("seen").unwrap(), "stopped");
            }
        }
        assert_eq!(shared.get::<String>("arm").unwrap(), "stopped");
    }
}

#[test]
fn trees_on_several_threads_take_turns() {
    let (bench, shared) = (Bench::new(), SharedBlackboard::new());
    shared.set("n", 0).unwrap();
    thread::scope(|threads| {
        for _ in 0..3 {
            let mut tree = bench.tree_on(&shared, r#"<Script code="seen := n; n := seen + 1"/>"#);
            threads.spawn(move || (0..200).for_each(|_| _ = tree.tick().unwrap()));
        }
    });
    assert_eq!(shared.get::<i32>("n").unwrap(), 600);
}

#[test]
fn a_hook_that_lends_may_use_its_ports_the_blackboard_and_another_tree() {
    let (mut bench, shared) = (Bench::new(), SharedBlackboard::new());
    let inner = Arc::new(Mutex::new(bench.tree_on(&shared, r#"<Script code="n += 1"/>"#)));
    let scope = shared.clone();
    bench.add_call(move |n, cx| {
        cx.lend(|lent| {
            scope.set("n", 4)?;
            inner.lock().unwrap().tick()?;
            Ok(Outcome::from(*n.get(&*lent.reclaim()?)? == 5).into())
        })
    });
    let mut tree =
        bench.tree_on(&shared, r#"<Sequence><Call n="{n}"/><Script code="n *= 2"/></Sequence>"#);
    assert_eq!((tree.tick().unwrap(), shared.get::<i32>("n").unwrap()), (Success, 10));
}

#[test]
fn a_constructor_that_lends_reads_what_was_there_before_its_tree() {
    let (mut bench, shared) = (Bench::new(), SharedBlackboard::new());
    let journal = bench.journal.clone();
    let build = move |setup: &mut tickwood::Setup| {
        let scope = setup.shared_blackboard().unwrap();
        journal.note(setup.lend(|| scope.get::<String>("@robot"))?);
        Err::<Box<dyn Leaf>, _>(Error::other("no arm is fitted"))
    };
    bench.registry.add("Arm", Definition::try_leaf(Vec::new(), build));
    shared.set("robot", "r2".to_owned()).unwrap();
    let subtree = r#"<BehaviorTree ID="S"><Arm/></BehaviorTree>"#;
    let refusal = bench.blueprint(r#"<SubTree ID="S" own="1"/>"#, subtree).instantiate_on(&shared);
    assert!(refusal.unwrap_err().to_string().ends_with("no arm is fitted"));
    assert_eq!(bench.journal.take(), ["r2"]);
    assert_eq!(shared.lock().unwrap().entries().count(), 1);
}

#[test]
fn using_the_blackboard_without_lending_it_is_an_error_and_no_deadlock() {
    let (mut bench, shared) = (Bench::new(), SharedBlackboard::new());
    let scope = shared.clone();
    bench.add_call(move |_, _| scope.set("n", 1).map(|()| Success));
    let error = bench.tree_on(&shared, "<Call/>").tick().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::BlackboardHeld));

    let mut tree = bench.tree_on(&shared, "<Drive/>");
    tree.tick().unwrap();
    let _guard = shared.lock().unwrap();
    drop(tree);
    assert_eq!(bench.journal.take(), ["start Drive", "halt Drive"]);
}

#[test]
fn a_panic_while_the_entries_are_lent_loses_none() {
    let (mut bench, shared) = (Bench::new(), SharedBlackboard::new());
    bench.add_call(|_, cx| cx.lend(|_| panic!("in foreign code")));
    let mut tree = bench
        .tree_on(&shared, r#"<Parallel><Drive _onHalted="stopped := true"/><Call/></Parallel>"#);
    assert!(matches!(tree.tick().unwrap_err().kind(), ErrorKind::Panic(_)));
    assert!(shared.get::<bool>("stopped").unwrap());
}

#[test]
fn the_blueprint_of_a_shared_tree_makes_independent_trees_too() {
    let (bench, shared) = (Bench::new(), SharedBlackboard::new());
    shared
        .lock()
        .unwrap()
        .import_json(shared.scope(), &json!({"a": 1, "b": 2, "total": 3}))
        .unwrap();
    let mut alone = bench.tree_on(&shared, COUNT).lock().unwrap().blueprint().instantiate();
    alone.blackboard_mut().set("total", 10).unwrap();
    alone.tick().unwrap();
    assert_eq!(alone.blackboard().get::<i32>("total").unwrap(), 11);
    assert_eq!(shared.get::<i32>("total").unwrap(), 3);
}
