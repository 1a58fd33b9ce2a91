//! Tells the formats of logs apart, and reads them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::btlog;
use super::file::{LogFile, choose_session};
use crate::Error;

const SQLITE_SIGNATURE: &[u8] = b"SQLite format 3\0";

impl LogFile {
    /// Reads a log up to its last whole record; of several sessions, the last.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open(path.as_ref(), None)
    }

    /// Reads one session of a log. The first is number 1.
    pub fn read_session(path: impl AsRef<Path>, session: usize) -> Result<Self, Error> {
        Self::open(path.as_ref(), Some(session))
    }

    fn open(path: &Path, session: Option<usize>) -> Result<Self, Error> {
        let unreadable = |cause| Error::File { path: path.to_owned(), cause };
        let mut file = File::open(path).map_err(unreadable)?;
        let mut signature = Vec::new();
        (&file)
            .take(btlog::SIGNATURE.len() as u64)
            .read_to_end(&mut signature)
            .map_err(unreadable)?;
        let log = if signature == btlog::SIGNATURE {
            let mut rest = Vec::new();
            file.read_to_end(&mut rest).map_err(unreadable)?;
            choose_session(session, 1).and_then(|_| btlog::read(&rest))
        } else if signature.starts_with(SQLITE_SIGNATURE) {
            drop(file);
            cfg_select! {
                feature = "sqlite" => super::sqlite::read(path, session),
                _ => Err("reading a .db3 needs the `sqlite` feature".to_owned()),
            }
        } else if signature.is_empty() {
            Err("the file is empty".to_owned())
        } else {
            Err("not a .btlog or .db3 log".to_owned())
        };
        log.map_err(|reason| Error::BadLog { path: path.to_owned(), reason })
    }
}
