//! One node's ports, and its view of the robot.

use std::sync::Arc;

use tickwood::{Binding, Context, EntryId, Error, Json, Output, PortValue, Result, Setup, Value};
use tickwood_nav2::Distro;

use crate::data::{self, Data, Stored};
use crate::ports::{Kind, PortRow};
use crate::{Goals, Path, PoseStamped, Stack};

enum Slot {
    Absent,
    Literal(Value),
    Entry(EntryId),
    Output(Output<Value>),
}

/// A port that the release lacks reads as unset, and takes writes nowhere.
pub(crate) struct Io {
    pub(crate) stack: Stack,
    slots: Vec<(PortRow, Slot)>,
}

fn in_port(name: &str) -> impl Fn(String) -> Error {
    move |why| Error::other(format!("port `{name}`: {why}"))
}

impl Io {
    pub(crate) fn bind(stack: &Stack, rows: &[PortRow], setup: &mut Setup) -> Result<Self> {
        let mut slot = |row: &PortRow| -> Result<Slot> {
            let port = setup.node().ports().find(|port| port.name() == row.name);
            Ok(match port.map(|port| port.binding()) {
                _ if row.written.is_some() => Slot::Output(setup.port(row.name)),
                Some(Binding::Entry(entry)) => Slot::Entry(entry),
                Some(Binding::Literal(text)) => Slot::Literal(
                    row.kind.convert(&Value::Text(text.into())).map_err(in_port(row.name))?,
                ),
                _ => Slot::Absent,
            })
        };
        let slots = rows.iter().map(|row| Ok((*row, slot(row)?))).collect::<Result<_>>()?;
        Ok(Self { stack: stack.clone(), slots })
    }

    pub(crate) fn distro(&self) -> Distro {
        self.stack.distro()
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &PortRow> {
        self.slots.iter().map(|(row, _)| row)
    }

    fn slot(&self, name: &str) -> &Slot {
        self.slots.iter().find(|(row, _)| row.name == name).map_or(&Slot::Absent, |it| &it.1)
    }

    pub(crate) fn raw<'a>(&'a self, name: &str, cx: &'a Context) -> Option<&'a Value> {
        match self.slot(name) {
            Slot::Literal(value) => Some(value),
            Slot::Entry(entry) => cx.blackboard().entry(*entry)?.value(),
            _ => None,
        }
    }

    /// The port's value, or else that of the entry of the port's name.
    pub(crate) fn raw_or_entry<'a>(&'a self, name: &str, cx: &'a Context) -> Option<&'a Value> {
        self.raw(name, cx).or_else(|| cx.blackboard().find(cx.node().scope(), name)?.value())
    }

    /// A text that is known when the tree is built.
    pub(crate) fn literal(&self, name: &str) -> Option<&str> {
        match self.slot(name) {
            Slot::Literal(Value::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// How often the port's entry has been written.
    pub(crate) fn writes(&self, name: &str, cx: &Context) -> u64 {
        match self.slot(name) {
            Slot::Entry(entry) => cx.blackboard().entry(*entry).map_or(0, |it| it.sequence()),
            _ => 0,
        }
    }

    pub(crate) fn try_get<T: PortValue>(&self, name: &str, cx: &Context) -> Result<Option<T>> {
        self.raw(name, cx).map(Value::to).transpose().map_err(in_port(name))
    }

    /// As in Nav2, an input without a value is zero or empty.
    pub(crate) fn get<T: PortValue + Default>(&self, name: &str, cx: &Context) -> Result<T> {
        self.try_get(name, cx).map(Option::unwrap_or_default)
    }

    pub(crate) fn real(&self, name: &str, cx: &Context) -> Result<f64> {
        self.get(name, cx)
    }

    /// A text port's value, unless it is unset or empty.
    pub(crate) fn text(&self, name: &str, cx: &Context) -> Result<Option<String>> {
        Ok(self.try_get::<String>(name, cx)?.filter(|text| !text.is_empty()))
    }

    pub(crate) fn message<T: Data>(&self, name: &str, cx: &Context) -> Result<Option<Arc<T>>> {
        self.raw(name, cx).map(data::read).transpose().map_err(in_port(name))
    }

    pub(crate) fn pose(&self, name: &str, cx: &Context) -> Result<Arc<PoseStamped>> {
        self.message(name, cx).map(Option::unwrap_or_default)
    }

    pub(crate) fn path(&self, name: &str, cx: &Context) -> Result<Arc<Path>> {
        self.message(name, cx).map(Option::unwrap_or_default)
    }

    pub(crate) fn goals(&self, name: &str, cx: &Context) -> Result<Goals> {
        let goals = self.raw(name, cx).map(data::read_goals).transpose();
        goals.map(Option::unwrap_or_default).map_err(in_port(name))
    }

    pub(crate) fn json(&self, name: &str, cx: &Context) -> Result<Option<Json>> {
        let row = self.rows().find(|row| row.name == name);
        let value = row.zip(self.raw(name, cx)).map(|(row, value)| row.kind.convert(value));
        Ok(value.transpose().map_err(in_port(name))?.map(|value| value.to_json()))
    }

    pub(crate) fn set(&self, name: &str, cx: &mut Context, value: impl PortValue) -> Result<()> {
        match self.slot(name) {
            Slot::Output(output) => output.set(cx, value.into_value()),
            _ => Ok(()),
        }
    }

    pub(crate) fn set_message(&self, name: &str, cx: &mut Context, it: impl Data) -> Result<()> {
        self.set(name, cx, Stored::entry(it))
    }

    pub(crate) fn set_goals(&self, name: &str, cx: &mut Context, goals: Goals) -> Result<()> {
        self.set(name, cx, goals.into_entry(self.distro()))
    }

    /// Writes the field of `message` that belongs to the output `row`, if it has that field.
    pub(crate) fn set_field(&self, row: &PortRow, cx: &mut Context, message: &Json) -> Result<()> {
        let Some(json) = message.get(row.field) else { return Ok(()) };
        let value = match (row.kind, json["sec"].as_f64().zip(json["nanosec"].as_f64())) {
            (Kind::Real, Some((sec, nanosec))) => Ok(Value::Real(sec + nanosec / 1e9)),
            (Kind::Path, _) => serde::Deserialize::deserialize(json)
                .map(Stored::<Path>::entry)
                .map_err(|why| why.to_string()),
            _ => <Value as PortValue>::from_json(json),
        };
        self.set(row.name, cx, value.map_err(in_port(row.name))?)
    }

    /// The frame that the port `global_frame` or the settings give.
    pub(crate) fn global_frame(&self, cx: &Context) -> Result<String> {
        let given = self.text("global_frame", cx)?;
        Ok(given.unwrap_or_else(|| self.stack.settings().global_frame.clone()))
    }

    /// Where the robot was last seen in `frame`.
    pub(crate) fn robot_in(&self, frame: &str, cx: &Context) -> Result<Option<PoseStamped>> {
        let given = self.text("robot_base_frame", cx)?.or(self.text("robot_frame", cx)?);
        let base = given.as_ref().unwrap_or(&self.stack.settings().robot_base_frame);
        Ok(self.stack.transforms()?.pose_of(base, frame))
    }

    /// Where the robot was last seen in the global frame.
    pub(crate) fn robot(&self, cx: &Context) -> Result<Option<PoseStamped>> {
        self.robot_in(&self.global_frame(cx)?, cx)
    }
}
