//! The two actions of Nav2's `bt_navigator`.

mod progress;
mod settings;
mod tree_log;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tickwood::{
    Blackboard, Document, Error, Json, PortValue, Registry, Result, ScopeId, Tree, Value,
};
use tickwood_nav2::Distro;
use tickwood_nav2_ros::{Goals, Path, PoseStamped, RECOVERIES, Settings, Stack};
use tickwood_transport::Qos;

use self::progress::Progress;
pub use self::settings::{Destination, NavigatorSettings};
use self::tree_log::TreeLog;
use crate::{End, Handler, Loaded, Offer, Refusal, TreeServer, WhenBusy, entry, writes};

/// The navigator's own error codes, from Kilted on, as offsets from the action's first.
#[derive(Clone, Copy)]
enum Fault {
    Unknown = 0,
    Load = 1,
    Transform = 2,
}

/// The states of `nav2_msgs/msg/WaypointStatus`.
const PENDING: u8 = 0;
const COMPLETED: u8 = 1;
const FAILED: u8 = 3;

/// Serves `navigate_to_pose` or `navigate_through_poses`, by the rules of the stack's release.
pub struct Navigator {
    stack: Stack,
    registry: Registry,
    settings: NavigatorSettings,
    log: TreeLog,
    /// The last tree, and the name by which it was asked for.
    loaded: Option<(String, Arc<Loaded>)>,
    /// The root entries that the last goal has left, as Nav2 keeps its blackboard.
    inherited: Vec<(String, Value)>,
    progress: Progress,
    /// If a goal has taken over a tree that had a path, how often that had been written.
    older_paths: Option<u64>,
}

impl Navigator {
    /// A navigator whose trees use the nodes of `registry`. It subscribes to transforms and odometry.
    pub fn new(stack: &Stack, registry: &Registry, settings: NavigatorSettings) -> Result<Self> {
        stack.transforms().and(stack.speed())?;
        Ok(Self {
            stack: stack.clone(),
            registry: registry.clone(),
            log: TreeLog::new(stack, settings.logs_idle)?,
            settings,
            loaded: None,
            inherited: vec![("initial_pose_received".to_owned(), false.into_value())],
            progress: Progress::default(),
            older_paths: None,
        })
    }

    /// Has `server` offer its action. `navigate_to_pose` also takes goals from `goal_pose`.
    pub fn offer(self, server: &mut TreeServer) -> Result<()> {
        let NavigatorSettings { destination, groot2, .. } = self.settings;
        let (name, ros_type) = (destination.action_name(), destination.ros_type());
        let layouts = self.stack.layouts(ros_type)?;
        let submit = server.offer(Offer { name, ros_type, layouts, groot2 }, self)?;
        if destination == Destination::Pose {
            let (bus, ros_type) = (server.bus(), "geometry_msgs/msg/PoseStamped");
            let take = move |pose: PoseStamped| submit(json!({ "pose": pose }));
            let poses = bus.subscribe_as("goal_pose", ros_type, Qos::DEFAULT, take);
            server.keep(poses.map_err(Error::other)?);
        }
        Ok(())
    }

    fn code(&self, fault: Fault) -> u16 {
        match self.settings.destination {
            _ if self.stack.distro() < Distro::Kilted => 0,
            Destination::Pose => 9000 + fault as u16,
            Destination::Poses => 9100 + fault as u16,
        }
    }

    fn refusal(&self, fault: Fault, reason: impl ToString) -> Refusal {
        Refusal { code: self.code(fault), reason: reason.to_string() }
    }

    fn tree_of<'a>(&'a self, goal: &'a Json) -> &'a str {
        let named = goal["behavior_tree"].as_str().filter(|name| !name.is_empty());
        named.unwrap_or(&self.settings.default_tree)
    }

    /// Reads a file, or else finds an ID in the search folders.
    fn read(&self, name: &str) -> Result<Arc<Loaded>, tickwood::Diagnostics> {
        let (file, folders) = (std::path::Path::new(name), &self.settings.search_folders);
        let document = match name.ends_with(".xml") || name.contains('/') || file.is_file() {
            _ if folders.is_empty() => Document::from_file(file),
            true => Document::from_folders(folders, Some(file), &[]),
            false => Document::from_folders(folders, None, &[name]),
        };
        Loaded::new(&self.registry, document?, None)
    }

