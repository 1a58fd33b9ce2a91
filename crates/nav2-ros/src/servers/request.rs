//! What actions and services share: the message that the inputs make, and the timeouts.

use std::time::Duration;

use tickwood::{Context, Json, Result, ScopeId, Status};

use super::RECOVERIES;
use crate::io::Io;
use crate::ports::{Kind, PortRow, input};

pub(super) const SERVER_NAME: PortRow =
    input("server_name", Kind::Text, "The action's name, if not the usual one.").field("");
pub(super) const SERVER_TIMEOUT: PortRow =
    input("server_timeout", Kind::Millis, "Milliseconds to wait for the server's first answer.")
        .field("");

/// The inputs that are fields of the message.
pub(super) fn fields(io: &Io) -> impl Iterator<Item = &PortRow> {
    io.rows().filter(|row| row.written.is_none() && !row.field.is_empty())
}

pub(super) fn field_mut<'a>(message: &'a mut Json, row: &PortRow) -> &'a mut Json {
    row.field.split('.').fold(message, |message, name| &mut message[name])
}

/// The message that the inputs make, or the name of a pose or of goals without which it makes no sense.
pub(super) fn read(io: &Io, cx: &Context) -> Result<Result<Json, &'static str>> {
    let mut message = Json::Object(Default::default());
    for row in fields(io) {
        match io.json(row.name, cx)? {
            Some(value) => *field_mut(&mut message, row) = value,
            None if row.is_required && row.kind != Kind::Path => return Ok(Err(row.name)),
            None => {}
        }
    }
    Ok(Ok(message))
}

/// The port's value, else the root entry of that name, else the stack's.
pub(super) fn server_timeout(io: &Io, cx: &Context) -> Result<Duration> {
    if let Some(own) = io.try_get(SERVER_TIMEOUT.name, cx)? {
        return Ok(own);
    }
    let shared = cx.blackboard().timeout(SERVER_TIMEOUT.name)?;
    Ok(shared.unwrap_or(io.stack.settings().server_timeout))
}

/// Counts a recovery, unless the node's `is_recovery` says that it is none.
pub(super) fn count_recovery(io: &Io, cx: &mut Context) -> Result<()> {
    let entry = cx.blackboard().find(ScopeId::ROOT, RECOVERIES);
    match entry.and_then(|entry| Some((entry.id(), entry.value()?.to::<i32>().ok()?))) {
        Some((entry, count)) if io.try_get("is_recovery", cx)? != Some(false) => {
            cx.blackboard_mut().set_entry(entry, count.saturating_add(1))
        }
        _ => Ok(()),
    }
}

/// Says why a node fails, but not the same thing twice in a row.
#[derive(Default)]
pub(super) struct Complaints(String);

impl Complaints {
    pub(super) fn fail(&mut self, server: &str, reason: String, cx: &mut Context) -> Status {
        cx.explain(&reason);
        if reason != self.0 {
            log::warn!("`{}` failed on `{server}`: {reason}", cx.node().path());
        }
        self.0 = reason;
        Status::Failure
    }
}
