//! `tickwood replay`: reruns a recording without the robot.

use std::path::{Path, PathBuf};

use tickwood::Document;
use tickwood::xml::Span;
use tickwood_replay::{Error, Recording, Verdict};

use crate::distro::DistroOption;
use crate::exit::{CommandResult, Exit, OrExit};
use crate::interrupt::Interrupt;
use crate::{load, monitoring, options};

#[derive(clap::Args)]
#[command(mut_arg("distro", |arg| arg.help("Follow Nav2's rules of this release, not the run's")))]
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
    release: DistroOption,
    #[command(flatten)]
    monitoring: monitoring::Options,
}

pub(crate) fn execute(args: Args) -> CommandResult {
    let (mut recording, mut registry) =
        (refuse(Recording::open(&args.recording))?, load::registry());
    tickwood_nav2::choose_distro(&mut registry, args.release.distro);
    if let Some(distro) = args.release.distro {
        recording.set_distro(&distro.to_string());
    }
    let document = match &args.against {
        Some(edited) if args.tree.is_some() => load::document(edited, args.tree.as_deref())?,
        Some(edited) => load::document(edited, Some(recording.tree_id()))
            .or_else(|_| load::document(edited, None))?,
        None => refuse(recording.document()).inspect(warn_if_edited)?,
    };
    let sources = document.sources().iter().map(|source| Path::new(source.file()));
    options::check_outputs_replacing(
        args.monitoring.files(),
        sources.chain([&*args.recording]),
        None,
    )
    .or_refuse()?;
    let mut replay = refuse(recording.replay_against(registry, document, args.tree.as_deref()))?;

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
    let is_edited = |source: &Span| {
        let current = tickwood_source::read(source.file(), tickwood_xml::MAX_FILE_BYTES);
        current.is_ok_and(|current| current.lossy() != source.text())
    };
    if recorded.sources().iter().any(is_edited) {
        let main = load::main_file(recorded).display();
        log::warn!("replaying the tree as recorded; for the current one, add `--against {main}`");
    }
}
