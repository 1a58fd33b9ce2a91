//! Breakpoints, steps and writes that a page orders, and the tick thread carries out.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use tickwood::{Blackboard, Handle, Outcome, ScopeId, Tree};
use tokio::sync::oneshot;

use crate::lock;

/// Nothing holds a tree once no page with the key has been heard for this long.
const SILENCE: Duration = Duration::from_secs(5);
/// How often a held tree looks for a halt or for silence.
const POLL_PERIOD: Duration = Duration::from_millis(20);
/// How long a write waits for the tree's next tick.
const WRITE_PATIENCE: Duration = Duration::from_secs(3);

pub(super) type GiveWay = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Debug, Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub(super) enum Command {
    Breakpoint { node: u32, on: bool },
    Pause,
    Step,
    Resume,
    Succeed,
    Fail,
    Set { scope: usize, key: String, text: String },
}

/// Where the tree is to be held next, besides at its breakpoints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Nowhere,
    Start,
    Tick,
}

/// Where a tree is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Nothing moves yet, so this may last however long.
    BeforeTheRun,
    Before(u32),
}

struct Write {
    scope: usize,
    key: String,
    text: String,
    done: oneshot::Sender<Result<(), String>>,
}

#[derive(Default)]
struct Table {
    breakpoints: BTreeSet<u32>,
    next: Next,
    held: Option<Place>,
    outcome: Option<Outcome>,
    writes: Vec<Write>,
    heard: Option<Instant>,
}

impl Table {
    fn is_watched(&self) -> bool {
        self.heard.is_some_and(|heard| heard.elapsed() < SILENCE)
    }
}

pub(super) struct Debugger {
    table: Mutex<Table>,
    changed: Condvar,
    handle: Handle,
    give_way: GiveWay,
    scopes: Vec<ScopeId>,
    nodes: usize,
}

impl fmt::Debug for Debugger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Debugger({})", self.describe())
    }
}

impl Debugger {
    pub(super) fn new(tree: &Tree, give_way: GiveWay) -> Self {
        Self {
            table: Mutex::default(),
            changed: Condvar::new(),
            handle: tree.handle(),
            give_way,
            scopes: tree.blueprint().scopes().collect(),
            nodes: tree.blueprint().nodes().len(),
        }
    }

    pub(super) fn hear(&self) {
        lock(&self.table).heard = Some(Instant::now());
    }

    pub(super) fn describe(&self) -> Value {
        let table = lock(&self.table);
        let held = table.held.map(|place| match place {
            Place::BeforeTheRun => -1,
            Place::Before(node) => i64::from(node),
        });
        json!({"breakpoints": table.breakpoints, "held": held})
    }

    pub(super) async fn obey(&self, command: Command) -> Result<(), String> {
        let Some(written) = self.take(command)? else { return Ok(()) };
        self.handle.wake();
        match tokio::time::timeout(WRITE_PATIENCE, written).await {
            Ok(Ok(result)) => result,
            _ => Err("The tree is not being ticked, so nothing was written.".to_owned()),
        }
    }

    fn take(
        &self,
        command: Command,
    ) -> Result<Option<oneshot::Receiver<Result<(), String>>>, String> {
        let table = &mut *lock(&self.table);
        table.heard = Some(Instant::now());
        self.changed.notify_all();
        match command {
            Command::Breakpoint { node, .. } if node as usize >= self.nodes => {
                return Err(format!("There is no node {node}."));
            }
            Command::Breakpoint { node, on: true } => _ = table.breakpoints.insert(node),
            Command::Breakpoint { node, on: false } => _ = table.breakpoints.remove(&node),
            Command::Pause if table.held.is_some() => {}
            Command::Pause => table.next = Next::Tick,
            Command::Step => (table.held, table.next) = (None, Next::Start),
            Command::Resume => (table.held, table.next) = (None, Next::Nowhere),
            Command::Succeed | Command::Fail => {
                let held = table.held.take_if(|place| matches!(place, Place::Before(_)));
                held.ok_or("The tree is not held at a node.")?;
                table.outcome = Some(Outcome::from(matches!(command, Command::Succeed)));
                table.next = Next::Start;
            }
            Command::Set { scope, key, text } => {
                let (done, written) = oneshot::channel();
                table.writes.retain(|write| !write.done.is_closed());
                table.writes.push(Write { scope, key, text, done });
                return Ok(Some(written));
            }
        }
        Ok(None)
    }

    /// Whether to hold the tree before a tick of `node`, which that tick `starts` or continues.
    pub(super) fn stops_at(&self, node: u32, starts: bool) -> bool {
        let table = lock(&self.table);
        let is_marked = table.next == Next::Start || table.breakpoints.contains(&node);
        (table.next == Next::Tick || starts && is_marked) && table.is_watched()
    }

    /// Makes the writes that wait, and says whether there were any.
    pub(super) fn write(&self, blackboard: &mut Blackboard) -> bool {
        let writes = std::mem::take(&mut lock(&self.table).writes);
        let any = !writes.is_empty();
        // A write whose page has been told that it failed must not happen later.
        for write in writes.into_iter().filter(|write| !write.done.is_closed()) {
            let result = self.set(blackboard, &write);
            let _ = write.done.send(result);
        }
        any
    }

    fn set(&self, blackboard: &mut Blackboard, write: &Write) -> Result<(), String> {
        let scope = *self.scopes.get(write.scope).ok_or("There is no such subtree.")?;
        let key = write.key.trim();
        // A misspelt key would make an entry that nothing reads.
        let entry = blackboard.find(scope, key).map(|entry| entry.id());
        let entry = entry.ok_or_else(|| format!("Nothing in this tree uses an entry `{key}`."))?;
        match serde_json::from_str(&write.text) {
            Ok(json @ (Value::Array(_) | Value::Object(_) | Value::String(_))) => {
                blackboard.set_json(entry, &json)
            }
            _ => blackboard.set_entry_text(entry, &write.text),
        }
        .map_err(|error| error.to_string())
    }

    /// Blocks until a page lets the tree go on, and gives the result that it imposes, if any.
    /// `meanwhile` runs every so often.
    pub(super) fn hold(&self, place: Place, mut meanwhile: impl FnMut()) -> Option<Outcome> {
        let mut table = lock(&self.table);
        (table.held, table.next, table.outcome) = (Some(place), Next::Nowhere, None);
        while table.held.is_some() {
            drop(table);
            meanwhile();
            self.handle.heartbeat();
            let must_go_on = self.handle.is_halt_requested() || (self.give_way)();
            table = lock(&self.table);
            if must_go_on || place != Place::BeforeTheRun && !table.is_watched() {
                table.held = None;
            } else if table.held.is_some() && table.writes.is_empty() {
                let waited = self.changed.wait_timeout(table, POLL_PERIOD);
                (table, _) = waited.unwrap_or_else(PoisonError::into_inner);
            }
        }
        table.outcome.take()
    }
}
