//! Checkpoints, and resuming from them.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use fastrand::Rng;
use tempfile::TempDir;
use tickwood::{
    Blueprint, Checkpoint, CheckpointError, Checkpoints, Context, Definition, Json, Leaf, Output,
    PortValue, Ports, Result, ScopeId, State,
    Status::{self, Failure, Running, Success},
    Tree, VirtualClock,
};

use crate::{
    Bench, Journal,
    clean_ups::{registry, tree_with_clean_ups},
    ms, xml,
};

/// The checkpoint's file. In memory where it can be, since each write waits for the disk.
fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
    let file = folder.path().join("run.json");
    (folder, file)
}

/// The file as a crash would leave it now.
fn crash(tree: &mut Tree, file: &Path) -> Checkpoint {
    tree.keep_checkpoints(Checkpoints::reopen(file).unwrap().0).unwrap();
    tree.close_checkpoints().unwrap();
    Checkpoint::read(file).unwrap()
}

fn resumed(bench: &Bench, blueprint: &Blueprint, checkpoint: &Checkpoint) -> Tree {
    let mut tree = blueprint.instantiate().with_clock(bench.clock.clone());
    tree.resume(checkpoint).unwrap();
    tree
}

/// Answers by the count of its ticks, which it saves, but it cannot go on in the middle of a run.
pub(crate) struct Counting {
    journal: Journal,
    plan: Vec<Status>,
    ticks: usize,
}

impl Leaf for Counting {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let status = self.plan[self.ticks % self.plan.len()];
        self.ticks += 1;
        let verb = if cx.status() == Running { "poll" } else { "start" };
        self.journal.note(format!("{verb} {} {status}", cx.node().uid()));
        Ok(status)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.journal.note(format!("halt {}", cx.node().uid()));
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.field(&mut self.ticks);
        state.unknown();
    }
}

/// A random tree on a clock of its own, and what its leaves do.
pub(crate) struct RandomRun {
    pub(crate) xml: String,
    pub(crate) registry: tickwood::Registry,
    pub(crate) blueprint: Blueprint,
    pub(crate) tree: Tree,
    clock: VirtualClock,
    pub(crate) journal: Journal,
}

impl RandomRun {
    pub(crate) fn new(seed: u64) -> Self {
        let (mut rng, mut registry, journal) =
            (Rng::with_seed(seed), registry(), Journal::default());
        let xml = tree_with_clean_ups(&mut rng, 1 + seed as usize % 4, 1);
        for id in ["A", "B", "C", "Begin", "Clean"] {
            let statuses =
                if id.len() > 1 { [Success; 4] } else { [Running, Running, Success, Failure] };
            let plan: Vec<_> = (0..5).map(|_| rng.choice(statuses).unwrap()).collect();
            let journal = journal.clone();
            let build = move |_: &mut tickwood::Setup| Counting {
                journal: journal.clone(),
                plan: plan.clone(),
                ticks: 0,
            };
            registry.add(id, Definition::leaf(Vec::new(), build));
        }
        let (blueprint, clock) = (registry.load_text(&xml).unwrap(), VirtualClock::new());
        let mut tree = blueprint.instantiate().with_clock(clock.clone());
        tree.blackboard_mut().set("n", 0.0).unwrap();
        tree.blackboard_mut().set("place", 0).unwrap();
        Self { xml, registry, blueprint, tree, clock, journal }
    }

    /// The result, the statuses and the entries.
    pub(crate) fn tick(&mut self) -> (Status, Vec<Status>, Json) {
        self.clock.advance(ms(10));
        let status = self.tree.tick().unwrap();
        (status, self.tree.statuses(), self.tree.blackboard().to_json(ScopeId::ROOT))
    }
}

