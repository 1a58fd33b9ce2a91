//! Reads a recording, one line at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tickwood::Document;

use crate::Error;
use crate::format::{Event, FORMAT, Frame, Header, Inputs, MAX_LINE_MIB, VERSION};

/// Version 1 had one rule for each of Nav2's nodes.
const DISTRO_OF_VERSION_1: &str = "lyrical";

/// An open recording.
pub struct Recording {
    pub(crate) header: Header,
    lines: Lines,
    previous: Frame,
    inputs: HashMap<u32, Inputs>,
}

pub(crate) enum Next {
    Frame(Frame),
    End,
    /// The file stops without its closing line.
    Cut,
}

impl Recording {
    /// Opens `file` and reads its header.
    pub fn open(file: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read_header(file.as_ref().to_owned())
    }

    // Not generic, so that the JSON parser is compiled here and not again in every caller.
    fn read_header(file: PathBuf) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u64,
        }

        let source =
            File::open(&file).map_err(|cause| Error::Read { file: file.clone(), cause })?;
        let (source, text) = (BufReader::new(source), Vec::new());
        let mut lines = Lines { file: file.clone(), source, text, number: 0 };
        lines.advance()?;
        let text = lines.text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&lines.text);
        let opening = format!(r#"{{"format":"{FORMAT}""#);
        let is_ours = text.iter().zip(opening.as_bytes()).all(|(found, wanted)| found == wanted);
        let mut header: Header = match serde_json::from_slice(text) {
            Ok(Label { format, version: 1..=VERSION }) if format == FORMAT => {
                serde_json::from_slice(text).map_err(|cause| lines.damaged(cause))?
            }
            Ok(Label { format, version: found }) if format == FORMAT => {
                return Err(Error::Version { file, found });
            }
            Err(_) if is_ours && lines.is_unfinished() => return Err(Error::CutInHeader { file }),
            Err(cause) if is_ours => return Err(lines.damaged(cause)),
            _ => return Err(Error::NotARecording { file }),
        };
        if header.version == 1 {
            header.distro = Some(DISTRO_OF_VERSION_1.to_owned());
        }
        Ok(Self { header, lines, previous: Frame::default(), inputs: HashMap::new() })
    }

    /// The ID of the tree that ran.
    pub fn tree_id(&self) -> &str {
        &self.header.tree
    }

    /// The XML as it was when the tree ran.
    pub fn document(&self) -> Result<Document, Error> {
        let (document, is_old) = (self.header.document()?, self.header.version == 1);
        Ok(if is_old { document.with_checks_as_preconditions() } else { document })
    }

    /// The ROS release whose rules the run followed, if one was named.
    pub fn distro(&self) -> Option<&str> {
        self.header.distro.as_deref()
    }

    /// Makes replays follow the rules of this ROS release, instead of those that the run followed.
    pub fn set_distro(&mut self, distro: &str) {
        self.header.distro = Some(distro.to_owned());
    }

    /// The next frame, with all that the file leaves out filled in.
    pub(crate) fn next(&mut self) -> Result<Next, Error> {
        self.lines.advance()?;
        let mut frame: Frame = match serde_json::from_slice(&self.lines.text) {
            Ok(frame) => frame,
            Err(_) if self.lines.is_unfinished() => return Ok(Next::Cut),
            Err(cause) => return Err(self.lines.damaged(cause)),
        };
        if frame.end {
            return Ok(Next::End);
        }
        if frame.again {
            frame = Frame { tick: frame.tick, ..self.previous.clone() };
        }
        if frame.tick.is_some() != frame.result.is_some()
            || frame.tick.or(frame.at).or(frame.halt).is_none()
        {
            return Err(self.lines.damaged("the line is neither a whole tick nor a halt"));
        }
        for event in &mut frame.events {
            let node = event.node();
            if !(1..=self.header.nodes.len()).contains(&(node as usize)) {
                return Err(self.lines.damaged(format!("there is no node {node}")));
            }
            if let Event::Call(call) = event {
                let known = self.inputs.entry(node).or_default();
                *known = call.inputs.get_or_insert_with(|| known.clone()).clone();
            }
        }
        if let Some(edit) = frame.edit.as_deref().filter(|_| frame.took_over) {
            self.header.clone_from(edit);
        }
        self.previous.clone_from(&frame);
        Ok(Next::Frame(frame))
    }
}

struct Lines {
    file: PathBuf,
    source: BufReader<File>,
    /// The current line; empty at the end of the file.
    text: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Moves to the next line that is not blank.
    fn advance(&mut self) -> Result<(), Error> {
        let limit = MAX_LINE_MIB << 20;
        loop {
            self.text.clear();
            self.number += 1;
            let size = (self.source.by_ref().take(limit + 1).read_until(b'\n', &mut self.text))
                .map_err(|cause| Error::Read { file: self.file.clone(), cause })?;
            if size as u64 > limit {
                return Err(Error::TooLong { file: self.file.clone(), line: self.number });
            }
            if size == 0 || !self.text.trim_ascii().is_empty() {
                return Ok(());
            }
        }
    }

    fn is_unfinished(&self) -> bool {
        !self.text.ends_with(b"\n")
    }

    fn damaged(&self, cause: impl ToString) -> Error {
        // The parser saw only this line, so its own line number would mislead.
        let cause = cause.to_string().replace(" at line 1 column ", " at column ");
        Error::Damaged { file: self.file.clone(), line: self.number, cause }
    }
}
