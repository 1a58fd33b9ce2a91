//! Puts the chain of causes behind a run's end into a few lines.

use std::collections::HashSet;
use std::time::Duration;
use std::{fmt, ptr};

use tickwood::{Blackboard, Change, NodeInfo, Note, Observer, Status, Tree};

use super::event::{
    ERROR, Event, FAILURE, GUARDS, HALTED, OUTSIDE, PAGE, RUNNING, SKIPPED, SUCCESS, UNKNOWN, What,
};
use super::{Collector, History, Source};
use crate::{Outline, printable};

const EVENTS: usize = 1 << 16;
const LINES: usize = 12;
const READS: usize = 3;
const VALUE_CHARS: usize = 60;

/// An [`Observer`] that displays why its tree has failed or was halted: which leaf failed and for
/// what reason, which guard or timer halted it, and who wrote the entries that it read. After a
/// success it displays nothing.
///
/// ```
/// use tickwood::Registry;
/// use tickwood_monitor::Why;
///
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><Sequence>
///     <Script name="measure" code="charge := 5"/>
///     <ScriptCondition name="charged" code="charge > 20"/>
/// </Sequence></BehaviorTree></root>"#;
/// let mut tree = Registry::new().load_text(xml)?.instantiate();
/// let why = Why::new(&mut tree);
/// let id = tree.observe(why);
/// tree.tick()?;
/// let why = tree.remove_observer(id).unwrap().to_string();
/// assert!(why.contains("`charged` failed") && why.contains("charge = 5, written by `measure`"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Why {
    collector: Collector,
    history: History,
    sources: Vec<Source>,
}

impl Why {
    /// For `tree`, which has yet to [observe](Tree::observe) it. Its times count from now.
    pub fn new(tree: &mut Tree) -> Self {
        let now = tree.clock().now();
        Self::counting_from(now, tree)
    }

    /// The same, with times that count from `origin` on the tree's clock.
    pub fn counting_from(origin: Duration, tree: &mut Tree) -> Self {
        Self {
            collector: Collector::new(tree, origin, false),
            history: History::new(Outline::from(tree.blueprint()), EVENTS),
            sources: Source::of_each(tree.blueprint()),
        }
    }

    /// The causes of an event, and what its node said of it.
    fn details(&self, position: u64) -> (Vec<u64>, Option<&What>) {
        let (mut causes, mut note) = (Vec::new(), None);
        for at in position.. {
            match self.history.get(at).map(|event| &event.what) {
                Some(What::Status { cause, .. } | What::Halt { cause, .. }) if at == position => {
                    causes.extend((*cause > 0).then(|| at - u64::from(*cause)));
                }
                Some(What::Also { cause }) => causes.push(at - u64::from(*cause)),
                Some(what @ (What::Reason(_) | What::Guard(_))) => note = Some(what),
                _ => break,
            }
        }
        (causes, note)
    }

    fn name(&self, node: u32) -> String {
        let node = self.history.outline.nodes.get(node as usize);
        node.map_or_else(String::new, |node| format!("`{}`", node.path))
    }

    fn chain(&self, ending: u64) -> Vec<String> {
        let (mut lines, mut seen) = (Vec::new(), HashSet::new());
        let mut open = vec![(ending, 0, None)];
        while let Some((position, depth, effect_of)) = open.pop() {
            let indent = "  ".repeat(depth);
            if position < self.history.first && effect_of.is_some() && lines.len() < LINES {
                lines.push(format!("{indent}an earlier cause is no longer remembered"));
            }
            let Some(event) = self.history.get(position).filter(|_| seen.insert(position)) else {
                continue;
            };
            let (causes, note) = self.details(position);
            let mut below = depth + 1;
            match event.what {
                What::Halt { .. } if event.node == OUTSIDE => continue,
                What::Halt { child, .. }
                    if effect_of == Some(event.node) && child != event.node =>
                {
                    lines.push(format!("{indent}it halted {}", self.name(child)));
                }
                // A control that only passes on its child's result explains nothing.
                What::Status { code, .. }
                    if let ([cause], None) = (&causes[..], note)
                        && self.code_at(*cause) == Some(code)
                        && self.reads(event, None).next().is_none() =>
                {
                    below = depth;
                }
                _ => {
                    lines.push(format!("{indent}{}", self.sentence(event, note)));
                    let reads = self.reads(event, note).take(READS);
                    let reads = reads.flat_map(|read| self.read(read, event.node, position));
                    lines.extend(reads.map(|read| format!("{indent}  {read}")));
                }
            }
            open.extend(causes.into_iter().rev().map(|cause| (cause, below, Some(event.node))));
            if lines.len() > LINES {
                lines.truncate(LINES);
                lines.push("… and more; the viewer shows all".to_owned());
                break;
            }
        }
        lines
    }

    fn code_at(&self, position: u64) -> Option<u8> {
        let What::Status { code, .. } = self.history.get(position)?.what else { return None };
        Some(code)
    }

