//! One line per transition, for a console or a text file.

use std::io::{self, Write};

use crate::pipe::Sink;
use crate::{Outline, Transition, printable};

pub(super) struct TextSink<W> {
    out: W,
    outline: Outline,
    /// Each node's path, padded so that the statuses line up.
    labels: Vec<String>,
    buffer: Vec<u8>,
}

impl<W: Write> TextSink<W> {
    pub(super) fn new(out: W, outline: Outline) -> Self {
        let paths: Vec<String> = outline.nodes.iter().map(|node| printable(&node.path)).collect();
        let width = paths.iter().map(|path| path.chars().count()).max().unwrap_or(0).min(48);
        let labels = paths.iter().map(|path| format!("{path:width$}")).collect();
        Self { out, outline, labels, buffer: Vec::new() }
    }
}

impl<W: Write> Sink for TextSink<W> {
    fn write(&mut self, batch: &[Transition]) -> io::Result<()> {
        self.buffer.clear();
        for Transition { time, uid, from, to } in batch {
            let Some(node) = self.outline.index_of(*uid) else { continue };
            let (seconds, millis, label) =
                (time.as_secs(), time.subsec_millis(), &self.labels[node]);
            writeln!(self.buffer, "[{seconds:4}.{millis:03}] {label} {from} -> {to}")?;
        }
        self.out.write_all(&self.buffer)?;
        self.out.flush()
    }
}
