//! `tickwood replay`: reruns a recording without the robot.

use std::path::{Path, PathBuf};

use tickwood::Document;
use tickwood::xml::Span;
use tickwood_replay::{Error, Recording, Verdict};
use tickwood_runtime::{
    DistroOption, Exit, Monitoring, Nodes, OrExit, Result, Stop, main_file, outputs, read_trees,
};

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
    monitoring: Monitoring,
}

pub(crate) fn execute(args: Args) -> Result {
    let (mut recording, mut nodes) = (refuse(Recording::open(&args.recording))?, Nodes::default());
    nodes.release.distro = args.release.distro.or_else(|| recording.distro()?.parse().ok());
    let registry = nodes.registry()?;
    if let Some(distro) = args.release.distro {
        recording.set_distro(&distro.to_string());
    }
    let document = match &args.against {
        Some(edited) if args.tree.is_some() => read_trees(edited, args.tree.as_deref())?,
        Some(edited) => {
            read_trees(edited, Some(recording.tree_id())).or_else(|_| read_trees(edited, None))?
        }
        None => refuse(recording.document()).inspect(warn_if_edited)?,
    };
    let sources = document.sources().iter().map(|source| Path::new(source.file()));
    outputs::check_outputs_replacing(
        args.monitoring.files(),
        sources.chain([&*args.recording]),
        None,
    )
    .or_refuse()?;
    let mut replay = refuse(recording.replay_against(registry, document, args.tree.as_deref()))?;

    let stop = Stop::of_process()?;
    let mut monitors = args.monitoring.holding().attach(replay.tree_mut(), true, None)?;
    let verdict = loop {
        match refuse(replay.step())? {
            _ if stop.is_requested() => return Ok(Exit::Interrupted),
            Some(verdict) => break verdict,
            None => {}
        }
        if let Some(mut reloaded) = replay.take_reloaded() {
            monitors.renew(replay.tree_mut(), &mut reloaded);
        }
    };
    monitors.finish(replay.into_tree(), format_args!("{verdict}\n"))?;
    Ok(match verdict {
        Verdict::Same(_) => Exit::Success,
        Verdict::Diverged(_) => Exit::Failed,
    })
}

/// Faults of a tree are shown with their source lines.
pub(super) fn refuse<T>(result: Result<T, Error>) -> Result<T> {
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
        let main = main_file(recorded).display();
        log::warn!("replaying the tree as recorded; for the current one, add `--against {main}`");
    }
}
