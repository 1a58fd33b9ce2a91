//! A running tree.

use std::{fmt, time::Duration};

use crate::{
    Blackboard, Blueprint, Child, Clock, Error, ErrorKind, Handle, NodeId, Note, Observer,
    ObserverId, RealClock, Result, Status,
    checkpoint::Keeper,
    clean_up,
    handle::Mail,
    node::{Held, Runtime, contain, lend},
    state::Pause,
};

/// A tree's nodes and entries. One thread at a time ticks it; others reach it through its
/// [`Handle`]. Dropping it halts it, and waits for its clean-ups.
pub struct Tree {
    pub(crate) root: Child,
    pub(crate) runtime: Runtime,
    pub(crate) blueprint: Blueprint,
    clock: Box<dyn Clock>,
    /// Whether it was ticked since it was made or last halted.
    pub(crate) ticked: bool,
    /// Whether the last tick left its work unfinished.
    pub(crate) unfinished: bool,
    /// How the run has ended, IDLE for a halt, while its clean-ups go on.
    pub(crate) ending: Option<Status>,
    pub(crate) keeper: Option<Box<Keeper>>,
    pub(crate) poisoned: bool,
    pub(crate) tracked: bool,
    /// The error of a node that could not be built.
    pub(crate) unbuilt: Option<Error>,
}

impl Tree {
    pub(crate) fn new(
        blueprint: Blueprint,
        runtime: Runtime,
        root: Child,
        unbuilt: Option<Error>,
    ) -> Self {
        Self {
            root,
            runtime,
            blueprint,
            clock: Box::new(RealClock::new()),
            ticked: false,
            unfinished: false,
            ending: None,
            keeper: None,
            poisoned: unbuilt.is_some(),
            tracked: false,
            unbuilt,
        }
    }

    /// Makes it tell the time by `clock`.
    #[must_use]
    pub fn with_clock(mut self, clock: impl Clock) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// From now on [`Handle::activity`] tells other threads which node is being ticked or halted,
    /// and [`Handle::interrupt`] cuts a tick short. That costs one more call for each node that is
    /// not [pure](crate::NodeInfo::is_pure).
    pub fn track_activity(&mut self) {
        if !std::mem::replace(&mut self.tracked, true) {
            self.root.visit(&mut |child| {
                child.track(self.runtime.structure.info(child.header.uid), self.runtime.is_wrapped);
            });
        }
    }

