//! Tests of the public interface.

mod edits;
mod files;
mod identity;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use tickwood::{
    Context, Definition, Document, Error, Input, Leaf, Observer, OrFail, Output, Ports, Registry,
    Result, Setup, Status, Transition, Tree, VirtualClock,
};
use tickwood_replay::{Recorder, Recording, Replay, Verdict};

/// A leaf that returns the statuses in `plan`, in a cycle, and writes a random `reading`.
///
/// `?` is any status, `E` an error, `e` an error that means FAILURE, and `P` a panic.
#[derive(Ports)]
struct Act {
    plan: Input<String>,
    target: Option<Input<f64>>,
    reading: Output<f64>,
    calls: usize,
    seed: u64,
}

impl Leaf for Act {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        self.calls += 1;
        let mut random = fastrand::Rng::with_seed(self.seed + self.calls as u64);
        self.target.as_mut().map(|target| target.try_get(cx)).transpose()?;
        self.reading.set(cx, random.f64())?;
        let plan = self.plan.get(cx)?.as_bytes();
        let statuses = [Status::Running, Status::Success, Status::Failure];
        match plan[(self.calls - 1) % plan.len()] {
            b'E' => Err(Error::other("the motor burns")),
            b'e' => Err(Error::other("no signal")).or_fail(),
            b'P' => panic!("a bug"),
            b'?' => {
                cx.mark_running();
                Ok(statuses[random.usize(..3)])
            }
            letter => Ok(statuses[b"RSF".iter().position(|&known| known == letter).unwrap()]),
        }
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.reading.set(cx, -1.0)
    }
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    let build = |setup: &mut Setup| Act {
        seed: u64::from(setup.node().uid().get()) << 32,
        ..Act::bind(setup)
    };
    registry.add("Act", Definition::leaf(Act::ports(), build));
    registry
}

fn document(body: &str) -> Document {
    let xml =
        format!(r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>"#);
    Document::from_text(&xml).unwrap()
}

type Seen = Vec<(u32, Status, Status, Duration)>;

/// Every transition of a tree, as an observer that knows nothing of recordings sees it.
#[derive(Clone, Default)]
struct Transitions(Arc<Mutex<Seen>>);

impl Transitions {
    fn of(tree: &mut Tree) -> Self {
        let transitions = Self::default();
        tree.observe(transitions.clone());
        transitions
    }

    fn seen(&self) -> Seen {
        self.0.lock().unwrap().clone()
    }
}

impl Observer for Transitions {
    fn transition(&mut self, it: &Transition<'_>) {
        self.0.lock().unwrap().push((it.node.uid().get(), it.from, it.to, it.time));
    }
}

/// A recorded run.
struct Run {
    _folder: TempDir,
    file: PathBuf,
    transitions: Seen,
    entries: Vec<String>,
}

fn entries(tree: &Tree) -> Vec<String> {
    let entries = tree.blackboard().entries();
    let mut entries: Vec<_> = entries
        .filter_map(|it| Some(format!("{:?} {} {:?}", it.scope(), it.key(), it.value()?)))
        .collect();
    entries.sort();
    entries
}

impl Run {
    fn with(
        registry: &Registry,
        document: &Document,
        drive: impl FnOnce(&mut Tree, &VirtualClock),
    ) -> Self {
        let (folder, clock) = (TempDir::new().unwrap(), VirtualClock::new());
        let file = folder.path().join("run.jsonl");
        let (tree, recorder) =
            Recorder::start(document, &registry.load(document, None).unwrap(), &file).unwrap();
        let mut tree = tree.with_clock(clock.clone());
        let transitions = Transitions::of(&mut tree);
        drive(&mut tree, &clock);
        tree.halt().unwrap();
        recorder.finish().unwrap();
        Self { _folder: folder, file, transitions: transitions.seen(), entries: entries(&tree) }
    }

    /// Ticks every 10 ms, until the tree ends or has been ticked 100 times.
    fn to_its_end(body: &str) -> Self {
        Self::with(&registry(), &document(body), |tree, clock| {
            for _ in 0..100 {
                if !matches!(tree.tick(), Ok(Status::Running)) {
                    break;
                }
                clock.advance(Duration::from_millis(10));
            }
        })
    }

    /// None of the recorded leaves is registered.
    fn replay(&self) -> Replay {
        Recording::open(&self.file).unwrap().replay(Registry::new()).unwrap()
    }

    #[track_caller]
    fn assert_replays(&self, case: &str) {
        let mut replay = self.replay();
        let transitions = Transitions::of(replay.tree_mut());
        let verdict = replay.run().unwrap();
        let is_whole = matches!(&verdict, Verdict::Same(same) if same.same_shape && !same.is_cut);
        assert!(is_whole, "{case}: {verdict}");
        assert_eq!(transitions.seen(), self.transitions, "{case}");
        assert_eq!(entries(replay.tree_mut()), self.entries, "{case}");
    }
}
