//! A paused tick is taken up where it stood, which saves work and changes no finding.

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use tickwood::{Action, Context, Outcome, Ports, State};
use tickwood_verify::{Verdict, verify};

use crate::{document, names, options, random_tree::random_tree, registry, try_verify};

static TICKS: AtomicUsize = AtomicUsize::new(0);

#[derive(Ports)]
struct Count {}

impl Action for Count {
    fn tick(&mut self, _: &mut Context) -> tickwood::Result<Outcome> {
        TICKS.fetch_add(1, Ordering::Relaxed);
        Ok(Outcome::Success)
    }

    fn state(&mut self, _: &mut State) {}
}

#[test]
fn the_ticks_of_nodes_grow_with_the_length_of_a_sequence_and_no_faster() {
    const ACTIONS: usize = 200;
    let mut registry = registry();
    registry.add_action::<Count>("Count").pure();
    let steps = "<Work/><Count/>".repeat(ACTIONS);
    let xml = format!(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
             <BehaviorTree ID="Main"><Fallback><SubTree ID="Job"/><Rescue/></Fallback></BehaviorTree>
             <BehaviorTree ID="Job"><Sequence>{steps}</Sequence></BehaviorTree></root>"#
    );
    let report = verify(&registry, &document(&xml), &options(|_| {}), |_| true).unwrap();
    assert!(matches!(report.verdict, Verdict::Holds));
    assert_eq!(report.explored.states, ACTIONS + 2);
    let ticks = TICKS.load(Ordering::Relaxed);
    assert!((ACTIONS..3 * ACTIONS).contains(&ticks), "{ticks}");
}

#[test]
fn the_findings_are_those_of_running_each_tick_from_its_start() {
    let (mut proofs, mut violations) = (0, 0);
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let [first, second] = [2, 1].map(|depth| {
            let file = random_tree(&mut rng, depth, true);
            file.split("BehaviorTree>").nth(1).unwrap().trim_end_matches("</").to_owned()
        });
        let options = options(|options| {
            options.initial = vec![("n".into(), "0".into()), ("place".into(), "0".into())];
            options.restart = seed % 5 == 0;
            match seed % 3 {
                0 => options.invariants = names(["n != 2"]),
                1 => options.exclusive.push(names(["A", "B"])),
                _ => options.only_after.push(("B".into(), "A".into())),
            }
        });
        // No tick is taken up below a precondition.
        let [resumed, replayed] = ["", r#"_skipIf="false""#].map(|condition| {
            let xml = format!(
                r#"<Sequence {condition}><C/><Fallback><A/>{first}<C _onFailure="n = 1"/><Ok/></Fallback>
                     <Ok/>{second}<B/></Sequence>"#
            );
            let report = try_verify(&xml, &options).unwrap();
            let verdict = match report.verdict {
                Verdict::Violated(run) => format!("{}\n{run}", run.violation),
                other => format!("{other:?}"),
            };
            let warnings: Vec<_> = report.warnings.into_iter().map(|it| it.message).collect();
            (verdict, warnings, report.explored.states)
        });
        assert_eq!(resumed, replayed, "{first} {second}");
        *if resumed.0 == "Holds" { &mut proofs } else { &mut violations } += 1;
    }
    assert!(proofs > 30 && violations > 30, "{proofs} proofs, {violations} violations");
}
