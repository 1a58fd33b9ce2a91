//! The numbered paths of a mission.

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwood::{Binding, Blueprint, Diagnostic, Direction, EntryId};

use super::csv;
use super::error::{ConfigError, Place, Problem};
use crate::Pose;

const MAX_FILE_BYTES: usize = 128 << 20;

/// Why a goal names no path that can be driven.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NoPath {
    #[error("path {0} has no points")]
    Empty(i32),
    #[error("there is no path {0}: the mission has no file path/trajectory/{0}.csv")]
    NoneAtAll(i32),
    #[error("there is no path {0}: {1} does not exist")]
    Absent(i32, String),
    #[error("there is no path {0}; the paths are numbered {1}")]
    Missing(i32, String),
}

/// A mission's paths, by the index that a goal gives. Cloning shares the points.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    points: BTreeMap<i32, Arc<[Pose]>>,
    files: Vec<PathBuf>,
    /// Files that were listed but not found.
    absent: BTreeMap<i32, PathBuf>,
}

impl Paths {
    /// Adds or replaces the path `index`.
    pub fn insert(&mut self, index: i32, points: impl Into<Arc<[Pose]>>) {
        self.points.insert(index, points.into());
    }

    /// The points of the path `index`.
    pub fn get(&self, index: i32) -> Option<&[Pose]> {
        self.points.get(&index).map(|points| &**points)
    }

    /// Every path with its index, in order.
    pub fn iter(&self) -> impl Iterator<Item = (i32, &[Pose])> {
        self.points.iter().map(|(&index, points)| (index, &**points))
    }

    /// The files that were read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// A warning for each literal `path_index` in `tree` whose goal would be rejected. That includes
    /// a literal which a `SubTree` hands down.
    pub fn check(&self, tree: &Blueprint) -> Vec<Diagnostic> {
        let followers = tree.nodes().filter(|node| {
            matches!(node.id(), "FollowPath" | "FollowPathAction") && !node.is_substituted()
        });
        let written = written_entries(tree);
        let warnings = followers.filter_map(|node| {
            let port = node.ports().find(|port| port.name() == "path_index")?;
            let index = match port.binding() {
                Binding::Literal(index) => index.trim().parse().ok()?,
                Binding::Entry(entry) if !written.as_ref()?.contains(&entry) => {
                    tree.blackboard().entry(entry)?.value()?.to().ok()?
                }
                _ => return None,
            };
            let why = self.drivable(index).err()?;
            let warning =
                Diagnostic::warning("no-path", format!("`{}` will fail: {why}", node.name()));
            Some(warning.at(node.span()))
        });
        warnings.collect()
    }

    pub(crate) fn drivable(&self, index: i32) -> Result<&[Pose], NoPath> {
        match self.get(index) {
            Some([]) => Err(NoPath::Empty(index)),
            Some(points) => Ok(points),
            None if let Some(file) = self.absent.get(&index) => {
                Err(NoPath::Absent(index, file.display().to_string()))
            }
            None if self.points.is_empty() => Err(NoPath::NoneAtAll(index)),
            None => Err(NoPath::Missing(index, self.indices())),
        }
    }

    /// The indices as ranges: `0-3, 7`.
    fn indices(&self) -> String {
        let indices: Vec<i32> = self.points.keys().copied().collect();
        let ranges = indices.chunk_by(|&a, &b| a + 1 == b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        ranges.collect::<Vec<_>>().join(", ")
    }

    /// Reads `files`, numbered by their place in the list. Absent ones leave a gap, and so does
    /// `""`, which is how ROS 2 files write an empty list.
    pub(super) fn from_list(folder: &Path, files: &[String]) -> Result<Self, ConfigError> {
        let named = (0..).zip(files).filter(|(_, file)| !file.is_empty());
        Self::read(named.map(|(index, file)| (index, folder.join(file))))
    }

    /// Reads every `N.csv` in `directory`.
    pub(super) fn from_directory(directory: &Path) -> Result<Self, ConfigError> {
        let listing = match directory.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            listing => listing.and_then(|entries| entries.map(|e| Ok(e?.path())).collect()),
        };
        let listing: Vec<PathBuf> = listing.map_err(|e| Place::new(directory, None).error(e))?;
        let mut files = BTreeMap::new();
        for file in listing {
            if let Some(index) = index_of(&file)
                && let Some(other) = files.insert(index, file.clone())
            {
                return Err(Place::new(&file, None).error(Problem::DuplicatePath { index, other }));
            }
        }
        Self::read(files)
    }

    fn read(files: impl IntoIterator<Item = (i32, PathBuf)>) -> Result<Self, ConfigError> {
        let mut paths = Self::default();
        for (index, file) in files {
            match tickwood_source::read(&file, MAX_FILE_BYTES).and_then(|text| text.lenient()) {
                Ok(text) => {
                    paths.insert(index, csv::parse(&text, &file)?);
                    paths.files.push(file);
                }
                Err(error) if error.is_not_found() => drop(paths.absent.insert(index, file)),
                Err(error) => return Err(Place::new(&file, None).error(error)),
            }
        }
        Ok(paths)
    }
}

/// The entries that the nodes of `tree` write, or `None` if they may write any.
fn written_entries(tree: &Blueprint) -> Option<HashSet<EntryId>> {
    let mut written = HashSet::new();
    for node in tree.nodes() {
        let mut scripts: Vec<_> = node.conditions().map(|(_, script)| script).collect();
        for port in node.ports() {
            match port.binding() {
                Binding::Indirect(_) => return None,
                Binding::Script(script) => scripts.push(script),
                Binding::Entry(entry) if port.direction() != Direction::Input => {
                    written.insert(entry);
                }
                _ => {}
            }
            let find = |key: &String| Some(tree.blackboard().find(node.scope(), key)?.id());
            written.extend(port.written_keys()?.iter().filter_map(find));
        }
        written.extend(scripts.iter().flat_map(|script| script.writes()).map(|(entry, _)| entry));
    }
    Some(written)
}

fn index_of(file: &Path) -> Option<i32> {
    let name = file.file_name()?.to_str()?.to_ascii_lowercase();
    name.strip_suffix(".csv")?.parse().ok().filter(|&index| index >= 0)
}
