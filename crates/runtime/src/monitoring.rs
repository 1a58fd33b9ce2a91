//! The options that attach logs, Groot2 and the viewer to a tree.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use tickwood::{Blueprint, Document, ObserverId, Reloaded, Tree};
use tickwood_monitor::{AttachedGroot2, Groot2Server, Logger, Statistics, Viewer, Why};
use tickwood_motion::{Mission, Pose};
use tickwood_replay::Recorder;

use crate::hold_limit::HoldLimit;
use crate::series::with_suffix;
use crate::{OrExit, Result, Stop, console};

/// The monitors of one tree.
#[derive(clap::Args, Clone, Debug, Default)]
#[group(skip)]
#[command(next_help_heading = "Monitoring")]
#[non_exhaustive]
pub struct Monitoring {
    /// Log every transition to a .btlog, .db3, .json or .txt file, or with `-` to standard output
    #[arg(long = "log", value_name = "FILE", value_parser = log_file())]
    pub logs: Vec<PathBuf>,
    /// Print each node's counts and tick times at the end
    #[arg(long)]
    pub stats: bool,
    /// Serve Groot2 on this port and the next
    #[arg(long, value_name = "PORT")]
    pub groot_port: Option<u16>,
    /// Serve the live viewer on this port; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    pub web: Option<u16>,
    /// Keep the viewer up after the tree ends, until Ctrl-C
    #[arg(long, requires = "web")]
    pub web_hold: bool,
    /// Let the page at the printed address set breakpoints, step, and write entries
    #[arg(long, requires = "web")]
    pub web_debug: bool,
    /// As --web-debug, and wait for that page before the first tick
    #[arg(long, requires = "web")]
    pub web_pause: bool,
    /// Who can reach the servers.
    #[command(flatten)]
    pub reach: Reach,
}

pub(crate) fn is_console(log: &Path) -> bool {
    log == Path::new("-")
}

/// Reads an option that names a log of a known format.
pub(crate) fn log_file() -> impl TypedValueParser<Value = PathBuf> {
    let known = |path: PathBuf| {
        if is_console(&path) { Ok(path) } else { Logger::file(&path).map(|_| path) }
    };
    PathBufValueParser::new().try_map(known)
}

/// Who can reach the servers.
#[derive(clap::Args, Clone, Debug)]
#[non_exhaustive]
pub struct Reach {
    /// The address to listen on. There is no password
    #[arg(long, value_name = "ADDRESS", default_value_t = Reach::default().bind)]
    pub bind: IpAddr,
    /// A host name by which browsers may reach the viewer
    #[arg(long = "web-host", value_name = "NAME")]
    pub web_hosts: Vec<String>,
}

impl Default for Reach {
    fn default() -> Self {
        Self { bind: Ipv4Addr::LOCALHOST.into(), web_hosts: Vec::new() }
    }
}

impl Reach {
    /// Starts a viewer that shows nothing yet.
    pub fn start_viewer(&self, port: u16) -> Result<Viewer> {
        Viewer::start_on(SocketAddr::new(self.bind, port), &self.web_hosts).or_refuse()
    }
}

impl Monitoring {
    /// Call it last before the first tick: it replaces the log files.
    ///
    /// The viewer draws the mission's paths under the robot. On `virtual_time`, the tree waits for its logs.
    pub fn attach(
        &self,
        tree: &mut Tree,
        virtual_time: bool,
        mission: Option<&Mission>,
    ) -> Result<Monitors> {
        let console = self.logs.iter().any(|path| is_console(path)).then(|| Ok(Logger::console()));
        let loggers: Result<Vec<_>, _> = self.files().map(Logger::file).chain(console).collect();
        let (loggers, origin) = (loggers.or_refuse()?, tree.clock().now());
        let logs = self.logs.clone();
        let mut monitors = Monitors { logs, virtual_time, origin, ..Monitors::default() };
        monitors.viewer = self.web.map(|port| self.reach.start_viewer(port)).transpose()?;
        if let Some(port) = self.groot_port {
            let server =
                serve_groot2(SocketAddr::new(self.reach.bind, port), tree, &monitors.limit)?;
            console::note(format_args!("Groot2: {}", monitors.groot2.insert(server).address()));
        }
        loggers.into_iter().try_for_each(|logger| monitors.log(logger, tree)).or_refuse()?;
        if let Some(viewer) = &mut monitors.viewer {
            let paths = mission.into_iter().flat_map(|mission| mission.paths.iter());
            let points = |(_, path): (_, &[Pose])| path.iter().map(|at| [at.x, at.y]).collect();
            viewer.show_paths(paths.map(points).collect());
            viewer.count_from(origin);
            self.watch(viewer, tree, &monitors.limit)?;
        }
        monitors.statistics = self.stats.then(|| tree.observe(Statistics::new(tree.blueprint())));
        monitors.hold = self.web_hold.then(Stop::of_process).transpose()?;
        Ok(monitors)
    }

    fn watch(&self, viewer: &mut Viewer, tree: &mut Tree, limit: &HoldLimit) -> Result<()> {
        let mut url = viewer.url();
        if self.web_debug || self.web_pause {
            url = viewer.allow_control(must_go_on(limit)?).or_refuse()?;
        }
        if self.web_pause {
            console::note(format_args!("viewer: {url}"));
            console::note("the tree waits until you start it there");
            viewer.watch_paused(tree).or_refuse()?;
        } else {
            viewer.watch(tree).or_refuse()?;
            console::note(format_args!("viewer: {url}"));
        }
        Ok(())
    }