    #[inline]
    pub(crate) fn busy_with<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.tracked.then(|| self.runtime.handle.begin_work());
        let result = work(self);
        if let Some(outer) = outer {
            self.runtime.handle.enter(outer);
        }
        result
    }

    /// Ticks the root once. A finished tree starts again on its next tick. If a [`Handle`] has
    /// asked for a halt, this halts the tree instead and gives IDLE.
    ///
    /// While the tree [is cleaning up](Tree::is_cleaning_up) it ticks only the clean-ups, and gives
    /// RUNNING. The result of a run that has finished follows with the last of them.
    ///
    /// # Errors
    /// An error or a panic in a node, after which the tree has been halted. After a panic it
    /// refuses further ticks.
    pub fn tick(&mut self) -> Result<Status> {
        self.busy_with(Self::tick_or_halt)
    }

    #[inline(always)]
    fn tick_or_halt(&mut self) -> Result<Status> {
        if self.poisoned && self.ending.is_none() {
            return Err(self.refusal());
        }
        self.runtime.blackboard.writes.now = self.clock.now();
        self.runtime.wake_at = None;
        let writes = match self.runtime.handle.has_mail().then(|| self.runtime.handle.take_mail()) {
            Some(mail) if mail.halt => return self.halt_as_asked(mail),
            Some(mail) => self.receive(mail.writes),
            None => Ok(()),
        };
        let result = writes.and_then(|()| self.tick_root());
        if let Err(error) = &result
            && !(self.runtime.is_explored && matches!(error.kind(), ErrorKind::Paused))
        {
            if matches!(error.kind(), ErrorKind::Interrupted) {
                return self.halt_as_asked(self.runtime.handle.take_mail());
            }
            self.poisoned |= matches!(error.kind(), ErrorKind::Panic(_));
            if let Err(later) = self.halt() {
                log::error!("while halting: {later}");
            }
        }
        result
    }

    #[cold]
    fn halt_as_asked(&mut self, mail: Mail) -> Result<Status> {
        let received = self.receive(mail.writes);
        received.and(if mail.abort { self.abort() } else { self.halt() }).map(|()| Status::Idle)
    }

    #[cold]
    fn refusal(&self) -> Error {
        let Some(error) = &self.unbuilt else { return ErrorKind::Poisoned.into() };
        let node = error.node().unwrap_or(NodeId::ROOT);
        self.runtime.place(Error::other(error.kind().to_string()), node)
    }

    #[inline]
    fn tick_root(&mut self) -> Result<Status> {
        if !self.runtime.resets.is_empty() && !self.unfinished && self.ending.is_none() {
            self.runtime.reset_entries()?;
        }
        (self.ticked, self.unfinished) = (true, true);
        if self.keeper.is_some() {
            self.ask_disk()?;
        }
        let was_halted = self.ending == Some(Status::Idle);
        let (root, ending) = (&mut self.root, &mut self.ending);
        let result = contain(&mut self.runtime, NodeId::ROOT, |runtime| {
            if runtime.watched {
                runtime.tell(|observer, blackboard| {
                    observer.tick_started(blackboard.writes.now, blackboard)
                });
                runtime.observers.ask_who_follows_nodes();
            }
            if let Some(status) = *ending {
                return clean_up::after_root(root, runtime, ending, status);
            }
            let status = root.tick_in(runtime)?;
            if status != Status::Running {
                runtime.stop_branch(NodeId::ROOT);
            }
            if status.is_finished() {
                runtime.set_status(&mut root.header, Status::Idle);
            }
            if !runtime.clean_ups.pending.is_empty() {
                return clean_up::after_root(root, runtime, ending, status);
            }
            Ok(status)
        });
        if self.runtime.watched {
            self.tell(|observer, blackboard| {
                observer.tick_ended(result.as_ref().copied(), blackboard)
            })?;
        }
        self.unfinished = matches!(result, Ok(Status::Running) | Err(_));
        if was_halted && result.is_ok() {
            self.unfinished = false;
            if self.ending.is_none() {
                self.run_halt_hooks()?;
            }
        }
        if self.keeper.is_some()
            && let Ok(status) = result
        {
            self.save_tick(status, was_halted)?;
        }
        result
    }

    pub(crate) fn tell(&mut self, hook: impl FnMut(&mut dyn Observer, &Blackboard)) -> Result<()> {
        contain(&mut self.runtime, NodeId::ROOT, |runtime| {
            runtime.tell(hook);
            Ok(())
        })
    }

    /// Makes every write, and gives the first error.
    fn receive(&mut self, writes: Vec<(String, crate::Value)>) -> Result<()> {
        let written =
            writes.into_iter().map(|(key, value)| self.runtime.blackboard.set(&key, value));
        written.fold(Ok(()), Result::and)
    }

    /// Halts every running node and makes all nodes IDLE. The entries stay.
    ///
    /// The clean-ups of `Finally` nodes go on in later ticks; [`Tree::halt_in`] waits for them.
    ///
    /// # Errors
    /// The first error or panic of a halt hook. Every other node is halted all the same.
    pub fn halt(&mut self) -> Result<()> {
        self.busy_with(Self::halt_nodes)
    }

    fn halt_nodes(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.ticked) {
            return Ok(());
        }
        self.runtime.handle.end_interrupt();
        let now = self.clock.now();
        self.runtime.blackboard.writes.now = now;
        let mut result = self.tell(|observer, blackboard| observer.halt_started(blackboard));
        self.note_work_to_resume();
        result = result.and(self.root.sweep(&mut self.runtime));
        self.runtime.stop_branch(NodeId::ROOT);
        if std::mem::take(&mut self.unfinished) {
            result = result.and(self.run_halt_hooks()).and(self.save_halt());
        }
        if let Err(error) = &result {
            // The halt's own error is the one to return.
            let _ = contain(&mut self.runtime, NodeId::ROOT, |runtime| {
                runtime.note(error.node().unwrap_or(NodeId::ROOT), Note::Error(error));
                Ok(())
            });
        }
        result = result.and(self.tell(|observer, blackboard| observer.halted(now, blackboard)));
        self.ending = (!self.runtime.clean_ups.pending.is_empty()).then_some(Status::Idle);
        self.runtime.wake_at = self.ending.map(|_| now);
        self.runtime.pause = Pause::None;
        self.poisoned |= matches!(result.as_ref().map_err(Error::kind), Err(ErrorKind::Panic(_)));
        result
    }

    fn run_halt_hooks(&mut self) -> Result<()> {
        let ran = self.blueprint.loaded.halt_hooks.iter().map(|hook| {
            contain(&mut self.runtime, NodeId::ROOT, |runtime| {
                lend(runtime, |runtime| runtime, |_| hook());
                Ok(())
            })
        });
        ran.fold(Ok(()), Result::and)
    }

    /// The earliest time for which a node or a [`Handle`] has asked for a tick since the last one.
    pub fn next_wakeup(&self) -> Option<Duration> {
        if self.runtime.handle.has_mail() {
            Some(self.runtime.blackboard.writes.now)
        } else {
            self.runtime.wake_at
        }
    }

    /// Sleeps until `deadline` on its clock, or until a [`Handle`] or a waker calls. A virtual
    /// clock jumps there.
    pub fn sleep_until(&self, deadline: Duration) {
        while !self.runtime.handle.has_mail() {
            match self.clock.approach(deadline) {
                Duration::ZERO => return,
                pause => self.runtime.handle.wait(pause),
            }
        }
    }

    /// Runs `work`, such as a [`Pacer`](crate::Pacer)'s wait, while the entries of a
    /// [shared blackboard](crate::SharedBlackboard) are free for others. Meanwhile the tree has none.
    pub fn lend<R>(&mut self, work: impl FnOnce(&Self) -> R) -> R {
        lend(self, |tree| &mut tree.runtime, |tree| work(tree))
    }

    pub(crate) fn hold(&mut self) -> Result<Held<'_, Self>> {
        Held::new(self, |tree| &mut tree.runtime, true)
    }

    /// Halts even if the entries cannot be had, so that nothing is left running.
    pub(crate) fn hold_and_halt(&mut self) -> Result<()> {
        let halted = self.hold().and_then(|mut tree| tree.halt());
        halted.and(self.halt())
    }

    /// Its clock.
    pub fn clock(&self) -> &dyn Clock {
        &*self.clock
    }

    /// A handle for other threads.
    pub fn handle(&self) -> Handle {
        self.runtime.handle.clone()
    }

    /// What it was made from.
    pub fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    /// Its entries.
    pub fn blackboard(&self) -> &Blackboard {
        &self.runtime.blackboard
    }

    /// Its entries, to write between ticks. Bring back a backup with [`Blackboard::restore`].
    pub fn blackboard_mut(&mut self) -> &mut Blackboard {
        &mut self.runtime.blackboard
    }

    /// Makes the writes of [`Output::set_at_next_run`](crate::Output::set_at_next_run) now, for a
    /// next run that is another tree's.
    ///
    /// # Errors
    /// A value does not convert to its entry's type.
    pub fn reset_entries(&mut self) -> Result<()> {
        self.runtime.reset_entries()
    }

    /// RUNNING during a run and its clean-ups, and IDLE before and after.
    pub fn status(&self) -> Status {
        if self.is_cleaning_up() { Status::Running } else { self.root.status() }
    }

    /// The status of every node, by [`NodeId::index`].
    pub fn statuses(&mut self) -> Vec<Status> {
        let mut statuses = Vec::with_capacity(self.blueprint().nodes().len());
        self.root.visit(&mut |child| statuses.push(child.status()));
        statuses
    }

    /// Adds an observer. It is dropped after the tree's last halt.
    pub fn observe<O: Observer>(&mut self, observer: O) -> ObserverId<O> {
        self.runtime.watched = true;
        self.runtime.observers.add(observer)
    }

    /// An observer that was added.
    pub fn observer_mut<O: Observer>(&mut self, id: ObserverId<O>) -> Option<&mut O> {
        self.runtime.observers.get_mut(id)
    }

    /// Takes an observer back.
    pub fn remove_observer<O: Observer>(&mut self, id: ObserverId<O>) -> Option<O> {
        let observer = self.runtime.observers.remove(id);
        self.runtime.watched = !self.runtime.observers.is_empty();
        observer
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if (self.ticked || self.is_cleaning_up())
            && let Err(error) = self.wind_up()
        {
            log::error!("while halting: {error}");
        }
        self.runtime.handle.note_tree_dropped();
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tree({}, {})", self.blueprint().tree_id(), self.status())
    }
}
