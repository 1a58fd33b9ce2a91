//! The leaves and the clock of a replay, which do what the recording says.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwood::{
    Blackboard, Clock, Context, Error, Leaf, Observer, OrFail, Result, ScopeId, Setup, Status,
    Transition,
};

use crate::entries::{InputReader, are_same, entry_of};
use crate::format::{Answer, Call, Event, Frame, Hook, Node, has_calls};
use crate::lock;

/// One frame, as it was recorded and as it goes now.
#[derive(Default)]
pub(crate) struct Playback {
    pub(crate) recorded_nodes: Vec<Node>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) scopes: Vec<ScopeId>,
    pub(crate) recorded: Frame,
    pub(crate) events: Vec<Event>,
    /// How many of the recorded events have been passed.
    passed: usize,
    pub(crate) now: Duration,
}

impl Playback {
    /// Takes the first tree, or that of an edit. Its scopes have the IDs that they had in the recorded run.
    pub(crate) fn follow(&mut self, recorded_nodes: Vec<Node>, blueprint: &tickwood::Blueprint) {
        (self.recorded_nodes, self.nodes) =
            (recorded_nodes, blueprint.nodes().map(Node::of).collect());
        for scope in blueprint.scopes() {
            self.scopes.resize(self.scopes.len().max(scope.index() + 1), scope);
            self.scopes[scope.index()] = scope;
        }
    }

    pub(crate) fn begin(&mut self, frame: Frame) {
        self.now = frame.time();
        (self.recorded, self.passed) = (frame, 0);
        self.events.clear();
    }

    /// Whether two calls ask the same of the same leaf. An edit shifts the numbers of nodes, so
    /// leaves are known by ID and name.
    pub(crate) fn asks_the_same(&self, recorded: &Call, now: &Call) -> bool {
        let (was, is) =
            (Node::at(&self.recorded_nodes, recorded.node), Node::at(&self.nodes, now.node));
        (&was.id, &was.name, recorded.hook) == (&is.id, &is.name, now.hook)
            && are_same(&recorded.inputs, &now.inputs)
    }

    /// The next recorded call, if it asks what `call` does. After one that does not, none will.
    fn answer_to(&mut self, call: &Call) -> Option<Call> {
        let all = &self.recorded.events;
        let mut rest = all.iter().enumerate().skip(self.passed);
        let next = rest.find_map(|(index, event)| Some((index, event.as_call()?)));
        let next = next.filter(|(_, recorded)| self.asks_the_same(recorded, call));
        self.passed = next.map_or(all.len(), |(index, _)| index + 1);
        next.map(|(_, recorded)| recorded.clone())
    }
}

/// The [`Playback`], as the tree's clock and as its observer.
#[derive(Clone)]
pub(crate) struct Shared(pub(crate) Arc<Mutex<Playback>>);

impl Shared {
    /// What takes the place of a node whose calls are recorded.
    pub(crate) fn stand_in(&self, setup: &Setup) -> Option<Box<dyn Leaf>> {
        let leaf = || StandIn { playback: self.clone(), inputs: InputReader::default() };
        has_calls(setup.node()).then(|| Box::new(leaf()) as _)
    }
}

impl Clock for Shared {
    fn now(&self) -> Duration {
        lock(&self.0).now
    }
}

impl Observer for Shared {
    fn outlasts_reload(&self) -> bool {
        true
    }

    fn transition(&mut self, change: &Transition<'_>) {
        lock(&self.0).events.push(Event::of(change));
    }

    fn tick_ended(&mut self, _: Result<Status, &Error>, _: &Blackboard) {
        let mut playback = lock(&self.0);
        playback.now = playback.recorded.halt.map_or(playback.now, Duration::from_nanos);
    }
}

pub(crate) struct StandIn {
    playback: Shared,
    inputs: InputReader,
}

impl StandIn {
    fn call(&mut self, hook: Hook, cx: &mut Context) -> Result<Status> {
        let call = Call {
            node: cx.node().uid().get(),
            hook,
            inputs: Some(self.inputs.read(cx)),
            marked_running: false,
            writes: Vec::new(),
            reason: None,
            answer: Answer::Status(Status::Running),
        };
        let recorded = lock(&self.playback.0).answer_to(&call);
        if recorded.as_ref().is_some_and(|recorded| recorded.marked_running) {
            cx.mark_running();
        }
        let mut playback = lock(&self.playback.0);
        playback.events.push(Event::Call(call));
        // The replay has diverged. RUNNING brings the tick to an end with the least ado.
        let Some(recorded) = recorded else { return Ok(Status::Running) };
        for write in &recorded.writes {
            let entry = match &write.port {
                Some(name) => {
                    let port = cx.node().ports().find(|port| port.name() == name);
                    port.and_then(|port| entry_of(cx.node(), port))
                }
                None => write.entry(&playback.scopes, cx.blackboard_mut()),
            };
            entry.map_or(Ok(()), |entry| write.apply(entry, cx.blackboard_mut()))?;
        }
        drop(playback);
        recorded.reason.iter().for_each(|reason| cx.explain(reason));
        match recorded.answer {
            Answer::Status(status) => Ok(status),
            Answer::Error(cause) => Err(Error::other(cause)),
            Answer::Failed(cause) => Err(Error::other(cause)).or_fail(),
        }
    }
}

impl Leaf for StandIn {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        self.call(Hook::of_tick(cx.status()), cx)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.call(Hook::Halt, cx).map(drop)
    }

    /// After a resume it starts again only if the recorded leaf did.
    fn state(&mut self, _: &mut tickwood::State) {}
}
