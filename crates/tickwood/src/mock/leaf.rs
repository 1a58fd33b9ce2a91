//! The node that acts out a [`Mock`].

use std::{sync::Arc, time::Duration};

use serde_json::Map;

use super::{Call, CallKind, Calls, Mock};
use crate::{
    Context, Direction, Error, ErrorKind, Json, Leaf, PortInfo, PortValue, Result, Script, Setup,
    State, Status, Value, script::Parsed, structure::Bound,
};

pub(super) struct MockLeaf {
    mock: Arc<Mock>,
    /// How many of the node's ports its model declares. They come first.
    modelled: usize,
    calls: Calls,
    script: Option<Script>,
    on_success: Option<Script>,
    on_failure: Option<Script>,
    post: Option<Script>,
    next: usize,
    ready_at: Option<Duration>,
}

/// Compiles a script, already validated, in which the statuses have names.
fn compile(text: &Option<String>, setup: &mut Setup) -> Option<Script> {
    let text = text.as_ref()?;
    let mut enums = (*setup.blackboard_mut().enums).clone();
    enums.extend(Status::ALL.map(|status| (status.to_string(), status as i64)));
    let parsed = Parsed::new(text, &enums).ok()?;
    let entries: Vec<_> =
        parsed.entries(&mut setup.runtime.blackboard, setup.node.scope()).collect();
    Some(parsed.bind(&entries))
}

/// Writes `value` to the port called `port` of the node being ticked, as a mock does: converted to
/// the port's type, and not at all if the port has no entry.
///
/// # Errors
/// The value is not of the port's type, or not of its entry's.
pub fn write_output(cx: &mut Context, port: &str, value: &Json) -> Result<()> {
    let found = cx.node().ports().find(|candidate| candidate.name() == port);
    let Some((&Bound::Entry(key), fixed)) = found.map(|found| (found.bound, found.port.fixed))
    else {
        return Ok(());
    };
    let value = fixed.map_or_else(|| Value::from_json(value), |fixed| fixed.read_json(value));
    let value = value.map_err(|why| Error::from(ErrorKind::Invalid(why)));
    let written = value.and_then(|value| cx.blackboard_mut().store(key, value, fixed));
    written.map_err(|error| error.in_port(port))
}

fn read_input(port: PortInfo<'_>, cx: &Context) -> Option<Json> {
    let value = match port.bound {
        Bound::Literal(literal) => &literal.value,
        Bound::Entry(key) => cx.blackboard().value(key.entry)?,
        _ => return None,
    };
    match port.port.fixed {
        Some(fixed) => fixed.convert(value).ok().map(|value| value.to_json()),
        None => Some(value.to_json()),
    }
}

impl MockLeaf {
    pub(super) fn new(mock: Arc<Mock>, modelled: usize, calls: Calls, setup: &mut Setup) -> Self {
        Self {
            script: compile(&mock.script, setup),
            on_success: compile(&mock.on_success, setup),
            on_failure: compile(&mock.on_failure, setup),
            post: compile(&mock.post, setup),
            mock,
            modelled,
            calls,
            next: 0,
            ready_at: None,
        }
    }

    fn inputs(&self, cx: &Context) -> Map<String, Json> {
        let inputs = cx
            .node()
            .ports()
            .take(self.modelled)
            .filter(|port| port.direction() != Direction::Output);
        inputs.map(|port| (port.name().to_owned(), read_input(port, cx).into())).collect()
    }

    fn act(&mut self, cx: &mut Context) -> Result<Status> {
        let mock = &*self.mock;
        if cx.status() != Status::Running {
            self.ready_at =
                mock.delay.map(|delay| cx.now().saturating_add(Duration::from_millis(delay)));
        }
        if self.ready_at.is_some_and(|ready_at| cx.poll_until(ready_at).is_pending()) {
            return Ok(Status::Running);
        }
        self.ready_at = None;
        let step = mock.statuses.get(self.next);
        self.next = (self.next + 1) % mock.statuses.len().max(1);
        let status = match (step, &self.script) {
            (Some(step), _) => step.status,
            (None, Some(script)) => {
                let result = script.evaluate(cx.blackboard_mut())?.to();
                result
                    .map_err(|why| Error::from(ErrorKind::Invalid(why)).in_script(script.text()))?
            }
            (None, None) => {
                let come = mock.from.iter().take_while(|(from, _)| {
                    cx.poll_until(Duration::from_millis(**from)).is_ready()
                });
                come.last().map_or(Status::Running, |(_, status)| *status)
            }
        };
        let usual = mock.outputs.iter().filter(|_| status == Status::Success);
        for (port, value) in usual.chain(step.into_iter().flat_map(|step| &step.outputs)) {
            write_output(cx, port, value)?;
        }
        let scripts = match status {
            Status::Running => [&None, &None],
            Status::Success => [&self.on_success, &self.post],
            Status::Failure => [&self.on_failure, &self.post],
            _ => [&None, &self.post],
        };
        scripts.into_iter().flatten().try_for_each(|script| script.run(cx.blackboard_mut()))?;
        Ok(status)
    }
}

impl Leaf for MockLeaf {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        if self.mock.keeps_result && cx.status().is_finished() {
            return Ok(cx.status());
        }
        if !self.calls.is_recording() {
            return self.act(cx);
        }
        let kind = if cx.status() == Status::Running { CallKind::Running } else { CallKind::Start };
        let inputs = self.inputs(cx);
        let result = self.act(cx);
        self.calls.push(Call {
            status: result.as_ref().ok().copied(),
            inputs,
            ..Call::new(cx.node(), kind)
        });
        result
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.ready_at = None;
        // A sensor is halted to start it afresh, while its node goes on.
        if self.calls.is_recording() && cx.node().sensor_answers().is_none() {
            self.calls.push(Call::new(cx.node(), CallKind::Halt));
        }
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.field(&mut self.next);
        state.timer(&mut self.ready_at);
    }
}
