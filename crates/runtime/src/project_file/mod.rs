//! `tickwood.yaml`: what a project would otherwise repeat on every command.
//!
//! An option wins over the file, and one that may repeat adds to the file's list.

mod find;
mod format;
mod new;

use std::path::{Path, PathBuf};

use tickwood::Json;
use tickwood_nav2::Distro;

pub use self::find::ProjectOption;
pub use self::new::create_project;
use crate::project::folder_of;
use crate::{Nodes, Project, Result, read_trees};

/// The name of a project file. As a command's path, it stands for the current folder's project.
pub const PROJECT_FILE: &str = "tickwood.yaml";

/// A project's settings. Its paths lead from the current folder, and exist.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProjectFile {
    /// The file itself.
    pub path: PathBuf,
    /// The mission's folder, a folder of tree files, or one such file.
    pub trees: PathBuf,
    /// The ID of the main tree, if `trees` does not tell it.
    pub main: Option<String>,
    /// Scenario files, or folders of them. By default it is `scenarios/`, which may be missing.
    pub scenarios: Vec<PathBuf>,
    /// Files of node models.
    pub models: Vec<PathBuf>,
    /// Files of declared leaves.
    pub ros_nodes: Vec<PathBuf>,
    /// Folders of ROS 2 types.
    pub interfaces: Vec<PathBuf>,
    /// Plugins, by path or by name.
    pub plugins: Vec<String>,
    /// The Nav2 release.
    pub distro: Option<Distro>,
    /// The entries that the program which runs the tree writes.
    pub given: Vec<String>,
    /// The main tree's entries before the first tick.
    pub entries: Vec<(String, Json)>,
    /// The properties, assumptions and bounds of `verify`, except for its mocks.
    pub verify: tickwood_verify::Options,
    /// The file of those mocks.
    pub verify_mocks: Option<PathBuf>,
}

fn is_same_file(a: impl AsRef<Path>, b: impl AsRef<Path>) -> bool {
    let (a, b) = (a.as_ref(), b.as_ref());
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Those of `own` that `given` lacks, since a file that loads twice clashes with itself.
fn others<T: AsRef<Path> + Clone>(own: &[T], given: &[T]) -> Vec<T> {
    own.iter().filter(|own| !given.iter().any(|given| is_same_file(own, given))).cloned().collect()
}

impl ProjectFile {
    /// Whether a command's `path` means the whole project: it is the file, or its folder.
    pub fn is_named_by(&self, path: &Path) -> bool {
        path == Path::new(PROJECT_FILE)
            || is_same_file(path, &self.path)
            || is_same_file(path, folder_of(&self.path))
    }

    /// The trees that a command's `path` means.
    fn trees_at(&self, path: &Path) -> PathBuf {
        if self.is_named_by(path) { self.trees.clone() } else { path.to_owned() }
    }

    /// The same for each of `paths`.
    pub fn all_trees_at(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.trees_at(path)).collect()
    }

    /// Makes a command's `path` and `tree` name the project's main tree, if they mean it.
    pub fn choose_tree(&self, path: &mut PathBuf, tree: &mut Option<String>) {
        *path = self.trees_at(path);
        if tree.is_none() && is_same_file(&path, &self.trees) {
            tree.clone_from(&self.main);
        }
    }

    /// Whether `path` and `tree` lead to the project's main tree, which `entries` and `verify` are
    /// about.
    pub fn is_main_tree(&self, path: &Path, tree: Option<&str>) -> bool {
        let place = |path: &Path, tree| {
            // A pipe can be read only once.
            let document =
                (path.is_file() || path.is_dir()).then(|| read_trees(path, tree))?.ok()?;
            let main = document.main_tree(tree).ok()?;
            Some((Path::new(main.span.file()).canonicalize().ok()?, main.id.clone()))
        };
        let main = self.main.as_deref();
        (tree == main && is_same_file(path, &self.trees))
            || place(path, tree).is_some_and(|it| Some(it) == place(&self.trees, main))
    }
}

impl Nodes {
    /// Reads the project that `paths` lie in, or else that of the current folder if there are no
    /// paths, and adds its nodes to these.
    pub fn join_project(&mut self, paths: &[PathBuf]) -> Result<Option<ProjectFile>> {
        let Some(file) = self.project_file.read(paths)? else { return Ok(None) };
        let interfaces = &mut self.folders.interfaces;
        interfaces.extend(others(&file.interfaces, interfaces));
        self.plugin.splice(..0, others(&file.plugins, &self.plugin));
        self.ros_nodes.splice(..0, others(&file.ros_nodes, &self.ros_nodes));
        self.release.distro = self.release.distro.or(file.distro);
        Ok(Some(file))
    }
}

impl Project {
    /// Like [`Nodes::join_project`], and also takes the project's models, tree and entries. A `path`
    /// that means the whole project becomes that of its trees.
    pub fn join_project(&mut self, path: &mut PathBuf) -> Result<Option<ProjectFile>> {
        let Some(file) = self.nodes.join_project(std::slice::from_ref(path))? else {
            return Ok(None);
        };
        self.models.splice(..0, file.models.iter().cloned());
        file.choose_tree(path, &mut self.tree);
        if !file.entries.is_empty() && file.is_main_tree(path, self.tree.as_deref()) {
            self.defaults.clone_from(&file.entries);
        }
        Ok(Some(file))
    }
}
