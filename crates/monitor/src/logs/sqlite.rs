//! BehaviorTree.CPP's `SqliteLogger` schema.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, OpenFlags, params};
use tickwood::Status;

use super::file::{LogFile, choose_session};
use crate::pipe::Sink;
use crate::transition::micros;
use crate::{Outline, Transition};

/// With a write-ahead log, someone who queries the file during a run cannot lock the writer out.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN;
    CREATE TABLE Transitions (
        timestamp INTEGER PRIMARY KEY NOT NULL,
        session_id INTEGER NOT NULL,
        node_uid INTEGER NOT NULL,
        duration INTEGER,
        state INTEGER NOT NULL,
        extra_data VARCHAR);
    CREATE TABLE Nodes (
        session_id INTEGER NOT NULL,
        fullpath VARCHAR,
        node_uid INTEGER NOT NULL);
    CREATE TABLE Definitions (
        session_id INTEGER PRIMARY KEY AUTOINCREMENT,
        date TEXT NOT NULL,
        xml_tree TEXT NOT NULL);";

fn open(path: &Path, flags: OpenFlags) -> io::Result<Connection> {
    // An absolute path is never taken for a `file:` URI.
    let path = std::path::absolute(path)?;
    Connection::open_with_flags(path, flags).map_err(io::Error::other)
}

pub(super) struct SqliteSink {
    database: Connection,
    started: Duration,
    last_timestamp: i64,
    running_since: HashMap<u32, i64>,
}

impl SqliteSink {
    /// `path` is an empty file; `started` counts from the Unix epoch.
    pub(super) fn new(path: &Path, outline: &Outline, started: Duration) -> io::Result<Self> {
        let database = open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        define(&database, outline).map_err(io::Error::other)?;
        Ok(Self { database, started, last_timestamp: 0, running_since: HashMap::new() })
    }

    fn insert(&mut self, batch: &[Transition]) -> rusqlite::Result<()> {
        let transaction = self.database.transaction()?;
        let mut insert =
            transaction.prepare("INSERT INTO Transitions VALUES (?, 1, ?, ?, ?, '')")?;
        for &Transition { time, uid, to, .. } in batch {
            // The timestamp is the key, so transitions of one tick are set a microsecond apart.
            let exact = micros(self.started.saturating_add(time)).min(1 << 62) as i64;
            let timestamp = exact.max(self.last_timestamp + 1);
            self.last_timestamp = timestamp;
            let duration = self.running_since.remove(&uid).map_or(0, |since| timestamp - since);
            if to == Status::Running {
                self.running_since.insert(uid, timestamp);
            }
            insert.execute(params![timestamp, uid, duration, to as u8])?;
        }
        drop(insert);
        transaction.commit()
    }
}

fn define(database: &Connection, outline: &Outline) -> rusqlite::Result<()> {
    database.execute_batch(SCHEMA)?;
    database.execute(
        "INSERT INTO Definitions (date, xml_tree) VALUES (datetime('now', 'localtime'), ?)",
        [outline.to_xml()],
    )?;
    let mut insert = database.prepare("INSERT INTO Nodes VALUES (1, ?, ?)")?;
    for node in outline.by_scope().into_iter().map(|index| &outline.nodes[index]) {
        insert.execute(params![node.path, node.uid])?;
    }
    database.execute_batch("COMMIT")
}

impl Sink for SqliteSink {
    fn write(&mut self, batch: &[Transition]) -> io::Result<()> {
        if batch.is_empty() { Ok(()) } else { self.insert(batch).map_err(io::Error::other) }
    }

    fn finish(&mut self) -> io::Result<()> {
        // Leaves one plain file. That fails while another program has it open, and loses nothing.
        self.database.busy_timeout(Duration::ZERO).map_err(io::Error::other)?;
        let _ = self.database.execute_batch("PRAGMA journal_mode = DELETE");
        Ok(())
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Whether the header says that a write-ahead log is in use, as it does until the log is closed.
fn is_unclosed(path: &Path) -> io::Result<bool> {
    let mut header = Vec::new();
    File::open(path)?.take(19).read_to_end(&mut header)?;
    Ok(header.get(18) == Some(&2))
}

/// SQLite mends an unclosed database when it opens it, so such a one is read from a copy.
pub(super) fn read(path: &Path, session: Option<usize>) -> Result<LogFile, String> {
    let say = |error: io::Error| error.to_string();
    let path = path.canonicalize().map_err(say)?;
    let is_unclosed = is_unclosed(&path).map_err(say)?;
    let companions = ["-wal", "-journal"].into_iter().filter(|it| beside(&path, it).exists());
    let companions: Vec<_> = companions.collect();
    if !is_unclosed && companions.is_empty() {
        return query(&open(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(say)?, session);
    }
    let folder = tempfile::tempdir().map_err(say)?;
    let copy = folder.path().join("log");
    for suffix in [""].iter().chain(&companions) {
        // Not `fs::copy`, which would keep a file write-protected.
        let mut from = File::open(beside(&path, suffix)).map_err(say)?;
        let mut to = File::create(beside(&copy, suffix)).map_err(say)?;
        io::copy(&mut from, &mut to).map_err(say)?;
    }
    let log = query(&open(&copy, OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(say)?, session);
    let mut log = log.map_err(|reason| match companions.is_empty() {
        true => format!("the log was never closed, and its `-wal` file is missing ({reason})"),
        false => reason,
    })?;
    // A run that came to its end leaves the root IDLE last of all.
    let root = log.outline.nodes.first().map(|root| (root.uid, Status::Idle));
    let is_last_session = session.is_none_or(|session| session == log.sessions);
    log.truncated |= is_last_session && log.transitions.last().map(|it| (it.uid, it.to)) != root;
    Ok(log)
}

fn query(database: &Connection, session: Option<usize>) -> Result<LogFile, String> {
    let not_a_log = |error: rusqlite::Error| format!("not a behavior-tree log: {error}");
    let sessions: Vec<i64> = database
        .prepare("SELECT session_id FROM Definitions ORDER BY session_id")
        .and_then(|mut query| query.query_map([], |row| row.get(0))?.collect())
        .map_err(not_a_log)?;
    let session = sessions[choose_session(session, sessions.len())?];
    let xml: String = database
        .query_row("SELECT xml_tree FROM Definitions WHERE session_id = ?", [session], |row| {
            Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?).into_owned())
        })
        .map_err(not_a_log)?;

    let mut query = database
        .prepare("SELECT timestamp, node_uid, state FROM Transitions WHERE session_id = ? ORDER BY timestamp")
        .map_err(not_a_log)?;
    let mut rows = query
        .query_map([session], |row| Ok((row.get::<_, i64>(0)?, row.get(1)?, row.get(2)?)))
        .map_err(not_a_log)?
        .map(|row| {
            let (timestamp, uid, state) = row.ok()?;
            Some((Duration::from_micros(u64::try_from(timestamp).ok()?), uid, state))
        })
        .peekable();
    let first = rows.peek().copied().flatten().map(|(time, _, _)| time);
    let started = first.and_then(|time| SystemTime::UNIX_EPOCH.checked_add(time));
    let mut log = LogFile::new(Outline::from_xml(&xml)?, started);
    log.sessions = sessions.len();
    log.extend(rows.map(|row| {
        let (time, uid, state) = row?;
        Some((time.saturating_sub(first?), uid, state))
    }));
    Ok(log)
}
