//! Which project a command belongs to.

use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{anyhow, bail};

use super::{PROJECT_FILE, ProjectFile, format};
use crate::{OrExit, Result};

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
            return Err(match self.no_project {
                true => anyhow!("name a file or a folder, since `--no-project` is given"),
                false => anyhow!(
                    "there is no {PROJECT_FILE} in this folder or above it; name a file or a \
                     folder, or make a project with `tickwood new NAME`"
                ),
            })
            .or_refuse();
        }
        found
            .inspect(|file| log::info!("the project is {}", file.display()))
            .map(|file| format::read(&file))
            .transpose()
            .or_refuse()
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

/// The folder that holds `file`.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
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
    ["yaml", "yml"]
        .map(|it| folder.join(PROJECT_FILE).with_extension(it))
        .into_iter()
        .find(|it| it.is_file())
}

/// The short form of an absolute `file`, for messages.
fn from_here(file: PathBuf) -> PathBuf {
    let Ok(here) = Path::new(".").canonicalize() else { return file };
    if let Ok(below) = file.strip_prefix(&here) {
        return below.to_owned();
    }
    match here.strip_prefix(folder_of(&file)) {
        Ok(above) => above
            .iter()
            .map(|_| Component::ParentDir)
            .collect::<PathBuf>()
            .join(file.file_name().unwrap_or_default()),
        Err(_) => file,
    }
}
