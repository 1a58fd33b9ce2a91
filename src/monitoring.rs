//! The options that attach logs, Groot2 and the viewer to a tree.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use tickwood::{ObserverId, Tree};
use tickwood_monitor::{Groot2Server, Logger, Statistics, Viewer};
use tickwood_motion::{Mission, Pose};

use crate::exit::{CommandResult, OrExit};
use crate::interrupt::Interrupt;
use crate::output;

const CONSOLE: &str = "-";

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Monitoring")]
pub(crate) struct Options {
    /// Log every transition to a .btlog, .db3, .json or .txt file, or with `-` to standard output
    #[arg(long = "log", value_name = "FILE", value_parser = PathBufValueParser::new().try_map(known_format))]
    logs: Vec<PathBuf>,
    /// Print each node's counts and tick times at the end
    #[arg(long)]
    stats: bool,
    /// Serve Groot2 on this port and the next
    #[arg(long, value_name = "PORT")]
    groot_port: Option<u16>,
    /// Serve the live viewer on this port; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    web: Option<u16>,
    /// Keep the viewer up after the tree ends, until Ctrl-C
    #[arg(long, requires = "web")]
    web_hold: bool,
    #[command(flatten)]
    reach: Reach,
}

fn known_format(path: PathBuf) -> Result<PathBuf, tickwood_monitor::Error> {
    if path == Path::new(CONSOLE) { Ok(path) } else { Logger::file(&path).map(|_| path) }
}

/// Who can reach the servers.
#[derive(clap::Args)]
pub(crate) struct Reach {
    /// The address to listen on. There is no password
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// A host name by which browsers may reach the viewer
    #[arg(long = "web-host", value_name = "NAME")]
    web_hosts: Vec<String>,
}

impl Reach {
    pub(crate) fn start_viewer(&self, port: u16) -> CommandResult<Viewer> {
        Viewer::start_on(SocketAddr::new(self.bind, port), &self.web_hosts).or_refuse()
    }
}

impl Options {
    /// Call it last before the first tick: it replaces the log files.
    ///
    /// The viewer draws the mission's paths under the robot. On `virtual_time`, the tree waits for its logs.
    pub(crate) fn attach(
        &self,
        tree: &mut Tree,
        virtual_time: bool,
        mission: Option<&Mission>,
        interrupt: &Interrupt,
    ) -> CommandResult<Monitors> {
        let loggers = self.loggers()?;
        let mut viewer = self.web.map(|port| self.reach.start_viewer(port)).transpose()?;
        if let Some(port) = self.groot_port {
            let server = Groot2Server::bind(SocketAddr::new(self.reach.bind, port)).or_refuse()?;
            let interrupt = interrupt.clone();
            let server = server.give_way_when(move || interrupt.is_raised());
            output::note(format_args!("Groot2: {}", server.attach(tree).or_refuse()?.address()));
        }
        for logger in loggers {
            logger.wait_when_full(virtual_time).attach(tree).or_refuse()?;
        }
        if let Some(viewer) = &mut viewer {
            let paths = mission.into_iter().flat_map(|mission| mission.paths.iter());
            let points =
                |(_, path): (_, &[Pose])| path.iter().map(|pose| [pose.x, pose.y]).collect();
            viewer.show_paths(paths.map(points).collect());
            viewer.watch(tree).or_refuse()?;
            output::note(format_args!("viewer: {}", viewer.url()));
        }
        let statistics = self.stats.then(|| tree.observe(Statistics::new(tree.blueprint())));
        Ok(Monitors { viewer, statistics, hold: self.web_hold.then(|| interrupt.clone()) })
    }

    /// The same, but the viewer stays up at the end, as under `--web-hold`.
    pub(crate) fn holding(self) -> Self {
        Self { web_hold: self.web.is_some(), ..self }
    }

    /// The files that `attach` replaces.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.logs.iter().filter(|path| *path != Path::new(CONSOLE))
    }

    fn loggers(&self) -> CommandResult<Vec<Logger>> {
        let console = self.logs.iter().find(|path| *path == Path::new(CONSOLE));
        let console = console.map(|_| Ok(Logger::console()));
        self.files().map(Logger::file).chain(console).collect::<Result<_, _>>().or_refuse()
    }
}

/// What is left to do for the monitors of a running tree.
pub(crate) struct Monitors {
    viewer: Option<Viewer>,
    statistics: Option<ObserverId<Statistics>>,
    hold: Option<Interrupt>,
}

impl Monitors {
    /// `time` is on the tree's clock.
    pub(crate) fn show_pose(&self, time: Duration, Pose { x, y, theta }: Pose) {
        self.viewer.iter().for_each(|viewer| viewer.show_pose(time, [x, y, theta]));
    }

    /// Closes the logs and prints the statistics and `summary`. Under `--web-hold` it then waits
    /// for Ctrl-C, so halt the tree and stop the robot first.
    pub(crate) fn finish(self, mut tree: Tree, summary: impl Display) -> CommandResult<()> {
        let statistics = self.statistics.and_then(|id| tree.remove_observer(id));
        drop(tree);
        statistics.map_or(Ok(()), output::print)?;
        output::print(summary)?;
        if let Some(interrupt) = self.hold.filter(|interrupt| !interrupt.is_raised()) {
            output::note("the tree has ended; the viewer stays up until Ctrl-C");
            interrupt.wait();
        }
        Ok(())
    }
}
