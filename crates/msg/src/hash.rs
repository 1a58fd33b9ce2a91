//! The hashes by which ROS 2 nodes, from Iron on, tell versions of a type apart (REP 2011).

use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::interfaces::Interfaces;
use crate::types::{Base, Field, MessageType, Shape, Type};

impl Interfaces {
    /// The hash, such as `RIHS01_9c45…`, of a type that travels on the wire: a message, or a part
    /// of a service or an action, such as `pkg/srv/Name_Request` or `pkg/action/Name_FeedbackMessage`.
    pub fn type_hash(&mut self, name: &str) -> Result<String, Error> {
        let message = self.wire_type(name)?;
        let mut nested = BTreeMap::new();
        collect_nested(&message, &mut nested);
        let nested: Vec<_> = nested.into_values().map(describe).collect();
        let (own, nested) = (describe(&message), nested.join(", "));
        let text =
            format!(r#"{{"type_description": {own}, "referenced_type_descriptions": [{nested}]}}"#);
        Ok(format!("RIHS01_{:x}", Sha256::digest(text)))
    }

    fn wire_type(&mut self, name: &str) -> Result<Arc<MessageType>, Error> {
        let short = name.rfind('/').unwrap_or(0);
        let (interface, part) =
            name.split_at(name[short..].find('_').map_or(name.len(), |at| short + at));
        let sections = self.get(interface)?.sections().to_vec();
        let mut nested =
            |name| Ok::<_, Error>(Base::Message(self.get(name)?.sections()[0].clone()));
        let id = ("goal_id", nested("unique_identifier_msgs/msg/UUID")?);
        let section = |section: &Arc<MessageType>| Base::Message(section.clone());
        let fields = match (part, &sections[..]) {
            ("_SendGoal_Request", [goal, _, _]) => vec![id, ("goal", section(goal))],
            ("_SendGoal_Response", [_, _, _]) => {
                vec![("accepted", Base::Bool), ("stamp", nested("builtin_interfaces/msg/Time")?)]
            }
            ("_GetResult_Request", [_, _, _]) => vec![id],
            ("_GetResult_Response", [_, result, _]) => {
                vec![("status", Base::Int { bits: 8, signed: true }), ("result", section(result))]
            }
            ("_FeedbackMessage", [_, _, feedback]) => vec![id, ("feedback", section(feedback))],
            _ => {
                let found = sections.into_iter().find(|section| section.name == name);
                return found
                    .ok_or_else(|| Error::new(format!("`{interface}` has no part `{part}`")));
            }
        };
        let fields = fields.into_iter().map(|(name, base)| plain_field(name, base)).collect();
        let (name, (names, constants)) = (name.to_owned(), Default::default());
        Ok(Arc::new(MessageType { name, fields, names, constants, weight: 1, depth: 1 }))
    }
}

fn plain_field(name: &str, base: Base) -> Field {
    let (name, ty) = (name.into(), Type::single(base));
    Field { name, ty, is_octet: false, value: None, comment: String::new() }
}

fn collect_nested<'a>(message: &'a MessageType, all: &mut BTreeMap<&'a str, &'a MessageType>) {
    for field in &message.fields {
        if let Base::Message(nested) = &field.ty.base
            && all.insert(&nested.name, nested).is_none()
        {
            collect_nested(nested, all);
        }
    }
}

/// The exact text that ROS 2 hashes. Names are identifiers, and so need no escaping.
fn describe(message: &MessageType) -> String {
    let byte = Base::Int { bits: 8, signed: false };
    let filler = [plain_field("structure_needs_at_least_one_member", byte)];
    let fields = if message.fields.is_empty() { &filler[..] } else { &message.fields };
    let fields: Vec<_> = fields.iter().map(describe_field).collect();
    format!(r#"{{"type_name": "{}", "fields": [{}]}}"#, message.name, fields.join(", "))
}

/// The numbers are those of `type_description_interfaces/msg/FieldType`.
fn describe_field(Field { name, ty, is_octet, .. }: &Field) -> String {
    let (base, bound, nested) = match &ty.base {
        Base::Message(nested) => (1, 0, nested.name.as_str()),
        Base::Int { .. } if *is_octet => (16, 0, ""),
        Base::Int { bits, signed } => (2 * bits.ilog2() - 4 + u32::from(!signed), 0, ""),
        Base::Float32 => (10, 0, ""),
        Base::Float64 => (11, 0, ""),
        Base::Bool => (15, 0, ""),
        Base::Text { bound: None } => (17, 0, ""),
        Base::Text { bound: Some(bound) } => (21, *bound, ""),
    };
    let (id, capacity) = match ty.shape {
        Shape::Single => (base, 0),
        Shape::Array(length) => (base + 48, length),
        Shape::Sequence { bound: Some(bound) } => (base + 96, bound),
        Shape::Sequence { bound: None } => (base + 144, 0),
    };
    format!(
        r#"{{"name": "{name}", "type": {{"type_id": {id}, "capacity": {capacity}, "string_capacity": {bound}, "nested_type_name": "{nested}"}}}}"#
    )
}
