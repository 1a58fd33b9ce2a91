//! `WasEntryUpdated`, `SkipUnlessUpdated` and `WaitValueUpdate` ask whether an entry was written
//! since they last asked. A write of the same value counts.

use crate::{Action, Child, Context, Decorator, EntryRef, Outcome, Ports, Result, State, Status};

#[derive(Ports)]
pub(super) struct WasEntryUpdated {
    /// The entry to watch, with or without braces.
    entry: EntryRef,
    seen: u64,
}

impl WasEntryUpdated {
    #[inline]
    fn look(&mut self, cx: &Context) -> Result<bool> {
        let slot = cx.blackboard().slot(self.entry.entry(cx)?).filter(|slot| slot.declared);
        let sequence = slot.map_or(self.seen, |slot| slot.version - slot.born);
        Ok(std::mem::replace(&mut self.seen, sequence) != sequence)
    }
}

impl Action for WasEntryUpdated {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        self.look(cx).map(Outcome::from)
    }

    fn state(&mut self, state: &mut State) {
        if let Some(entry) = self.entry.entry {
            state.seen(entry, &mut self.seen);
        }
    }
}

/// Without an update, it returns SKIPPED if `SKIPS`, and else RUNNING.
pub(super) struct OnUpdate<const SKIPS: bool> {
    watch: WasEntryUpdated,
    child_running: bool,
}

impl<const SKIPS: bool> Ports for OnUpdate<SKIPS> {
    fn ports() -> Vec<crate::Port> {
        WasEntryUpdated::ports()
    }

    fn bind(setup: &mut crate::Setup) -> Self {
        Self { watch: WasEntryUpdated::bind(setup), child_running: false }
    }
}

impl<const SKIPS: bool> Decorator for OnUpdate<SKIPS> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if !self.child_running && !self.watch.look(cx)? {
            return Ok(if SKIPS { Status::Skipped } else { Status::Running });
        }
        let status = child.tick(cx)?;
        self.child_running = status == Status::Running;
        Ok(status)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.child_running = false;
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        self.watch.state(state);
        state.field(&mut self.child_running);
    }
}
