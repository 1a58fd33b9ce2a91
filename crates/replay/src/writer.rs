//! Saves frames on a thread of its own, so that a slow disk does not hold up a tick.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::mpsc::Receiver;

use serde::Serialize;

use crate::format::{Event, Frame, Header, Inputs};

/// Writes until the sender is gone. The file is replaced only once there is a frame for it.
pub(crate) fn save(file: &Path, header: &Header, frames: &Receiver<Frame>) -> io::Result<()> {
    let mut waiting = frames.iter().peekable();
    if waiting.peek().is_none() {
        return Ok(());
    }
    let mut out = BufWriter::new(File::create(file)?);
    write_line(&mut out, header)?;
    let mut packer = Packer::default();
    for first in waiting {
        for frame in std::iter::once(first).chain(frames.try_iter()) {
            write_line(&mut out, &packer.pack(frame))?;
        }
        // What has reached the system survives a crash of this process.
        out.flush()?;
    }
    Ok(())
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

/// Leaves out what the reader knows from earlier lines.
#[derive(Default)]
struct Packer {
    previous: Frame,
    inputs: HashMap<u32, Inputs>,
}

impl Packer {
    fn pack(&mut self, mut frame: Frame) -> Frame {
        let tick = frame.tick;
        if tick.is_some() && self.previous.tick.is_some() {
            self.previous.tick = tick;
            if frame == self.previous {
                return Frame { tick, again: true, ..Frame::default() };
            }
        }
        self.previous.clone_from(&frame);
        for event in &mut frame.events {
            if let Event::Call(call) = event {
                let known = self.inputs.entry(call.node).or_default();
                call.inputs = call.inputs.take().filter(|inputs| inputs != known);
                call.inputs.iter().for_each(|inputs| known.clone_from(inputs));
            }
        }
        frame
    }
}
