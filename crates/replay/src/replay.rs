//! Reruns a tree on a recording, and compares each frame.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwood::xml::NodeModel;
use tickwood::{
    Blueprint, Definition, Document, NodeKind, Port, Registry, Reload, Reloaded, Setup, Status,
    Tree,
};

use crate::format::{Answer, Event, Frame, Header, Node};
use crate::recording::Next;
use crate::stand_in::{Playback, Shared, StandIn};
use crate::verdict::{describe_answer, describe_event};
use crate::{Agreement, Divergence, Error, Recording, Verdict, lock};

/// A tree whose clock and leaves follow a [`Recording`].
pub struct Replay {
    recording: Recording,
    /// Read ahead, so that observers that are attached before it find the clock at its time.
    first: Option<Next>,
    origin: Duration,
    tree: Tree,
    playback: Shared,
    so_far: Agreement,
    verdict: Option<Verdict>,
    /// For the edits in the recording.
    registry: Registry,
    reloaded: Option<Reloaded>,
}

impl Recording {
    /// Prepares to rerun the recorded tree. `registry` needs all its nodes but the recorded leaves.
    pub fn replay(self, registry: Registry) -> Result<Replay, Error> {
        let document = self.document()?;
        self.replay_against(registry, document, None)
    }

    /// Prepares to rerun an edited tree: `tree` of `document`, else the one with the recorded
    /// tree's ID, else the main one.
    pub fn replay_against(
        mut self,
        registry: Registry,
        document: Document,
        tree: Option<&str>,
    ) -> Result<Replay, Error> {
        let recorded_texts = self.header.files.iter().map(|file| file.text.as_str());
        let same_texts = document.sources().iter().map(|source| source.text()).eq(recorded_texts);
        let blueprint = load(&self.header, registry.clone(), document, tree)?;
        let is_edited = !same_texts || blueprint.tree_id() != self.header.tree;
        let mut playback = Playback::default();
        playback.follow(self.header.nodes.clone(), &blueprint);
        let shape = |node: &Node| (node.id.clone(), node.parent);
        let same_shape = playback.nodes.iter().map(shape).eq(self.header.nodes.iter().map(shape));

        let first = self.next()?;
        let origin = if let Next::Frame(frame) = &first { frame.time() } else { Duration::ZERO };
        playback.now = origin;
        let playback = Shared(Arc::new(Mutex::new(playback)));
        let tree = blueprint.instantiate_with(|setup, _| Ok(playback.stand_in(setup)))?;
        let mut tree = tree.with_clock(playback.clone());
        tree.observe(playback.clone());
        let so_far = Agreement::new(same_shape, is_edited);
        let (recording, first, verdict, reloaded) = (self, Some(first), None, None);
        Ok(Replay { recording, first, origin, tree, playback, so_far, verdict, registry, reloaded })
    }
}

impl Replay {
    /// The tree, to attach observers to and to read entries from.
    pub fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    /// What an edit has done in the last step, if one took over. Observers need attaching anew then.
    pub fn take_reloaded(&mut self) -> Option<Reloaded> {
        self.reloaded.take()
    }

    /// Gives up the tree. Dropping one that a cut or a divergence has left running halts it.
    pub fn into_tree(self) -> Tree {
        self.tree
    }

    /// Replays all that is left.
    pub fn run(&mut self) -> Result<Verdict, Error> {
        loop {
            if let Some(verdict) = self.step()? {
                return Ok(verdict);
            }
        }
    }

    /// Replays one tick or halt. There is a verdict once the recording ends or the tree diverges.
    pub fn step(&mut self) -> Result<Option<Verdict>, Error> {
        if self.verdict.is_none() {
            self.verdict = match self.first.take().map_or_else(|| self.recording.next(), Ok)? {
                Next::Frame(frame) => self.play(frame).err().map(Verdict::Diverged),
                Next::End => Some(Verdict::Same(self.so_far.clone())),
                Next::Cut => Some(Verdict::Same(Agreement { is_cut: true, ..self.so_far.clone() })),
            };
        }
        Ok(self.verdict.clone())
    }

