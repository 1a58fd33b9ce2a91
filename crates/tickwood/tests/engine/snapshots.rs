//! Saving a tree's state and bringing it back.

use std::time::Duration;

use tickwood::{
    Action, Child, Context, Decorator, ErrorKind, Outcome, Ports, Result, Snapshot, Status,
    mock::Rig,
};

use crate::{Bench, ms, properties::random_rig};

#[test]
fn a_restored_tree_goes_on_as_the_saved_one_does() {
    for seed in 0..800 {
        let ((mut original, xml), (mut copy, _)) = (random_rig(seed), random_rig(seed));
        // The copy first runs into some other state, which must leave no trace.
        (0..seed % 5).for_each(|_| _ = copy.tick());
        for _ in 0..seed % 4 {
            original.tick();
            [&mut original, &mut copy].into_iter().for_each(|rig| rig.advance(ms(10)));
        }
        copy.tree_mut().restore(&original.tree_mut().snapshot().unwrap());
        let earlier = (original.calls().len(), copy.calls().len());
        for _ in 0..6 {
            assert_eq!(original.tick(), copy.tick(), "{xml}");
            assert_eq!(
                original.tree_mut().snapshot().unwrap(),
                copy.tree_mut().snapshot().unwrap(),
                "{xml}"
            );
            [&mut original, &mut copy].into_iter().for_each(|rig| rig.advance(ms(10)));
        }
        assert_eq!(original.calls()[earlier.0..], copy.calls()[earlier.1..], "{xml}");
    }
}

#[test]
fn writes_of_the_same_value_do_not_make_states_differ() {
    let mut rig = Rig::new(
        r#"<Repeat num_cycles="-1"><Sequence><Script code="s := 'a'"/><WasEntryUpdated entry="s"/></Sequence></Repeat>"#,
    );
    rig.tick();
    let first = rig.tree_mut().snapshot().unwrap();
    assert_eq!(rig.tick(), Status::Running);
    assert_eq!(rig.tree_mut().snapshot().unwrap(), first);
}

#[test]
fn a_node_that_does_not_list_its_state_is_named() {
    let error =
        Bench::new().tree(r#"<Inverter><Drive name="out"/></Inverter>"#).snapshot().unwrap_err();
    assert_eq!(error.path(), Some("out"));
}

#[derive(Ports)]
struct Pause {}

impl Action for Pause {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        Err(cx.pause())
    }

    fn state(&mut self, _: &mut tickwood::State) {}
}

#[test]
fn a_pause_halts_the_tree_unless_it_is_allowed() {
    let mut bench = Bench::new();
    bench.registry.add_action::<Pause>("Pause");
    let body = r#"<Parallel><Drive name="out"/><Pause/></Parallel>"#;
    let (mut usual, mut explored) = (bench.tree(body), bench.tree(body).allowing_pauses());
    assert!(matches!(usual.tick().unwrap_err().kind(), ErrorKind::Paused));
    assert_eq!(bench.journal.take(), ["start out", "halt out"]);
    assert!(matches!(explored.tick().unwrap_err().kind(), ErrorKind::Paused));
    assert_eq!(bench.journal.take(), ["start out"]);
}

/// Ticks its child from its third tick on.
#[derive(Ports)]
#[state]
struct Third {
    ticks: u32,
    #[state(until_idle, timer)]
    since: Option<Duration>,
}

impl Decorator for Third {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        (self.ticks, self.since) = (self.ticks + 1, Some(cx.now()));
        if self.ticks < 3 { Ok(Status::Running) } else { child.tick(cx) }
    }
}

fn explored() -> Bench {
    let mut bench = Bench::new();
    bench.registry.add_action::<Pause>("Pause");
    bench.registry.add_decorator::<Third>("Third");
    bench
}

#[test]
fn a_derive_lists_the_fields_of_a_decorator() {
    let mut tree = explored().tree("<Third><AlwaysSuccess/></Third>");
    tree.tick().unwrap();
    let saved = tree.snapshot().unwrap();
    assert_eq!(saved.timers(), [Duration::ZERO]);
    for _ in 0..2 {
        tree.restore(&saved);
        assert_eq!(
            [tree.tick().unwrap(), tree.tick().unwrap()],
            [Status::Running, Status::Success]
        );
    }
    assert!(tree.snapshot().unwrap().timers().is_empty());
}

/// The snapshot at the first pause, in a tree whose entry `n` starts as given.
fn at_pause(body: &str, n: i32) -> Result<Snapshot> {
    let mut tree = explored().tree(body).allowing_pauses();
    tree.blackboard_mut().set("n", n).unwrap();
    while tree.tick().is_ok() {}
    tree.snapshot()
}

#[test]
fn pauses_differ_by_what_a_control_has_read_and_counted_in_that_tick() {
    let reset = r#"<Script code="n := 1"/><Pause/>"#;
    let read = format!(r#"<Parallel failure_count="{{n}}">{reset}</Parallel>"#);
    assert_ne!(at_pause(&read, 1).unwrap(), at_pause(&read, 2).unwrap());
    let unread = format!("<Parallel>{reset}</Parallel>");
    assert_eq!(at_pause(&unread, 1).unwrap(), at_pause(&unread, 2).unwrap());
}

#[test]
fn a_pause_below_a_node_with_locals_or_in_a_halt_has_no_snapshot() {
    assert_eq!(at_pause(r#"<Third name="t"><Pause/></Third>"#, 0).unwrap_err().path(), Some("t"));
    let halting = r#"<Parallel success_count="1">
        <TryCatch catch_on_halt="true"><Sleep msec="5"/><Pause/></TryCatch> <AlwaysSuccess/>
    </Parallel>"#;
    assert!(at_pause(halting, 0).unwrap_err().to_string().contains("in a halt"));
}
