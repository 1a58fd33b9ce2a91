//! The ports that a type's fields become.

use std::collections::HashSet;
use std::sync::Arc;

use tickwood::{Direction, Input, Output, Port};
use tickwood_leaves::RESERVED_PORTS;

use super::entry::{loaded, received_as, stored};
use super::file::Rename;
use crate::error::hint;
use crate::syntax::is_identifier;
use crate::types::{Base, DURATION, Shape, Type};
use crate::{MessageType, Value, limits};

/// Nav2's result fields, which must not outlast the run that they describe.
const ERROR_FIELDS: [&str; 2] = ["error_code", "error_msg"];

/// A message that a node sends or receives, and its ports. A part follows the whole that it is in.
#[derive(Debug)]
pub(super) struct Section {
    pub(super) message: Arc<MessageType>,
    pub(super) fields: Vec<FieldPort>,
    direction: Direction,
    /// Whether it is a result or a response.
    is_answer: bool,
    is_feedback: bool,
}

#[derive(Clone, Debug)]
pub(super) struct FieldPort {
    pub(super) name: String,
    /// Empty for the whole message.
    pub(super) path: String,
    pub(super) ty: Type,
    /// The message that has the field, for its constants.
    owner: Arc<MessageType>,
    description: String,
    /// If there are any, the only words that the port takes, and what they stand for.
    words: Vec<(String, Value)>,
    default: Option<String>,
    pub(super) is_renamed: bool,
}

/// The port names of one node.
pub(super) struct Names(HashSet<String>);

/// The attributes that mean something to the node itself.
fn reserved() -> impl Iterator<Item = &'static str> {
    RESERVED_PORTS.into_iter().chain(["name", "ID"])
}

impl Names {
    pub(super) fn new() -> Self {
        Self(reserved().map(String::from).collect())
    }

    /// `name`, or else `prefix_name`.
    fn claim(&mut self, name: &str, prefix: &str) -> String {
        let mut name = name.to_owned();
        while !self.0.insert(name.clone()) {
            name = format!("{prefix}_{name}");
        }
        name
    }
}

/// Makes the ports of `(word, message, direction)`s, where a word is such as `goal`.
pub(super) fn sections<'a>(
    parts: impl Iterator<Item = (&'a str, &'a Arc<MessageType>, Direction)> + Clone,
    names: &mut Names,
) -> Vec<Section> {
    let mut sections: Vec<_> = parts
        .clone()
        .map(|(word, message, direction)| Section::new(word, message, direction, names))
        .collect();
    // Fields have the first choice of names.
    for (section, (word, message, _)) in
        sections.iter_mut().zip(parts).filter(|(section, _)| !section.fields.is_empty())
    {
        let (name, ty) = (names.claim(word, "whole"), Type::single(Base::Message(message.clone())));
        section.fields.insert(
            0,
            FieldPort::new(name, String::new(), ty, message, format!("The whole {word}.")),
        );
    }
    sections
}

impl Section {
    fn new(
        word: &str,
        message: &Arc<MessageType>,
        direction: Direction,
        names: &mut Names,
    ) -> Self {
        let mut allowance = limits::NESTED_PORTS;
        let nests = has_few_fields(message, &mut allowance);
        let mut fields = Vec::new();
        for index in 0..message.fields.len() {
            let path = message.fields[index].name.to_string();
            add_field(message, index, names.claim(&path, word), path, nests, &mut fields);
        }
        let (is_answer, is_feedback) = (matches!(word, "result" | "response"), word == "feedback");
        Self { message: message.clone(), fields, direction, is_answer, is_feedback }
    }

    /// What `field` gets when its node starts, if it tells of an error.
    pub(super) fn cleared(&self, field: &FieldPort) -> Option<Value> {
        let is_error = self.is_answer && ERROR_FIELDS.contains(&field.path.as_str());
        let at = self.message.position(&field.path).filter(|_| is_error)?;
        Some(self.message.fields[at].default_value())
    }

    pub(super) fn ports(&self) -> impl Iterator<Item = Port> {
        self.fields.iter().map(|field| {
            let port = field.typed(field.port(self.direction), self.direction);
            let port = match self.cleared(field) {
                Some(value) => port.cleared_to(value.to_json()),
                None if self.is_feedback => port.sometimes_written(),
                None => port,
            };
            // The node's own `failure_reason` passes on what a field of that name says.
            let is_passed_on =
                field.path == "failure_reason" && self.direction == Direction::Output;
            match reserved().any(|name| name == field.path) && !field.is_renamed && !is_passed_on {
                true => port.in_place_of(&field.path),
                false => port,
            }
        })
    }
}

fn has_few_fields(message: &MessageType, allowance: &mut usize) -> bool {
    let Some(left) = allowance.checked_sub(message.fields.len()) else { return false };
    *allowance = left;
    message
        .fields
        .iter()
        .filter_map(|field| field.ty.as_message())
        .all(|nested| has_few_fields(nested, allowance))
}

fn add_field(
    owner: &Arc<MessageType>,
    index: usize,
    name: String,
    path: String,
    nests: bool,
    ports: &mut Vec<FieldPort>,
) {
    let field = &owner.fields[index];
    let default =
        field.value.as_ref().map(|value| format!(" (default {value})")).unwrap_or_default();
    let description = format!("{}{default}", field.comment).trim_start().to_owned();
    ports.push(FieldPort::new(name.clone(), path.clone(), field.ty.clone(), owner, description));
    if let Some(nested) = field.ty.as_message().filter(|_| nests) {
        for (index, inner) in nested.fields.iter().enumerate() {
            let [name, path] = [&name, &path].map(|outer| format!("{outer}.{}", inner.name));
            add_field(nested, index, name, path, nests, ports);
        }
    }
}

