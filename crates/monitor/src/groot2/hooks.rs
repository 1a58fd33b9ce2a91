//! Breakpoints and replaced results.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tickwood::Outcome;

use crate::lock;

/// Hooks do nothing once no client has sent a request for this long.
const SILENCE: Duration = Duration::from_secs(5);
/// How often a breakpoint looks for a halt or for silence.
const POLL_PERIOD: Duration = Duration::from_millis(5);

pub(super) const BEFORE_TICK: u8 = 0;
pub(super) const AFTER_TICK: u8 = 1;
const BREAKPOINT: u8 = 0;
const REPLACE: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Place {
    pub(super) position: u8,
    pub(super) uid: u32,
}

/// Fields are in alphabetical order, as BehaviorTree.CPP dumps them.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Hook {
    desired_status: Desired,
    enabled: bool,
    mode: u8,
    once: bool,
    position: u8,
    pub(super) uid: u32,
    #[serde(skip)]
    unlocked: bool,
}

#[derive(Debug, Deserialize)]
pub(super) struct Unlock {
    #[serde(flatten)]
    place: Place,
    desired_status: String,
    remove_when_done: bool,
}

/// Only success and failure replace a result; the others let the node speak for itself.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Desired {
    Idle,
    Running,
    Success,
    Failure,
    Skipped,
}

impl Hook {
    pub(super) fn is_valid(&self) -> bool {
        matches!((self.mode, self.position), (BREAKPOINT | REPLACE, BEFORE_TICK | AFTER_TICK))
    }
}

#[derive(Debug, Default)]
pub(super) struct Hooks {
    /// Spares the tick thread the lock while there are no hooks.
    any: AtomicBool,
    table: Mutex<Table>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Table {
    hooks: BTreeMap<Place, Hook>,
    last_request: Option<Instant>,
}

impl Table {
    fn active(&mut self, place: Place) -> Option<&mut Hook> {
        let hook = self.hooks.get_mut(&place).filter(|hook| hook.enabled)?;
        (self.last_request?.elapsed() < SILENCE).then_some(hook)
    }
}

impl Hooks {
    fn edit<T>(&self, change: impl FnOnce(&mut BTreeMap<Place, Hook>) -> T) -> T {
        let hooks = &mut lock(&self.table).hooks;
        let result = change(hooks);
        self.any.store(!hooks.is_empty(), Ordering::Release);
        self.changed.notify_all();
        result
    }

    pub(super) fn note_request(&self) {
        lock(&self.table).last_request = Some(Instant::now());
    }

    pub(super) fn insert(&self, hook: Hook) {
        self.edit(|hooks| {
            let place = Place { position: hook.position, uid: hook.uid };
            let unlocked = hooks.get(&place).is_some_and(|old| old.unlocked);
            hooks.insert(place, Hook { unlocked, ..hook });
        });
    }

    /// Returns whether there was such a hook.
    pub(super) fn remove(&self, place: Place) -> bool {
        self.edit(|hooks| hooks.remove(&place).is_some())
    }

    /// Returns whether there is such a hook.
    pub(super) fn unlock(&self, request: &Unlock) -> bool {
        self.edit(|hooks| {
            let Some(hook) = hooks.get_mut(&request.place) else { return false };
            hook.desired_status = match request.desired_status.as_str() {
                "SUCCESS" => Desired::Success,
                "FAILURE" => Desired::Failure,
                _ => Desired::Skipped,
            };
            hook.once |= request.remove_when_done;
            hook.unlocked = hook.mode == BREAKPOINT;
            true
        })
    }

    pub(super) fn remove_all(&self) {
        self.edit(BTreeMap::clear);
    }

    pub(super) fn disable_all(&self) {
        self.edit(|hooks| hooks.values_mut().for_each(|hook| hook.enabled = false));
    }

    pub(super) fn dump(&self) -> Vec<Hook> {
        lock(&self.table).hooks.values().copied().collect()
    }

    pub(super) fn any(&self) -> bool {
        self.any.load(Ordering::Acquire)
    }

    pub(super) fn is_active(&self, place: Place) -> bool {
        lock(&self.table).active(place).is_some()
    }

    /// Waits at a breakpoint, and returns the result that the hook imposes, if any.
    pub(super) fn pass(&self, place: Place, halt_requested: impl Fn() -> bool) -> Option<Outcome> {
        let mut table = lock(&self.table);
        let hook = loop {
            let hook = table.active(place)?;
            if hook.mode == REPLACE || std::mem::take(&mut hook.unlocked) {
                break *hook;
            }
            if halt_requested() {
                return None;
            }
            (table, _) = self
                .changed
                .wait_timeout(table, POLL_PERIOD)
                .unwrap_or_else(PoisonError::into_inner);
        };
        drop(table);
        if hook.once {
            self.remove(place);
        }
        match hook.desired_status {
            Desired::Success => Some(Outcome::Success),
            Desired::Failure => Some(Outcome::Failure),
            Desired::Idle | Desired::Running | Desired::Skipped => None,
        }
    }
}
