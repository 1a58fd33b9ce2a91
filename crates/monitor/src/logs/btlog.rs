//! BehaviorTree.CPP's `FileLogger2` format: a header with the tree, then packed transitions.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use super::file::LogFile;
use crate::pipe::Sink;
use crate::transition::{PACKED_LEN, micros, unpack};
use crate::{Outline, Transition};

pub(super) const SIGNATURE: &[u8] = b"BTCPP4-FileLogger2";
const VERSION: u8 = 1;

pub(super) struct BtlogSink<W> {
    out: W,
    buffer: Vec<u8>,
}

impl<W: Write> BtlogSink<W> {
    /// `started` counts from the Unix epoch.
    pub(super) fn new(mut out: W, outline: &Outline, started: Duration) -> io::Result<Self> {
        let xml = outline.to_xml();
        let xml_len = i32::try_from(xml.len()).map_err(io::Error::other)?.to_le_bytes();
        let started = micros(started).to_le_bytes();
        out.write_all(&[SIGNATURE, &[VERSION], &xml_len, xml.as_bytes(), &started].concat())?;
        Ok(Self { out, buffer: Vec::new() })
    }
}

impl<W: Write> Sink for BtlogSink<W> {
    fn write(&mut self, batch: &[Transition]) -> io::Result<()> {
        self.buffer.clear();
        self.buffer.extend(batch.iter().flat_map(Transition::pack));
        self.out.write_all(&self.buffer)
    }
}

/// Reads what follows the signature.
pub(super) fn read(bytes: &[u8]) -> Result<LogFile, String> {
    const CUT: &str = "the log ends inside its header";
    let (&version, rest) = bytes.split_first().ok_or(CUT)?;
    if version != VERSION {
        return Err(format!("the log has format version {version}; only {VERSION} is known"));
    }
    let (xml_len, rest) = rest.split_first_chunk().ok_or(CUT)?;
    let (xml, rest) = rest.split_at_checked(u32::from_le_bytes(*xml_len) as usize).ok_or(CUT)?;
    let (started, records) = rest.split_first_chunk().ok_or(CUT)?;

    let outline = Outline::from_xml(&String::from_utf8_lossy(xml))?;
    let started = Duration::from_micros(u64::from_le_bytes(*started));
    let (records, partial) = records.as_chunks::<PACKED_LEN>();
    let mut log = LogFile::new(outline, SystemTime::UNIX_EPOCH.checked_add(started));
    log.extend(records.iter().map(|&record| Some(unpack(record))));
    log.truncated |= !partial.is_empty();
    Ok(log)
}