/// Gives the port `rename.field` the name `name`.
pub(super) fn rename(
    sections: &mut [Section],
    name: &str,
    rename: &Rename,
    names: &mut Names,
) -> Result<(), String> {
    let all = sections.iter().flat_map(|section| &section.fields);
    let hint = hint(&rename.field, all.map(|field| field.name.as_str()));
    let mut all = sections.iter().flat_map(|section| &section.fields);
    let is_port = all.any(|field| field.name == rename.field);
    let mut all =
        sections.iter_mut().flat_map(|s| s.fields.iter_mut().zip(std::iter::repeat(s.direction)));
    let found =
        all.find(|(field, _)| *if is_port { &field.name } else { &field.path } == rename.field);
    let (field, direction) =
        found.ok_or_else(|| format!("there is no field `{}`{hint}", rename.field))?;
    names.0.remove(&field.name);
    if !is_identifier(name) || !names.0.insert(name.to_owned()) {
        return Err("the name is taken, or is no port's name".into());
    }
    if direction == Direction::Output && (rename.default.is_some() || !rename.values.is_empty()) {
        return Err("`values` and `default` are for inputs only".into());
    }
    let meaning = |(word, value): (&String, _)| {
        field
            .conform(value)
            .map(|value| (word.clone(), value))
            .map_err(|why| format!("`{word}`: {why}"))
    };
    field.words = rename.values.iter().map(meaning).collect::<Result<_, _>>()?;
    if let Some(default) = &rename.default {
        let text = match default {
            Value::Text(text) => text.clone(),
            Value::Message(_) => format!("json:{default}"),
            other => other.to_string(),
        };
        if !text.starts_with('{') {
            field
                .read(&tickwood::Value::Text(text.clone()))
                .map_err(|why| format!("the default: {why}"))?;
        }
        field.default = Some(text);
    }
    (field.name, field.is_renamed) = (name.to_owned(), true);
    Ok(())
}

impl FieldPort {
    fn new(
        name: String,
        path: String,
        ty: Type,
        owner: &Arc<MessageType>,
        description: String,
    ) -> Self {
        Self {
            name,
            path,
            ty,
            owner: owner.clone(),
            description,
            words: Vec::new(),
            default: None,
            is_renamed: false,
        }
    }

    /// The field's value, from the port's.
    pub(super) fn read(&self, given: &tickwood::Value) -> Result<Value, String> {
        if let Some(value) = received_as(given, &self.ty) {
            return Ok(value);
        }
        if self.words.is_empty() {
            return match (&self.ty.base, given.as_number()) {
                (Base::Text { .. }, Some(_)) => self.conform(&Value::Text(given.to_string())),
                _ => self.conform(&*loaded(given)?),
            };
        }
        let given = given.to_string();
        let meant = self.words.iter().find(|(word, _)| word.eq_ignore_ascii_case(given.trim()));
        meant.map(|(_, value)| value.clone()).ok_or_else(|| format!("expected {}", self.choices()))
    }

    pub(super) fn is_duration(&self) -> bool {
        self.ty.as_message().is_some_and(|message| message.name == DURATION)
    }

    fn conform(&self, value: &Value) -> Result<Value, String> {
        self.ty.conform(value, &self.owner.constants).map_err(|misfit| misfit.to_string())
    }

    fn choices(&self) -> String {
        self.words.iter().map(|(word, _)| format!("`{word}`")).collect::<Vec<_>>().join(" or ")
    }

    /// Lets a load find the type clashes of `port`, except where they depend on the value.
    fn typed(&self, port: Port, direction: Direction) -> Port {
        let field = self.clone();
        match (direction, &self.ty.base, self.ty.shape) {
            (Direction::Output, Base::Text { .. }, Shape::Single) => port,
            (Direction::Output, ..) => {
                port.writing_like(move || stored(&field.ty.example(), &field.ty))
            }
            (.., Shape::Array(_)) => port,
            _ if !self.words.is_empty() => port,
            _ => port.reading_only(move |value| field.read(value).is_ok()),
        }
    }

    fn port(&self, direction: Direction) -> Port {
        type Any = tickwood::Value;
        // Only for a port of texts is an empty attribute a value.
        let is_any_text =
            matches!((&self.ty.base, self.ty.shape), (Base::Text { bound: None }, Shape::Single));
        let field = self.clone();
        let parse = move |text: &str| {
            let literal = Any::Text(text.to_owned());
            field.read(&literal).map(|value| {
                if field.words.is_empty() { stored(&value, &field.ty) } else { literal }
            })
        };
        let name = self.name.as_str();
        let port = match (direction, self.is_renamed) {
            (Direction::Output, _) => {
                Port::of::<Output<Any>>(name).parsed_by(self.ty.to_string(), parse)
            }
            (_, true) if !self.words.is_empty() => {
                Port::of::<Input<Any>>(name).parsed_by("a choice", parse)
            }
            (_, true) if is_any_text => Port::of::<Input<String>>(name),
            (_, true) => Port::of::<Input<Any>>(name).parsed_by(self.ty.to_string(), parse),
            _ if is_any_text => Port::of::<Option<Input<String>>>(name),
            _ => Port::of::<Option<Input<Any>>>(name).parsed_by(self.ty.to_string(), parse),
        };
        let port = port.with_description(if self.words.is_empty() {
            self.description.clone()
        } else {
            self.choices()
        });
        self.default.iter().fold(port, Port::with_default)
    }
}
