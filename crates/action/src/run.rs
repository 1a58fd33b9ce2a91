//! One activation: a tree, from its arguments to its halt.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use tickwood::{NodeKind, Observer, ObserverId, Runner, ScopeId, Status, Tree, Value, World};

/// The entry whose text replaces the usual status.
const MESSAGE: &str = "out_msg";
/// The entry in which the running leaf says how far it is, from 0 to 1.
const COMPLETION: &str = "completion";

/// The time between the ticks of clean-ups that a transition waits for.
const CLEAN_UP_PERIOD: Duration = Duration::from_millis(10);

/// What a tick of a [`BtAction`](crate::BtAction) came to.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// The tree wants more ticks.
    #[non_exhaustive]
    Running {
        /// The share of its action nodes that have succeeded, from 0 to 1.
        completion: f32,
        /// The entry `out_msg`, or else what the tree returned.
        status: String,
    },
    /// The tree has ended, and the action is inactive again.
    #[non_exhaustive]
    Finished {
        /// Whether it returned SUCCESS.
        success: bool,
        /// The error, or else the entry `out_msg`, or else what the tree returned.
        status: String,
    },
}

pub(crate) struct Run {
    pub(crate) tree: Tree,
    succeeded: ObserverId<Succeeded>,
    actions: usize,
    runner: Runner,
}

/// What the last tick returned. As in PlanSys2, a skipped tree is ticked until its precondition lets
/// it run.
struct Returned(Status);

impl World for Returned {
    fn after_tick(&mut self, _: &mut Tree, result: &tickwood::Result<Status>) -> bool {
        self.0 = *result.as_ref().unwrap_or(&Status::Idle);
        matches!(self.0, Status::Running | Status::Skipped)
    }
}

/// The action nodes that have succeeded. Their statuses cannot tell, as parents reset them.
#[derive(Default)]
struct Succeeded(HashSet<u32>);

impl Observer for Succeeded {
    fn transition(&mut self, transition: &tickwood::Transition<'_>) {
        if transition.to == Status::Success && transition.node.kind() == NodeKind::Action {
            self.0.insert(transition.node.uid().get());
        }
    }
}

impl Run {
    pub(crate) fn new(
        mut tree: Tree,
        inherited: &BTreeMap<String, Value>,
        arguments: &[impl AsRef<str>],
    ) -> tickwood::Result<Self> {
        let blackboard = tree.blackboard_mut();
        for (key, value) in inherited {
            // The file may have changed. Refusing would refuse every later run too.
            if let Err(error) = blackboard.set(key, value.clone()) {
                log::warn!("a value is left off the blackboard: {error}");
            }
        }
        for (index, argument) in arguments.iter().enumerate() {
            blackboard.set(&format!("arg{index}"), argument.as_ref().to_owned())?;
        }
        let actions =
            tree.blueprint().nodes().filter(|node| node.kind() == NodeKind::Action).count();
        let succeeded = tree.observe(Succeeded::default());
        Ok(Self { tree, succeeded, actions, runner: Runner::default() })
    }

    /// Tells whether clean-ups go on.
    pub(crate) fn halt(&mut self) -> bool {
        self.runner.end(Ok(Status::Idle));
        if let Err(error) = self.tree.halt() {
            log::error!("while halting: {error}");
        }
        self.tree.is_cleaning_up()
    }

    pub(crate) fn tick(&mut self) -> Progress {
        let mut returned = Returned(Status::Idle);
        let (success, status) = match self.runner.step(&mut self.tree, &mut returned) {
            None => {
                let has_ended = self.runner.has_ended();
                let status =
                    if has_ended { "cleaning up".into() } else { self.message(returned.0) };
                return Progress::Running { completion: self.completion(), status };
            }
            Some(Ok(Status::Idle)) => (false, "the tree was halted".into()),
            Some(Ok(status)) => (status == Status::Success, self.message(status)),
            Some(Err(error)) => {
                log::error!("{error}");
                (false, error.to_string())
            }
        };
        Progress::Finished { success, status }
    }

    fn message(&self, returned: Status) -> String {
        let own = self.entry(MESSAGE).map(Value::to_string).filter(|message| !message.is_empty());
        own.unwrap_or_else(|| format!("BTAction behavior tree returned {returned}"))
    }

    fn entry(&self, key: &str) -> Option<&Value> {
        self.tree.blackboard().find(ScopeId::ROOT, key)?.value()
    }

    fn completion(&mut self) -> f32 {
        let partial = self.entry(COMPLETION).and_then(|value| value.to::<f64>().ok());
        let partial =
            partial.filter(|partial| partial.is_finite()).unwrap_or_default().clamp(0.0, 1.0);
        let succeeded =
            self.tree.observer_mut(self.succeeded).map_or(0, |succeeded| succeeded.0.len());
        ((succeeded as f64 + partial) / self.actions.max(1) as f64).min(1.0) as f32
    }

    /// Halts the tree while its monitors still listen, and gives the entries that outlast it.
    pub(crate) fn end(mut self) -> BTreeMap<String, Value> {
        self.halt();
        let ended = self.runner.finish(&mut self.tree, &mut (), CLEAN_UP_PERIOD);
        if let Err(error) = ended.and(self.tree.reset_entries()) {
            log::error!("while halting: {error}");
        }
        let entries = self.tree.blackboard().entries();
        let lasting = entries
            .filter(|entry| entry.scope() == ScopeId::ROOT && !belongs_to_one_run(entry.key()));
        lasting.filter_map(|entry| Some((entry.key().to_owned(), entry.value()?.clone()))).collect()
    }
}

fn belongs_to_one_run(key: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    key == MESSAGE || key == COMPLETION || key.strip_prefix("arg").is_some_and(is_number)
}
