//! A warm tree ticks without allocating. The counting allocator needs a test binary of its own.

use std::task::Poll;
use std::time::Duration;

use tickwood::{
    Context, Input, Inputs, Outcome, Output, Ports, Registry, Result, StatefulAction, Status, Tree,
    VirtualClock, sleep,
};

/// The allocations of this thread over 100 rounds, after three to warm up.
fn allocations(mut round: impl FnMut()) -> u64 {
    (0..3).for_each(|_| round());
    allocation_counter::measure(|| (0..100).for_each(|_| round())).count_total
}

#[test]
fn the_counter_counts() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 100);
}

#[test]
fn the_benchmark_trees_tick_without_allocating() {
    let mut registry = Registry::new();
    tickwood_motion::register(&mut registry, &tickwood_transport::Bus::local());
    for name in ["control", "guards", "scripts", "ports", "mission", "large"] {
        let file = format!("{}/benches/trees/{name}.xml", env!("CARGO_MANIFEST_DIR"));
        let mut tree = registry.load_file(file).unwrap().instantiate();
        assert_eq!(allocations(|| assert_ne!(tree.tick().unwrap(), Status::Failure)), 0, "{name}");
    }
}

#[derive(Ports)]
struct Settle {
    pause: Input<Duration>,
    mode: Input<String>,
    echo: Output<String>,
}

impl StatefulAction for Settle {
    type Run = Duration;

    fn start(&mut self, cx: &mut Context) -> Result<Duration> {
        self.echo.set_from(cx, self.mode.get(cx)?)?;
        Ok(cx.now() + *self.pause.get(cx)?)
    }

    fn poll(&mut self, until: &mut Duration, cx: &mut Context) -> Result<Poll<Outcome>> {
        Ok(cx.poll_until(*until).map(|()| Outcome::Success))
    }
}

#[derive(Inputs)]
struct Nap {
    pause: Duration,
}

#[test]
fn halts_and_restarts_do_not_allocate() {
    let mut registry = Registry::new();
    registry.add_stateful::<Settle>("Settle");
    registry.add_async("Nap", |Nap { pause }| async move {
        sleep(pause).await;
        Ok(Outcome::Success)
    });
    let xml = r#"<root BTCPP_format="4"><BehaviorTree><ReactiveSequence>
        <Script code="mode := go ? 'driving' : 'parked'"/>
        <ScriptCondition code="go"/>
        <Parallel>
          <Settle pause="20" mode="{mode}" echo="{echo}" _onHalted="halts += 1"/>
          <Nap pause="20" _onHalted="halts += 1"/>
        </Parallel>
    </ReactiveSequence></BehaviorTree></root>"#;
    let clock = VirtualClock::new();
    let mut tree = registry.load_text(xml).unwrap().instantiate().with_clock(clock.clone());
    tree.blackboard_mut().set("halts", 0).unwrap();

    let tick = |tree: &mut Tree, go: bool, expected| {
        tree.blackboard_mut().set("go", go).unwrap();
        assert_eq!(tree.tick().unwrap(), expected);
        clock.advance(Duration::from_millis(20));
    };
    let count = allocations(|| {
        tick(&mut tree, true, Status::Running);
        tick(&mut tree, false, Status::Failure);
        tick(&mut tree, true, Status::Running);
        tick(&mut tree, true, Status::Success);
        tick(&mut tree, true, Status::Running);
        tree.halt().unwrap();
    });
    assert_eq!(count, 0);
    assert_eq!(tree.blackboard().get::<i32>("halts").unwrap(), 4 * 103);
}
