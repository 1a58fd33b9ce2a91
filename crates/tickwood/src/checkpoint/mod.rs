//! Keeping a run's state in a file, and going on from it.
//!
//! After each tick, [`capture`] copies what the nodes list and the entries that were written.
//! [`writer`] turns the newest copy into the [`file`](mod@file) on a thread of its own.

mod capture;
mod entries;
mod file;
mod resume;
mod writer;

use std::{
    fmt,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

pub(crate) use capture::Keeper;
pub use file::{Checkpoint, SentGoal};

use crate::Json;

/// Why a checkpoint cannot be read, written or resumed from.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum CheckpointError {
    #[error("cannot read the checkpoint {}: {}", .0.display(), .1)]
    Read(PathBuf, tickwood_source::Error),
    #[error("cannot write the checkpoint {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("{} is not a checkpoint; name another file, or delete it", .0.display())]
    NotACheckpoint(PathBuf),
    #[error("the checkpoint {} is of version {}; this tickwood reads version {}", .0.display(), .1, file::VERSION)]
    Version(PathBuf, u64),
    #[error("the checkpoint {} is damaged: {}; delete it to start afresh", .0.display(), .1)]
    Damaged(PathBuf, String),
    #[error("{} is the checkpoint of an unfinished run; resume it, or delete it", .0.display())]
    Unfinished(PathBuf),
    #[error("another run keeps its checkpoint in {}", .0.display())]
    InUse(PathBuf),
    #[error("the tree has changed since the checkpoint: {0}")]
    ChangedTree(String),
    #[error("the entry `{key}` cannot be brought back: {reason}")]
    #[non_exhaustive]
    Entry { key: String, reason: String },
    #[error("only a tree that has not been ticked can be resumed")]
    Ticked,
    /// A node cannot list its state, or read it.
    #[error(transparent)]
    Node(#[from] crate::Error),
}

/// The file in which a tree [keeps its checkpoints](crate::Tree::keep_checkpoints). While this
/// exists, `FILE.lock` keeps other runs from it.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("run.json");
/// # let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>"#;
/// let mut tree = tickwood::Registry::new().load_text(xml)?.instantiate();
/// let (checkpoints, last) = tickwood::Checkpoints::reopen(&file)?;
/// if let Some(checkpoint) = &last {
///     tree.resume(checkpoint)?;
/// }
/// tree.keep_checkpoints(checkpoints)?;
/// tree.run(std::time::Duration::from_millis(10))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Checkpoints {
    file: PathBuf,
    lock: Lock,
    goals: Box<dyn FnMut() -> Vec<SentGoal> + Send>,
    host_state: Box<dyn FnMut() -> Json + Send>,
    waits_for_disk: bool,
}

struct Lock {
    path: PathBuf,
    _open: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that is left behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}

impl Checkpoints {
    /// Takes `file` for a new run.
    ///
    /// # Errors
    /// Another run has it, or it holds anything but the checkpoint of a run that has finished.
    pub fn create(file: impl AsRef<Path>) -> Result<Self, CheckpointError> {
        let (file, checkpoints) = (file.as_ref(), Self::lock(file.as_ref())?);
        let has_content = file.metadata().is_ok_and(|it| it.len() > 0);
        if has_content && Checkpoint::read(file)?.result().is_none() {
            return Err(CheckpointError::Unfinished(file.to_owned()));
        }
        Ok(checkpoints)
    }

    /// Takes `file` to go on from its checkpoint. There is none if the file does not exist.
    ///
    /// # Errors
    /// Another run has it, or as [`Checkpoint::read`].
    pub fn reopen(file: impl AsRef<Path>) -> Result<(Self, Option<Checkpoint>), CheckpointError> {
        let (file, checkpoints) = (file.as_ref(), Self::lock(file.as_ref())?);
        match Checkpoint::read(file) {
            Err(CheckpointError::Read(_, cause)) if cause.is_not_found() => Ok((checkpoints, None)),
            read => Ok((checkpoints, Some(read?))),
        }
    }

    fn lock(given: &Path) -> Result<Self, CheckpointError> {
        // Renaming would replace a link, or a device, instead of writing to it.
        let file = given.canonicalize().unwrap_or_else(|_| given.to_owned());
        if file.exists() && !file.is_file() {
            return Err(CheckpointError::NotACheckpoint(given.to_owned()));
        }
        let path = file.with_added_extension("lock");
        let unwritable = |cause| CheckpointError::Write(given.to_owned(), cause);
        let open = File::options().append(true).create(true).open(&path).map_err(unwritable)?;
        match open.try_lock() {
            Err(TryLockError::WouldBlock) => Err(CheckpointError::InUse(given.to_owned())),
            Err(TryLockError::Error(cause)) => Err(unwritable(cause)),
            Ok(()) => Ok(Self {
                file,
                lock: Lock { path, _open: open },
                goals: Box::new(Vec::new),
                host_state: Box::new(Json::default),
                waits_for_disk: false,
            }),
        }
    }

    /// Whether `path` leads to its file, or to one that it makes beside it. None of them need exist.
    pub fn uses(&self, path: &Path) -> bool {
        let place = |path: &Path| {
            let in_folder =
                || Some(path.with_file_name(".").canonicalize().ok()?.join(path.file_name()?));
            path.canonicalize().ok().or_else(in_folder)
        };
        let own = [&self.file, &file::draft_of(&self.file), &self.lock.path];
        place(path).is_some_and(|path| own.iter().any(|own| place(own).as_ref() == Some(&path)))
    }

    /// Has each checkpoint list the [goals](Checkpoint::goals) that may be running. `goals` is
    /// called after each tick.
    #[must_use]
    pub fn with_goals(self, goals: impl FnMut() -> Vec<SentGoal> + Send + 'static) -> Self {
        Self { goals: Box::new(goals), ..self }
    }

    /// Has each checkpoint keep [what the program needs](Checkpoint::host_state) besides the tree,
    /// such as a simulator's state. `state` is called after each tick.
    #[must_use]
    pub fn with_host_state(self, state: impl FnMut() -> Json + Send + 'static) -> Self {
        Self { host_state: Box::new(state), ..self }
    }

    /// Whether a tick waits for the checkpoint that an `AtMostOnce` needs, instead of that node
    /// alone. That is for a virtual clock, which outruns any disk.
    #[must_use]
    pub fn waiting_for_disk(self, waits_for_disk: bool) -> Self {
        Self { waits_for_disk, ..self }
    }
}

impl fmt::Debug for Checkpoints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Checkpoints({})", self.file.display())
    }
}