    fn play(&mut self, mut frame: Frame) -> Result<(), Divergence> {
        let (writes, is_tick) = (mem::take(&mut frame.writes), frame.tick.is_some());
        let halt = if frame.abort { Tree::abort } else { Tree::halt };
        let was_halted = self.tree.is_cleaning_up() && self.so_far.ending != Ok(Status::Running);
        let (resume, edit, took_over) = (frame.resume.take(), frame.edit.take(), frame.took_over);
        self.tree.assume_saved(frame.saved);
        self.so_far.ticks += u64::from(is_tick);
        self.so_far.time = frame.time().saturating_sub(self.origin);
        let mut playback = lock(&self.playback.0);
        playback.begin(frame);
        for write in &writes {
            let blackboard = self.tree.blackboard_mut();
            let Some(entry) = write.entry(&playback.scopes, blackboard) else { continue };
            write.apply(entry, blackboard).map_err(|error| {
                let recorded = format!("`{}` is written from outside", write.key);
                self.diverge(recorded, format!("that is an error: {error}"), None)
            })?;
        }
        drop(playback);
        let result = is_tick.then(|| Answer::of(self.tree.tick().as_ref().copied()));
        if let Some(checkpoint) = resume {
            let resumed = self.tree.resume(&checkpoint);
            resumed
                .map_err(|why| self.diverge("the run is resumed".into(), why.to_string(), None))?;
        } else if let Some(edit) = &edit {
            let diverge = |this: &Self, why| this.diverge("the tree is edited".into(), why, None);
            if self.offer(edit).map_err(|why| diverge(self, why.to_string()))? != took_over {
                return Err(diverge(self, "the tree takes it otherwise".into()));
            }
        } else if !is_tick && let Err(error) = halt(&mut self.tree) {
            log::warn!("while halting: {error}");
        }
        let mut playback = lock(&self.playback.0);
        self.compare(&playback, result.as_ref())?;
        let is_transition = |event: &&Event| event.as_call().is_none();
        self.so_far.transitions += playback.events.iter().filter(is_transition).count() as u64;
        if let Some(edit) = &edit {
            if took_over {
                playback.follow(edit.nodes.clone(), self.tree.blueprint());
            }
        } else if !was_halted && (is_tick || self.so_far.ticks > 0) {
            self.so_far.note_ending(result);
        }
        Ok(())
    }

    /// Tells whether the edit has taken over.
    fn offer(&mut self, edit: &Header) -> Result<bool, Error> {
        let blueprint = load(edit, self.registry.clone(), edit.document()?, None)?;
        let hook = |setup: &mut Setup, _: &Definition| Ok(self.playback.stand_in(setup));
        let edit = self.tree.reloader().prepare_with(&blueprint, hook)?;
        // An error in a halt is among the events that are compared.
        let Ok(Reload::Done(reloaded)) = self.tree.reload(edit) else { return Ok(false) };
        self.reloaded = Some(reloaded);
        Ok(true)
    }

    fn compare(&self, playback: &Playback, result: Option<&Answer>) -> Result<(), Divergence> {
        let counts = |event: &&Event| self.so_far.same_shape || event.as_call().is_some();
        let mut recorded = playback.recorded.events.iter().filter(counts);
        let mut now = playback.events.iter().filter(counts);
        let (was, is) = loop {
            match (recorded.next(), now.next()) {
                (Some(Event::Call(was)), Some(Event::Call(is)))
                    if playback.asks_the_same(was, is) => {}
                (Some(was @ Event::Transition(..)), Some(is)) if was == is => {}
                pair => break pair,
            }
        };
        let same_result = match (&playback.recorded.result, result) {
            (Some(Answer::Error(_)), Some(Answer::Error(_))) => true,
            (was, is) => was.as_ref() == is,
        };
        if was.is_none() && is.is_none() && same_result {
            return Ok(());
        }
        let describe = |event: Option<&Event>, nodes, result: Option<&Answer>| match event {
            Some(event) => describe_event(event, nodes, result),
            None => describe_answer(result),
        };
        Err(self.diverge(
            describe(was, &playback.recorded_nodes, playback.recorded.result.as_ref()),
            describe(is, &playback.nodes, result),
            is.map(Event::node),
        ))
    }

