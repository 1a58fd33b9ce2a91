//! `tickwood view`: the viewer, on a log, a recording or a Groot2 publisher.

use std::path::{Path, PathBuf};

use tickwood_monitor::{LogFile, Viewer};
use tickwood_replay::{Error, Recording, Verdict};
use tickwood_runtime::{Exit, Nodes, OrExit, Reach, Result, Stop, console, outputs};

use super::replay::refuse;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .btlog or .db3 file, from tickwood or BehaviorTree.CPP, or a file that `--record` wrote
    #[arg(required_unless_present = "connect")]
    log: Option<PathBuf>,
    /// Which session of a .db3 to show, from 1 [default: the last]
    #[arg(long, value_name = "N")]
    session: Option<usize>,
    /// Watch the Groot2 publisher at this address
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["log", "session"], value_parser = publisher)]
    connect: Option<String>,
    /// Write the run and the viewer as one HTML file, instead of serving it
    #[arg(long, value_name = "OUT.html", conflicts_with_all = ["connect", "web"])]
    save: Option<PathBuf>,
    /// The viewer's port; 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = 0)]
    web: u16,
    #[command(flatten)]
    reach: Reach,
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

pub(crate) fn execute(args: Args) -> Result {
    let mut viewer = args.reach.start_viewer(args.web)?;
    if let Some(path) = &args.log {
        let title = path.file_name().unwrap_or_default().to_string_lossy();
        match Recording::open(path) {
            recording @ (Ok(_) | Err(Error::Version { .. } | Error::Damaged { .. })) => {
                rerun(refuse(recording)?, &mut viewer, &title)?;
            }
            Err(cut @ Error::CutInHeader { .. })
                if path.metadata().is_ok_and(|it| it.len() > 0) =>
            {
                return refuse(Err(cut));
            }
            Err(_) => viewer.replay(read(path, args.session)?, &title),
        }
    }
    if let Some(file) = &args.save {
        outputs::check_outputs_replacing([file], &args.log, None).or_refuse()?;
        viewer.save(file).or_error()?;
        return Ok(Exit::Success);
    }
    let stop = Stop::of_process()?;
    if let Some(address) = &args.connect {
        viewer.connect(address).or_error()?;
    }
    console::print(format_args!("{}\n", viewer.url()))?;
    stop.wait();
    Ok(Exit::Interrupted)
}

/// A recording holds what entered the tree, so running the tree on it gives the entries and causes.
fn rerun(recording: Recording, viewer: &mut Viewer, title: &str) -> Result<()> {
    let mut nodes = Nodes::default();
    nodes.release.distro = recording.distro().and_then(|distro| distro.parse().ok());
    let mut replay = refuse(recording.replay(nodes.registry()?))?;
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