#[test]
fn a_resume_at_any_tick_gives_the_uninterrupted_trace_but_for_restarted_leaves() {
    let ((_folder, file), mut restarts) = (scratch(), 0);
    for seed in 0..150 {
        for cut in 1..8 {
            let (mut whole, mut rest) = (RandomRun::new(seed), RandomRun::new(seed));
            (0..cut).for_each(|_| drop(whole.tick()));
            rest.clock.advance(ms(7003));
            rest.tree.resume(&crash(&mut whole.tree, &file)).unwrap();
            let statuses = (1..).zip(whole.tree.statuses());
            let mut running: Vec<_> =
                statuses.filter(|it| it.1 == Running).map(|it| it.0).collect();
            whole.journal.take();
            for _ in 0..8 {
                assert_eq!(rest.tick(), whole.tick(), "after tick {cut} of {}", whole.xml);
                // Such a leaf starts again, and has nothing to halt before then.
                let mut expected = whole.journal.take();
                expected.retain_mut(|event| {
                    let uid: u32 = event.split(' ').nth(1).unwrap().parse().unwrap();
                    let Some(place) = running.iter().position(|&it| it == uid) else { return true };
                    running.remove(place);
                    restarts += 1;
                    *event = event.replace("poll", "start");
                    !event.starts_with("halt")
                });
                assert_eq!(rest.journal.take(), expected, "after tick {cut} of {}", whole.xml);
            }
        }
    }
    assert!(restarts > 300, "only {restarts} leaves started again");
}

