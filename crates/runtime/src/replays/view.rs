//! `tickwood view`: the viewer, on a log, a recording or a Groot2 publisher.

use std::path::{Path, PathBuf};

use tickwood_monitor::{LogFile, Viewer};
use tickwood_replay::{Error, Recording, Verdict};

use crate::outputs::{Own, check_outputs};
use crate::{Exit, OrExit, Reach, Result, Stop, console};

/// Replay a log, or watch a Groot2 publisher, in the browser
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct View {
    /// A .btlog or .db3 file, from tickwood or BehaviorTree.CPP, or a file that `--record` wrote
    #[arg(required_unless_present = "connect")]
    pub log: Option<PathBuf>,
    /// Which session of a .db3 to show, from 1 [default: the last]
    #[arg(long, value_name = "N")]
    pub session: Option<usize>,
    /// Watch the Groot2 publisher at this address
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["log", "session"], value_parser = publisher)]
    pub connect: Option<String>,
    /// Write the run and the viewer as one HTML file, instead of serving it
    #[arg(long, value_name = "OUT.html", conflicts_with_all = ["connect", "web"])]
    pub save: Option<PathBuf>,
    /// The viewer's port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = 0)]
    pub web: u16,
    /// Who can reach the viewer.
    #[command(flatten)]
    pub reach: Reach,
}

/// Also takes ZeroMQ's spelling, `tcp://HOST:PORT`.
fn publisher(text: &str) -> Result<String, &'static str> {
    let address = text.strip_prefix("tcp://").unwrap_or(text);
    match address.rsplit_once(':') {
        Some((host, port))
            if !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok() =>
        {
            Ok(address.to_owned())
        }
        _ => Err("expected HOST:PORT, such as localhost:1667"),
    }
}

impl View {
    /// Serves the viewer until a signal comes, or saves its page.
    pub fn execute(self) -> Result {
        let mut viewer = self.reach.start_viewer(self.web)?;
        if let Some(path) = &self.log {
            let title = path.file_name().unwrap_or_default().to_string_lossy();
            match Recording::open(path) {
                recording @ (Ok(_) | Err(Error::Version { .. } | Error::Damaged { .. })) => {
                    rerun(recording.or_refuse()?, &mut viewer, &title)?;
                }
                Err(cut @ Error::CutInHeader { .. })
                    if path.metadata().is_ok_and(|it| it.len() > 0) =>
                {
                    return Err(cut).or_refuse();
                }
                Err(_) => viewer.replay(read(path, self.session)?, &title),
            }
        }
        if let Some(file) = &self.save {
            check_outputs([file], &self.log, Own::Nothing)?;
            viewer.save(file).or_error()?;
            return Ok(Exit::Success);
        }
        let stop = Stop::of_process()?;
        if let Some(address) = &self.connect {
            viewer.connect(address).or_error()?;
        }
        console::print(format_args!("{}\n", viewer.url()))?;
        stop.wait();
        Ok(Exit::Interrupted)
    }
}

/// A recording holds what entered the tree, so running the tree on it gives the entries and causes.
fn rerun(recording: Recording, viewer: &mut Viewer, title: &str) -> Result<()> {
    let registry = super::registry_of(&recording)?;
    let mut replay = recording.replay(registry).or_refuse()?;
    let mut attached = viewer.watch_rerun(replay.tree_mut(), title).or_error()?;
    let verdict = loop {
        if let Some(verdict) = replay.step().transpose() {
            break verdict;
        }
        if replay.take_reloaded().is_some() {
            attached = viewer.watch_rerun(replay.tree_mut(), title).or_error()?;
        }
    };
    let warning = match verdict {
        Ok(Verdict::Same(agreement)) if !agreement.is_cut => None,
        Ok(Verdict::Same(_)) => Some("This recording is cut short: its end is missing.".to_owned()),
        Ok(Verdict::Diverged(at)) => Some(format!("The rest is missing, as the rerun has {at}")),
        Err(error) => Some(format!("This recording is cut short: {error}")),
    };
    // The halt of a tree that is dropped in mid-run never happened.
    attached.detach(replay.tree_mut());
    if let Some(warning) = warning {
        log::warn!("{warning}");
        viewer.show_warning(&warning);
    }
    Ok(())
}

fn read(path: &Path, session: Option<usize>) -> Result<LogFile> {
    let log = match session {
        Some(session) => LogFile::read_session(path, session),
        None => LogFile::read(path),
    };
    let (log, name) = (log.or_refuse()?, path.display());
    if log.truncated {
        let whole = log.transitions.len();
        log::warn!("{name} is cut short or damaged; showing its first {whole} transitions");
    }
    if session.is_none() && log.sessions > 1 {
        console::note(format_args!(
            "{name} has {} sessions; showing the last, as no --session is given",
            log.sessions
        ));
    }
    Ok(log)
}
