use std::time::Duration;

use tickwood::{Clock, Pacer, Status::*};

use crate::{Bench, ms};

const FOR_EVER: Duration = Duration::from_secs(3600);

#[test]
fn ticks_keep_to_their_grid_around_wakeups_and_overruns() {
    let bench = Bench::new();
    let mut tree = bench.tree(r#"<Sequence><Sleep msec="13"/><Drive/></Sequence>"#);
    let mut pacer = Pacer::new(ms(10));
    let mut times = Vec::new();
    for work in [1, 1, 1, 25, 1, 1] {
        pacer.wait(&tree);
        times.push(bench.clock.now().as_millis());
        tree.tick().unwrap();
        bench.clock.advance(ms(work));
    }
    assert_eq!(times, [0, 10, 13, 20, 45, 50]);
}

#[test]
fn a_tree_that_keeps_waking_itself_lets_virtual_time_pass() {
    let mut bench = Bench::new();
    bench.registry.add_async("Spin", |()| {
        std::future::poll_fn(|cx| {
            cx.waker().wake_by_ref();
            std::task::Poll::<tickwood::Result<tickwood::Outcome>>::Pending
        })
    });
    for spinner in ["<Spin/>", r#"<Repeat num_cycles="-1"><AlwaysSuccess/></Repeat>"#] {
        let mut tree = bench.tree(&format!(r#"<Timeout msec="30">{spinner}</Timeout>"#));
        assert_eq!(tree.run(ms(10)).unwrap(), Failure);
    }
}

#[test]
fn a_write_from_another_thread_wakes_the_tree() {
    let body = r#"<ReactiveFallback><ScriptCondition code="go"/><Drive/></ReactiveFallback>"#;
    let bench = Bench::new();
    let mut tree = bench.blueprint(body, "").instantiate();
    tree.blackboard_mut().set("go", false).unwrap();
    let handle = tree.handle();
    let runner = std::thread::spawn(move || tree.run(FOR_EVER).unwrap());
    while bench.journal.take().is_empty() {
        std::thread::yield_now();
    }
    handle.set("go", true);
    assert_eq!(runner.join().unwrap(), Success);
}

#[test]
fn a_halt_from_another_thread_ends_the_run() {
    let bench = Bench::new();
    let mut tree = bench.blueprint("<Drive/>", "").instantiate();
    tree.tick().unwrap();
    let handle = tree.handle();
    let runner = std::thread::spawn(move || (tree.run(FOR_EVER).unwrap(), tree));
    handle.halt();
    let (status, _still_alive) = runner.join().unwrap();
    assert_eq!(status, Idle);
    assert_eq!(bench.journal.take(), ["start Drive", "halt Drive"]);
}

#[test]
fn an_outside_write_of_the_wrong_type_halts_the_tree() {
    let bench = Bench::new();
    let mut tree = bench.tree(r#"<Timeout msec="{limit}"><Drive/></Timeout>"#);
    tree.handle().set("limit", 100);
    assert_eq!(tree.tick().unwrap(), Running);
    tree.handle().set("limit", "soon".to_owned());
    assert!(tree.tick().unwrap_err().to_string().contains("`limit`"));
    assert_eq!(bench.journal.take(), ["start Drive", "halt Drive"]);
}
