//! Performs steps with behavior trees, in this process.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use tickwood::{Diagnostics, Document, Pacer, Registry, TreeBuilder, VirtualClock};
use tickwood_action::{BtAction, Progress};

use crate::pddl::Task;
use crate::performer::{Performers, Report, StepId};
use crate::plan::{Call, Step};
use crate::validate::ValidPlan;

const TICK_PERIOD: Duration = Duration::from_millis(10);

/// Why a folder of trees cannot perform a plan.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TreesError {
    /// The folder cannot be listed.
    #[error("cannot read the folder {}: {}", .0.display(), .1)]
    Folder(PathBuf, io::Error),
    /// Two files differ only in letter case, which PDDL ignores.
    #[error("{} and {} are trees for the same action", .0.display(), .1.display())]
    Ambiguous(PathBuf, PathBuf),
    /// An action has no file.
    #[error("the action `{}` has no tree: {} is missing", .0, .1.display())]
    Missing(String, PathBuf),
    /// A tree does not load.
    #[error("{0}")]
    Load(#[from] Diagnostics),
}

/// Performs each step with the tree `ACTION.xml` of a folder, any number at once.
///
/// The trees tell the time by the executor's clock. A [`BtAction`] whose step is over takes the
/// next step of its action, and keeps its blackboard.
#[derive(Default)]
pub struct Trees {
    folder: PathBuf,
    /// Each action's file, and the nodes that it may use.
    trees: BTreeMap<String, (PathBuf, Registry)>,
    clock: VirtualClock,
    /// What makes the tree of each step. Set it before the first step.
    pub builder: Option<TreeBuilder>,
    idle: Vec<BtAction>,
    /// Each with the time of its next tick.
    running: BTreeMap<StepId, (BtAction, Pacer, Duration)>,
    /// Those of `running` that were cancelled, and only clean up.
    stopping: BTreeSet<StepId>,
    /// The steps that could not be started: when, and why.
    refused: BTreeMap<StepId, (Duration, String)>,
}

impl Trees {
    /// Finds the trees of `task`'s actions, and makes sure that each loads with the registry
    /// that `nodes_for` gives for it.
    pub fn open(
        folder: &Path,
        task: &Task,
        mut nodes_for: impl FnMut(&Document) -> Result<Registry, Diagnostics>,
    ) -> Result<Self, TreesError> {
        let unreadable = |error| TreesError::Folder(folder.to_owned(), error);
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if let Some(action) = task.actions().find(|&a| name.strip_suffix(".xml") == Some(a))
                && let Some(other) = files.insert(action.to_owned(), entry.path())
            {
                return Err(TreesError::Ambiguous(other, entry.path()));
            }
        }
        let mut trees = BTreeMap::new();
        for (action, file) in files {
            let document = Document::from_folders(&[folder], Some(&file), &[])?;
            let registry = nodes_for(&document)?;
            registry.load(&document, None)?;
            trees.insert(action, (file, registry));
        }
        Ok(Self { folder: folder.to_owned(), trees, ..Self::default() })
    }

    /// Makes sure that every step of `plan` has a tree.
    pub fn check(&self, plan: &ValidPlan) -> Result<(), TreesError> {
        plan.steps().iter().try_for_each(|step| self.tree(step.call.action()).map(drop))
    }

    fn tree(&self, action: &str) -> Result<&(PathBuf, Registry), TreesError> {
        let expected = || self.folder.join(format!("{action}.xml"));
        self.trees.get(action).ok_or_else(|| TreesError::Missing(action.to_owned(), expected()))
    }

    fn activate(&mut self, call: &Call) -> Result<BtAction, Box<dyn std::error::Error>> {
        let known = self.idle.iter().rposition(|action| action.action_name() == call.action());
        let mut action = match known {
            Some(index) => self.idle.remove(index),
            None => {
                let (file, registry) = self.tree(call.action())?;
                let mut action = BtAction::with_rate(call.action(), TICK_PERIOD);
                action.settings_mut().bt_xml_file.clone_from(file);
                action.settings_mut().bt_folder = Some(self.folder.clone());
                action.registry_mut().clone_from(registry);
                action.clock = Arc::new(self.clock.clone());
                action.builder = self.builder.clone().unwrap_or(action.builder);
                action.configure()?;
                action
            }
        };
        action.activate(call.arguments())?;
        Ok(action)
    }
}

impl Performers for Trees {
    fn start(&mut self, id: StepId, step: &Step, now: Duration) {
        self.clock.advance_to(now);
        match self.activate(&step.call) {
            Ok(action) => drop(self.running.insert(id, (action, Pacer::new(TICK_PERIOD), now))),
            Err(error) => drop(self.refused.insert(id, (now, error.to_string()))),
        }
    }

    fn cancel(&mut self, id: StepId, now: Duration) {
        self.clock.advance_to(now);
        self.refused.remove(&id);
        if let Some((mut action, pacer, _)) = self.running.remove(&id)
            && action.halt().is_ok()
        {
            if action.tree_mut().is_none() {
                return self.idle.push(action);
            }
            self.stopping.insert(id);
            self.running.insert(id, (action, pacer, now));
        }
    }

    fn poll(&mut self, now: Duration, reports: &mut Vec<Report>) {
        self.clock.advance_to(now);
        let refused = std::mem::take(&mut self.refused);
        reports.extend(refused.into_iter().map(|(id, (_, reason))| Report::Failed(id, reason)));
        let finished = self.running.extract_if(.., |&id, (action, pacer, due)| {
            if now < *due {
                return false;
            }
            // The executor has done the waiting.
            action.tree_mut().into_iter().for_each(|tree| pacer.wait(tree));
            let report = match action.tick() {
                Ok(Progress::Running { completion, .. }) => Report::Progress(id, completion),
                Ok(Progress::Finished { success: true, .. }) => Report::Succeeded(id),
                Ok(Progress::Finished { status, .. }) => Report::Failed(id, status),
                Err(error) => Report::Failed(id, error.to_string()),
            };
            reports.extend((!self.stopping.contains(&id)).then_some(report));
            let Some(tree) = action.tree_mut() else { return true };
            *due = pacer.due(tree).max(now);
            false
        });
        self.idle.extend(finished.map(|(_, (action, ..))| action));
        self.stopping.retain(|id| self.running.contains_key(id));
    }

    fn is_stopping(&self) -> bool {
        !self.stopping.is_empty()
    }

    fn next_poll(&self) -> Option<Duration> {
        let ticks = self.running.values().map(|(.., due)| *due);
        ticks.chain(self.refused.values().map(|(at, _)| *at)).min()
    }
}
