//! Notes when each node starts, finishes and is halted.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Map;
use tickwood::{
    Binding, Blackboard, Direction, Json, NodeId, NodeInfo, Observer, PortInfo, PortValue, Status,
    Transition,
};

use crate::format::{Happening, Millis};

/// A run that goes past this is stopped, and fails.
pub(crate) const MAX_EVENTS: usize = 5_000_000;
/// The same, for the bytes of the inputs that it keeps.
pub(crate) const MAX_INPUT_BYTES: usize = 64 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) time: Millis,
    pub(crate) node: NodeId,
    pub(crate) what: Happening,
    /// For a start, the inputs that have a value.
    pub(crate) inputs: Option<Arc<Map<String, Json>>>,
}

#[derive(Default)]
pub(crate) struct Recorder {
    pub(crate) events: Vec<Event>,
    now: Duration,
    /// By node. Most nodes start again and again with the same inputs, which are then shared.
    last_inputs: Vec<Option<Arc<Map<String, Json>>>>,
    input_bytes: usize,
}

/// The ports that `node` is given to read.
pub(crate) fn inputs<'b>(node: NodeInfo<'b>) -> impl Iterator<Item = PortInfo<'b>> {
    node.ports().filter(|port| {
        port.direction() != Direction::Output
            && matches!(port.binding(), Binding::Literal(_) | Binding::Entry(_))
    })
}

impl Recorder {
    pub(crate) fn is_full(&self) -> bool {
        self.events.len() > MAX_EVENTS || self.input_bytes > MAX_INPUT_BYTES
    }

    fn note(&mut self, node: NodeInfo, what: Happening, inputs: Option<Arc<Map<String, Json>>>) {
        if !self.is_full() {
            self.events.push(Event { time: self.now.into(), node: node.uid(), what, inputs });
        }
    }

    fn read(&mut self, node: NodeInfo, blackboard: &Blackboard) -> Option<Arc<Map<String, Json>>> {
        let value = |port: PortInfo| match port.binding() {
            Binding::Literal(text) => Some(text.into()),
            Binding::Entry(entry) => Some(blackboard.entry(entry)?.value()?.to_json()),
            _ => None,
        };
        let values = inputs(node).filter_map(|port| Some((port.name().to_owned(), value(port)?)));
        let values = Some(values.collect::<Map<_, _>>()).filter(|values| !values.is_empty())?;
        let index = node.uid().index();
        self.last_inputs.resize(self.last_inputs.len().max(index + 1), None);
        let last = &mut self.last_inputs[index];
        if last.as_deref() != Some(&values) {
            let size = |value: &Json| value.to_string().len() + size_of::<(String, Json)>();
            self.input_bytes += values.values().map(size).sum::<usize>();
            *last = Some(Arc::new(values));
        }
        last.clone()
    }
}

impl Observer for Recorder {
    fn tick_started(&mut self, time: Duration, _: &Blackboard) {
        self.now = time;
    }

    fn transition(&mut self, transition: &Transition) {
        if (transition.from, transition.to) == (Status::Running, Status::Idle) {
            self.note(transition.node, Happening::Halt, None);
        }
    }

    fn follows_nodes(&self) -> bool {
        true
    }

    fn node_started(&mut self, node: NodeInfo, status: Status, blackboard: &Blackboard) {
        if status != Status::Running && !self.is_full() {
            let inputs = self.read(node, blackboard);
            self.note(node, Happening::Start, inputs);
        }
    }

    fn node_ended(&mut self, node: NodeInfo, result: Status, _: &Blackboard) {
        match result {
            Status::Success => self.note(node, Happening::Success, None),
            Status::Failure => self.note(node, Happening::Failure, None),
            Status::Skipped => self.note(node, Happening::Skip, None),
            Status::Idle | Status::Running => {}
        }
    }
}
