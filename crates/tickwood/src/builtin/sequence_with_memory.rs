//! `SequenceWithMemory` is a sequence that never repeats a child that has succeeded: after a
//! failure or a halt it resumes where it was. It starts over only once the last child succeeds.

use super::sequence::{Cursor, Stop};
use crate::{Child, Context, Control, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct SequenceWithMemory {
    #[state(nested)]
    cursor: Cursor,
}

impl Control for SequenceWithMemory {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let status = match self.cursor.advance(children, Status::Success, true, cx)? {
            Stop::Running => return Ok(Status::Running),
            Stop::Decided(status) => status,
            Stop::End { all_skipped: true } => Status::Skipped,
            Stop::End { all_skipped: false } => Status::Success,
        };
        Child::halt_all(&mut children[self.cursor.index..], cx)?;
        Ok(status)
    }

    fn rearrange(&mut self, moves: &[Option<usize>], children: &mut [Child]) {
        self.cursor.rearrange(moves, children);
    }
}
