//! The leaves that declarations become.

use std::sync::Arc;
use std::time::Duration;

use tickwood::{Context, Error, Input, Outcome, Output, PortValue, Result, Setup};
use tickwood_leaves::{ActionLeaf, PublisherLeaf, ServiceLeaf, SubscriberLeaf};
use tickwood_transport::cdr::Body;
use tickwood_transport::msgs::Time;
use tickwood_transport::{Bus, StopMessage, Untyped};

use super::entry::stored;
use super::ports::Section;
use crate::Value;

/// The text fields in which servers say why they failed, the most telling first.
const REASON_FIELDS: [&str; 9] = [
    "error_msg",
    "error_message",
    "error_string",
    "error_info",
    "failure_reason",
    "reason",
    "error",
    "message",
    "status_message",
];

/// Builds a message from the ports that a node was given.
pub(super) struct Sender {
    section: Arc<Section>,
    /// Each with its index in the section.
    inputs: Vec<(usize, Input<tickwood::Value>)>,
    /// The field that only the node's label gives, by its index in the section.
    labelled: Option<usize>,
}

impl Sender {
    pub(super) fn bind(section: &Arc<Section>, setup: &mut Setup) -> Self {
        let inputs =
            section.fields.iter().enumerate().filter_map(|(index, field)| match field.is_renamed {
                true => Some((index, setup.port(&field.name))),
                false => Some(index).zip(setup.port::<Option<_>>(&field.name)),
            });
        let inputs: Vec<(_, Input<_>)> = inputs.collect();
        let is_given = |port: &str| setup.node().attributes().iter().any(|it| it.name == port);
        let labelled = inputs.iter().find_map(|(index, input)| {
            let field = &section.fields[*index];
            (!field.is_renamed && !is_given(&field.name) && input.entry().is_none())
                .then_some(*index)
        });
        Self { inputs, labelled, section: section.clone() }
    }

    fn value(&mut self, cx: &Context) -> Result<Value> {
        let mut message = self.section.message.default_value();
        for (index, input) in &mut self.inputs {
            let field = &self.section.fields[*index];
            // A label does not replace the name that a whole message has brought.
            if self.labelled == Some(*index)
                && message.get(&field.path) != self.section.message.default_value().get(&field.path)
            {
                continue;
            }
            let entry = input.entry().and_then(|entry| cx.blackboard().entry(entry));
            // An entry of Rust's `Duration` holds milliseconds, where a plain number is seconds.
            let with_unit = entry
                .filter(|entry| {
                    field.is_duration() && entry.type_name() == Some(Duration::type_name())
                })
                .and_then(|entry| {
                    Some(tickwood::Value::Text(format!("{}ms", entry.value()?.as_number()?)))
                });
            let value = field
                .read(with_unit.as_ref().unwrap_or(input.get(cx)?))
                .map_err(|why| Error::other(format!("port `{}`: {why}", field.name)))?;
            match message.get_mut(&field.path) {
                Some(part) => *part = value,
                None => message = value,
            }
        }
        Ok(message)
    }

    fn encode(&self, message: &Value) -> Result<Body> {
        self.section.message.body_of(message).map_err(Error::other)
    }

    fn body(&mut self, cx: &Context) -> Result<Body> {
        let message = self.value(cx)?;
        self.encode(&message)
    }

    /// How often each entry that it reads has been written.
    fn writes<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = u64> + 'a {
        let entries =
            self.inputs.iter().filter_map(|(_, input)| cx.blackboard().entry(input.entry()?));
        entries.map(|entry| entry.sequence())
    }
}

/// Writes a message to the ports that a node was given.
pub(super) struct Receiver {
    section: Arc<Section>,
    outputs: Vec<(usize, Output<tickwood::Value>)>,
    bus: Bus,
    ros_name: String,
    /// Why the server failed, by the last result or response.
    reason: Option<String>,
}

impl Receiver {
    pub(super) fn bind(
        section: &Arc<Section>,
        bus: &Bus,
        ros_name: &str,
        setup: &mut Setup,
    ) -> Self {
        let outputs = section.fields.iter().map(|field| setup.port::<Output<_>>(&field.name));
        let outputs = outputs.enumerate().filter(|(_, output)| output.entry().is_some()).collect();
        Self {
            section: section.clone(),
            outputs,
            bus: bus.clone(),
            ros_name: ros_name.to_owned(),
            reason: None,
        }
    }

    fn decode(&self, body: &Body) -> Option<Value> {
        let decoded = self.section.message.decode(body.reader());
        decoded
            .map_err(|error| self.bus.transport().dropped(&self.ros_name, &error.to_string()))
            .ok()
    }

    fn write(&self, message: &Value, cx: &mut Context) -> Result<()> {
        self.outputs.iter().try_for_each(|(index, output)| {
            let field = &self.section.fields[*index];
            output.set(cx, stored(message.get(&field.path).unwrap_or(message), &field.ty))
        })
    }

