//! Nav2's literals: all the fields of a message, however nested, in order and between semicolons.
//! A time stamp is one cell of nanoseconds, and a list of messages at the end takes what is left.

use std::str::Split;

use crate::types::{Base, DURATION, MessageType, Shape, TIME, Type};
use crate::{Fields, Value};

type Cells<'a> = Split<'a, char>;

/// The message whose cells `text` has, if they are as many as it takes. They are not yet checked.
pub(crate) fn message(message: &MessageType, text: &str) -> Option<Value> {
    let mut cells = text.split(';');
    fields(message, true, &mut cells).filter(|_| is_used_up(&cells))
}

/// The same for a list of such messages.
pub(crate) fn list(item: &MessageType, text: &str) -> Option<Value> {
    items(item, &mut text.split(';'))
}

/// The cells that a message takes, for an error's text.
pub(crate) fn form(message: &MessageType) -> String {
    let last = message.fields.len().saturating_sub(1);
    let cells = message.fields.iter().enumerate().map(|(at, field)| {
        match (nested(&field.ty), listed(&field.ty).filter(|_| at == last)) {
            (Some(nested), _) => form(nested),
            (_, Some(item)) => format!("{};…", form(item)),
            _ => field.name.to_string(),
        }
    });
    cells.collect::<Vec<_>>().join(";")
}

/// A `Time` or a `Duration`. Only `sec` has a sign.
pub(crate) fn time(nanoseconds: i128) -> Value {
    let (sec, nanosec) =
        (nanoseconds.div_euclid(1_000_000_000), nanoseconds.rem_euclid(1_000_000_000));
    Value::Message(Fields::from_iter([("sec", Value::Int(sec)), ("nanosec", Value::Int(nanosec))]))
}

/// A message that takes a cell for each of its fields.
fn nested(ty: &Type) -> Option<&MessageType> {
    let is_one_cell =
        |it: &MessageType| [TIME, DURATION].contains(&it.name()) || it.fields.is_empty();
    ty.as_message().map(|message| &**message).filter(|message| !is_one_cell(message))
}

/// The item of a list of messages.
pub(crate) fn listed(ty: &Type) -> Option<&MessageType> {
    match &ty.base {
        Base::Message(item) if ty.shape != Shape::Single && !item.fields.is_empty() => Some(item),
        _ => None,
    }
}

fn fields(message: &MessageType, is_at_end: bool, cells: &mut Cells) -> Option<Value> {
    let values = message.fields.iter().enumerate().map(|(at, field)| {
        let is_at_end = is_at_end && at + 1 == message.fields.len();
        match (nested(&field.ty), listed(&field.ty).filter(|_| is_at_end)) {
            (Some(nested), _) => fields(nested, is_at_end, cells),
            (_, Some(item)) => items(item, cells),
            _ => cell(field.ty.as_message().map(|message| message.name()), cells),
        }
    });
    values.collect::<Option<_>>().map(|values| message.with(values))
}

fn items(item: &MessageType, cells: &mut Cells) -> Option<Value> {
    let mut items = Vec::new();
    while !is_used_up(cells) {
        items.push(match item.name() {
            TIME | DURATION => cell(Some(item.name()), cells)?,
            _ => fields(item, false, cells)?,
        });
    }
    Some(Value::List(items.into()))
}

fn cell(message_name: Option<&str>, cells: &mut Cells) -> Option<Value> {
    let cell = cells.next()?;
    let stamp = cell.trim().parse().ok().filter(|_| message_name == Some(TIME));
    Some(stamp.map_or_else(|| Value::Text(cell.to_owned()), time))
}

/// A semicolon may follow the last cell.
fn is_used_up(cells: &Cells) -> bool {
    let mut rest = cells.clone();
    rest.next().is_none_or(|cell| cell.trim().is_empty()) && rest.next().is_none()
}
