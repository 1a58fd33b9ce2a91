//! Reads what an attribute gives a port: a key, a script or a literal.

use std::sync::Arc;

use tickwood_xml::{Attribute, Element, Severity, Span};

use super::template::{Reader, is_port};
use crate::{
    Diagnostic, Direction, Port, Value,
    declaration::Role,
    error::excerpt,
    script::Parsed,
    structure::{Argument, Literal},
    value::{number, unreadable},
};

/// The key in `{key}`; `port` itself for `{=}`.
pub(super) fn key_in<'a>(text: &'a str, port: &'a str) -> Option<&'a str> {
    match text.trim_matches(' ').strip_prefix('{')?.strip_suffix('}')? {
        "=" => Some(port),
        // BehaviorTree.CPP takes a JSON object for a key, which no one means.
        key if key.is_empty() || key.trim_start().starts_with('"') => None,
        key => Some(key),
    }
}

impl Reader<'_> {
    pub(super) fn argument(&mut self, element: &Element, port: &Port) -> Argument {
        let name = &port.model.name;
        let takes_text = port.role == Role::Value
            && port.parser.is_none()
            && port.fixed.is_none_or(|fixed| fixed.is_text());
        // Groot2 saves a port that was left blank as an empty attribute.
        let given = element.attribute(name).or_else(|| self.reserved_attribute(element, port));
        let given = given.filter(|given| takes_text || !given.value.trim().is_empty());
        let default =
            port.model.default.as_ref().filter(|default| !(port.advisory && default.is_empty()));
        let (text, span) = match (given, default) {
            (Some(given), _) => (given.value.as_str(), &given.value_span),
            (None, Some(default)) => {
                (default.as_str(), port.model.span.as_ref().unwrap_or(&element.span))
            }
            (None, None) => {
                if port.required {
                    let message = format!(
                        "`{}` needs the port `{name}`, and cannot read it when ticked",
                        element.id
                    );
                    self.findings
                        .push(Diagnostic::warning("missing-port", message).at(&element.span));
                }
                return Argument::Absent;
            }
        };
        let key = if text == "=" { Some(name.as_str()) } else { key_in(text, name) };
        match (port.role, key) {
            (Role::Value | Role::EntryRef, Some(key)) => {
                Argument::Key { name: key.to_owned(), declares: given.is_some() }
            }
            (Role::EntryName | Role::Code, Some(key)) => Argument::Indirect(key.to_owned()),
            (Role::EntryName | Role::EntryRef, None) => {
                Argument::Key { name: text.to_owned(), declares: false }
            }
            (Role::Code, None) => {
                self.script(text, span).map_or(Argument::Absent, Argument::Script)
            }
            (Role::Value, None) if port.model.direction == Direction::Output => {
                if given.is_some() && !text.trim().is_empty() {
                    let finding = Diagnostic::warning(
                        "output-literal",
                        format!("the output port `{name}` writes nowhere"),
                    );
                    self.findings.push(
                        finding
                            .at(span)
                            .with_help(format!("name an entry: `{{{}}}`", excerpt(text))),
                    );
                }
                Argument::Absent
            }
            (Role::Value, None) => self.literal(element, port, text, span),
        }
    }

    /// What gives a port that stands [in place of](Port::in_place_of) a reserved attribute.
    fn reserved_attribute<'e>(
        &mut self,
        element: &'e Element,
        port: &Port,
    ) -> Option<&'e Attribute> {
        let given = element.attribute(port.reserved_name.as_ref()?)?;
        let can_be_meant = match port.model.direction {
            Direction::Output => key_in(&given.value, "").is_some(),
            // Groot2 saves a node without a name under its ID.
            _ => !given.value.is_empty() && given.value != element.id,
        };
        if can_be_meant && is_port(given) {
            let message =
                format!("`{}` is reserved, and is not the field of that name", given.name);
            let finding = Diagnostic::warning("reserved-port", message).at(&given.name_span);
            self.findings
                .push(finding.with_help(format!("the field's port is `{}`", port.model.name)));
            return None;
        }
        can_be_meant.then_some(given)
    }

    fn literal(&mut self, element: &Element, port: &Port, text: &str, span: &Span) -> Argument {
        let written = Value::Text(text.to_owned());
        let named = self.registry.enums.get(text).map(|&int| Value::Int(int));
        let parsed = match (&port.parser, port.fixed) {
            (Some(parse), _) => parse(text).map_err(|why| {
                let type_name = port.model.type_name.as_deref().unwrap_or_default();
                unreadable(text, type_name, &why)
            }),
            (None, Some(fixed)) => {
                fixed.convert(&written).or_else(|why| fixed.convert(named.as_ref().ok_or(why)?))
            }
            (None, None) => Ok(written.clone()),
        };
        let place = || format!("port `{}` of `{}`", port.model.name, element.id);
        let value = match parsed {
            Ok(value) => {
                if named.is_none()
                    && port.fixed.is_some_and(|fixed| number::loses(text, &value, fixed))
                {
                    let message = format!("{}: `{}` is read as {value}", place(), excerpt(text));
                    self.findings.push(Diagnostic::warning("lossy-literal", message).at(span));
                }
                value
            }
            Err(why) => {
                let mut finding =
                    Diagnostic::error("bad-literal", format!("{}: {why}", place())).at(span);
                if port.advisory {
                    (finding.severity, finding.code) = (Severity::Warning, "model-mismatch");
                }
                self.findings.push(finding);
                written
            }
        };
        Argument::Literal(Arc::new(Literal { text: text.to_owned(), value }))
    }

    pub(super) fn script(&mut self, text: &str, span: &Span) -> Option<Arc<Parsed>> {
        if let Some(known) = self.scripts.get(text) {
            return Some(Arc::clone(known));
        }
        match Parsed::new(text, &self.registry.enums) {
            Ok(parsed) => {
                Some(Arc::clone(self.scripts.entry(parsed.text.clone()).or_insert(parsed)))
            }
            Err(why) => {
                // References such as `&lt;` shift the positions.
                let exact = (span.text() == text).then(|| span.narrow(why.range()));
                let finding = Diagnostic::error("script-syntax", format!("in a script: {why}"));
                self.findings.push(finding.at(exact.as_ref().unwrap_or(span)));
                None
            }
        }
    }
}
