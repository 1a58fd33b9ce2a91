//! Makes a run of a log, which has transitions and nothing else.

use tickwood::Status;

use super::state::{Mode, Run};
use crate::story::{History, Mark};
use crate::transition::micros;
use crate::{LogFile, Transition};

pub(super) fn run_of(log: LogFile, title: &str) -> Run {
    let mut history = History::new(log.outline, usize::MAX);
    for (at, &Transition { time, uid, from, to }) in log.transitions.iter().enumerate() {
        let Some(node) = history.outline.index_of(uid).map(|node| node as u32) else { continue };
        history.record(Mark::Time(micros(time)));
        if (from, to) == (Status::Running, Status::Idle) && !history.is_halting(node) {
            history.record(Mark::Halting(outermost(&history, node, &log.transitions[at + 1..])));
        }
        history.record_change(node, from, to);
    }
    let is_running = |node| history.code(node) == Status::Running as u8;
    let warning = match (log.truncated, (0..history.outline.nodes.len()).any(is_running)) {
        (_, true) => Some("This log is cut short: it ends while the tree is running."),
        (true, false) => Some("This log is cut short or damaged: its end is missing."),
        (false, false) => None,
    };
    let run = Run::new(title.to_owned(), Mode::Replay, history);
    Run { has_entries: false, warning: warning.map(str::to_owned), ..run }
}

/// A halt reaches the log from the inside out, and nothing outside it changes meanwhile.
fn outermost(history: &History, mut outermost: u32, later: &[Transition]) -> u32 {
    for transition in later.iter().take_while(|transition| transition.to == Status::Idle) {
        let Some(node) = history.outline.index_of(transition.uid) else { break };
        if transition.from == Status::Running && history.contains(node as u32, outermost) {
            outermost = node as u32;
        }
    }
    outermost
}