    /// The poses of `goal`. From Jazzy on they are in the global frame, where the robot must be known.
    fn poses(&self, goal: &Json) -> Result<Goals, Refusal> {
        let (distro, destination) = (self.stack.distro(), self.settings.destination);
        let listed = |goals| Goals { goals, ..Goals::default() };
        let given = match (destination, &goal["poses"]) {
            (Destination::Pose, _) => {
                PoseStamped::deserialize(&goal["pose"]).map(|it| listed(vec![it]))
            }
            (_, poses @ Json::Array(_)) => Vec::deserialize(poses).map(listed),
            (_, goals) => Goals::deserialize(goals),
        };
        let unfit = |_| self.refusal(Fault::Unknown, "a number of the goal's pose is not finite");
        let mut given = given.map_err(unfit)?;
        if distro == Distro::Humble {
            return Ok(given);
        }
        let Settings { global_frame: map, robot_base_frame: base, .. } = self.stack.settings();
        let transforms = self.stack.transforms().map_err(Refusal::new)?;
        let missing = |frame: &str| {
            self.refusal(
                Fault::Transform,
                format!("there is no transform from `{frame}` to `{map}`"),
            )
        };
        if destination == Destination::Pose || distro >= Distro::Kilted {
            transforms.pose_of(base, map).ok_or_else(|| missing(base))?;
        }
        for pose in &mut given.goals {
            *pose =
                transforms.transform(pose, map).ok_or_else(|| missing(&pose.header.frame_id))?;
        }
        Ok(given)
    }

    fn write(&self, mut poses: Goals, entries: &mut Blackboard) -> Result<()> {
        let (distro, settings) = (self.stack.distro(), &self.settings);
        if settings.destination == Destination::Poses {
            if distro >= Distro::Kilted {
                entries.set(&settings.statuses_entry, poses.pending_statuses())?;
            }
            entries.set(&settings.goal_entry, poses.into_entry(distro))?;
        } else if let Some(pose) = poses.goals.pop() {
            entries.set(&settings.goal_entry, pose.into_entry())?;
        }
        if distro >= Distro::Lyrical {
            entries.set(&settings.path_entry, Path::default().into_entry())?;
        }
        entries.set(RECOVERIES, 0_i32)
    }

    /// The lowest error code that a node has left, and its message.
    fn error(&self, tree: &Tree) -> Option<(u16, String)> {
        let code = |key| entry(tree, key)?.to::<u16>().ok().filter(|code| *code != 0);
        let keys = self.settings.error_code_entries.iter();
        let (code, key) = keys.filter_map(|key| Some((code(key)?, key))).min()?;
        let words = key.strip_suffix("code").and_then(|stem| entry(tree, &format!("{stem}msg")));
        Some((code, words.map(Value::to_string).unwrap_or_default()))
    }

    /// A path or an error is about one goal only.
    fn outlasts_goal(&self, key: &str) -> bool {
        let NavigatorSettings { path_entry, tracking_entry, error_code_entries, .. } =
            &self.settings;
        let is_error = key.ends_with("_error_code") || key.ends_with("_error_msg");
        !is_error
            && error_code_entries.iter().chain([path_entry, tracking_entry]).all(|it| it != key)
    }
}

impl Handler for Navigator {
    fn activate(&mut self) -> Result<(), Refusal> {
        if self.settings.default_tree.is_empty() {
            return Ok(());
        }
        // Building it once connects its clients, so that the first goal waits for no discovery.
        self.load(&Json::Null).map(|loaded| drop(loaded.blueprint.instantiate()))
    }

    fn check(&mut self, goal: &Json) -> Result<(), Refusal> {
        if self.stack.distro() >= Distro::Lyrical { self.poses(goal).map(drop) } else { Ok(()) }
    }

