//! `--checkpoint` and `--resume`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use tickwood::{Blueprint, Checkpoint, CheckpointError, Checkpoints, SentGoal, Tree};
use tickwood_motion::PathProgress;
use tickwood_replay::Recorder;
use tickwood_transport::Bus;
use tickwood_transport::action::{GoalId, Unconfirmed};

use super::progress::running_leaves;
use crate::{Failure, OrExit, Result, console, lock};

/// How long a resume waits for the old goals to end.
const PATIENCE: Duration = Duration::from_secs(5);

/// Where a run keeps its state.
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckpointOptions {
    /// Keep the run's state in this file, so that it can be resumed after a crash
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Go on from the checkpoint, if there is one
    #[arg(long, requires = "checkpoint")]
    pub resume: bool,
}

/// What a checkpoint keeps of the simulator, which ends with the process as a real robot does not.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Simulation {
    pub(super) simulated_pose: [f64; 3],
    pub(super) seconds_since_contact: Option<f64>,
    pub(super) path_progress: Option<PathProgress>,
}

/// The latest state of the simulator, if there is one.
pub(super) type SharedSimulation = Arc<Mutex<Option<Simulation>>>;

/// The file, before the run begins.
pub(super) struct Keeping {
    file: PathBuf,
    checkpoints: Checkpoints,
    last: Option<Checkpoint>,
}

impl CheckpointOptions {
    /// Resumes a new `tree` and starts its checkpoints, as `run` does. `bus` is that of its ROS leaves.
    /// End with [`Tree::close_checkpoints`].
    pub fn keep(
        &self,
        tree: &mut Tree,
        recorder: Option<&Recorder>,
        bus: &Bus,
        is_virtual: bool,
    ) -> Result<()> {
        let Some(keeping) = self.open()? else { return Ok(()) };
        keeping.prepare(tree.blueprint(), Some(bus).filter(|bus| !bus.transport().is_local()))?;
        keeping.resume(tree, recorder)?;
        keeping.start(tree, bus, SharedSimulation::default(), is_virtual)
    }

    pub(super) fn open(&self) -> Result<Option<Keeping>> {
        let Some(file) = self.checkpoint.clone() else { return Ok(None) };
        let opened = match self.resume {
            true => Checkpoints::reopen(&file),
            false => Checkpoints::create(&file).map(|checkpoints| (checkpoints, None)),
        };
        if let Err(error @ CheckpointError::Unfinished(_)) = opened {
            return Err(Failure::refusal(format!(
                "{error}\n  help: add --resume to go on from it"
            )));
        }
        let (checkpoints, last) = opened.or_refuse()?;
        if self.resume && last.is_none() {
            console::note(format_args!("{} does not exist yet: starting afresh", file.display()));
        }
        Ok(Some(Keeping { file, checkpoints, last }))
    }
}

impl Keeping {
    pub(super) fn simulation(&self) -> Option<Simulation> {
        Simulation::deserialize(self.last.as_ref()?.host_state()).ok()
    }

    /// Refuses an output that the checkpoints would replace or delete.
    pub(super) fn check_output(&self, output: &Path) -> Result<()> {
        if !self.checkpoints.uses(output) {
            return Ok(());
        }
        let (output, file) = (output.display(), self.file.display());
        let why = format!("{output} is also a file of the checkpoint {file}; name another output");
        Err(Failure::refusal(why))
    }

    fn refusal(&self) -> String {
        format!("cannot resume from {}", self.file.display())
    }

    /// Cancels the old goals on a real robot's `bus`, even if `blueprint` can no longer go on.
    pub(super) fn prepare(&self, blueprint: &Blueprint, bus: Option<&Bus>) -> Result<()> {
        let Some(last) = &self.last else { return Ok(()) };
        if let Some(bus) = bus {
            for SentGoal { action, action_type, id } in last.goals() {
                bus.cancel_inherited(action, action_type, GoalId(*id)).or_error()?;
            }
            for goal in bus.drain(PATIENCE) {
                log::warn!("{goal} may still be running, and is cancelled once its server answers");
            }
        }
        last.check(blueprint).with_context(|| self.refusal()).or_refuse()
    }

    /// Call it before the monitors replace their files.
    pub(super) fn resume(&self, tree: &mut Tree, recorder: Option<&Recorder>) -> Result<()> {
        let Some(last) = &self.last else { return Ok(()) };
        let resumed = match recorder {
            Some(recorder) => recorder.resume(tree, last),
            None => tree.resume(last),
        };
        resumed.with_context(|| self.refusal()).or_refuse()?;
        let (file, running) = (self.file.display(), running_leaves(tree));
        console::note(match last.result() {
            Some(result) => format!("the run of {file} has finished already, with {result}"),
            None => format!("resumed from {file}; running: {}", console::listed(running)),
        });
        Ok(())
    }

    /// Call it last before the first tick.
    pub(super) fn start(
        self,
        tree: &mut Tree,
        bus: &Bus,
        simulation: SharedSimulation,
        is_virtual: bool,
    ) -> Result<()> {
        // A finished run stays finished, also if this one is cut short before its only tick.
        if self.last.is_some_and(|last| last.result().is_some()) {
            return Ok(());
        }
        let bus = bus.clone();
        let sent = |Unconfirmed { action, ros_type, id, .. }| SentGoal {
            action,
            action_type: ros_type,
            id: id.0,
        };
        let checkpoints = (self.checkpoints.waiting_for_disk(is_virtual))
            .with_goals(move || bus.unconfirmed().into_iter().map(sent).collect())
            .with_host_state(move || serde_json::json!(*lock(&simulation)));
        tree.keep_checkpoints(checkpoints).or_refuse()
    }
}
