//! `tickwood view`: the viewer, on a log or on a Groot2 publisher.

use std::path::{Path, PathBuf};

use tickwood_monitor::LogFile;
use tickwood_runtime::{Exit, OrExit, Reach, Result, Stop, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .btlog or .db3 file, from tickwood or BehaviorTree.CPP
    #[arg(required_unless_present = "connect")]
    log: Option<PathBuf>,
    /// Which session of a .db3 to show, from 1 [default: the last]
    #[arg(long, value_name = "N")]
    session: Option<usize>,
    /// Watch the Groot2 publisher at this address
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["log", "session"], value_parser = publisher)]
    connect: Option<String>,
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
    let log = args.log.as_deref().map(|path| Ok((read(path, args.session)?, path))).transpose()?;
    let stop = Stop::of_process()?;
    let mut viewer = args.reach.start_viewer(args.web)?;
    if let Some((log, path)) = log {
        viewer.replay(log, &path.file_name().unwrap_or_default().to_string_lossy());
    }
    if let Some(address) = &args.connect {
        viewer.connect(address).or_error()?;
    }
    console::print(format_args!("{}\n", viewer.url()))?;
    stop.wait();
    Ok(Exit::Interrupted)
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
