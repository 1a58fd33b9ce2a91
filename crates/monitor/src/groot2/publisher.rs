//! What a Groot2 server knows of its tree, and how it answers each request.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tickwood::{Change, PortValue, Status};

use super::hooks::{Hook, Hooks};
use super::protocol::{self, RequestHeader, TreeId};
use super::zmtp::Message;
use crate::blackboards::Update;
use crate::transition::{display_code, from_code, micros};
use crate::{Outline, Transition, lock, unix_time};

/// How many recorded transitions wait for a client before the oldest go.
const RECORDING_LEN: usize = 100_000;
/// The name under which the main blackboard accompanies a subtree's.
const ROOT: &str = "ROOT";
const NOT_FOUND: &str = "Node ID not found";

#[derive(Debug)]
pub(super) struct Publisher {
    id: TreeId,
    outline: Outline,
    status_order: Vec<usize>,
    scope_named: HashMap<String, usize>,
    /// Display codes, in document order.
    /// The two statuses of each node's last change, which are equal until there is one.
    statuses: Vec<AtomicU16>,
    /// By scope. Shared values let a reply be encoded without holding up the tick thread.
    blackboards: Mutex<Vec<BTreeMap<String, Arc<tickwood::Value>>>>,
    /// Spares the tick thread the lock while nobody records.
    is_recording: AtomicBool,
    recording: Mutex<Recording>,
    pub(super) hooks: Hooks,
    /// Set once the statuses no longer change.
    pub(super) is_final: AtomicBool,
    /// A client that polls the statuses holds a clone until it has the final ones.
    pub(super) pollers: Arc<()>,
}

#[derive(Debug, Default)]
struct Recording {
    /// The tree's time at its latest tick.
    now: Duration,
    started: Duration,
    transitions: VecDeque<Transition>,
}

impl Publisher {
    pub(super) fn new(outline: Outline) -> Self {
        let names = outline.scopes.iter().map(|scope| scope.blackboard_name().to_owned());
        Self {
            id: protocol::new_tree_id(),
            status_order: outline.by_scope(),
            // Of two scopes with one name, the first is kept.
            scope_named: names.enumerate().rev().map(|(index, name)| (name, index)).collect(),
            statuses: outline.nodes.iter().map(|_| AtomicU16::new(0)).collect(),
            blackboards: Mutex::new(vec![BTreeMap::new(); outline.scopes.len()]),
            is_recording: AtomicBool::new(false),
            recording: Mutex::default(),
            hooks: Hooks::default(),
            is_final: AtomicBool::new(false),
            pollers: Arc::default(),
            outline,
        }
    }

    pub(super) fn set_time(&self, now: Duration) {
        lock(&self.recording).now = now;
    }

    pub(super) fn update_blackboards(&self, updates: Vec<Update>) {
        for Update { scope, key, value } in updates {
            let entries = &mut lock(&self.blackboards)[scope];
            match value {
                Some(value) => entries.insert(key, Arc::new(value)),
                None => entries.remove(&key),
            };
        }
    }

    pub(super) fn apply(&self, time: Duration, changes: &[Change]) {
        let statuses = self.statuses.as_slice();
        for change in changes.iter().filter(|change| change.to != Status::Skipped) {
            if let Some(status) = statuses.get(change.node.index()) {
                let change = [change.from as u8, change.to as u8];
                status.store(u16::from_ne_bytes(change), Ordering::Relaxed);
            }
        }
        if self.is_recording.load(Ordering::Acquire) {
            let Recording { started, transitions, .. } = &mut *lock(&self.recording);
            let time = time.saturating_sub(*started);
            transitions.extend(changes.iter().filter_map(|&change| Transition::of(time, change)));
            transitions.drain(..transitions.len().saturating_sub(RECORDING_LEN));
        }
    }

    pub(super) fn answer(&self, request: &[Vec<u8>]) -> Message {
        self.hooks.note_request();
        let reply = match request.first().map(|header| RequestHeader::try_from(header.as_slice())) {
            Some(Ok(header)) => self.body(header[1], &request[1..]).map(|body| {
                std::iter::once(protocol::reply_header(header, self.id)).chain(body).collect()
            }),
            _ => Err("wrong request header".to_owned()),
        };
        reply.unwrap_or_else(|reason| vec![protocol::ERROR.to_vec(), reason.into_bytes()])
    }

