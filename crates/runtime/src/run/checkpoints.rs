//! `--checkpoint` and `--resume`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, anyhow};
use tickwood::{Blueprint, Checkpoint, CheckpointError, Checkpoints, Json, SentGoal, Tree};
use tickwood_motion::{PathProgress, Pose};
use tickwood_replay::Recorder;
use tickwood_transport::Bus;
use tickwood_transport::action::{GoalId, Unconfirmed};

use crate::{OrExit, Result, console};

/// How long a resume waits for the old goals to end.
const PATIENCE: Duration = Duration::from_secs(5);
const POSE: &str = "simulated_pose";
const CONTACT: &str = "seconds_since_contact";
const PROGRESS: &str = "path_progress";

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
#[derive(Clone, Copy)]
pub(super) struct Simulation {
    pub(super) pose: Pose,
    pub(super) since_contact: Option<Duration>,
    pub(super) progress: Option<PathProgress>,
}

/// The latest state of the simulator, if there is one.
#[derive(Clone, Default)]
pub(super) struct SharedSimulation(Arc<Mutex<Option<Simulation>>>);

impl SharedSimulation {
    pub(super) fn set(&self, state: Option<Simulation>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = state;
    }

    fn to_json(&self) -> Json {
        let state = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        state.map_or(Json::Null, |Simulation { pose, since_contact, progress }| {
            let since_contact = since_contact.map(|since| since.as_secs_f64());
            let pose = [pose.x, pose.y, pose.theta];
            serde_json::json!({ POSE: pose, CONTACT: since_contact, PROGRESS: progress })
        })
    }
}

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
        let (checkpoints, last) = match opened {
            Err(error @ CheckpointError::Unfinished(_)) => {
                Err(anyhow!("{error}\n  help: add --resume to go on from it")).or_refuse()
            }
            opened => opened.or_refuse(),
        }?;
        if self.resume && last.is_none() {
            console::note(format_args!("{} does not exist yet: starting afresh", file.display()));
        }
        Ok(Some(Keeping { file, checkpoints, last }))
    }
}

impl Keeping {
    pub(super) fn simulation(&self) -> Option<Simulation> {
        let state = self.last.as_ref()?.host_state();
        let (pose, since) = (&state[POSE], state[CONTACT].as_f64());
        Some(Simulation {
            pose: Pose::new(pose[0].as_f64()?, pose[1].as_f64()?, pose[2].as_f64()?),
            since_contact: since.and_then(|since| Duration::try_from_secs_f64(since).ok()),
            progress: serde_json::from_value(state[PROGRESS].clone()).ok(),
        })
    }

    /// Refuses an output that the checkpoints would replace or delete.
    pub(super) fn check_output(&self, output: &Path) -> Result<()> {
        if !self.checkpoints.uses(output) {
            return Ok(());
        }
        let (output, file) = (output.display(), self.file.display());
        Err(anyhow!("{output} is also a file of the checkpoint {file}; name another output"))
            .or_refuse()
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
        let (file, statuses) = (self.file.display(), tree.statuses());
        let running = (tree.blueprint().nodes().zip(statuses))
            .filter(|(node, status)| {
                *status == tickwood::Status::Running && node.children().next().is_none()
            })
            .map(|(node, _)| node);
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
            .with_host_state(move || simulation.to_json());
        tree.keep_checkpoints(checkpoints).or_refuse()
    }
}
