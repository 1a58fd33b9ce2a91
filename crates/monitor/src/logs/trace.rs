//! The Chrome trace format, with the events of BehaviorTree.CPP's `MinitraceLogger`.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use tickwood::Status;

use crate::pipe::Sink;
use crate::transition::micros;
use crate::{Outline, Transition};

const HEADER: &str = "{\"traceEvents\":[";
const TRAILER: &str = "\n]}\n";

/// Each batch ends with the trailer and the next overwrites it, so the file is always valid JSON.
pub(super) struct TraceSink {
    out: File,
    outline: Outline,
    /// Each node's category and name, as JSON members.
    labels: Vec<String>,
    lanes: Lanes,
    buffer: Vec<u8>,
    separator: &'static str,
    process: u32,
}

impl TraceSink {
    pub(super) fn new(mut out: File, outline: Outline) -> io::Result<Self> {
        out.write_all([HEADER, TRAILER].concat().as_bytes())?;
        let labels = (outline.nodes.iter())
            .map(|node| {
                let name = serde_json::Value::from(node.name.as_str());
                format!("\"cat\":\"{}\",\"name\":{name}", node.kind)
            })
            .collect();
        let (lanes, process) = (Lanes::new(&outline), std::process::id());
        Ok(Self { out, outline, labels, lanes, buffer: Vec::new(), separator: "\n", process })
    }
}

impl Sink for TraceSink {
    fn write(&mut self, batch: &[Transition]) -> io::Result<()> {
        self.buffer.clear();
        for transition in batch {
            let Some(node) = self.outline.index_of(transition.uid) else { continue };
            let (phase, lane) = match (self.lanes.lane_of[node], transition.to) {
                (None, Status::Running) => ('B', self.lanes.begin(node)),
                (Some(_), Status::Running) => continue,
                (Some(lane), _) => ('E', self.lanes.end(node, lane)),
                (None, Status::Success | Status::Failure) => ('I', self.lanes.nesting(node)),
                (None, _) => continue,
            };
            write!(
                self.buffer,
                "{}{{{},\"pid\":{},\"tid\":{},\"ts\":{},\"ph\":\"{phase}\",\"args\":{{\"status\":\"{}\"}}}}",
                std::mem::replace(&mut self.separator, ",\n"),
                self.labels[node],
                self.process,
                lane + 1,
                micros(transition.time),
                transition.to,
            )?;
        }
        if self.buffer.is_empty() {
            return Ok(());
        }
        self.buffer.extend(TRAILER.as_bytes());
        let end_of_events = self.out.seek(SeekFrom::Current(-(TRAILER.len() as i64)))?;
        self.out.write_all(&self.buffer).or_else(|error| {
            // A full disk takes part of the batch; the trailer still fits where it was.
            self.out.seek(SeekFrom::Start(end_of_events))?;
            self.out.write_all(TRAILER.as_bytes())?;
            self.out.set_len(end_of_events + TRAILER.len() as u64).and(Err(error))
        })
    }
}

/// Spans on one thread must nest, so branches that run side by side each get a thread.
struct Lanes {
    /// The running nodes of each lane, outermost first.
    stacks: Vec<Vec<usize>>,
    lane_of: Vec<Option<usize>>,
    last_descendant: Vec<usize>,
}

impl Lanes {
    fn new(outline: &Outline) -> Self {
        let mut last_descendant: Vec<usize> = (0..outline.nodes.len()).collect();
        for (index, node) in outline.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                last_descendant[parent] = last_descendant[parent].max(last_descendant[index]);
            }
        }
        Self { stacks: Vec::new(), lane_of: vec![None; outline.nodes.len()], last_descendant }
    }

    /// The lane whose innermost span is the node's closest ancestor, or else a free one.
    fn nesting(&self, node: usize) -> usize {
        let innermost = self.stacks.iter().map(|stack| stack.last().copied()).enumerate();
        innermost
            .filter(|&(_, top)| {
                top.is_none_or(|top| (top..=self.last_descendant[top]).contains(&node))
            })
            .min_by_key(|&(_, top)| std::cmp::Reverse(top))
            .map_or(self.stacks.len(), |(lane, _)| lane)
    }

    fn begin(&mut self, node: usize) -> usize {
        let lane = self.nesting(node);
        self.stacks.resize(self.stacks.len().max(lane + 1), Vec::new());
        self.stacks[lane].push(node);
        self.lane_of[node] = Some(lane);
        lane
    }

    fn end(&mut self, node: usize, lane: usize) -> usize {
        self.stacks[lane].retain(|&open| open != node);
        self.lane_of[node] = None;
        lane
    }
}
