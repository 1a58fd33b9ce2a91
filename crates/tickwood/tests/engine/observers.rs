use tickwood::{
    Blackboard, Change, Interceptor, JournalMark, NodeInfo, Note, Observer, Outcome, Status,
    Status::*, TickBudget, Transition,
};

use crate::{Bench, Journal, ms};

struct Log(Journal);

impl Observer for Log {
    fn transition(&mut self, Transition { node, to, .. }: &Transition<'_>) {
        self.0.note(format!("{} {to}", node.name()));
    }
}

#[test]
fn an_observer_sees_each_change_until_it_is_removed() {
    let (bench, log) = (Bench::new(), Journal::default());
    let mut tree =
        bench.tree(r#"<Sequence name="s"><AlwaysSuccess name="a"/><Drive name="b"/></Sequence>"#);
    let id = tree.observe(Log(log.clone()));

    tree.tick().unwrap();
    tree.tick().unwrap();
    assert_eq!(log.take(), ["s RUNNING", "a SUCCESS", "b RUNNING"]);
    tree.halt().unwrap();
    assert_eq!(log.take(), ["a IDLE", "b IDLE", "s IDLE"]);

    assert!(tree.remove_observer(id).is_some());
    tree.tick().unwrap();
    assert!(log.take().is_empty());
}

/// Takes batches, notes and writes.
struct Story(Journal, JournalMark);

impl Observer for Story {
    fn takes_batches(&self) -> bool {
        true
    }

    fn changes(&mut self, _: std::time::Duration, changes: &[Change]) {
        changes.iter().for_each(|change| self.0.note(format!("{} {}", change.node, change.to)));
    }

    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
        self.0.note(match note {
            Note::Reason(reason) => format!("{}: {reason}", node.uid()),
            Note::Guard(name) => format!("{} {name}", node.uid()),
            _ => format!("{} halting", node.uid()),
        });
    }

    fn written(&mut self, writer: Option<NodeInfo<'_>>, blackboard: &Blackboard) {
        for entry in blackboard.written_since(&mut self.1) {
            let (key, value) = (entry.key(), entry.value().unwrap());
            self.0.note(format!("{} writes {key} = {value}", writer.unwrap().uid()));
        }
    }
}

#[test]
fn reasons_guards_halts_and_writes_arrive_in_order_with_the_changes() {
    let (bench, log) = (Bench::new(), Journal::default());
    let mut tree = bench.tree(
        r#"<Sequence><Script code="n := 'a'"/><Drive _skipIf="n == 'a'"/>
           <Timeout msec="5"><Drive _onHalted="n := 'b'"/></Timeout></Sequence>"#,
    );
    tree.blackboard_mut().keep_journal();
    tree.observe(Story(log.clone(), JournalMark::default()));
    tree.tick().unwrap();
    let first = "1 RUNNING, 2 writes n = a, 2 SUCCESS, 3 _skipIf, 3 SKIPPED, 4 RUNNING, 5 RUNNING";
    assert_eq!(log.take().join(", "), first);
    bench.clock.advance(ms(5));
    tree.tick().unwrap();
    let second = "4: its time was up, 5 halting, 5 IDLE, 5 writes n = b, 4 FAILURE";
    assert_eq!(log.take()[..5].join(", "), second);
}

/// Makes `Drive` succeed on its second tick, before or after ticking it.
struct Override {
    before: bool,
    seen: u32,
}

impl Override {
    fn decide(&mut self, node: NodeInfo<'_>, is_before: bool) -> Option<Outcome> {
        self.seen += u32::from(node.id() == "Drive" && is_before == self.before);
        (node.id() == "Drive" && self.seen == 2).then_some(Outcome::Success)
    }
}

impl Observer for Override {
    fn interceptor(&mut self) -> Option<&mut dyn Interceptor> {
        Some(self)
    }
}

impl Interceptor for Override {
    fn before_node(
        &mut self,
        node: NodeInfo<'_>,
        _: Status,
        _: &mut Blackboard,
    ) -> Option<Outcome> {
        self.decide(node, true)
    }

    fn after_node(&mut self, node: NodeInfo<'_>, _: Status, _: &mut Blackboard) -> Option<Outcome> {
        self.decide(node, false)
    }
}

#[test]
fn replacing_the_result_of_a_running_node_halts_it() {
    for before in [true, false] {
        let bench = Bench::new();
        let mut tree = bench.tree("<Sequence><Drive/></Sequence>");
        tree.observe(Override { before, seen: 0 });
        assert_eq!([tree.tick().unwrap(), tree.tick().unwrap()], [Running, Success]);
        assert_eq!(bench.journal.take(), ["start Drive", "halt Drive"]);
    }
}

#[test]
fn a_panicking_observer_leaves_nothing_running() {
    struct Fragile;
    impl Observer for Fragile {
        fn transition(&mut self, transition: &Transition<'_>) {
            assert_eq!(transition.to, Running);
        }
    }
    let bench = Bench::new();
    let mut tree =
        bench.tree(r#"<Parallel><AlwaysSuccess/><Drive name="a"/><Drive name="b"/></Parallel>"#);
    tree.tick().unwrap();
    tree.observe(Fragile);
    assert!(tree.halt().is_err());
    assert_eq!(bench.journal.take(), ["start a", "start b", "halt a", "halt b"]);
}

#[test]
fn the_budget_names_only_the_slow_synchronous_node() {
    let mut bench = Bench::new();
    for (id, cost) in [("Quick", 2), ("Slow", 3)] {
        let clock = bench.clock.clone();
        bench.registry.add_fn(id, move |()| {
            clock.advance(ms(cost));
            Ok(Outcome::Success)
        });
    }
    let mut tree = bench.tree("<Sequence><Quick/><Slow/></Sequence>");
    let id = tree.observe(TickBudget::new(ms(10), 0.25).with_clock(bench.clock.clone()));
    tree.tick().unwrap();
    tree.tick().unwrap();

    let budget = tree.observer_mut(id).unwrap();
    let overruns: Vec<_> =
        budget.overruns().map(|over| (over.path.as_str(), over.count, over.worst)).collect();
    assert_eq!(overruns, [("Slow::3", 2, ms(3))]);
}
