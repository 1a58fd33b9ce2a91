//! Keeps the files that a command writes from replacing its inputs.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use rustix::fs::{XattrFlags, getxattr, setxattr};
use rustix::io::Errno;
use tickwood::mock::Mocks;
use tickwood_plan::{Plan, Source};

const MARK: &str = "user.tickwood.output";

/// Notes that a command wrote the file at `path`. The mark is an extended attribute, since a
/// schedule's text is that of any planner's plan.
pub fn mark(path: &Path) {
    let _ = setxattr(path, MARK, b"", XattrFlags::empty());
}

/// A kind of file that commands read.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`name` describes each")]
pub enum Kind {
    Tree,
    Yaml,
    Mocks,
    /// Mocks, exactly as `verify` writes them.
    Counterexample,
    Path,
    Pddl,
    Plan,
    /// A plan that `plan --executed` wrote. Where files cannot be [marked](mark), any in that form.
    Schedule,
    Interface,
    Plugin,
    Recording,
    Checkpoint,
}

impl Kind {
    /// The kind of the file at `path`, unless it is empty or is no plain file.
    fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|it| it.is_file() && it.len() > 0)?;
        let mut start = Vec::new();
        File::open(path).ok()?.take(64).read_to_end(&mut start).ok()?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Some(match extension.to_str().unwrap_or_default() {
            "yaml" | "yml" => Self::Yaml,
            "pddl" => Self::Pddl,
            "msg" | "srv" | "action" => Self::Interface,
            "so" | "py" => Self::Plugin,
            "csv" if !start.starts_with(b"t,x,y,theta\n") => Self::Path,
            _ if start.starts_with(b"{\"format\":\"tickwood-checkpoint\"") => Self::Checkpoint,
            _ if tickwood_replay::Recording::open(path).is_ok() => Self::Recording,
            _ if tickwood_xml::is_tree_file(path) => Self::Tree,
            "json" if start.starts_with(b"{\"traceEvents\"") => return None,
            _ if let Ok(source) = Source::read(path)
                && Plan::parse(&source).is_ok_and(|plan| plan != Plan::default()) =>
            {
                let is_written = |line: &str| line.contains(": (") && line.contains(")  [");
                let is_unmarked = getxattr(path, MARK, &mut [0; 0]) == Err(Errno::NODATA);
                let is_own = !is_unmarked && source.text().lines().all(is_written);
                if is_own { Self::Schedule } else { Self::Plan }
            }
            extension => {
                let Ok(mocks) = Mocks::from_file(path) else {
                    // Mocks with a fault are still someone's work.
                    let is_object =
                        extension == "json" && start.trim_ascii_start().starts_with(b"{");
                    return is_object.then_some(Self::Mocks);
                };
                let written = serde_json::to_string_pretty(&mocks).ok()? + "\n";
                match std::fs::read(path).ok()? == written.as_bytes() {
                    true => Self::Counterexample,
                    false => Self::Mocks,
                }
            }
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Tree => "a tree file",
            Self::Yaml => "a YAML file",
            Self::Mocks | Self::Counterexample => "a file of mocks",
            Self::Path => "a CSV file that `--poses` did not write",
            Self::Pddl => "a PDDL file",
            Self::Plan | Self::Schedule => "a plan",
            Self::Interface => "an interface file",
            Self::Plugin => "a plugin",
            Self::Recording => "a recording",
            Self::Checkpoint => "a checkpoint",
        }
    }
}

/// Makes sure, before anything moves, that the results can be saved and replace no input, nor a
/// file that could be one: after a forgotten name, the shell's `*.yaml` makes an output of it.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> anyhow::Result<()> {
    check_outputs_replacing(outputs, inputs, Some(Kind::Recording))
}

/// Like [`check_outputs`], for a command whose `own` kind of result is not a recording.
pub fn check_outputs_replacing<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    own: Option<Kind>,
) -> anyhow::Result<()> {
    let inputs = inputs.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
    let mut taken: Vec<_> = inputs.collect();
    for path in outputs {
        let opened = File::options().append(true).create(true).open(path);
        opened.with_context(|| format!("cannot write {}", path.display()))?;
        let Ok(file) = path.canonicalize() else { continue };
        let name = path.display();
        if file.is_file() && taken.contains(&file) {
            bail!("{name} is also an input or another output, and would be overwritten");
        }
        if let Some(kind) = Kind::of(path).filter(|&kind| Some(kind) != own) {
            let kind = kind.name();
            bail!("{name} is {kind}, and would be overwritten; name another output, or delete it");
        }
        taken.push(file);
    }
    Ok(())
}
