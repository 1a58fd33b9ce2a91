//! `ReactiveSequence` and `ReactiveFallback` start from their first child on every tick. When a
//! child is RUNNING they halt all the others, after that child's tick.

use super::sequence::onward;
use crate::{Child, Context, Control, Ports, Result, Status, node::Runtime};

pub(super) type ReactiveSequence = Reactive<true>;
pub(super) type ReactiveFallback = Reactive<false>;

#[derive(Ports)]
#[state(has_no_locals)]
pub(super) struct Reactive<const SEQUENCE: bool> {}

impl<const SEQUENCE: bool> Control for Reactive<SEQUENCE> {
    #[inline(always)]
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        let mut result = Status::Skipped;
        for (index, child) in children.iter_mut().enumerate() {
            match child.tick(cx)? {
                status if status == onward(SEQUENCE) => result = status,
                Status::Running => {
                    Child::reset_all(&mut children[..index], cx);
                    if cx.runtime.branch_hooks.len() > 0 {
                        stop_later_steps(&children[index + 1..], cx.runtime);
                    }
                    Child::halt_all(&mut children[index + 1..], cx)?;
                    return Ok(Status::Running);
                }
                Status::Skipped => child.halt(cx)?,
                status => {
                    result = status;
                    break;
                }
            }
        }
        Child::halt_all(children, cx)?;
        Ok(result)
    }
}

/// The steps that led to a running one are halted with it. They have finished, so no halt of their
/// own would end what they have left in force, such as a velocity.
#[cold]
#[inline(never)]
fn stop_later_steps(later: &[Child], runtime: &mut Runtime) {
    if let Some(running) = later.iter().position(|it| it.status() == Status::Running) {
        later[..running].iter().for_each(|step| runtime.stop_branch(step.header.uid));
    }
}
