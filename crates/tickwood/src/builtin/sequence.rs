//! `Sequence` ticks its children in order until one fails, and `Fallback` until one succeeds. Both
//! resume at the running child, and are SKIPPED if every child was.

use crate::{Child, Context, Control, Ports, Result, Status};

pub(super) type Sequence = InOrder<true, false>;
pub(super) type Fallback = InOrder<false, false>;
pub(super) type AsyncSequence = InOrder<true, true>;
pub(super) type AsyncFallback = InOrder<false, true>;

/// The result with which a sequence, or else a fallback, moves on to its next child.
pub(super) const fn onward(sequence: bool) -> Status {
    if sequence { Status::Success } else { Status::Failure }
}

/// How far a node has come through its children.
#[derive(Default, Ports)]
#[state]
pub(super) struct Cursor {
    pub(super) index: usize,
    #[state(until_idle)]
    skipped: usize,
    /// Whether the child at the cursor began in this tick, if the node yields.
    #[state(within_tick)]
    began: bool,
}

/// Why [`Cursor::advance`] stopped.
pub(super) enum Stop {
    Running,
    /// The child at the cursor gave this result, which decides the node's.
    Decided(Status),
    /// No child is left. The cursor is at the start again.
    End {
        all_skipped: bool,
    },
}

impl Cursor {
    /// Stays at the running child. Without one, it goes to the first after those that had finished.
    pub(super) fn rearrange(&mut self, moves: &[Option<usize>], children: &mut [Child]) {
        let (passed, due) = moves.split_at(self.index.min(moves.len()));
        let current = due.first().copied().flatten();
        let next = passed.iter().flatten().max().map_or(0, |last| last + 1);
        let next = due.iter().flatten().fold(next, |first, &place| first.min(place));
        self.index = current.filter(|&at| children[at].status() == Status::Running).unwrap_or(next);
        self.skipped = self.skipped.min(self.index);
        for child in children[self.index..].iter_mut().filter(|it| it.status().is_finished()) {
            child.header.status = Status::Idle;
        }
    }

    #[cold]
    #[inline(never)]
    fn count_skipped(&mut self, children: usize) {
        self.skipped = (self.skipped + 1).min(children + 1);
    }

    /// Ticks children while they return `onward` or SKIPPED. With `yields`, a child that ends in
    /// the tick in which it began ends the tick, so that reactive ancestors get their turn.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        children: &mut [Child],
        onward: Status,
        yields: bool,
        cx: &mut Context,
    ) -> Result<Stop> {
        if cx.status() == Status::Idle {
            self.skipped = 0;
        }
        cx.mark_running();
        let count = children.len();
        let mut left = children[self.index.min(count)..].iter_mut();
        while let Some(child) = left.next() {
            // The other nodes start afresh after a panic, and so can note their place on leaving.
            if yields {
                self.index = count - left.len() - 1;
                self.began = child.status() == Status::Idle;
            }
            let stop = match child.tick(cx) {
                Ok(status) if status == onward => {
                    if !(yields && self.began && left.next().is_some()) {
                        continue;
                    }
                    cx.wake();
                    Ok(Stop::Running)
                }
                Ok(Status::Skipped) => {
                    self.count_skipped(count);
                    continue;
                }
                Ok(Status::Running) => Ok(Stop::Running),
                other => other.map(Stop::Decided),
            };
            self.index = count - left.len() - 1;
            return stop;
        }
        Ok(Stop::End { all_skipped: std::mem::take(self).skipped == count })
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct InOrder<const SEQUENCE: bool, const YIELDS: bool> {
    #[state(nested)]
    cursor: Cursor,
}

impl<const SEQUENCE: bool, const YIELDS: bool> Control for InOrder<SEQUENCE, YIELDS> {
    #[inline(always)]
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let (ticked, status) = match self.cursor.advance(children, onward(SEQUENCE), YIELDS, cx)? {
            Stop::Running => return Ok(Status::Running),
            Stop::Decided(status) => (std::mem::take(&mut self.cursor.index) + 1, status),
            Stop::End { all_skipped: true } => (children.len(), Status::Skipped),
            Stop::End { all_skipped: false } => (children.len(), onward(SEQUENCE)),
        };
        Child::halt_all(&mut children[..ticked], cx)?;
        Ok(status)
    }

    fn rearrange(&mut self, moves: &[Option<usize>], children: &mut [Child]) {
        self.cursor.rearrange(moves, children);
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        self.cursor = Cursor::default();
        Ok(())
    }
}
