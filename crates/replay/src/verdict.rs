//! What a replay found, in words.

use std::fmt;
use std::time::Duration;

use tickwood::Status;
use tickwood::xml::Span;

use crate::format::{Answer, Event, Hook, Node};

const MAX_INPUT_CHARS: usize = 80;

/// How a replay ended.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// The tree did what was recorded, to the end of the recording.
    Same(Agreement),
    /// It did something else.
    Diverged(Divergence),
}

/// How much of a replay went as recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agreement {
    /// The ticks that were replayed.
    pub ticks: u64,
    /// The changes of status in them.
    pub transitions: u64,
    /// The time of the last tick or halt, since the first tick.
    pub time: Duration,
    /// What the last tick gave: a status or an error. A halt after RUNNING makes it IDLE.
    pub ending: Result<Status, String>,
    /// Whether the tree has the recorded nodes in the recorded places, so that every transition was
    /// compared. Otherwise only the calls of leaves and the results of ticks were.
    pub same_shape: bool,
    /// Whether the tree's XML differs from the recorded one. Its entries may then differ too.
    pub is_edited: bool,
    /// Whether the recording stops without its closing line, as after a crash.
    pub is_cut: bool,
}

impl Agreement {
    pub(crate) fn new(same_shape: bool, is_edited: bool) -> Self {
        let (time, ending) = (Duration::ZERO, Ok(Status::Idle));
        Self { ticks: 0, transitions: 0, time, ending, same_shape, is_edited, is_cut: false }
    }

    /// Takes the result of a tick, or `None` for a halt.
    pub(crate) fn note_ending(&mut self, result: Option<Answer>) {
        match result {
            Some(Answer::Status(status)) => self.ending = Ok(status),
            Some(Answer::Error(cause) | Answer::Failed(cause)) => self.ending = Err(cause),
            None if self.ending == Ok(Status::Running) => self.ending = Ok(Status::Idle),
            None => {}
        }
    }
}

/// The first point at which a replayed tree does something other than what was recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// The tick, from 1.
    pub tick: u64,
    /// Its time, since the first tick.
    pub time: Duration,
    /// What the recording has there.
    pub recorded: String,
    /// What the tree did instead.
    pub replayed: String,
    /// Where the node that did it is written.
    pub span: Option<Span>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(agreement) => agreement.fmt(f),
            Self::Diverged(divergence) => divergence.fmt(f),
        }
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticks, transitions, .. } = self;
        let compared = if self.same_shape { "calls, transitions" } else { "calls" };
        match self.same_shape && !self.is_edited {
            true => writeln!(f, "identical: {ticks} ticks, {transitions} transitions")?,
            false => {
                writeln!(f, "no divergence: {ticks} ticks, with the same {compared} and results")?
            }
        }
        match &self.ending {
            Ok(Status::Idle) => f.write_str("halted")?,
            Ok(status) => status.fmt(f)?,
            Err(cause) => write!(f, "halted by an error ({})", printable(cause))?,
        }
        let cut = if self.is_cut { ", where the recording is cut short" } else { "" };
        write!(f, " at {:.3} s{cut}", self.time.as_secs_f64())
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "diverged in tick {}, at {:.3} s", self.tick, self.time.as_secs_f64())?;
        writeln!(f, "  recorded: {}", printable(&self.recorded))?;
        write!(f, "  replayed: {}", printable(&self.replayed))?;
        self.span
            .as_ref()
            .map_or(Ok(()), |span| write!(f, "\n  at {}", printable(&span.to_string())))
    }
}

/// A recording's texts must not steer a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

/// `result` is that of the event's tick.
pub(crate) fn describe_event(event: &Event, nodes: &[Node], result: Option<&Answer>) -> String {
    let path = &Node::at(nodes, event.node()).path;
    let mut text = match event {
        Event::Transition(_, from, to) => format!("`{path}` goes from {from} to {to}"),
        Event::Call(call) => {
            let verb = match call.hook {
                Hook::Start => "starts",
                Hook::Poll => "keeps running",
                Hook::Halt => "is halted",
            };
            let inputs = call.inputs.iter().flat_map(|inputs| inputs.iter()).map(|(port, text)| {
                let cut = if text.chars().nth(MAX_INPUT_CHARS).is_some() { "…" } else { "" };
                format!(" {port}=\"{text:.MAX_INPUT_CHARS$}{cut}\"")
            });
            let inputs: String = inputs.collect();
            format!("`{path}` {verb}{}{inputs}", if inputs.is_empty() { "" } else { ", with" })
        }
    };
    if let Some(Answer::Error(_)) = result {
        text = format!("{text}; {}", describe_answer(result));
    }
    text
}

/// The result of a tick, or `None` for a halt.
pub(crate) fn describe_answer(result: Option<&Answer>) -> String {
    match result {
        Some(Answer::Status(status)) => format!("the tick ends with {status}"),
        Some(Answer::Error(cause) | Answer::Failed(cause)) => {
            format!("the tick ends in an error: {cause}")
        }
        None => "the halt is complete".into(),
    }
}
