//! `tickwood replay`: reruns a recording without the robot.

use std::path::{Path, PathBuf};

use tickwood::Document;
use tickwood_replay::{Error, Recording, Verdict};

use crate::exit::{CommandResult, Exit, OrExit};
use crate::interrupt::Interrupt;
use crate::{load, monitoring, options};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file that `run --record` wrote
    recording: PathBuf,
    /// Rerun this edited tree instead of the recorded one, and find the first divergence
    #[arg(long, value_name = "FOLDER|TREE.xml")]
    against: Option<PathBuf>,
    /// The edited tree's ID, if not the recorded one's
    #[arg(long, value_name = "ID", requires = "against")]
    tree: Option<String>,
    #[command(flatten)]
    monitoring: monitoring::Options,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let recording = refuse(Recording::open(&args.recording))?;
    let document = match &args.against {
        Some(edited) => Document::from_file(load::tree_file(edited)?).or_refuse()?,
        None => refuse(recording.document()).inspect(warn_if_edited)?,
    };
    let sources = document.sources().iter().map(|source| Path::new(source.file()));
    options::check_outputs(args.monitoring.files(), sources.chain([&*args.recording]))
        .or_refuse()?;
    let mut replay =
        refuse(recording.replay_against(load::registry(), document, args.tree.as_deref()))?;

    let interrupt = Interrupt::catch()?;
    let monitors = args.monitoring.holding().attach(replay.tree_mut(), true, None, &interrupt)?;
    let verdict = loop {
        match refuse(replay.step())? {
            _ if interrupt.is_raised() => return Ok(Exit::Interrupted),
            Some(verdict) => break verdict,
            None => {}
        }
    };
    monitors.finish(replay.into_tree(), format_args!("{verdict}\n"))?;
    Ok(match verdict {
        Verdict::Same(_) => Exit::Success,
        Verdict::Diverged(_) => Exit::Failed,
    })
}

/// Faults of a tree are shown with their source lines.
fn refuse<T>(result: Result<T, Error>) -> CommandResult<T> {
    match result {
        Err(Error::Tree(findings)) => Err(findings).or_refuse(),
        other => other.or_refuse(),
    }
}

/// Someone who has edited the tree in place must not take "identical" for a verdict on the edit.
fn warn_if_edited(recorded: &Document) {
    let Some(main) = recorded.sources().last().map(|source| source.file()) else { return };
    let texts = |document: &Document| -> Vec<String> {
        document.sources().iter().map(|source| source.text().to_owned()).collect()
    };
    if Path::new(main).is_file()
        && !Document::from_file(main).is_ok_and(|current| texts(&current) == texts(recorded))
    {
        log::warn!("replaying the tree as recorded; for the current one, add `--against {main}`");
    }
}
