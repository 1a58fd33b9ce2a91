//! Plans, and their text form: `START: (action arguments…)  [DURATION]`.

use std::fmt;
use std::time::Duration;

use crate::atom::Form;
use crate::source::{ReadError, Source, is_name};

/// The gap that PDDL keeps between an event and one that depends on it.
pub(crate) const SEPARATION: Duration = Duration::from_millis(1);
/// About 31 years. Sums of such times cannot overflow a `Duration`.
const MAX_SECONDS: f64 = 1e9;

/// An action and the objects it is applied to. Displays as `(move r2d2 hall kitchen)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    action: String,
    arguments: Vec<String>,
}

impl Call {
    /// PDDL ignores letter case, so the names are put in lower case.
    pub fn new<S: AsRef<str>>(action: &str, arguments: impl IntoIterator<Item = S>) -> Self {
        let arguments = arguments.into_iter().map(|name| name.as_ref().to_lowercase()).collect();
        Self { action: action.to_lowercase(), arguments }
    }

    /// The action's name.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The objects, in the order of the action's parameters.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Form(&self.action, &self.arguments).fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) call: Call,
    pub(crate) start: Option<Duration>,
    pub(crate) duration: Option<Duration>,
}

/// A plan as a planner or a person wrote it, not yet [validated](crate::Validator).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub(crate) entries: Vec<Entry>,
}

impl Plan {
    /// Adds a step. Without a start it follows the end of the previous step, and without a
    /// duration it takes the domain's.
    pub fn push(&mut self, start: Option<Duration>, call: Call, duration: Option<Duration>) {
        self.entries.push(Entry { call, start, duration });
    }

    /// Parses a plan file, or the whole saved output of POPF, OPTIC or PlanSys2's terminal.
    pub fn parse(source: &Source) -> Result<Self, ReadError> {
        let is_output = source.text().lines().any(announces_plan);
        Self::parse_lines(source, |code| !is_output || resembles_step(code))
    }

    /// Picks the last plan out of whatever else a planner printed.
    pub(crate) fn extract(output: &Source) -> Result<Self, ReadError> {
        Self::parse_lines(output, |_| false)
    }

    /// Skips the lines that are not steps, unless they `must_parse`.
    fn parse_lines(source: &Source, must_parse: impl Fn(&str) -> bool) -> Result<Self, ReadError> {
        let mut plan = Self::default();
        let mut superseded = false;
        for (text, line) in source.text().lines().zip(1..) {
            // An anytime planner prints ever better plans.
            superseded |= announces_plan(text);
            let code = text.split(';').next().unwrap_or_default().trim();
            match parse_entry(code) {
                Ok(entry) if std::mem::take(&mut superseded) => plan.entries = vec![entry],
                Ok(entry) => plan.entries.push(entry),
                Err(cause) if !code.is_empty() && must_parse(code) => {
                    return Err(ReadError::at(format!("{}:{line}:1", source.0.file()), cause));
                }
                Err(_) => {}
            }
        }
        Ok(plan)
    }
}

fn announces_plan(line: &str) -> bool {
    let titles = ["Solution Found", "Plan found", "The plan read from", "[Executing Plan]"];
    line.trim().eq_ignore_ascii_case("plan:") || titles.iter().any(|title| line.contains(title))
}

fn resembles_step(code: &str) -> bool {
    let is_timed = code.starts_with(|c: char| c.is_ascii_digit()) && code.contains(['(', ')']);
    is_timed || code.starts_with('(') && code.contains(") [")
}

fn parse_entry(code: &str) -> Result<Entry, String> {
    let malformed = || "expected a step like `0.000: (move r2d2 hall kitchen)  [5.000]`".to_owned();
    let (start, rest) = code.split_once('(').ok_or_else(malformed)?;
    let (call, duration) = rest.split_once(')').ok_or_else(malformed)?;
    let mut words = call.split_whitespace();
    let action = words.next().ok_or_else(malformed)?;
    if let Some(word) = call.split_whitespace().find(|word| !is_name(word)) {
        return Err(format!("`{}` is not a PDDL name", word.escape_debug()));
    }
    let start = match start.trim() {
        "" => None,
        start => Some(parse_seconds(start.strip_suffix(':').unwrap_or(start))?),
    };
    let duration = duration.trim();
    let bracketed = duration.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    let (start, duration) = match (start, bracketed) {
        _ if duration.is_empty() => (start, None),
        // PlanSys2's logger prints `(action) [start, duration]`.
        (None, Some(both)) => match both.split_once(", ") {
            Some((start, duration)) => (Some(parse_seconds(start)?), Some(duration)),
            None => (None, Some(both)),
        },
        // Its older terminal prints `start (action) duration`.
        (Some(_), _) => (start, Some(bracketed.unwrap_or(duration))),
        (None, None) => return Err(malformed()),
    };
    let duration = duration.map(parse_seconds).transpose()?;
    Ok(Entry { call: Call::new(action, words), start, duration })
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    text.parse().ok().and_then(seconds).ok_or_else(|| {
        format!("`{}` is not a number of seconds from 0 to {MAX_SECONDS:e}", text.escape_debug())
    })
}

pub(crate) fn seconds(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds <= MAX_SECONDS)
}

/// A call with its place in time. Displays as a line of plan text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What is done.
    pub call: Call,
    /// When it starts.
    pub start: Duration,
    /// How long it takes.
    pub duration: Duration,
}

impl Step {
    /// When it ends.
    pub fn end(&self) -> Duration {
        self.start + self.duration
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounding the two ends, rather than the duration, keeps events in their order.
        let millis = |time: Duration| (time.as_micros() + 500) / 1000;
        let (start, duration) = (millis(self.start), millis(self.end()) - millis(self.start));
        write!(f, "{}.{:03}: {}", start / 1000, start % 1000, self.call)?;
        write!(f, "  [{}.{:03}]", duration / 1000, duration % 1000)
    }
}
