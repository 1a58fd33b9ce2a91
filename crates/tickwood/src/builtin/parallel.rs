//! `Parallel` and `ParallelAll` tick every unfinished child, in order, on each tick. `Parallel`
//! ends as soon as its result is certain and halts the rest; `ParallelAll` waits for every child.

use crate::{Child, Context, Control, Error, ErrorKind, Input, Ports, Result, Status};

/// A count of children, where -1 is all of them, -2 all but one, and so on.
#[inline(always)]
fn threshold(port: &str, count: i32, children: usize) -> Result<usize> {
    match usize::try_from(count) {
        Ok(count) if count <= children => Ok(count),
        Ok(_) => Err(unreachable_count(port, count, children)),
        Err(_) => Ok((children + 1).saturating_sub(count.unsigned_abs() as usize)),
    }
}

#[cold]
fn unreachable_count(port: &str, count: i32, children: usize) -> Error {
    let reason = format!("{count} is more than the node's {children} children");
    Error::from(ErrorKind::Invalid(reason)).in_port(port)
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Parallel {
    /// How many children must succeed; -1 is all, -2 all but one.
    #[port(default = "-1")]
    success_count: Input<i32>,
    /// How many failed children fail the node; -1 is all, -2 all but one.
    #[port(default = 1)]
    failure_count: Input<i32>,
    successes: usize,
    failures: usize,
    #[state(within_tick)]
    skipped: usize,
    #[state(within_tick)]
    wanted: i32,
    #[state(within_tick)]
    fatal: usize,
}

impl Control for Parallel {
    #[inline(always)]
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        let count = children.len();
        self.wanted = *self.success_count.get(cx)?;
        let needed = threshold("success_count", self.wanted, count)?;
        self.fatal = threshold("failure_count", *self.failure_count.get(cx)?, count)?;
        self.skipped = 0;
        cx.mark_running();
        for child in children.iter_mut() {
            if !child.status().is_finished() {
                match child.tick(cx)? {
                    Status::Success => self.successes += 1,
                    Status::Failure => self.failures += 1,
                    Status::Skipped => self.skipped += 1,
                    _ => {}
                }
            }
            // A count relative to all children does not wait for the skipped ones.
            let excused = if self.wanted < 0 { self.skipped } else { 0 };
            let result = if self.successes + excused >= needed {
                Status::Success
            } else if self.failures + needed > count || self.failures == self.fatal {
                Status::Failure
            } else {
                continue;
            };
            (self.successes, self.failures) = (0, 0);
            Child::halt_all(children, cx)?;
            return Ok(result);
        }
        Ok(if self.skipped == count { Status::Skipped } else { Status::Running })
    }

    fn rearrange(&mut self, _: &[Option<usize>], children: &mut [Child]) {
        let count = |status| children.iter().filter(|child| child.status() == status).count();
        (self.successes, self.failures) = (count(Status::Success), count(Status::Failure));
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        (self.successes, self.failures) = (0, 0);
        Ok(())
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct ParallelAll {
    /// How many failed children fail the node; -1 is all, -2 all but one.
    #[port(default = 1)]
    max_failures: Input<i32>,
    #[state(within_tick)]
    fatal: usize,
    #[state(within_tick)]
    skipped: usize,
    #[state(within_tick)]
    running: bool,
}

impl Control for ParallelAll {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        self.fatal = threshold("max_failures", *self.max_failures.get(cx)?, children.len())?;
        (self.skipped, self.running) = (0, false);
        cx.mark_running();
        let mut failures = 0;
        for child in children.iter_mut() {
            let status = match child.status() {
                status if status.is_finished() => status,
                _ => child.tick(cx)?,
            };
            match status {
                Status::Running => self.running = true,
                Status::Skipped => self.skipped += 1,
                Status::Failure => failures += 1,
                _ => {}
            }
        }
        if self.running {
            return Ok(Status::Running);
        }
        if self.skipped == children.len() {
            return Ok(Status::Skipped);
        }
        Child::halt_all(children, cx)?;
        Ok(if failures >= self.fatal { Status::Failure } else { Status::Success })
    }
}