    fn when_busy(&self, goal: &Json, running: Option<&Json>) -> WhenBusy {
        let abort = |reason| WhenBusy::Abort(self.refusal(Fault::Unknown, reason));
        match running {
            Some(running) if self.tree_of(running) == self.tree_of(goal) => WhenBusy::TakeOver,
            Some(_) => abort("the running goal has another tree; cancel it first"),
            None if self.settings.preempts_other => WhenBusy::Preempt,
            None if self.stack.distro() >= Distro::Lyrical => WhenBusy::Reject,
            None => abort("a goal of the other navigator is running; cancel it first"),
        }
    }

    fn load(&mut self, goal: &Json) -> Result<Arc<Loaded>, Refusal> {
        let name = self.tree_of(goal).to_owned();
        let loaded = match &self.loaded {
            _ if name.is_empty() => {
                let reason = "the goal names no `behavior_tree`, and there is no default one";
                return Err(self.refusal(Fault::Load, reason));
            }
            Some((known, loaded)) if *known == name && !self.settings.always_reload => {
                loaded.clone()
            }
            _ => self.read(&name).map_err(|why| self.refusal(Fault::Load, why))?,
        };
        self.loaded = Some((name, loaded.clone()));
        Ok(loaded)
    }

    fn start(&mut self, goal: &Json, tree: &mut Tree) -> Result<(), Refusal> {
        for (key, value) in &self.inherited {
            // This may be another tree. Refusing would refuse every later goal too.
            if let Err(error) = tree.blackboard_mut().set(key, value.clone()) {
                log::warn!("a value of the last goal is left off the blackboard: {error}");
            }
        }
        tree.observe(self.log.clone());
        self.take_over(goal, tree).map(|()| self.older_paths = None)
    }

    fn rehearse(&self, goal: &Json, entries: &mut Blackboard) -> Result<(), Refusal> {
        self.write(self.poses(goal)?, entries).map_err(|why| self.refusal(Fault::Unknown, why))
    }

    fn take_over(&mut self, goal: &Json, tree: &mut Tree) -> Result<(), Refusal> {
        let path = &self.settings.path_entry;
        let had_path =
            entry(tree, path).and_then(Path::in_entry).is_some_and(|it| !it.poses.is_empty());
        self.rehearse(goal, tree.blackboard_mut())?;
        self.progress = Progress::starting(tree);
        self.older_paths = (had_path || self.older_paths.is_some()).then(|| writes(tree, path));
        Ok(())
    }

    /// Trees plan again only so often, and so may reach the older goal first.
    fn is_behind(&self, tree: &Tree) -> bool {
        self.older_paths == Some(writes(tree, &self.settings.path_entry))
    }

    fn feedback(&mut self, tree: &Tree) -> Option<Json> {
        self.progress.feedback(&self.stack, &self.settings, tree)
    }

    fn result(&mut self, end: &End, tree: Option<&Tree>) -> Json {
        let (code, words) = match end {
            End::Refused(Refusal { code, reason }) => (*code, reason.clone()),
            End::Error(error) => (self.code(Fault::Unknown), error.clone()),
            End::Orphaned | End::Stopped => (0, end.to_string()),
            _ => tree.and_then(|tree| self.error(tree)).unwrap_or_default(),
        };
        let mut fields = json!({ "error_code": code, "error_msg": words });
        let Some(tree) = tree else { return fields };
        if self.settings.destination == Destination::Poses
            && let Some(Json::Array(mut statuses)) =
                entry(tree, &self.settings.statuses_entry).map(Value::to_json)
        {
            for status in statuses.iter_mut().filter(|it| it["waypoint_status"] == PENDING) {
                status["waypoint_status"] =
                    if end.is_success() { COMPLETED } else { FAILED }.into();
            }
            fields["waypoint_statuses"] = statuses.into();
        }
        fields
    }

    fn keep_from(&mut self, tree: &mut Tree) {
        // A leaf's reason or code must not seem to belong to the next goal, whatever its key.
        if let Err(error) = tree.reset_entries() {
            log::warn!("an entry of the last goal is not reset: {error}");
        }
        let entries = tree.blackboard().entries();
        let lasting =
            entries.filter(|it| it.scope() == ScopeId::ROOT && self.outlasts_goal(it.key()));
        self.inherited =
            lasting.filter_map(|it| Some((it.key().to_owned(), it.value()?.clone()))).collect();
    }
}