    fn body(&self, request_type: u8, arguments: &[Vec<u8>]) -> Result<Option<Vec<u8>>, String> {
        let argument = || match arguments {
            [argument] => Ok(argument.as_slice()),
            _ => Err("must be 2 parts message"),
        };
        let found = |found: bool| if found { Ok(None) } else { Err(NOT_FOUND.to_owned()) };
        match request_type {
            protocol::TREE => Ok(Some(self.outline.to_xml().into_bytes())),
            protocol::STATUS => Ok(Some(self.status_table())),
            protocol::BLACKBOARDS => self.dump_blackboards(argument()?).map(Some),
            protocol::INSERT_HOOK => self.insert_hooks(argument()?).map(|()| None),
            protocol::REMOVE_HOOK => found(self.hooks.remove(parse(argument()?)?)),
            protocol::UNLOCK => found(self.hooks.unlock(&parse(argument()?)?)),
            protocol::DUMP_HOOKS => {
                serde_json::to_vec(&self.hooks.dump()).map(Some).map_err(|error| error.to_string())
            }
            protocol::REMOVE_ALL_HOOKS => {
                self.hooks.remove_all();
                Ok(None)
            }
            protocol::DISABLE_ALL_HOOKS => {
                self.hooks.disable_all();
                Ok(None)
            }
            protocol::TOGGLE_RECORDING => Ok(self.toggle_recording(argument()?)),
            protocol::TRANSITIONS => {
                let transitions = std::mem::take(&mut lock(&self.recording).transitions);
                Ok(Some(transitions.iter().flat_map(Transition::pack).collect()))
            }
            _ => Err("Request not recognized".to_owned()),
        }
    }

    fn status_table(&self) -> Vec<u8> {
        let entry = |&index: &usize| {
            let [low, high, ..] = self.outline.nodes[index].uid.to_le_bytes();
            let change = self.statuses[index].load(Ordering::Relaxed).to_ne_bytes();
            let [from, to] = change.map(|code| from_code(code).unwrap_or_default());
            [low, high, if from == to { to as u8 } else { display_code(from, to) }]
        };
        self.status_order.iter().flat_map(entry).collect()
    }

    /// As in BehaviorTree.CPP, what would be an empty map is nil.
    fn dump_blackboards(&self, names: &[u8]) -> Result<Vec<u8>, String> {
        let entries = |scope: usize| {
            let entries = lock(&self.blackboards)[scope].clone();
            let pairs = entries.iter().map(|(key, value)| (key, value.to_json()));
            (!entries.is_empty()).then(|| Value::from_iter(pairs))
        };
        let names = String::from_utf8_lossy(names);
        let mut scopes: BTreeMap<&str, usize> = names
            .split(';')
            .filter_map(|name| Some((name, *self.scope_named.get(name)?)))
            .collect();
        // The list has no way to escape its separator.
        let list = format!(";{names};");
        let split = self.scope_named.iter().filter(|(name, _)| name.contains(';'));
        let asked = split.filter(|(name, _)| list.contains(&format!(";{name};")));
        scopes.extend(asked.map(|(name, &scope)| (name.as_str(), scope)));
        if scopes.values().any(|&scope| scope != 0) && scopes.insert(ROOT, 0).unwrap_or(0) != 0 {
            return Err(format!("a subtree has the reserved name [{ROOT}]"));
        }
        let dump: BTreeMap<_, _> =
            scopes.into_iter().map(|(name, scope)| (name, entries(scope))).collect();
        rmp_serde::to_vec(&Some(dump).filter(|dump| !dump.is_empty()))
            .map_err(|error| error.to_string())
    }

    /// Takes one hook or a list. As in BehaviorTree.CPP, a hook on no node is ignored.
    fn insert_hooks(&self, json: &[u8]) -> Result<(), String> {
        let hooks: Vec<Hook> = match parse(json)? {
            Value::Array(_) => parse(json)?,
            _ => vec![parse(json)?],
        };
        if !hooks.iter().all(Hook::is_valid) {
            return Err("a hook's mode and position must each be 0 or 1".to_owned());
        }
        (hooks.into_iter().filter(|hook| self.outline.node(hook.uid).is_some()))
            .for_each(|hook| self.hooks.insert(hook));
        Ok(())
    }

    fn toggle_recording(&self, command: &[u8]) -> Option<Vec<u8>> {
        match command {
            b"start" => {
                let mut recording = lock(&self.recording);
                recording.started = recording.now;
                recording.transitions.clear();
                self.is_recording.store(true, Ordering::Release);
                return Some(micros(unix_time()).to_string().into_bytes());
            }
            b"stop" => self.is_recording.store(false, Ordering::Release),
            _ => {}
        }
        None
    }
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|error| error.to_string())
}
