//! Saving a tree's state and bringing it back.

use tickwood::{Action, Context, ErrorKind, Outcome, Ports, Result, Status, mock::Rig};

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