    /// Writes a result or a response. It means FAILURE if it is malformed, or `success` is false.
    fn conclude(&mut self, body: &Body, cx: &mut Context) -> Result<Outcome> {
        let Some(message) = self.decode(body) else { return Ok(Outcome::Failure) };
        self.write(&message, cx)?;
        self.reason = self.reason_in(&message);
        Ok((message.get("success") != Some(&Value::Bool(false))).into())
    }

    /// The server's words, or else its error code, with the name that the type has for it.
    fn reason_in(&self, message: &Value) -> Option<String> {
        let words = REASON_FIELDS.iter().find_map(|field| match message.get(field) {
            Some(Value::Text(text)) if !text.is_empty() => Some(text.clone()),
            _ => None,
        });
        words.or_else(|| {
            let code = message
                .get("error_code")
                .filter(|code| matches!(code, Value::Int(int) if *int != 0))?;
            let mut constants = self.section.message.constants.iter();
            Some(match constants.find(|constant| constant.value.as_ref() == Some(code)) {
                Some(constant) => format!("the server reported error {code} ({})", constant.name),
                None => format!("the server reported error {code}"),
            })
        })
    }

    fn clear_errors(&self, cx: &mut Context) -> Result<()> {
        for (index, output) in &self.outputs {
            if let Some(no_error) = self.section.cleared(&self.section.fields[*index]) {
                let no_error = stored(&no_error, &self.section.fields[*index].ty);
                output.set_at_next_run(cx, no_error.clone());
                output.set(cx, no_error)?;
            }
        }
        Ok(())
    }
}

pub(super) struct ActionNode {
    pub(super) goal: Sender,
    pub(super) result: Receiver,
    pub(super) feedback: Receiver,
    /// For a node that resends: the goal that it sent, and the writes that it has looked at.
    pub(super) sent: Option<(Option<Body>, Vec<u64>)>,
}

impl ActionLeaf for ActionNode {
    type Action = Untyped;

    fn goal(&mut self, cx: &mut Context) -> Result<Body> {
        let goal = self.goal.body(cx);
        self.result.clear_errors(cx)?;
        let goal = goal?;
        if let Some(sent) = &mut self.sent {
            *sent = (Some(goal.clone()), self.goal.writes(cx).collect());
        }
        Ok(goal)
    }

    fn is_outdated(&mut self, cx: &mut Context) -> Result<bool> {
        let Some((sent, writes)) = &mut self.sent else { return Ok(false) };
        if self.goal.writes(cx).eq(writes.iter().copied()) {
            return Ok(false);
        }
        *writes = self.goal.writes(cx).collect();
        Ok(Some(self.goal.body(cx)?) != *sent)
    }

    fn feedback(&mut self, feedback: Body, cx: &mut Context) -> Result<()> {
        self.feedback.decode(&feedback).map_or(Ok(()), |message| self.feedback.write(&message, cx))
    }

    fn result(&mut self, result: Body, cx: &mut Context) -> Result<Outcome> {
        self.result.conclude(&result, cx)
    }

    fn failure_reason(&mut self) -> Option<String> {
        self.result.reason.take()
    }
}

pub(super) struct ServiceNode {
    pub(super) request: Sender,
    pub(super) response: Receiver,
}

impl ServiceLeaf for ServiceNode {
    type Service = Untyped;

    fn request(&mut self, cx: &mut Context) -> Result<Body> {
        let request = self.request.body(cx);
        self.response.clear_errors(cx).and(request)
    }

    fn response(&mut self, response: Body, cx: &mut Context) -> Result<Outcome> {
        self.response.conclude(&response, cx)
    }

    fn failure_reason(&mut self) -> Option<String> {
        self.response.reason.take()
    }
}

pub(super) struct PublisherNode {
    pub(super) message: Sender,
    pub(super) bus: Bus,
}

impl PublisherLeaf for PublisherNode {
    type Message = Body;

    fn message(&mut self, cx: &mut Context) -> Result<Body> {
        let mut message = self.message.value(cx)?;
        stamp(&mut message, self.bus.now().into());
        self.message.encode(&message)
    }
}

/// Receivers discard what seems old, so a header without a stamp gets the present time.
fn stamp(message: &mut Value, now: Time) {
    if let Some(Value::Message(stamp)) = message.get_mut("header.stamp")
        && let [Value::Int(sec @ 0), Value::Int(nanosec @ 0)] = &mut stamp.values[..]
    {
        (*sec, *nanosec) = (now.sec.into(), now.nanosec.into());
    }
}

/// Follows any message of `section` but `stop` itself with `stop`.
pub(super) fn stop_message(section: Arc<Section>, stop: Value) -> StopMessage {
    Arc::new(move |command, now| {
        let (mut command, mut stop) =
            (section.message.decode(command.reader()).ok()?, stop.clone());
        stamp(&mut stop, now.into());
        if let (Some(header), Some(same)) = (command.get_mut("header"), stop.get("header")) {
            header.clone_from(same);
        }
        (command != stop).then(|| section.message.body_of(&stop).ok())?
    })
}

impl SubscriberLeaf for Receiver {
    type Message = Value;

    fn message(&mut self, message: &Value, cx: &mut Context) -> Result<Outcome> {
        self.write(message, cx).map(|()| Outcome::Success)
    }
}
