//! A mission's folder: its tree, paths, parameters and starting pose.

mod csv;
mod error;
mod lookup;
mod parameters;
mod paths;
mod simulation;
mod value;
mod yaml;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use error::ConfigError;
use error::{Place, Problem};
pub use parameters::PursuitParameters;
pub(crate) use parameters::StopMode;
pub use paths::Paths;
pub use simulation::SimulatorParameters;
pub use value::{ParameterError, ParameterValue};
use value::{Range, Slot, Table};
use yaml::Entry;

use crate::Pose;

const DEFAULT_PROFILE: &str = "real";
const DEFAULT_TREE: &str = "tree/main.xml";
const MAX_YAML_MIB: usize = 4;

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
    /// Settings that had no effect and paths that may be misread, each as `file:line: cause`.
    pub warnings: Vec<String>,
}

impl Mission {
    /// Reads `folder` with the given profile, by default `real`. Every file in it is optional.
    pub fn load(folder: &Path, profile: Option<&str>) -> Result<Self, ConfigError> {
        let mut reader = Reader::open(folder, profile)?;
        let mut mission = Self::default();

        let mut state = State { tree_path: DEFAULT_TREE.into(), move_index: 0 };
        let entries = reader.node("state", "state_node")?;
        reader.apply(&mut state, &entries, |key| {
            key.starts_with("groot_") || key == "use_sim_time"
        })?;
        mission.tree_file = folder.join(state.tree_path);
        mission.move_index = state.move_index;

        let mut entries = reader.topics()?;
        entries.extend(reader.node("control", "simple_pure_pursuit")?);
        reader.apply(&mut mission.pursuit, &entries, PursuitParameters::tolerates)?;
        mission.paths = match &mission.pursuit.path_files {
            Some(files) if files.iter().any(|file| !file.is_empty()) => {
                Paths::from_list(folder, files, &mut reader.warnings)?
            }
            _ => Paths::from_directory(
                &folder.join("path").join("trajectory"),
                &mut reader.warnings,
            )?,
        };

        let entries = reader.node("simulation", "simulator")?;
        reader.apply(&mut mission.simulator, &entries, |_| false)?;

        mission.initial_pose = reader.initial_pose()?;
        mission.warnings = reader.warnings;
        Ok(mission)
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
            self.paths = Paths::from_list(folder, files, &mut self.warnings)?;
        }
        Ok(())
    }
}

struct Reader<'a> {
    folder: &'a Path,
    profile: &'a str,
    /// The contents of `PROFILE.yaml`.
    overlay: Vec<Entry>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    fn open(folder: &'a Path, chosen: Option<&'a str>) -> Result<Self, ConfigError> {
        let place = Place::new(folder, None);
        if !folder.metadata().map_err(|error| place.error(error))?.is_dir() {
            return Err(place.error(Problem::NotAFolder));
        }
        let profile = chosen.unwrap_or(DEFAULT_PROFILE);
        let overlay = read_yaml(folder, profile)?;
        let mut has_sections = false;
        for section in ["control", "state", "simulation", "localization"] {
            let section = lookup::folder(folder, section)?;
            has_sections |= lookup::folder(&section, profile)?.is_dir()
                || lookup::yaml(&section, profile)?.is_file();
        }
        if chosen.is_some() && overlay.is_none() && !has_sections {
            return Err(place.error(Problem::NoSuchProfile(profile.to_owned())));
        }
        Ok(Self { folder, profile, overlay: overlay.unwrap_or_default(), warnings: Vec::new() })
    }

    /// A section's entries. The profile's own file replaces the shared one.
    fn section(&self, name: &str) -> Result<Vec<Entry>, ConfigError> {
        let directory = lookup::folder(self.folder, name)?;
        if let Some(entries) = read_yaml(&lookup::folder(&directory, self.profile)?, "config")? {
            return Ok(entries);
        }
        let shared = read_yaml(&directory, "config")?;
        let additions = read_yaml(&directory, self.profile)?;
        Ok(shared.into_iter().chain(additions).flatten().collect())
    }

    /// A node's parameters, weakest first.
    fn node(&mut self, section: &str, node: &str) -> Result<Vec<Entry>, ConfigError> {
        let own = self.section(section)?;
        self.warn_of_misplaced(&own, node);
        let overlay = self.overlay.iter().map(|e| e.under(section).unwrap_or_else(|| e.clone()));
        let mut entries: Vec<Entry> =
            own.into_iter().chain(overlay).filter_map(|entry| parameter_of(node, entry)).collect();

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
            is_ours && entry.value.is_some() && parameter_of(node, (*entry).clone()).is_none()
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
            Some(Entry { key: key.to_owned(), ..entry })
        };
        let entries = self.section("localization")?.into_iter().chain(self.overlay.clone());
        Ok(entries.filter_map(as_parameter).collect())
    }

    fn initial_pose(&mut self) -> Result<Pose, ConfigError> {
        let file = read_yaml(self.folder, "initial_pose")?.unwrap_or_default();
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
        for Entry { key, value, place } in entries {
            let Some(value) = value else {
                if table.slots().iter().any(|(name, _)| name == key) {
                    return Err(place.error(Problem::NoValue(key.clone())));
                }
                continue;
            };
            match table.store(key, value) {
                Err(ParameterError::Unknown { .. }) if tolerates(key) => {}
                Err(unknown @ ParameterError::Unknown { .. }) => {
                    let hint = match value {
                        ParameterValue::Text(text) if text.contains(':') => {
                            format!("; {}", Problem::NoSpaceAfterColon(text.clone()))
                        }
                        _ => String::new(),
                    };
                    self.warnings.push(format!("{place}: {unknown}{hint}"));
                }
                result => result.map_err(|error| place.error(error))?,
            }
        }
        Ok(())
    }
}

/// The entry relative to `NODE.ros__parameters`, if it is addressed to `node`.
fn parameter_of(node: &str, entry: Entry) -> Option<Entry> {
    let (name, key) = entry.key.split_once(".ros__parameters.")?;
    let name = name.rsplit('/').next()?;
    (name == node || name == "**").then(|| key.to_owned()).map(|key| Entry { key, ..entry })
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

fn read_yaml(folder: &Path, stem: &str) -> Result<Option<Vec<Entry>>, ConfigError> {
    let file = lookup::yaml(folder, stem)?;
    read_optional(&file, MAX_YAML_MIB)?.map(|text| yaml::parse(&text, &file)).transpose()
}

/// The text of `file`, or `None` if there is no such file.
fn read_optional(file: &Path, limit_mib: usize) -> Result<Option<String>, ConfigError> {
    match tickwood_source::read(file, limit_mib << 20) {
        Ok(text) => Ok(Some(text.lossy())),
        Err(tickwood_source::Error::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Place::new(file, None).error(error)),
    }
}
