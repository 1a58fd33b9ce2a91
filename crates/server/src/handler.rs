//! What the goals of one action mean.

use std::fmt;
use std::sync::Arc;

use tickwood::{Blackboard, Blueprint, Diagnostics, Document, Json, Registry, Status, Tree};

/// Turns an action's goals into trees, and trees into feedback and results.
///
/// Messages are JSON objects, and a field that is left out has its default. Every method runs on
/// the server's thread, and none may block.
#[allow(unused_variables, reason = "the default hooks do nothing")]
pub trait Handler {
    /// Gets ready for goals, when a [lifecycle node](crate::LifecycleServer) is activated.
    fn activate(&mut self) -> Result<(), Refusal> {
        Ok(())
    }

    /// Rejects a goal as it arrives, by giving an error.
    fn check(&mut self, goal: &Json) -> Result<(), Refusal> {
        Ok(())
    }

    /// What becomes of `goal` while another is under way: `running`, or else one of another action.
    fn when_busy(&self, goal: &Json, running: Option<&Json>) -> WhenBusy;

    /// The tree for `goal`. An error aborts the goal.
    fn load(&mut self, goal: &Json) -> Result<Arc<Loaded>, Refusal>;

    /// Writes `goal` to a new tree. An error aborts the goal.
    fn start(&mut self, goal: &Json, tree: &mut Tree) -> Result<(), Refusal>;

    /// Tries `goal` on a copy of its tree's `entries`, before it [pre-empts](WhenBusy::Preempt)
    /// another. An error aborts it, and the other goes on.
    fn rehearse(&self, goal: &Json, entries: &mut Blackboard) -> Result<(), Refusal> {
        Ok(())
    }

    /// Writes `goal` to the tree that it [takes over](WhenBusy::TakeOver). An error aborts the goal,
    /// and must leave the tree as it was.
    fn take_over(&mut self, goal: &Json, tree: &mut Tree) -> Result<(), Refusal> {
        self.start(goal, tree)
    }

    /// Whether a tree that has succeeded never acted on the goal that took it over. That goal then
    /// gets a new tree.
    fn is_behind(&self, tree: &Tree) -> bool {
        false
    }

    /// The feedback to send after a tick, if any.
    fn feedback(&mut self, tree: &Tree) -> Option<Json> {
        None
    }

    /// The result. It gets the halted tree, unless the goal had none or has handed it on.
    fn result(&mut self, end: &End, tree: Option<&Tree>) -> Json;

    /// Takes what is to last from a goal's tree, after the result has been sent.
    fn keep_from(&mut self, tree: &mut Tree) {}
}

/// What becomes of a goal that arrives while another is under way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum WhenBusy {
    /// It waits for its turn.
    Queue,
    /// It is rejected.
    Reject,
    /// It is accepted and at once aborted, so that its result can say why.
    Abort(Refusal),
    /// The running tree is halted and its goal aborted. Then this one starts. A goal that fails
    /// its [rehearsal](Handler::rehearse), or has no tree, is aborted instead.
    Preempt,
    /// The running goal is aborted, and its tree goes on with this one, unhalted.
    TakeOver,
}

/// Why a goal does not run.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// An error code for the result, or 0.
    pub code: u16,
    /// In words.
    pub reason: String,
}

impl Refusal {
    /// One without a code.
    pub fn new(reason: impl ToString) -> Self {
        Self { code: 0, reason: reason.to_string() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Refusal {}

/// How a goal has ended. It succeeds only if its tree has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum End {
    /// Its tree returned this.
    Finished(Status),
    /// Its tree had this error.
    Error(String),
    /// It never ran.
    Refused(Refusal),
    /// A client cancelled it.
    Canceled,
    /// Its client is gone.
    Orphaned,
    /// A newer goal took its place.
    Preempted,
    /// The server was deactivated or told to stop.
    Stopped,
}

impl End {
    /// Whether the goal has succeeded.
    pub fn is_success(&self) -> bool {
        *self == Self::Finished(Status::Success)
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Clients of BehaviorTree.ROS2 may look for these words.
            Self::Finished(status) => write!(f, "Tree finished with status: {status}"),
            Self::Error(error) => f.write_str(error),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Canceled => f.write_str("the goal was cancelled"),
            Self::Orphaned => f.write_str("the goal's client is gone (see `abort_on_client_loss`)"),
            Self::Preempted => f.write_str("a newer goal took its place"),
            Self::Stopped => f.write_str("the server has stopped"),
        }
    }
}

/// A tree that is ready to be built.
#[derive(Debug)]
pub struct Loaded {
    /// Its files, for recordings.
    pub document: Document,
    /// Its nodes.
    pub blueprint: Blueprint,
}

impl Loaded {
    /// Whether `document` has the same texts as its own.
    pub fn has_texts_of(&self, document: &Document) -> bool {
        let (own, other) = (self.document.sources().iter(), document.sources().iter());
        own.map(|source| source.text()).eq(other.map(|source| source.text()))
    }

    /// Loads the tree `id` of `document`, or else its main one, and logs the warnings.
    pub fn new(
        registry: &Registry,
        document: Document,
        id: Option<&str>,
    ) -> Result<Arc<Self>, Diagnostics> {
        let blueprint = registry.load(&document, id)?;
        blueprint.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        Ok(Arc::new(Self { document, blueprint }))
    }
}
