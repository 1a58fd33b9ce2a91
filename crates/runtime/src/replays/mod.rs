//! `tickwood replay`: reruns a recording without the robot.

mod view;

use std::path::{Path, PathBuf};

use tickwood::xml::Span;
use tickwood::{Document, Registry};
use tickwood_replay::{Recording, Verdict};

pub use self::view::View;
use crate::outputs::{Own, check_outputs};
use crate::{DistroOption, Exit, Monitoring, Nodes, OrExit, Result, Stop, main_file, read_trees};

/// Rerun a recording without the robot, or try an edited tree on it
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
#[command(mut_arg("distro", |arg| arg.help("Follow Nav2's rules of this release, not the run's")))]
pub struct Rerun {
    /// A file that `run --record` wrote
    pub recording: PathBuf,
    /// Rerun this edited tree instead of the recorded one, and find the first divergence
    #[arg(long, value_name = "FOLDER|TREE.xml")]
    pub against: Option<PathBuf>,
    /// The edited tree's ID, if not the recorded one's
    #[arg(long, value_name = "ID", requires = "against")]
    pub tree: Option<String>,
    /// Whose rules Nav2's nodes follow.
    #[command(flatten)]
    pub release: DistroOption,
    /// Who watches the tree.
    #[command(flatten)]
    pub monitoring: Monitoring,
}

impl Rerun {
    /// Prints the verdict.
    pub fn execute(mut self) -> Result {
        let mut recording = Recording::open(&self.recording).or_refuse()?;
        self.release.distro.iter().for_each(|distro| recording.set_distro(&distro.to_string()));
        let registry = registry_of(&recording)?;
        let document = match &self.against {
            Some(edited) if self.tree.is_some() => read_trees(edited, self.tree.as_deref())?,
            Some(edited) => read_trees(edited, Some(recording.tree_id()))
                .or_else(|_| read_trees(edited, None))?,
            None => recording.document().or_refuse().inspect(warn_if_edited)?,
        };
        let sources = document.sources().iter().map(|source| Path::new(source.file()));
        check_outputs(self.monitoring.files(), sources.chain([&*self.recording]), Own::Nothing)?;
        let replay = recording.replay_against(registry, document, self.tree.as_deref());
        let mut replay = replay.or_refuse()?;

        let stop = Stop::of_process()?;
        self.monitoring.web_hold = self.monitoring.web.is_some();
        let mut monitors = self.monitoring.attach(replay.tree_mut(), true, None)?;
        let verdict = loop {
            match replay.step().or_refuse()? {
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
}

/// The nodes of the release that the recorded run followed.
fn registry_of(recording: &Recording) -> Result<Registry> {
    let release = DistroOption { distro: recording.distro().and_then(|it| it.parse().ok()) };
    Nodes { release, ..Nodes::default() }.registry()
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
