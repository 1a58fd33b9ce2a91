//! `Repeat` runs its child again after each success, and `RetryUntilSuccessful` after each failure,
//! up to a count. A child that ends in the tick in which it began runs again on the next tick.

use crate::{Child, Context, Decorator, Input, Ports, Result, Status};

const FOR_EVER: i32 = -1;

#[derive(Default, Ports)]
#[state]
struct Count {
    runs: u32,
    #[state(within_tick)]
    most: i32,
    #[state(within_tick)]
    was_idle: bool,
}

/// Runs `child` while it returns `again`, and counts those runs.
#[inline(always)]
fn rerun(
    Count { runs, most, was_idle }: &mut Count,
    limit: &mut Input<i32>,
    again: Status,
    child: &mut Child,
    cx: &mut Context,
) -> Result<Status> {
    let goes_on = |runs: u32, most: i32| most == FOR_EVER || i64::from(runs) < i64::from(most);
    *most = *limit.get(cx)?;
    cx.mark_running();
    while goes_on(*runs, *most) {
        *was_idle = child.status() == Status::Idle;
        let status = child.tick(cx)?;
        if status == Status::Running {
            return Ok(status);
        }
        child.halt(cx)?;
        if status != again {
            *runs = if status == Status::Skipped { *runs } else { 0 };
            return Ok(status);
        }
        // An endless loop that does not count has finitely many states.
        if *most != FOR_EVER || limit.entry().is_some() {
            *runs = runs.saturating_add(1);
        }
        // As in BehaviorTree.CPP, only a retry notices at once that its child changed the limit.
        if again == Status::Failure {
            *most = limit.try_get(cx)?.map_or(*most, |most| *most);
        }
        if *was_idle && goes_on(*runs, *most) {
            cx.wake();
            return Ok(Status::Running);
        }
    }
    if again == Status::Failure {
        cx.explain(format_args!("no attempt is left after {runs}"));
    }
    *runs = 0;
    // The limit may have been lowered while the child was running.
    child.halt(cx).map(|()| again)
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Repeat {
    /// How often the child must succeed; -1 is for ever.
    num_cycles: Input<i32>,
    #[state(nested)]
    count: Count,
}

impl Decorator for Repeat {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        rerun(&mut self.count, &mut self.num_cycles, Status::Success, child, cx)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.count.runs = 0;
        Ok(())
    }
}

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Retry {
    /// How often the child may run, the first time included; -1 is for ever.
    num_attempts: Input<i32>,
    #[state(nested)]
    count: Count,
}

impl Decorator for Retry {
    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        rerun(&mut self.count, &mut self.num_attempts, Status::Failure, child, cx)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.count.runs = 0;
        Ok(())
    }
}