    fn sentence(&self, event: &Event, note: Option<&What>) -> String {
        let node = &self.history.outline.nodes[event.node as usize];
        let verb = match event.what {
            What::Halt { child, .. } if child != event.node => {
                format!("halted {}", self.name(child))
            }
            What::Status { code: RUNNING, .. } => "started".to_owned(),
            What::Status { code: SUCCESS, .. } => "succeeded".to_owned(),
            What::Status { code: FAILURE, .. } => "failed".to_owned(),
            What::Status { code: SKIPPED, .. } => "was skipped".to_owned(),
            What::Status { code: ERROR, .. } => "met an error".to_owned(),
            _ => "was halted".to_owned(),
        };
        let attribute = |name: &str| {
            node.attributes.iter().find(|(key, _)| key == name).map(|(_, text)| text.as_str())
        };
        let reason = match note {
            Some(What::Reason(reason)) => format!(": {reason}"),
            Some(&What::Guard(guard)) => {
                let guard = GUARDS[usize::from(guard)];
                let truth = if guard == "_while" { "false" } else { "true" };
                format!(": {guard}=\"{}\" is {truth}", attribute(guard).unwrap_or_default())
            }
            _ => match (attribute("code").filter(|_| node.id == "ScriptCondition"), &event.what) {
                (Some(code), What::Status { code: FAILURE, .. }) => format!(": `{code}` is false"),
                (Some(code), What::Status { code: SUCCESS, .. }) => format!(": `{code}` is true"),
                _ => String::new(),
            },
        };
        let (name, place) = (self.name(event.node), &self.sources[event.node as usize].place);
        format!("{name} {verb} at {}{reason} ({place})", seconds(event.time))
    }

    fn reads(&self, event: &Event, note: Option<&What>) -> impl Iterator<Item = (&str, u32)> {
        let guard = match note {
            Some(&What::Guard(guard)) => Some(GUARDS[usize::from(guard)]),
            _ => None,
        };
        let code = if let What::Status { code, .. } = event.what { code } else { FAILURE };
        let reads = self.sources[event.node as usize].reads.iter();
        let meant = reads.filter(move |it| code != HALTED && (code == ERROR || it.guard == guard));
        meant.map(|read| (read.name.as_str(), read.entry))
    }

    /// Nothing tells when in its run a node read an entry, so one that was written meanwhile is
    /// given as it was at both ends.
    fn read(&self, (name, entry): (&str, u32), node: u32, position: u64) -> Vec<String> {
        let last = self.history.last_write(entry, position);
        let start = self.history.start_of(node, position);
        let first = start.map(|start| self.history.last_write(entry, start));
        let line = |lead, write| format!("{lead} {name}{}", self.account(write));
        match first {
            Some(first) if first.map(ptr::from_ref) == last.map(ptr::from_ref) => {
                vec![line("it read", last)]
            }
            Some(first) => vec![line("it started with", first), line("by then it had", last)],
            None => vec![line("by then it had", last)],
        }
    }

    fn account(&self, write: Option<&Event>) -> String {
        let Some(write) = write else { return ", which nothing has written".to_owned() };
        let value = match &write.what {
            What::Number { value, .. } => format!(" = {value}, written"),
            What::Json { text: Some(text), .. } => {
                let cut = if text.chars().nth(VALUE_CHARS).is_some() { "…" } else { "" };
                format!(" = {text:.VALUE_CHARS$}{cut}, written")
            }
            What::Json { .. } => ", written".to_owned(),
            _ => ", unset".to_owned(),
        };
        let writer = match write.node {
            OUTSIDE | PAGE => " from outside the tree".to_owned(),
            UNKNOWN => String::new(),
            node => format!(" by {}", self.name(node)),
        };
        format!("{value}{writer} at {}", seconds(write.time))
    }
}

/// Cut to milliseconds, as in a text log.
fn seconds(micros: u64) -> String {
    format!("{}.{:03} s", micros / 1_000_000, micros / 1000 % 1000)
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = self.history.ending.filter(|&ending| self.code_at(ending) != Some(SUCCESS));
        let lines = ending.map(|ending| self.chain(ending)).unwrap_or_default();
        for (number, line) in lines.iter().enumerate() {
            writeln!(f, "{} {}", if number == 0 { "why:" } else { "    " }, printable(line))?;
        }
        Ok(())
    }
}

impl Observer for Why {
    fn takes_batches(&self) -> bool {
        true
    }

    fn tick_started(&mut self, time: Duration, blackboard: &Blackboard) {
        self.collector.tick_started(time, blackboard);
    }

    fn changes(&mut self, time: Duration, changes: &[Change]) {
        self.collector.changes(time, changes);
        self.history.absorb(&mut self.collector.batch);
    }

    fn note(&mut self, node: NodeInfo<'_>, note: Note<'_>) {
        self.collector.note(node, note);
    }

    fn written(&mut self, writer: Option<NodeInfo<'_>>, blackboard: &Blackboard) {
        self.collector.written(writer, blackboard);
    }

    fn tick_ended(&mut self, result: Result<Status, &tickwood::Error>, blackboard: &Blackboard) {
        self.collector.tick_ended(result, blackboard);
        self.history.absorb(&mut self.collector.batch);
    }

    fn halt_started(&mut self, blackboard: &Blackboard) {
        self.collector.halt_started(blackboard);
    }

    fn halted(&mut self, time: Duration, blackboard: &Blackboard) {
        self.collector.halted(time, blackboard);
        self.history.absorb(&mut self.collector.batch);
    }
}
