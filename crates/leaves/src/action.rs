//! The action-client leaf.

use std::task::Poll;
use std::time::Duration;

use tickwood::{Context, Definition, Input, Outcome, Port, Ports, Result, Setup, StatefulAction};
use tickwood_transport::action::{ActionClient, Ended, Ending, Goal, GoalError, Stage};
use tickwood_transport::{Action, Availability, Bus};

use crate::link::{self, Link, Patience};

/// How long a goal waits for a cancelled one to end, before it is sent regardless.
const QUEUE_PATIENCE: Duration = Duration::from_secs(5);

/// Maps a node's ports to a goal, and the feedback and result to its ports.
///
/// The node is RUNNING while it waits for a server, for the goal's acceptance and for the result.
/// However the run ends early, by a halt, a timeout, an error or a panic, the goal is cancelled.
pub trait ActionLeaf: Send + 'static {
    /// The action's type.
    type Action: Action;

    /// Makes the goal, when the node starts. An error, such as an unreadable port, is FAILURE.
    fn goal(&mut self, cx: &mut Context) -> Result<<Self::Action as Action>::Goal>;

    /// Asked on each tick after acceptance: whether to make a new goal that replaces this one.
    fn is_outdated(&mut self, cx: &mut Context) -> Result<bool> {
        let _ = cx;
        Ok(false)
    }

    /// Gets the newest feedback, at most once a tick.
    fn feedback(
        &mut self,
        feedback: <Self::Action as Action>::Feedback,
        cx: &mut Context,
    ) -> Result<()> {
        let _ = (feedback, cx);
        Ok(())
    }

    /// Gets the result, however the goal ended. The node succeeds only if the server says
    /// SUCCEEDED and this agrees.
    fn result(
        &mut self,
        result: <Self::Action as Action>::Result,
        cx: &mut Context,
    ) -> Result<Outcome> {
        let _ = (result, cx);
        Ok(Outcome::Success)
    }

    /// The server's own words for a failure, from the result that the leaf has just got. They go to
    /// the port `failure_reason`.
    fn failure_reason(&mut self) -> Option<String> {
        None
    }
}

/// A node that sends goals to the action `name`.
pub fn action<L: ActionLeaf + Ports>(bus: &Bus, name: &str) -> Definition {
    action_as(bus, name, L::Action::TYPE, L::ports(), L::bind)
}

/// Like [`action()`], with the type's name, the ports and the leaf given at run time.
pub fn action_as<L: ActionLeaf>(
    bus: &Bus,
    name: &str,
    ros_type: &str,
    mut ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let (bus, ros_type) = (bus.clone(), ros_type.to_owned());
    let open = move |name: &str| bus.action_client_as(name, &ros_type);
    let link = link::declare(name, "action_name", &mut ports, open);
    Definition::stateful([ports, ActionPorts::ports()].concat(), move |setup| Node {
        leaf: build(setup),
        link: link(setup),
        ports: ActionPorts::bind(setup),
    })
}

#[derive(Ports)]
struct ActionPorts {
    /// How long an accepted goal may take. Without it, for ever.
    result_timeout: Option<Input<Duration>>,
}

struct Node<L: ActionLeaf> {
    leaf: L,
    link: Link<ActionClient<L::Action>>,
    ports: ActionPorts,
}

/// Dropping it cancels its goals, which is all that a halt has to do.
struct Run<A: Action> {
    goal: Goal<A>,
    /// Goes on until its replacement is accepted, so that the robot does not stop in between.
    replaced: Option<Goal<A>>,
    stage: Stage,
    since: Duration,
    patience: Patience,
    result_timeout: Option<Duration>,
}

impl<L: ActionLeaf> Node<L> {
    fn send(&mut self, cx: &mut Context) -> Result<Goal<L::Action>> {
        let goal = self.link.or_fail(self.leaf.goal(cx), cx)?;
        Ok(self.link.client()?.send_as(&goal, cx.node().is_in_clean_up())?)
    }

    /// Sends a new goal, and returns the one before it.
    fn send_again(
        &mut self,
        run: &mut Run<L::Action>,
        cx: &mut Context,
    ) -> Result<Goal<L::Action>> {
        let goal = self.send(cx)?;
        (run.stage, run.since) = (Stage::WaitServer, cx.now());
        // The new goal has no waker until it is polled.
        cx.wake();
        Ok(std::mem::replace(&mut run.goal, goal))
    }

    fn finish(
        &mut self,
        ended: Ended<<L::Action as Action>::Result>,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        let outcome = self.leaf.result(ended.result, cx)?;
        match (ended.ending, self.leaf.failure_reason().or(ended.reason)) {
            (Ending::Succeeded, reason) => self.link.finish(outcome, reason, cx),
            (_, Some(reason)) => self.link.fail(reason, cx),
            (Ending::Aborted, None) => self.link.fail("the server aborted the goal", cx),
            (Ending::Canceled, None) => self.link.fail("the goal was cancelled", cx),
        }
    }

    fn wait(&mut self, run: &mut Run<L::Action>, cx: &mut Context) -> Result<Poll<Outcome>> {
        let stage = run.goal.stage();
        if stage != run.stage {
            (run.stage, run.since) = (stage, cx.now());
        }
        let (limit, what) = match stage {
            Stage::WaitServer if self.link.client()?.availability() == Availability::Ready => {
                if cx.poll_until(run.since.saturating_add(QUEUE_PATIENCE)).is_ready() {
                    run.goal.skip_queue();
                }
                return Ok(Poll::Pending);
            }
            Stage::WaitServer => return self.link.seek(run.since, run.patience, cx),
            Stage::WaitGoal => (run.patience.for_answer, "the goal was not acknowledged"),
            Stage::WaitResult => {
                run.replaced = None;
                if self.link.or_fail(self.leaf.is_outdated(cx), cx)? {
                    run.replaced = Some(self.send_again(run, cx)?);
                    return Ok(Poll::Pending);
                }
                (run.result_timeout, "the goal did not end")
            }
            // It ended just now, on another thread, which has asked for a tick.
            Stage::Done => return Ok(Poll::Pending),
        };
        self.link.wait(run.since, limit, what, cx)
    }
}

impl<L: ActionLeaf> StatefulAction for Node<L> {
    type Run = Run<L::Action>;

    fn start(&mut self, cx: &mut Context) -> Result<Self::Run> {
        let patience = self.link.start(cx)?;
        let result_timeout = link::optional(&mut self.ports.result_timeout, cx)?;
        let (stage, since) = (Stage::WaitServer, cx.now());
        Ok(Run { goal: self.send(cx)?, replaced: None, stage, since, patience, result_timeout })
    }

    fn poll(&mut self, run: &mut Self::Run, cx: &mut Context) -> Result<Poll<Outcome>> {
        let polled = run.goal.poll(cx.waker());
        if let Some(feedback) = run.goal.take_feedback() {
            self.leaf.feedback(feedback, cx)?;
        }
        match polled {
            Poll::Pending => self.wait(run, cx),
            Poll::Ready(Ok(ended)) => self.finish(ended, cx),
            // A server of one goal at a time takes the new one once the old one is cancelled.
            Poll::Ready(Err(GoalError::Rejected(_))) if run.replaced.is_some() => {
                run.replaced = None;
                self.send_again(run, cx).map(|_rejected| Poll::Pending)
            }
            Poll::Ready(Err(error)) => self.link.fail(error, cx),
        }
    }
}