    pub(crate) fn is_on(&self) -> bool {
        !self.logs.is_empty() || self.stats || self.groot_port.or(self.web).is_some()
    }

    /// The files that `attach` replaces.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.logs.iter().filter(|path| !is_console(path))
    }
}

/// What ends a breakpoint.
fn must_go_on(limit: &HoldLimit) -> Result<impl Fn() -> bool + Send + Sync + use<>> {
    let (stop, limit) = (Stop::of_process()?, limit.clone());
    Ok(move || stop.is_requested() || limit.enforce())
}

fn serve_groot2(address: SocketAddr, tree: &mut Tree, limit: &HoldLimit) -> Result<AttachedGroot2> {
    let server = Groot2Server::bind(address).or_refuse()?;
    server.give_way_when(must_go_on(limit)?).attach(tree).or_refuse()
}

/// Makes the tree of `blueprint`, and a recorder if there is a `file` for one. On `virtual_time`, the
/// tree waits for the disk.
pub(crate) fn instantiate(
    document: &Document,
    blueprint: &Blueprint,
    file: Option<&Path>,
    virtual_time: bool,
) -> Result<(Tree, Option<Recorder>), tickwood_replay::Error> {
    let Some(file) = file else { return Ok((blueprint.instantiate(), None)) };
    let (tree, recorder) = Recorder::start(document, blueprint, file)?;
    Ok((tree, Some(recorder.waiting_for_disk(virtual_time))))
}

/// What is left to do for the monitors of a running tree.
#[derive(Default)]
pub struct Monitors {
    groot2: Option<AttachedGroot2>,
    logs: Vec<PathBuf>,
    virtual_time: bool,
    /// The statistics of the trees that edits have replaced.
    earlier: Vec<Statistics>,
    viewer: Option<Viewer>,
    statistics: Option<ObserverId<Statistics>>,
    why: Option<ObserverId<Why>>,
    /// The time on the tree's clock from which all monitors count.
    origin: Duration,
    hold: Option<&'static Stop>,
    pub(crate) limit: HoldLimit,
}

impl Monitors {
    fn log(&self, logger: Logger, tree: &mut Tree) -> Result<(), tickwood_monitor::Error> {
        logger.wait_when_full(self.virtual_time).count_from(self.origin).attach(tree).map(drop)
    }

    /// `time` is on the tree's clock.
    pub(crate) fn show_pose(&self, time: Duration, Pose { x, y, theta }: Pose) {
        self.viewer.iter().for_each(|viewer| viewer.show_pose(time, [x, y, theta]));
    }

    /// Follows the causes of what `tree` does from now on, for [`Self::conclude`].
    pub(crate) fn follow_causes(&mut self, tree: &mut Tree) {
        let why = Why::counting_from(self.origin, tree);
        self.why = Some(tree.observe(why));
    }

    /// Tells the viewer how the run has ended, and gives the lines that say why.
    pub(crate) fn conclude(&self, tree: &mut Tree, verdict: &str) -> String {
        self.viewer.iter().for_each(|viewer| viewer.show_verdict(verdict));
        self.why.and_then(|id| tree.observer_mut(id)).map(|why| why.to_string()).unwrap_or_default()
    }

    /// Attaches them anew after a reload. A log file holds one tree, so `run.btlog` goes on in
    /// `run-2.btlog`, or in the first such name that is unused.
    pub fn renew(&mut self, tree: &mut Tree, reloaded: &mut Reloaded) {
        let warn = |why: &dyn Display| log::warn!("a monitor has ended with the reload: {why}");
        let address = self.groot2.take().map(|old| old.close_after(reloaded));
        self.groot2 = address
            .and_then(|it| serve_groot2(it, tree, &self.limit).map_err(|why| warn(&why)).ok());
        for file in &self.logs {
            let mut names = (2..).map(|number| with_suffix(file, &format!("-{number}")));
            let logger = match names.find(|it| it.symlink_metadata().is_err()) {
                Some(next) if !is_console(file) => {
                    console::note(format_args!("the log goes on in {}", next.display()));
                    Logger::new_file(next)
                }
                _ => Ok(Logger::console()),
            };
            logger.and_then(|it| self.log(it, tree)).unwrap_or_else(|why| warn(&why));
        }
        if let Some(viewer) = &mut self.viewer {
            viewer.watch(tree).map_or_else(|why| warn(&why), drop);
        }
        if let Some(id) = self.statistics {
            self.earlier.extend(reloaded.take_observer(id));
            self.statistics = Some(tree.observe(Statistics::new(tree.blueprint())));
        }
        if self.why.is_some() {
            self.follow_causes(tree);
        }
    }

    /// Closes the logs and prints the statistics and `summary`. Under `--web-hold` it then waits
    /// for Ctrl-C, so halt the tree and stop the robot first.
    pub fn finish(self, mut tree: Tree, summary: impl Display) -> Result<()> {
        let statistics = self.statistics.and_then(|id| tree.remove_observer(id));
        self.groot2.into_iter().for_each(|server| server.finish(&mut tree));
        drop(tree);
        self.earlier.into_iter().chain(statistics).try_for_each(console::print)?;
        console::print(summary)?;
        if let Some(stop) = self.hold.filter(|stop| !stop.is_requested()) {
            console::note("the tree has ended; the viewer stays up until Ctrl-C");
            stop.wait();
        }
        Ok(())
    }
}
