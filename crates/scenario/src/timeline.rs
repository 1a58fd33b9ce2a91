//! A run as text: what its leaves did, and what was written from outside.

use std::collections::VecDeque;

use tickwood::NodeInfo;

use crate::format::{Happening, Millis};
use crate::recorder::Event;
use crate::run::Run;

/// How many lines are kept of the start and of the end of a long timeline.
const HEAD: usize = 30;
const TAIL: usize = 70;
const WIDTH: usize = 200;

/// Keeps the first and the last lines.
#[derive(Default)]
struct Excerpt {
    head: Vec<String>,
    tail: VecDeque<String>,
    dropped: usize,
}

impl Excerpt {
    fn push(&mut self, time: Option<Millis>, text: &str) {
        let time = time.map(|time| time.to_string()).unwrap_or_default();
        let line = format!("{time:>11}  {}", printable(text));
        if self.head.len() < HEAD {
            return self.head.push(line);
        }
        self.tail.push_back(line);
        if self.tail.len() > TAIL {
            self.tail.pop_front();
            self.dropped += 1;
        }
    }

    fn finish(self) -> String {
        let gap = (self.dropped > 0).then(|| format!("{:11}  ... {} lines ...", "", self.dropped));
        self.head.into_iter().chain(gap).chain(self.tail).map(|line| line + "\n").collect()
    }
}

/// One short line, without terminal escapes.
pub(crate) fn printable(text: &str) -> String {
    let shown = text.chars().take(WIDTH).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(WIDTH).map(|_| '…')).collect()
}

fn label(node: NodeInfo) -> String {
    match node.name() {
        name if name == node.id() => format!("{name} #{}", node.uid()),
        name => format!("{} \"{name}\" #{}", node.id(), node.uid()),
    }
}

fn is_same(a: &[&Event], b: &[&Event]) -> bool {
    let same =
        |(a, b): (&&Event, &&Event)| (a.node, a.what, &a.inputs) == (b.node, b.what, &b.inputs);
    a.len() == b.len() && a.iter().zip(b).all(same)
}

impl Run<'_> {
    pub(crate) fn timeline(&self) -> String {
        let mut excerpt = Excerpt::default();
        let mut shown = 0;
        for &(events_before, write) in &self.writes {
            self.tell(&self.events[shown..events_before], &mut excerpt);
            shown = events_before;
            for (key, value) in &write.set {
                excerpt.push(Some(write.at.value), &format!("write    {key}={}", value.value));
            }
        }
        self.tell(&self.events[shown..], &mut excerpt);
        let end = self.result.as_ref().map_or("an error", |status| status.as_str());
        excerpt.push(Some(self.time), &format!("end      {end}"));
        excerpt.finish()
    }

    /// Reactive nodes repeat themselves on every tick, so a repeat is only counted.
    fn tell(&self, events: &[Event], excerpt: &mut Excerpt) {
        let nodes: Vec<_> = self.blueprint.nodes().collect();
        let is_of_leaf = |event: &&Event| nodes[event.node.index()].children().next().is_none();
        let events: Vec<_> = events.iter().filter(is_of_leaf).collect();
        let instants: Vec<_> = events.chunk_by(|a, b| a.time == b.time).collect();
        for repeats in instants.chunk_by(|a, b| is_same(a, b)) {
            let is_one_call = |a: &&Event, b: &&Event| {
                a.node == b.node
                    && a.what == Happening::Start
                    && ![Happening::Start, Happening::Halt].contains(&b.what)
            };
            let told = if repeats.len() > 2 { &repeats[..1] } else { repeats };
            for call in told.iter().flat_map(|instant| instant.chunk_by(is_one_call)) {
                let (first, last) = (call[0], call[call.len() - 1]);
                let mut line = format!("{:8} {}", last.what, label(nodes[first.node.index()]));
                for (port, value) in first.inputs.iter().flat_map(|inputs| inputs.iter()) {
                    let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                    line += &format!(" {port}={value}");
                }
                excerpt.push(Some(first.time), &line);
            }
            if let [_, _, .., last] = repeats {
                let text =
                    format!("the same {} more times, until {}", repeats.len() - 1, last[0].time);
                excerpt.push(None, &text);
            }
        }
    }
}