#[test]
fn a_halted_run_goes_on_where_it_was_and_only_a_finally_that_asks_for_it_starts_afresh() {
    let (nap, restart) = (r#"<Sleep msec="50"/>"#, r#"restart_on_resume="true""#);
    let restarting = format!(
        r#"<Finally {restart}><Sequence><Script code="works += 10"/>{nap}</Sequence>{nap}</Finally>"#
    );
    let cleaning = format!(r#"<Finally><Script code="works += 10"/>{nap}</Finally>"#);
    for (port, work, halted_at, works, stows) in [
        ("", nap, 20, 1, 2),
        ("", "<AlwaysSuccess/>", 10, 1, 1),
        ("", &restarting, 20, 21, 2),
        ("", &cleaning, 20, 11, 2),
        (restart, nap, 20, 2, 2),
        (restart, "<AlwaysSuccess/>", 10, 1, 1),
    ] {
        let ((_folder, file), bench) = (scratch(), Bench::new());
        let body = format!(
            r#"<Sequence><Script code="once := 1; works := 0; stows := 0"/><Script code="once += 1"/>
                 <Finally {port}><Sequence><Script code="works += 1"/>{work}</Sequence>
                   <Sleep msec="30" _onSuccess="stows += 1"/></Finally></Sequence>"#
        );
        let mut tree = bench.tree(&body);
        tree.keep_checkpoints(Checkpoints::create(&file).unwrap()).unwrap();
        tree.tick().unwrap();
        bench.clock.advance(ms(halted_at));
        tree.tick().unwrap();
        drop(tree);
        let mut tree =
            resumed(&bench, &bench.blueprint(&body, ""), &Checkpoint::read(&file).unwrap());
        assert_eq!(tree.run(ms(10)).unwrap(), Success);
        let entries =
            ["once", "works", "stows"].map(|key| tree.blackboard().get::<i32>(key).unwrap());
        assert_eq!(entries, [2, works, stows], "{port} {work}");
    }
}

#[test]
fn the_writes_of_a_tick_that_broke_off_are_not_kept() {
    let ((_folder, file), bench) = (scratch(), Bench::new());
    let mut tree = bench.tree(
        r#"<Sequence><Script code="n := 0"/><Sleep msec="10"/><Script code="n += 1"/>
             <Drive name="fails-in-start"/></Sequence>"#,
    );
    tree.keep_checkpoints(Checkpoints::create(&file).unwrap()).unwrap();
    tree.run(ms(10)).unwrap_err();
    tree.close_checkpoints().unwrap();
    let tree = resumed(&bench, tree.blueprint(), &Checkpoint::read(&file).unwrap());
    assert_eq!((tree.blackboard().get("n").ok(), tree.status()), (Some(0), Running));
}

#[test]
fn at_most_once_waits_for_the_disk_and_fails_after_a_resume() {
    let ((_folder, file), bench) = (scratch(), Bench::new());
    let body =
        r#"<Fallback><AtMostOnce><Drive name="pour"/></AtMostOnce><Drive name="ask"/></Fallback>"#;
    let mut tree = bench.tree(body);
    tree.keep_checkpoints(Checkpoints::create(&file).unwrap()).unwrap();
    tree.tick().unwrap();
    assert_eq!(bench.journal.take(), [""; 0]);
    while bench.journal.take() != ["start pour"] {
        std::thread::yield_now();
        tree.tick().unwrap();
    }
    resumed(&bench, tree.blueprint(), &Checkpoint::read(&file).unwrap()).tick().unwrap();
    assert_eq!(bench.journal.take(), ["start ask", "halt ask"]);
    bench.tree(body).tick().unwrap();
    assert_eq!(bench.journal.take(), ["start pour", "halt pour"]);
}

#[test]
fn a_finally_that_has_cleaned_up_does_not_repeat_an_at_most_once() {
    let pour = r#"<AtMostOnce><Script code="pours += 1"/></AtMostOnce>"#;
    let pouring = r#"<AtMostOnce><Sequence><Script code="pours += 1"/><Sleep msec="50"/></Sequence></AtMostOnce>"#;
    let nested = format!("<Finally>{pour}<AlwaysSuccess/></Finally>");
    let later = format!(r#"<Sleep msec="50"/>{pour}"#);
    for (work, result) in
        [(pour, Failure), (pouring, Failure), (&nested, Failure), (&later, Success)]
    {
        let ((_folder, file), bench) = (scratch(), Bench::new());
        let mut tree = bench.tree(&format!(
            r#"<Sequence><Script code="pours := 0"/>
                 <Finally restart_on_resume="true">
                   <Sequence>{work}<Sleep msec="50"/></Sequence><Sleep msec="10"/></Finally>
               </Sequence>"#
        ));
        tree.keep_checkpoints(Checkpoints::create(&file).unwrap().waiting_for_disk(true)).unwrap();
        (0..2).for_each(|_| assert_eq!(tree.tick().unwrap(), Running));
        let blueprint = tree.blueprint().clone();
        drop(tree);
        let mut tree = resumed(&bench, &blueprint, &Checkpoint::read(&file).unwrap());
        let ended = tree.run(ms(10)).unwrap();
        assert_eq!((ended, tree.blackboard().get("pours").ok()), (result, Some(1)), "{work}");
    }
}

#[test]
fn only_a_finished_run_is_overwritten_and_it_is_not_run_again() {
    let ((_folder, file), bench) = (scratch(), Bench::new());
    let mut tree = bench.tree(r#"<Sleep msec="10" _post="done := 1"/>"#);
    tree.keep_checkpoints(Checkpoints::create(&file).unwrap()).unwrap();
    assert!(matches!(Checkpoints::reopen(&file), Err(CheckpointError::InUse(_))));
    tree.tick().unwrap();
    tree.close_checkpoints().unwrap();
    assert!(matches!(Checkpoints::create(&file), Err(CheckpointError::Unfinished(_))));
    tree.keep_checkpoints(Checkpoints::reopen(&file).unwrap().0).unwrap();
    tree.run(ms(10)).unwrap();
    let blueprint = tree.blueprint().clone();
    drop(tree);
    let mut tree = resumed(&bench, &blueprint, &Checkpoint::read(&file).unwrap());
    assert_eq!((tree.tick().unwrap(), tree.blackboard().get("done").ok()), (Success, Some(1)));
    Checkpoints::create(&file).unwrap();
}

#[test]
fn a_file_that_is_cut_or_altered_anywhere_is_refused() {
    let ((_folder, file), bench) = (scratch(), Bench::new());
    let mut tree = bench.tree(r#"<Sleep msec="500"/>"#);
    tree.tick().unwrap();
    let checkpoint = crash(&mut tree, &file);
    let text = fs::read_to_string(&file).unwrap();
    let read = |text: &str| fs::write(&file, text).map(|()| Checkpoint::read(&file)).unwrap();
    assert_eq!(read(&format!("\u{FEFF}{}\r\n", text.trim())).unwrap(), checkpoint);
    for end in 0..text.trim().len() {
        assert!(matches!(read(&text[..end]), Err(CheckpointError::Damaged(..))), "{end}");
        assert!(read(&format!("{}~{}", &text[..end], &text[end + 1..])).is_err(), "{end}");
    }
    let later = read(&text.replace(r#""version":1"#, r#""version":2"#));
    assert!(matches!(later, Err(CheckpointError::Version(_, 2))));
}

#[test]
fn a_changed_tree_is_named_but_its_layout_may_change() {
    let ((_folder, file), bench) = (scratch(), Bench::new());
    let steps = |steps: &str| {
        bench.blueprint(&format!(r#"<Sequence name="round"><Drive/>{steps}</Sequence>"#), "")
    };
    let checkpoint =
        crash(&mut steps(r#"<Drive _skipIf="1" _post="a := 1"/>"#).instantiate(), &file);
    checkpoint.check(&steps("<!-- then -->\n<Drive _post='a := 1' _skipIf='1'></Drive>")).unwrap();
    for (edited, node, what) in [
        ("<Drive/>", "`round/Drive[2]`", "has other attributes"),
        ("<AlwaysSuccess/>", "`round/AlwaysSuccess`", "stands where `Drive[2]` stood"),
        ("", "`round`", "has more or fewer children"),
    ] {
        let message = steps(edited).instantiate().resume(&checkpoint).unwrap_err().to_string();
        assert!(message.contains(node) && message.ends_with(what), "{message}");
    }
}

#[derive(Clone, Debug)]
struct Socket;

impl PortValue for Socket {
    fn parse(_: &str) -> Result<Self, String> {
        Err("no text makes one".into())
    }
}

#[derive(Ports)]
struct Measure {
    ranges: Output<Vec<f64>>,
    wait: Output<Duration>,
    far: Output<f64>,
}

impl tickwood::Action for Measure {
    fn tick(&mut self, cx: &mut Context) -> Result<tickwood::Outcome> {
        self.ranges.set(cx, vec![0.1 + 0.2, 3.0])?;
        self.wait.set(cx, ms(1500))?;
        self.far.set(cx, f64::INFINITY).map(|()| true.into())
    }
}

#[test]
fn entries_come_back_as_they_were_and_one_that_cannot_is_named() {
    let ((_folder, file), mut bench) = (scratch(), Bench::new());
    bench.registry.add_action::<Measure>("Measure");
    let inner =
        r#"<BehaviorTree ID="S"><Measure ranges="{r}" wait="{w}" far="{f}"/></BehaviorTree>"#;
    let body = r#"<Sequence><SubTree ID="S" r="{ranges}"/><SubTree ID="S"/><Script code="t := '7'"/><Drive/></Sequence>"#;
    let blueprint = bench.registry.load_text(&xml(body, inner)).unwrap();
    let (mut tree, mut fresh) = (blueprint.instantiate(), blueprint.instantiate());
    tree.blackboard_mut().set("socket", Socket).unwrap();
    tree.tick().unwrap();
    let checkpoint = crash(&mut tree, &file);
    let message = fresh.resume(&checkpoint).unwrap_err().to_string();
    assert!(message.contains("`socket`") && message.contains("a Socket"), "{message}");
    fresh.blackboard_mut().set("socket", Socket).unwrap();
    fresh.resume(&checkpoint).unwrap();
    let all = |tree: &Tree| -> Vec<_> {
        let entries = tree.blackboard().entries();
        entries
            .map(|it| {
                format!("{} {:?} {:?} {}", it.key(), it.value(), it.value_type(), it.sequence())
            })
            .collect()
    };
    assert_eq!(all(&fresh), all(&tree));
}
