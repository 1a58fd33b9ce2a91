//! A mission's folder: its tree, paths, parameters and starting pose.

mod csv;
mod error;
mod lookup;
mod parameters;
mod paths;
mod sections;
mod simulation;
mod table;

use std::path::{Path, PathBuf};

pub use error::ConfigError;
use error::{Place, Problem};
pub use parameters::PursuitParameters;
pub(crate) use parameters::StopMode;
pub use paths::Paths;
use sections::Entry;
pub use simulation::SimulatorParameters;
pub use table::ParameterError;
use table::{Range, Slot, Table};
use tickwood_params::NoValue;
pub use tickwood_params::ParameterValue;
use tickwood_transport::Bus;

use crate::Pose;

const DEFAULT_PROFILE: &str = "real";
const DEFAULT_TREE: &str = "tree/main.xml";

/// Everything that a mission's folder configures.
///
/// The default is a robot at the origin with no paths.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mission {
    /// The tree's XML file.
    pub tree_file: PathBuf,
    /// The initial value of the blackboard entry `move_index`.
    pub move_index: i32,
    /// Where the simulated robot starts.
    pub initial_pose: Pose,
    /// The paths that `FollowPath` selects from.
    pub paths: Paths,
    /// The pure-pursuit server's parameters.
    pub pursuit: PursuitParameters,
    /// The simulated base's parameters.
    pub simulator: SimulatorParameters,
    /// The type of `cmd_vel`, if [`STAMPED`](Self::STAMPED) is given to the tree's node or the server's.
    pub stamped_velocity: Option<bool>,
    /// Settings that had no effect, each as `file:line: cause`.
    pub warnings: Vec<String>,
}

impl Mission {
    /// Nav2's parameter for the type of `cmd_vel`.
    pub const STAMPED: &str = "enable_stamped_cmd_vel";

    /// Reads `folder` with the given profile, by default `real`. Every file in it is optional.
    pub fn load(folder: &Path, profile: Option<&str>) -> Result<Self, ConfigError> {
        Self::load_in("/", folder, profile)
    }

    /// Like [`load`](Self::load), for nodes that run in a ROS 2 `namespace`.
    pub fn load_in(
        namespace: &str,
        folder: &Path,
        profile: Option<&str>,
    ) -> Result<Self, ConfigError> {
        let mut reader = Reader::open(namespace, folder, profile)?;
        let mut mission = Self::default();

        let mut state = State { tree_path: DEFAULT_TREE.into(), move_index: 0 };
        let mut entries = reader.node("state", "state_node")?;
        let is_stamped = |entry: &mut Entry| entry.key == Self::STAMPED;
        let mut stamped: Vec<_> = entries.extract_if(.., is_stamped).collect();
        reader.apply(&mut state, &entries, |key| {
            key.starts_with("groot_") || key == "use_sim_time"
        })?;
        mission.tree_file = folder.join(state.tree_path);
        mission.move_index = state.move_index;

        let mut entries = reader.topics()?;
        entries.extend(reader.node("control", "simple_pure_pursuit")?);
        stamped.extend(entries.extract_if(.., is_stamped));
        let mut choice = Stamped(false);
        reader.apply(&mut choice, &stamped, |_| false)?;
        mission.stamped_velocity = (!stamped.is_empty()).then_some(choice.0);
        reader.apply(&mut mission.pursuit, &entries, PursuitParameters::tolerates)?;
        mission.paths = match &mission.pursuit.path_files {
            Some(files) if files.iter().any(|file| !file.is_empty()) => {
                Paths::from_list(folder, files)?
            }
            _ => Paths::from_directory(&folder.join("path").join("trajectory"))?,
        };

        let entries = reader.node("simulation", "simulator")?;
        reader.apply(&mut mission.simulator, &entries, |key| key == Self::STAMPED)?;

        mission.initial_pose = reader.initial_pose()?;
        mission.warnings = reader.warnings;
        Ok(mission)
    }

