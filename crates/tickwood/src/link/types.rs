//! Gives each entry the type of the first port that names it, and finds the ports that disagree.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tickwood_xml::{Severity, Span};

use crate::{Blackboard, Diagnostic, EntryId, Port, PortValue, Type, Value, value::number};

#[derive(Clone, Copy)]
enum Origin<'a> {
    /// A subtree's literal, whose type is only a guess from its spelling.
    Literal(&'a str),
    Port {
        span: &'a Span,
        advisory: bool,
    },
}

#[derive(Default)]
pub(super) struct Types<'a> {
    origins: HashMap<EntryId, Origin<'a>>,
    /// Each attribute is reported once, however often its subtree is used.
    reported: HashSet<*const Span>,
    /// The entries that a registered node reads as a `Duration`.
    pub(super) times: HashSet<EntryId>,
}

impl<'a> Types<'a> {
    pub(super) fn note_literal(&mut self, entry: EntryId, text: &'a str) {
        self.origins.insert(entry, Origin::Literal(text));
    }

    /// Lets `port` declare `entry`. `span` finds its attribute.
    pub(super) fn declare(
        &mut self,
        blackboard: &mut Blackboard,
        entry: EntryId,
        port: &Port,
        span: impl Fn() -> &'a Span,
    ) -> Option<Diagnostic> {
        let slot = &mut blackboard.slots[entry.index()];
        let this_port = || Origin::Port { span: span(), advisory: port.advisory };
        let is_time = !port.advisory && port.fixed == Some(Type::of::<Duration>());
        self.times.extend(is_time.then_some(entry));
        if !slot.declared {
            slot.declare(port.fixed);
            self.origins.extend(port.fixed.map(|_| (entry, this_port())));
            return None;
        }
        let (earlier, wanted) =
            slot.demands().zip(port.fixed).filter(|(earlier, wanted)| earlier != wanted)?;
        let (first, advisory) = match *self.origins.get(&entry)? {
            Origin::Port { span, advisory } => (span, advisory),
            Origin::Literal(text) => {
                // `speed="1"` is meant as the type of the port that reads it.
                let value = wanted.convert(&Value::Text(text.to_owned())).ok();
                if let Some(value) = value.filter(|value| !number::loses(text, value, wanted)) {
                    slot.value.set(Some(value));
                    slot.fixed = Some(wanted);
                }
                let refusal = is_time.then(|| unitless_time(text, span()))??;
                return self.reported.insert(span()).then_some(refusal);
            }
        };
        if !self.reported.insert(span()) {
            return None;
        }
        let key = blackboard.layout.owner(entry).1;
        let message = format!(
            "port `{}` takes {wanted:?}, but entry `{key}` holds {earlier:?}",
            port.model.name
        );
        let mut finding = Diagnostic::error("type-clash", message).at(span());
        if advisory || port.advisory {
            finding.severity = Severity::Warning;
        }
        Some(finding.with_help(format!("the entry got its type at {first}")))
    }
}

/// Refuses a number that an entry would take as milliseconds, but that a port would not.
pub(super) fn unitless_time(number: &str, span: &Span) -> Option<Diagnostic> {
    let why = Duration::parse(number).err()?;
    Some(
        Diagnostic::error("bad-literal", format!("cannot read `{number}` as a time: {why}"))
            .at(span),
    )
}
