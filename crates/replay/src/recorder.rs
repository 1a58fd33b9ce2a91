//! Watches a running tree, and notes what enters it.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwood::{
    Blackboard, Blueprint, Checkpoint, CheckpointError, Context, Definition, Document, Edit, Leaf,
    NodeInfo, Note, Observer, Reload, Reloader, Setup, SharedBlackboard, SharedTree, Status,
    Transition, Tree,
};

use crate::entries::{InputReader, Watch};
use crate::format::{Answer, Call, Event, Frame, Header, Hook, has_calls, is_recorded, nanos};
use crate::writer::Writer;
use crate::{Error, lock};

/// Saves a recording while its tree runs. Halt or drop the tree first, so that the halt is in it.
pub struct Recorder {
    file: PathBuf,
    tape: Arc<Mutex<Tape>>,
}

struct Tape {
    frame: Frame,
    /// What the leaf that is being called has said.
    reason: Option<String>,
    watch: Watch,
    writer: Writer,
}

impl Recorder {
    /// Makes a tree of `blueprint`, which was loaded from `document`, and records it. `file` is
    /// replaced after the first tick. If the disk fails, or falls 16,384 ticks behind, the recording
    /// ends with a warning in the log, and the tree goes on.
    pub fn start(
        document: &Document,
        blueprint: &Blueprint,
        file: impl AsRef<Path>,
    ) -> Result<(Tree, Self), Error> {
        let recorder = Self::open(document, blueprint, file.as_ref())?;
        let mut tree =
            blueprint.instantiate_with(|setup, usual| tap(&recorder.tape, setup, usual))?;
        tree.observe(Listener(recorder.tape.clone()));
        Ok((tree, recorder))
    }

    /// As [`Recorder::start`], for the first tree on the root scope `shared`.
    pub fn start_on(
        document: &Document,
        blueprint: &Blueprint,
        shared: &SharedBlackboard,
        file: impl AsRef<Path>,
    ) -> Result<(SharedTree, Self), Error> {
        let recorder = Self::open(document, blueprint, file.as_ref())?;
        let mut tree = blueprint
            .instantiate_on_with(shared, |setup, usual| tap(&recorder.tape, setup, usual))?;
        if !tree.lock()?.blueprint().scopes().enumerate().all(|(n, scope)| scope.index() == n) {
            let why = "a recorded tree must be the first on the root scope of its blackboard";
            return Err(tickwood::Error::other(why).into());
        }
        tree.lock()?.observe(Listener(recorder.tape.clone()));
        Ok((tree, recorder))
    }

    fn open(document: &Document, blueprint: &Blueprint, file: &Path) -> Result<Self, Error> {
        let writer = Writer::start(file, Header::of(document, blueprint));
        let writer = writer.map_err(|cause| Error::Write { file: file.to_owned(), cause })?;
        let watch = Watch::new(blueprint.blackboard());
        let tape = Tape { frame: Frame::default(), reason: None, watch, writer };
        Ok(Self { file: file.to_owned(), tape: Arc::new(Mutex::new(tape)) })
    }

    /// For edits of the recorded tree, which a replay then makes too.
    pub fn reloading(&self) -> Reloading {
        Reloading { tape: self.tape.clone(), header: None }
    }

    /// [Resumes](Tree::resume) the recorded tree, so that a replay does too.
    pub fn resume(&self, tree: &mut Tree, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        lock(&self.tape).note_outside_writes(tree.blackboard());
        let at = Some(nanos(tree.clock().now()));
        tree.resume(checkpoint)?;
        let mut tape = lock(&self.tape);
        tape.watch.skip(tree.blackboard());
        (tape.frame.at, tape.frame.resume) = (at, Some(Arc::new(checkpoint.clone())));
        tape.send();
        Ok(())
    }

    /// Whether the tree waits for a disk that is behind, instead of ending the recording. That is
    /// for a virtual clock, which outruns any disk, and never for a real robot.
    #[must_use]
    pub fn waiting_for_disk(self, waits: bool) -> Self {
        lock(&self.tape).writer.waits = waits;
        self
    }

    /// Marks the recording as complete, and waits until it is saved or the disk has taken nothing
    /// for 5 s. Dropping does the same, but tells of no error.
    pub fn finish(self) -> Result<(), Error> {
        let closed = lock(&self.tape).writer.close();
        closed.map_err(|cause| Error::Write { file: self.file.clone(), cause })
    }
}

fn tap(
    tape: &Arc<Mutex<Tape>>,
    setup: &mut Setup,
    usual: &Definition,
) -> tickwood::Result<Option<Box<dyn Leaf>>> {
    // From the first leaf on, since a constructor may write entries too.
    setup.blackboard_mut().keep_journal();
    if !has_calls(setup.node()) {
        return Ok(None);
    }
    let (leaf, tape) = (usual.build_leaf(setup)?, tape.clone());
    Ok(Some(Box::new(Tapped { leaf, inputs: InputReader::default(), tape })))
}

/// Prepares an edit of a recorded tree, and then offers that edit. It can go to any thread.
#[derive(Clone)]
pub struct Reloading {
    tape: Arc<Mutex<Tape>>,
    header: Option<Arc<Header>>,
}

