//! Keeps the files that a command writes from replacing its inputs.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rustix::fs::{XattrFlags, getxattr, setxattr};
use rustix::io::Errno;
use tickwood::mock::Mocks;
use tickwood_plan::{Plan, Source};
use tickwood_replay::Recording;

use crate::{Failure, OrExit, Result};

const MARK: &str = "user.tickwood.output";

/// A result that a command may replace, although other commands read it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Own {
    /// No such result.
    Nothing,
    /// A recording.
    Recording,
    /// Mocks, exactly as `verify` writes them.
    Counterexample,
    /// A plan that [`write()`] wrote. Where files cannot be marked, any in that form.
    Schedule,
}

/// Replaces the file at `path`, and marks it as a result. The mark is an extended attribute, since
/// a schedule's text is that of any planner's plan.
pub fn write(path: &Path, content: &str) -> Result<()> {
    fs::write(path, content).with_context(|| cannot_write(path)).or_error()?;
    let _ = setxattr(path, MARK, b"", XattrFlags::empty());
    Ok(())
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// What the file at `path` is, if a command could read it and it is not of the `own` kind.
fn input_kind(path: &Path, own: Own) -> Option<&'static str> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() > 0)?;
    let mut start = Vec::new();
    File::open(path).ok()?.take(64).read_to_end(&mut start).ok()?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str().unwrap_or_default() {
        "yaml" | "yml" => Some("a YAML file"),
        "pddl" => Some("a PDDL file"),
        "msg" | "srv" | "action" => Some("an interface file"),
        "so" | "py" => Some("a plugin"),
        "csv" if !start.starts_with(b"t,x,y,theta\n") => {
            Some("a CSV file that `--poses` did not write")
        }
        _ if start.starts_with(b"{\"format\":\"tickwood-checkpoint\"") => Some("a checkpoint"),
        _ if Recording::open(path).is_ok() => (own != Own::Recording).then_some("a recording"),
        _ if tickwood_xml::is_tree_file(path) => Some("a tree file"),
        "json" if start.starts_with(b"{\"traceEvents\"") => None,
        _ if let Ok(source) = Source::read(path)
            && Plan::parse(&source).is_ok_and(|plan| plan != Plan::default()) =>
        {
            let is_written = |line: &str| line.contains(": (") && line.contains(")  [");
            let is_unmarked = getxattr(path, MARK, &mut [0; 0]) == Err(Errno::NODATA);
            let is_schedule = !is_unmarked && source.text().lines().all(is_written);
            (own != Own::Schedule || !is_schedule).then_some("a plan")
        }
        _ if let Ok(mocks) = Mocks::from_file(path) => {
            let written = serde_json::to_string_pretty(&mocks).ok()? + "\n";
            let is_own = own == Own::Counterexample && fs::read(path).ok()? == written.as_bytes();
            (!is_own).then_some("a file of mocks")
        }
        // Mocks with a fault are still someone's work.
        "json" if start.trim_ascii_start().starts_with(b"{") => Some("a file of mocks"),
        _ => None,
    }
}

/// Makes sure, before anything moves, that the results can be saved and replace no input, nor a
/// file that could be one: after a forgotten name, the shell's `*.yaml` makes an output of it.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    own: Own,
) -> Result<()> {
    let inputs = inputs.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
    let mut taken: Vec<_> = inputs.collect();
    for path in outputs {
        let opened = File::options().append(true).create(true).open(path);
        opened.with_context(|| cannot_write(path)).or_refuse()?;
        let Ok(file) = path.canonicalize() else { continue };
        let refuse = |why: &str| Err(Failure::refusal(format!("{} is {why}", path.display())));
        if file.is_file() && taken.contains(&file) {
            return refuse("also an input or another output, and would be overwritten");
        }
        if let Some(kind) = input_kind(path, own) {
            return refuse(&format!(
                "{kind}, and would be overwritten; name another output, or delete it"
            ));
        }
        taken.push(file);
    }
    Ok(())
}
