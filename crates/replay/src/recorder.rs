//! Watches a running tree, and notes what enters it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem};

use tickwood::{
    Blackboard, Blueprint, Context, Document, Leaf, Observer, Status, Transition, Tree,
};

use crate::entries::{InputReader, Watch};
use crate::format::{Answer, Call, Event, Frame, Header, Hook, is_recorded, nanos};
use crate::{Error, lock, writer};

/// With this many ticks unsaved, the tree waits for the disk: a gap would spoil all that follows.
const MAX_BACKLOG: usize = 16_384;

/// Saves a recording while its tree runs. Halt or drop the tree first, so that the halt is in it.
pub struct Recorder {
    file: PathBuf,
    tape: Arc<Mutex<Tape>>,
    writer: Option<JoinHandle<io::Result<()>>>,
}

struct Tape {
    frame: Frame,
    watch: Watch,
    has_begun: bool,
    out: Option<SyncSender<Frame>>,
}

impl Recorder {
    /// Makes a tree of `blueprint`, which was loaded from `document`, and records it. `file` is
    /// replaced after the first tick. A failure to write is a warning in the log, and stops no tree.
    pub fn start(
        document: &Document,
        blueprint: &Blueprint,
        file: impl AsRef<Path>,
    ) -> Result<(Tree, Self), Error> {
        let (file, header) = (file.as_ref().to_owned(), Header::of(document, blueprint));
        let (out, frames) = sync_channel(MAX_BACKLOG);
        let target = file.clone();
        let save = move || {
            writer::save(&target, &header, &frames).inspect_err(|cause| {
                log::warn!("recording to {} stopped: {cause}", target.display())
            })
        };
        let writer = thread::Builder::new().name("recorder".into()).spawn(save);
        let writer = writer.map_err(|cause| Error::Write { file: file.clone(), cause })?;

        let watch = Watch::new(blueprint.blackboard());
        let tape = Tape { frame: Frame::default(), watch, has_begun: false, out: Some(out) };
        let tape = Arc::new(Mutex::new(tape));
        let mut tree = blueprint.instantiate_with(|setup, usual| {
            // From the first leaf on, since a constructor may write entries too.
            setup.blackboard_mut().keep_journal();
            if !is_recorded(setup.node()) {
                return Ok(None);
            }
            let (leaf, tape) = (usual.build_leaf(setup)?, tape.clone());
            Ok(Some(Box::new(Tapped { leaf, inputs: InputReader::default(), tape })))
        })?;
        tree.observe(Listener(tape.clone()));
        Ok((tree, Self { file, tape, writer: Some(writer) }))
    }

    /// Marks the recording as complete, and waits until it is saved. Dropping does the same, but
    /// tells of no error.
    pub fn finish(mut self) -> Result<(), Error> {
        self.close().map_err(|cause| Error::Write { file: self.file.clone(), cause })
    }

    fn close(&mut self) -> io::Result<()> {
        let mut tape = lock(&self.tape);
        if tape.has_begun {
            tape.frame = Frame { end: true, ..Frame::default() };
            tape.send();
        }
        tape.out = None;
        drop(tape);
        let Some(writer) = self.writer.take() else { return Ok(()) };
        writer.join().unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // The writer has logged its error.
        let _ = self.close();
    }
}

impl Tape {
    fn send(&mut self) {
        let frame = mem::take(&mut self.frame);
        self.has_begun = true;
        self.out.take_if(|out| out.send(frame).is_err());
    }

    fn note_outside_writes(&mut self, blackboard: &Blackboard) {
        self.frame.writes.extend(self.watch.writes(blackboard, None));
    }
}

struct Listener(Arc<Mutex<Tape>>);

impl Observer for Listener {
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

    fn tick_ended(&mut self, result: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        let mut tape = lock(&self.0);
        tape.watch.skip(blackboard);
        tape.frame.result = Some(Answer::of(result));
        // After an error the halt follows, and belongs to this frame.
        if result.is_ok() {
            tape.send();
        }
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
        lock(&self.tape).watch.skip(cx.blackboard());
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
        let call = Call { node, hook, inputs, marked_running, writes, answer };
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
}