    fn diverge(&self, recorded: String, replayed: String, node: Option<u32>) -> Divergence {
        let node = node.and_then(|uid| self.tree.blueprint().node(uid));
        let span = node.map(|node| node.span().clone());
        Divergence { tick: self.so_far.ticks, time: self.so_far.time, recorded, replayed, span }
    }
}

/// Loads the tree with a leaf of the recorded ports in the place of each recorded node.
fn load(
    header: &Header,
    mut registry: Registry,
    mut document: Document,
    tree: Option<&str>,
) -> Result<Blueprint, Error> {
    let mut by_id = BTreeMap::<&str, Vec<&Node>>::new();
    header.nodes.iter().for_each(|node| by_id.entry(&node.id).or_default().push(node));
    let models = Document::from_sources([("the recording's models", &*header.models)])?;
    for model in models.models().filter(|model| model.kind == NodeKind::SubTree) {
        document.add_model(model.clone());
    }
    for (id, nodes) in by_id {
        let further: BTreeSet<_> = nodes.iter().filter_map(|node| node.model.as_deref()).collect();
        // The first rule that matches counts, so the ID's own model comes last.
        for model in further.into_iter().chain([id]).filter_map(|name| models.model(name)) {
            substitute(&mut registry, model, id, &nodes);
        }
    }
    for (name, &value) in &header.enums {
        registry.add_enum(name, value);
    }
    // An edit may bring in the first node whose rule depends on the release.
    let has_rule = |node: &Node| registry.get(&node.id).is_some_and(Definition::is_by_distro);
    if header.distro.is_some() || header.nodes.iter().any(has_rule) {
        registry.set_distro(header.distro.as_deref());
    }
    let tree = tree.or(Some(&*header.tree).filter(|id| document.tree(id).is_some()));
    Ok(registry.load(&document, tree)?)
}

/// A model may be that of only some `nodes` of one ID. Those are known by their paths, and by names
/// that no other has, which outlast an edit.
fn substitute(registry: &mut Registry, model: &NodeModel, id: &str, nodes: &[&Node]) {
    let is_meant = |node: &&Node| node.recorded && node.model.as_deref().unwrap_or(id) == model.id;
    let (meant, others): (Vec<&Node>, Vec<&Node>) = nodes.iter().copied().partition(is_meant);
    let paths: BTreeSet<_> = meant.iter().map(|node| node.path.clone()).collect();
    let mut names: BTreeSet<_> = meant.iter().map(|node| node.name.clone()).collect();
    for shared in others.iter().map(|node| node.name.as_str()).chain([id]) {
        names.remove(shared);
    }
    let is_every = model.id == id && nodes.iter().all(|node| node.recorded);
    // It is never built, since a stand-in takes its place.
    let build = |_: &mut Setup| Err::<StandIn, _>(tickwood::Error::other("it is only recorded"));
    let mut leaf = Definition::try_leaf(model.ports.iter().map(Port::from_model).collect(), build);
    if model.kind == NodeKind::Condition {
        leaf.as_condition();
    }
    if meant.iter().any(|node| node.errors_as_failure) {
        leaf.errors_as_failure();
    }
    let own_id = id.to_owned();
    let matches = move |id: &str, name: &str, path: &str| {
        id == own_id && (is_every || paths.contains(path) || names.contains(name))
    };
    registry.substitute(matches, leaf);
}