    /// Gives `bus` the mission's type of `cmd_vel`, unless `--ros-args` has chosen one.
    pub fn choose_velocity_type(&self, bus: &Bus) {
        self.stamped_velocity.iter().for_each(|&it| bus.set_stamped_velocity(it));
    }

    /// The tree's file, unless the folder neither names one nor has the usual one.
    pub fn main_file(&self) -> Option<&Path> {
        Some(&*self.tree_file).filter(|file| !file.ends_with(DEFAULT_TREE) || file.exists())
    }

    /// Sets one of the server's parameters over those that [`load`](Self::load) read, as
    /// `--ros-args -p` does. A new list of path files is read, relative to `folder`.
    pub fn set_pursuit_parameter(
        &mut self,
        folder: &Path,
        name: &str,
        value: &ParameterValue,
    ) -> Result<(), ConfigError> {
        let files_before = self.pursuit.path_files.clone();
        self.pursuit.set(name, value).map_err(|error| Place::new(folder, None).error(error))?;
        if let Some(files) = &self.pursuit.path_files
            && Some(files) != files_before.as_ref()
        {
            self.paths = Paths::from_list(folder, files)?;
        }
        Ok(())
    }
}

struct Reader<'a> {
    namespace: &'a str,
    folder: &'a Path,
    profile: &'a str,
    /// The contents of `PROFILE.yaml`.
    overlay: Vec<Entry>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    fn open(
        namespace: &'a str,
        folder: &'a Path,
        chosen: Option<&'a str>,
    ) -> Result<Self, ConfigError> {
        let place = Place::new(folder, None);
        if !folder.metadata().map_err(|error| place.error(error))?.is_dir() {
            return Err(place.error(Problem::NotAFolder));
        }
        let profile = chosen.unwrap_or(DEFAULT_PROFILE);
        let overlay = sections::read(folder, profile)?;
        let mut has_sections = false;
        for section in ["control", "state", "simulation", "localization"] {
            let section = lookup::folder(folder, section)?;
            has_sections |= lookup::folder(&section, profile)?.is_dir()
                || lookup::yaml(&section, profile)?.is_file();
        }
        if chosen.is_some() && overlay.is_none() && !has_sections {
            return Err(place.error(Problem::NoSuchProfile(profile.to_owned())));
        }
        Ok(Self {
            namespace,
            folder,
            profile,
            overlay: overlay.unwrap_or_default(),
            warnings: Vec::new(),
        })
    }

    /// A section's files. The profile's own file replaces the shared one.
    fn section(&self, name: &str) -> Result<Vec<Vec<Entry>>, ConfigError> {
        let directory = lookup::folder(self.folder, name)?;
        if let Some(entries) = sections::read(&lookup::folder(&directory, self.profile)?, "config")?
        {
            return Ok(vec![entries]);
        }
        let shared = sections::read(&directory, "config")?;
        Ok(shared.into_iter().chain(sections::read(&directory, self.profile)?).collect())
    }

    /// A node's parameters, weakest first.
    fn node(&mut self, section: &str, node: &str) -> Result<Vec<Entry>, ConfigError> {
        let mut files = self.section(section)?;
        self.warn_of_misplaced(&files.concat(), node);
        files.push(
            self.overlay.iter().map(|e| e.under(section).unwrap_or_else(|| e.clone())).collect(),
        );
        let mut entries = Vec::new();
        for file in files {
            entries.extend(sections::parameters(&file, self.namespace, node, &mut self.warnings)?);
        }

        let former_name = if section == "control" { "pure_pursuit" } else { section };
        let overrides: Vec<Entry> = (self.overlay.iter())
            .filter_map(|entry| {
                let under =
                    |name| entry.under(&format!("launch.components.{name}.{node}.parameters"));
                under(section).or_else(|| under(former_name))
            })
            .collect();
        let top = |entry: &Entry| entry.key.split('.').next().map(str::to_owned);
        let replaced: std::collections::HashSet<_> = overrides.iter().map(top).collect();
        entries.retain(|entry| !replaced.contains(&top(entry)));
        entries.extend(overrides);
        Ok(entries)
    }

    /// A speed limit under a misspelt node name must not pass in silence.
    fn warn_of_misplaced(&mut self, entries: &[Entry], node: &str) {
        let is_misplaced = |entry: &&Entry| {
            let is_ours = entry.key.contains("path.follow.") || entry.under(node).is_some();
            is_ours && entry.value.is_ok() && entry.parameter_of(node).is_none()
        };
        if let Some(Entry { key, place, .. }) = entries.iter().find(is_misplaced) {
            let warning =
                format!("`{key}` has no effect: it belongs under `{node}.ros__parameters`");
            self.warnings.push(format!("{place}: {warning}"));
        }
    }

    /// The topics on which localization publishes, as the server's parameters.
    fn topics(&self) -> Result<Vec<Entry>, ConfigError> {
        let as_parameter = |entry: Entry| {
            let key = match entry.key.strip_prefix("localization.").unwrap_or(&entry.key) {
                "topics.localization_pose" => "pose_with_covariance_topic",
                "topics.odom" => "odometry_topic",
                _ => return None,
            };
            Some(entry.named(key))
        };
        let entries =
            self.section("localization")?.into_iter().flatten().chain(self.overlay.clone());
        Ok(entries.filter_map(as_parameter).collect())
    }

    fn initial_pose(&mut self) -> Result<Pose, ConfigError> {
        let file = sections::read(self.folder, "initial_pose")?.unwrap_or_default();
        let file = file.into_iter().map(|entry| entry.under("initial_pose").unwrap_or(entry));
        let overlay = self.overlay.iter().filter_map(|entry| entry.under("initial_pose"));
        let entries: Vec<Entry> = overlay.chain(file).collect();
        let mut start = InitialPose::default();
        self.apply(&mut start, &entries, |key| key == "z")?;
        Ok(Pose::new(start.x, start.y, crate::geometry::wrap(start.yaw_deg.to_radians())))
    }

    fn apply(
        &mut self,
        table: &mut impl Table,
        entries: &[Entry],
        tolerates: fn(&str) -> bool,
    ) -> Result<(), ConfigError> {
        let names: Vec<_> = table.slots().into_iter().map(|(name, _)| name).collect();
        for Entry { key, value, place, .. } in entries {
            let is_section = names.iter().any(|name| name.starts_with(&format!("{key}.")));
            let value = match value {
                Err(why)
                    if names.contains(&key.as_str()) || (is_section && *why != NoValue::Blank) =>
                {
                    return Err(place.error(Problem::NoValue(key.clone(), *why)));
                }
                Err(_) => continue,
                Ok(ParameterValue::String(text)) if is_section && text.contains(':') => {
                    return Err(place.error(Problem::NoSpaceAfterColon(text.clone())));
                }
                Ok(value) => value,
            };
            match table.store(key, value) {
                Err(ParameterError::Unknown { .. }) if tolerates(key) => {}
                Err(unknown @ ParameterError::Unknown { .. }) => {
                    self.warnings.push(format!("{place}: {unknown}"));
                }
                result => result.map_err(|error| place.error(error))?,
            }
        }
        Ok(())
    }
}

struct State {
    tree_path: String,
    move_index: i32,
}

impl Table for State {
    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)> {
        vec![
            ("tree_path", Slot::Text(&mut self.tree_path)),
            ("move_index", Slot::Integer(&mut self.move_index)),
        ]
    }
}

struct Stamped(bool);

impl Table for Stamped {
    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)> {
        vec![(Mission::STAMPED, Slot::Flag(&mut self.0))]
    }
}

#[derive(Default)]
struct InitialPose {
    x: f64,
    y: f64,
    yaw_deg: f64,
}

impl Table for InitialPose {
    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)> {
        vec![
            ("x", Slot::Number(&mut self.x, Range::Any)),
            ("y", Slot::Number(&mut self.y, Range::Any)),
            ("yaw", Slot::Number(&mut self.yaw_deg, Range::Any)),
        ]
    }
}
