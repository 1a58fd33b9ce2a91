//! A sequence that keeps its place in an entry, so that it survives a halt and others can move it.

use tickwood::{Child, Context, Control, Error, InOut, Ports, Result, Status};

#[derive(Ports)]
#[state(has_no_locals)]
pub(crate) struct PersistentSequence {
    /// The entry that holds the place of the current child, from 0. Set it before the first tick.
    current_child_idx: InOut<i32>,
}

impl Control for PersistentSequence {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let mut place = *self.current_child_idx.get(cx)?;
        let first = usize::try_from(place)
            .map_err(|_| Error::other(format!("port `current_child_idx`: {place} is negative")))?;
        cx.mark_running();
        // A write to the entry may have moved it away from a running child.
        for (_, left) in children.iter_mut().enumerate().filter(|&(index, _)| index != first) {
            if left.status() == Status::Running {
                left.halt(cx)?;
            }
        }
        let mut result = Status::Success;
        for child in children.iter_mut().skip(first) {
            match child.tick(cx)? {
                Status::Running => return Ok(Status::Running),
                Status::Failure => {
                    result = Status::Failure;
                    break;
                }
                _ => place += 1,
            }
            self.current_child_idx.set(cx, place)?;
        }
        Child::halt_all(children, cx)?;
        self.current_child_idx.set(cx, 0)?;
        Ok(result)
    }
}
