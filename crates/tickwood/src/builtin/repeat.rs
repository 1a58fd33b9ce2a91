//! `Repeat` runs its child again after each success, and `RetryUntilSuccessful` after each failure,
//! up to a count. A child that ends in the tick in which it began runs again on the next tick.

use crate::{Child, Context, Decorator, Input, Ports, Result, State, Status};

const FOR_EVER: i32 = -1;

/// Runs `child` while it returns `again`, and counts those runs in `runs`.
#[inline(always)]
fn rerun(
    runs: &mut u32,
    limit: &mut Input<i32>,
    again: Status,
    child: &mut Child,
    cx: &mut Context,
) -> Result<Status> {
    let goes_on = |runs: u32, most: i32| most == FOR_EVER || i64::from(runs) < i64::from(most);
    let mut most = *limit.get(cx)?;
    cx.mark_running();
    while goes_on(*runs, most) {
        let was_idle = child.status() == Status::Idle;
        let status = child.tick_holding([most as usize, was_idle.into()], cx)?;
        if status == Status::Running {
            return Ok(status);
        }
        child.halt(cx)?;
        if status != again {
            *runs = if status == Status::Skipped { *runs } else { 0 };
            return Ok(status);
        }
        // An endless loop that does not count has finitely many states.
        if most != FOR_EVER || limit.entry().is_some() {
            *runs = runs.saturating_add(1);
        }
        // As in BehaviorTree.CPP, only a retry notices at once that its child changed the limit.
        if again == Status::Failure {
            most = limit.try_get(cx)?.map_or(most, |most| *most);
        }
        if was_idle && goes_on(*runs, most) {
            cx.wake();
            return Ok(Status::Running);
        }
    }
    *runs = 0;
    Ok(again)
}

#[derive(Ports)]
pub(super) struct Repeat {
    /// How often the child must succeed; -1 is for ever.
    num_cycles: Input<i32>,
    runs: u32,
}

impl Decorator for Repeat {
    #[inline]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        rerun(&mut self.runs, &mut self.num_cycles, Status::Success, child, cx)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.runs = 0;
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.field(&mut self.runs);
    }
}

#[derive(Ports)]
pub(super) struct Retry {
    /// How often the child may run, the first time included; -1 is for ever.
    num_attempts: Input<i32>,
    failures: u32,
}

impl Decorator for Retry {
    #[inline]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        rerun(&mut self.failures, &mut self.num_attempts, Status::Failure, child, cx)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.failures = 0;
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.field(&mut self.failures);
    }
}
