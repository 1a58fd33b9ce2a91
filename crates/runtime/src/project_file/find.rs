//! Which project a command belongs to.

use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::bail;

use super::{PROJECT_FILE, ProjectFile, format};
use crate::project::folder_of;
use crate::{Failure, OrExit, Result};

/// The options that choose the project file.
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProjectOption {
    /// Use this project file, or this folder's [default: the nearest tickwood.yaml]
    #[arg(long, value_name = "PATH")]
    pub project: Option<PathBuf>,
    /// Use no project file
    #[arg(long, conflicts_with = "project")]
    pub no_project: bool,
}

impl ProjectOption {
    /// Reads the project that `paths` lie in. With no paths, it is that of the current folder.
    pub fn read(&self, paths: &[PathBuf]) -> Result<Option<ProjectFile>> {
        let found = self.find(paths).or_refuse()?;
        if found.is_none() && paths.iter().any(|path| path == Path::new(PROJECT_FILE)) {
            return Err(Failure::refusal(match self.no_project {
                true => "name a file or a folder, since `--no-project` is given".to_owned(),
                false => format!(
                    "there is no {PROJECT_FILE} in this folder or above it; name a file or a \
                     folder, or make a project with `tickwood new NAME`"
                ),
            }));
        }
        let Some(file) = found else { return Ok(None) };
        log::info!("the project is {}", file.display());
        format::read(&file).map(Some).or_refuse()
    }

    fn find(&self, paths: &[PathBuf]) -> anyhow::Result<Option<PathBuf>> {
        match (&self.project, paths) {
            _ if self.no_project => Ok(None),
            (Some(folder), _) if folder.is_dir() => {
                Ok(file_in(folder).or_else(|| Some(folder.join(PROJECT_FILE))))
            }
            (Some(file), _) => Ok(Some(file.clone())),
            (None, []) => Ok(nearest(Path::new("."))),
            (None, [first, others @ ..]) => {
                let found = nearest(first);
                match others.iter().find(|other| nearest(other) != found) {
                    None => Ok(found),
                    Some(other) => bail!(
                        "`{}` and `{}` are not in the same project; give them to separate \
                         commands, or use `--project` or `--no-project`",
                        first.display(),
                        other.display()
                    ),
                }
            }
        }
    }
}

/// The project file in the folder of `path`, or in the nearest one above.
fn nearest(path: &Path) -> Option<PathBuf> {
    let start = if path.is_dir() { path } else { folder_of(path) }.canonicalize().ok()?;
    // A project names plugins, so another user must not be able to put one above ours, as in /tmp.
    let is_shared = |folder: &Path| {
        folder.metadata().is_ok_and(|it| it.permissions().mode() & 0o1002 == 0o1002)
    };
    let folders = start.ancestors().take_while(|folder| !is_shared(folder));
    folders.filter_map(file_in).map(from_here).next()
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    let files = ["yaml", "yml"].map(|it| folder.join(PROJECT_FILE).with_extension(it));
    files.into_iter().find(|it| it.is_file())
}

/// The short form of an absolute `file`, for messages.
fn from_here(file: PathBuf) -> PathBuf {
    let Ok(here) = Path::new(".").canonicalize() else { return file };
    if let Ok(below) = file.strip_prefix(&here) {
        return below.to_owned();
    }
    let Ok(above) = here.strip_prefix(folder_of(&file)) else { return file };
    let up: PathBuf = above.iter().map(|_| Component::ParentDir).collect();
    up.join(file.file_name().unwrap_or_default())
}
