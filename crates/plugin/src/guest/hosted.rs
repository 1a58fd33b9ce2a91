//! One node of the host's tree, run as a tree of one leaf.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tickwood::{Clock, Direction, Entry, EntryId, Error, ErrorKind, ScopeId, Status, Tree, Value};

use super::Kind;
use crate::abi::{self, RawValue};

pub(super) struct Hosted {
    tree: Tree,
    clock: Arc<HostClock>,
    links: Vec<Link>,
}

/// The time that the host last gave. Simulated time may go back.
#[derive(Default)]
struct HostClock(AtomicU64);

impl Clock for HostClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }
}

/// Joins a port of the host's node to an entry of the small tree.
struct Link {
    port: usize,
    direction: Direction,
    entry: EntryId,
    /// The entry's count of writes before the leaf ran.
    writes: u64,
}

impl Hosted {
    pub(super) fn new(kind: &Kind, name: &str, given: &[bool]) -> Result<Self, String> {
        let ports = kind.model.ports.iter().enumerate().filter(|(index, _)| given[*index]);
        let attributes: String =
            ports.clone().map(|(_, port)| format!(r#" {0}="{{{0}}}""#, port.name)).collect();
        let name = name.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;");
        let leaf = format!(r#"<{} name="{name}"{attributes}/>"#, kind.model.id);
        let xml = format!(
            r#"<root BTCPP_format="4"><BehaviorTree ID="plugin">{leaf}</BehaviorTree></root>"#
        );

        let clock = Arc::new(HostClock::default());
        let blueprint = kind.registry.load_text(&xml).map_err(|faults| faults.to_string())?;
        let mut tree = blueprint.instantiate().with_clock(clock.clone());
        let links = ports.map(|(port, model)| {
            let entry = tree.blackboard_mut().entry_id(ScopeId::ROOT, &model.name);
            Link { port, direction: model.direction, entry, writes: 0 }
        });
        Ok(Self { links: links.collect(), tree, clock })
    }

    pub(super) fn tick(&mut self, cx: &abi::Context) -> Result<u32, String> {
        self.receive(cx)?;
        let status = self.tree.tick();
        self.send(cx)?;
        if let Some(time) = self.tree.next_wakeup() {
            // SAFETY: the context is live.
            unsafe { (cx.wake_at)(cx, abi::nanoseconds(time)) };
        }
        if let Some(port) = status.as_ref().err().and_then(|error| self.empty_port(error)) {
            // Only the host knows the entry's key. It reports the last port that was read in vain.
            return read(cx, port).map(|_| abi::ERROR);
        }
        match status.map_err(|error| error.kind().to_string())? {
            Status::Running => Ok(abi::RUNNING),
            Status::Success => Ok(abi::SUCCESS),
            Status::Failure => Ok(abi::FAILURE),
            other => Err(format!("a plugin's leaf cannot return {other}")),
        }
    }

    /// The port whose lack of a value is the cause of `error`.
    fn empty_port(&self, error: &Error) -> Option<usize> {
        let ErrorKind::Port { cause, .. } = error.kind() else { return None };
        let ErrorKind::Unset { key, .. } = &**cause else { return None };
        let entry = self.tree.blackboard().find(ScopeId::ROOT, key)?.id();
        self.links.iter().find(|link| link.entry == entry).map(|link| link.port)
    }

    /// Halts the leaf even if its ports cannot be read.
    pub(super) fn halt(&mut self, cx: &abi::Context) -> Result<(), String> {
        let received = self.receive(cx);
        let halted = self.tree.halt().map_err(|error| error.kind().to_string());
        received.and_then(|()| self.send(cx)).and(halted)
    }

    fn receive(&mut self, cx: &abi::Context) -> Result<(), String> {
        self.clock.0.store(cx.now_ns, Ordering::Relaxed);
        let blackboard = self.tree.blackboard_mut();
        for link in &mut self.links {
            if link.direction != Direction::Output {
                match read(cx, link.port)? {
                    Some(value) => blackboard
                        .set_entry(link.entry, value)
                        .map_err(|error| error.to_string())?,
                    None => blackboard.unset(link.entry),
                }
            }
            link.writes = blackboard.entry(link.entry).map_or(0, Entry::sequence);
        }
        Ok(())
    }

    fn send(&self, cx: &abi::Context) -> Result<(), String> {
        let mut texts = Vec::new();
        for link in self.links.iter().filter(|link| link.direction != Direction::Input) {
            let written = self
                .tree
                .blackboard()
                .entry(link.entry)
                .filter(|entry| entry.sequence() != link.writes);
            if let Some(value) = written.and_then(Entry::value) {
                let value = RawValue::lend(value, &mut texts)?;
                // SAFETY: the context is live, and `texts` outlives the call. The host keeps any error.
                unsafe { (cx.set)(cx, link.port, &value) };
            }
        }
        Ok(())
    }
}

fn read(cx: &abi::Context, port: usize) -> Result<Option<Value>, String> {
    let mut value = RawValue::EMPTY;
    // SAFETY: the context is live, and the host fills in a whole value when it returns true.
    unsafe { (cx.get)(cx, port, &mut value).then(|| value.copy()).transpose() }
}