impl Reloading {
    /// As [`Reloader::prepare`], for a `blueprint` that was loaded from `document`.
    pub fn prepare(
        &mut self,
        reloader: &Reloader,
        document: &Document,
        blueprint: &Blueprint,
    ) -> tickwood::Result<Edit> {
        self.header = Some(Arc::new(Header::of(document, blueprint)));
        reloader.prepare_with(blueprint, |setup, usual| tap(&self.tape, setup, usual))
    }

    /// As [`Tree::reload`], for the edit that this has last prepared.
    pub fn reload(&self, tree: &mut Tree, edit: Edit) -> tickwood::Result<Reload> {
        let mut tape = lock(&self.tape);
        tape.note_outside_writes(tree.blackboard());
        (tape.frame.at, tape.frame.edit) = (Some(nanos(tree.clock().now())), self.header.clone());
        drop(tape);
        let was_offered = edit.was_offered();
        // After an error the halt follows, and ends the frame.
        let reload = tree.reload(edit)?;
        let mut tape = lock(&self.tape);
        if matches!(reload, Reload::Outdated) || was_offered && matches!(reload, Reload::Waiting(_))
        {
            (tape.frame.at, tape.frame.edit) = (None, None);
        } else {
            tape.watch.skip(tree.blackboard());
            tape.frame.took_over = matches!(reload, Reload::Done(_));
            tape.send();
        }
        Ok(reload)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // The writer has logged its error.
        let _ = lock(&self.tape).writer.close();
    }
}

impl Tape {
    fn send(&mut self) {
        self.writer.send(mem::take(&mut self.frame));
    }

    fn note_outside_writes(&mut self, blackboard: &Blackboard) {
        self.frame.writes.extend(self.watch.writes(blackboard, None));
    }
}

struct Listener(Arc<Mutex<Tape>>);

impl Observer for Listener {
    fn outlasts_reload(&self) -> bool {
        true
    }

    fn halt_started(&mut self, blackboard: &Blackboard) {
        lock(&self.0).note_outside_writes(blackboard);
    }

    fn tick_started(&mut self, time: Duration, blackboard: &Blackboard) {
        let mut tape = lock(&self.0);
        tape.note_outside_writes(blackboard);
        tape.frame.tick = Some(nanos(time));
    }

    fn transition(&mut self, change: &Transition<'_>) {
        lock(&self.0).frame.events.push(Event::of(change));
    }

    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
        if let Note::Reason(reason) = note
            && is_recorded(node)
        {
            lock(&self.0).reason = Some(reason.to_string());
        }
    }

    fn tick_ended(&mut self, result: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        let mut tape = lock(&self.0);
        tape.watch.skip(blackboard);
        tape.frame.result = Some(Answer::of(result));
        // After an error the halt follows, and belongs to this frame.
        if result.is_ok() {
            tape.send();
        }
    }

    fn checkpointing(&mut self, is_saved: bool) {
        lock(&self.0).frame.saved = Some(is_saved);
    }

    fn aborting(&mut self) {
        lock(&self.0).frame.abort = true;
    }

    fn halted(&mut self, time: Duration, blackboard: &Blackboard) {
        let mut tape = lock(&self.0);
        tape.watch.skip(blackboard);
        tape.frame.halt = Some(nanos(time));
        tape.send();
    }
}

/// A leaf whose calls are noted.
struct Tapped {
    leaf: Box<dyn Leaf>,
    inputs: InputReader,
    tape: Arc<Mutex<Tape>>,
}

impl Tapped {
    fn call(&mut self, hook: Hook, cx: &mut Context) -> tickwood::Result<Status> {
        let (inputs, before) = (Some(self.inputs.read(cx)), cx.status());
        let mut tape = lock(&self.tape);
        tape.watch.skip(cx.blackboard());
        tape.reason = None;
        drop(tape);
        let result = catch_unwind(AssertUnwindSafe(|| match hook {
            Hook::Start | Hook::Poll => self.leaf.tick(cx),
            Hook::Halt => self.leaf.halt(cx).map(|()| Status::Idle),
        }));
        let answer = match &result {
            Ok(result) => Answer::of(result.as_ref().copied()),
            Err(_) => Answer::Error("the leaf panicked".into()),
        };
        let mut tape = lock(&self.tape);
        let writes = tape.watch.writes(cx.blackboard(), Some(cx.node()));
        let (node, marked_running) = (cx.node().uid().get(), cx.status() != before);
        let call =
            Call { node, hook, inputs, marked_running, writes, reason: tape.reason.take(), answer };
        tape.frame.events.push(Event::Call(call));
        drop(tape);
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Leaf for Tapped {
    fn tick(&mut self, cx: &mut Context) -> tickwood::Result<Status> {
        self.call(Hook::of_tick(cx.status()), cx)
    }

    fn halt(&mut self, cx: &mut Context) -> tickwood::Result<()> {
        self.call(Hook::Halt, cx).map(drop)
    }

    fn state(&mut self, state: &mut tickwood::State) {
        self.leaf.state(state);
    }
}
