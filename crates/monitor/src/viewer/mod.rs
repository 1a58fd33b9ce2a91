//! The viewer: a web server, its page, and the sources that feed it.

mod debugger;
mod live;
mod logged;
mod news;
mod page;
#[cfg(feature = "groot2")]
mod remote;
mod server;
mod state;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tickwood::Tree;

use self::debugger::{Debugger, GiveWay, Place};
pub use self::live::AttachedViewer;
use self::live::Feed;
use self::news::News;
use self::state::{Mode, Run, ViewerState};
use crate::service::{Service, listen};
use crate::transition::micros;
use crate::{Error, LogFile, lock};

/// The longest that a closing viewer waits for its open pages to fetch the rest of the run.
const FAREWELL: Duration = Duration::from_secs(10);
/// The most points of one path that the page gets.
const PATH_POINTS: usize = 2000;

/// A web server whose page draws one tree at a time: a live one, a log, or a remote one.
///
/// It outlives the trees that it shows, and an open page moves on to each new one by itself.
/// Dropping it lets the open pages fetch the rest of a run that has ended, and closes its port.
///
/// ```
/// use tickwood::Registry;
/// use tickwood_monitor::Viewer;
///
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>"#;
/// let mut tree = Registry::new().load_text(xml)?.instantiate();
/// let mut viewer = Viewer::start(0)?;
/// viewer.watch(&mut tree)?;
/// println!("open {}", viewer.url());
/// tree.tick()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Viewer {
    address: SocketAddr,
    state: Arc<Mutex<ViewerState>>,
    origin: Option<Duration>,
    give_way: Option<GiveWay>,
    remote: Option<Service>,
    _server: Service,
}

impl Viewer {
    /// Serves the page to this machine only. Port 0 picks a free one.
    pub fn start(port: u16) -> Result<Self, Error> {
        Self::start_on((Ipv4Addr::LOCALHOST, port).into(), &[])
    }

    /// Serves the page to whoever can reach `address`; there is no password.
    ///
    /// Browsers may name the server by an IP address, as `localhost`, or by one of `host_names`.
    pub fn start_on(address: SocketAddr, host_names: &[String]) -> Result<Self, Error> {
        let (listener, address) = listen("the viewer", address)?;
        let state = Arc::default();
        let server = server::serve(listener, Arc::clone(&state), host_names.to_vec());
        let _server = Service::start("tickwood-web", server)?;
        Ok(Self { address, state, origin: None, give_way: None, remote: None, _server })
    }

    /// Where the server listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address to open in a browser on this machine.
    pub fn url(&self) -> String {
        match self.address.ip().is_unspecified() {
            true => format!("http://localhost:{}/", self.address.port()),
            false => format!("http://{}/", self.address),
        }
    }

    /// Lets a page set breakpoints in the trees that are watched from now on, step through them and
    /// write their entries. Only a page that was opened at the returned address can: it has a key.
    ///
    /// A held tree goes on when it is asked to halt, when `give_way` says so, and 5 s after the
    /// last such page has closed. Goals that it has sent keep running meanwhile.
    pub fn allow_control(
        &mut self,
        give_way: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<String, Error> {
        let key = server::secret().map_err(Error::Key)?;
        // A browser sends no fragment, so the key is in no request's address.
        let url = format!("{}#key={key}", self.url());
        lock(&self.state).key = Some(key);
        self.give_way = Some(Arc::new(give_way));
        Ok(url)
    }

    /// Makes the times of watched trees count from `origin` on their clock, and not from
    /// [`watch`](Self::watch), so that they agree with those of a [log](crate::Logger::count_from).
    pub fn count_from(&mut self, origin: Duration) {
        self.origin = Some(origin);
    }

    /// Shows `tree` as it runs. The page keeps what was shown before, as an earlier run.
    pub fn watch(&mut self, tree: &mut Tree) -> Result<AttachedViewer, Error> {
        Ok(self.feed(tree, Mode::Ended)?.attach(tree))
    }

    /// The same, but if [control is allowed](Self::allow_control), it returns only once someone
    /// at the page lets the tree start.
    pub fn watch_paused(&mut self, tree: &mut Tree) -> Result<AttachedViewer, Error> {
        let feed = self.feed(tree, Mode::Ended)?;
        feed.hold(Place::BeforeTheRun, tree.blackboard_mut());
        Ok(feed.attach(tree))
    }

    /// As [`watch`](Self::watch), for a tree that reruns a recording with this title.
    pub fn watch_rerun(&mut self, tree: &mut Tree, title: &str) -> Result<AttachedViewer, Error> {
        let feed = self.feed(tree, Mode::Replay)?;
        self.edit(|run| run.title = title.to_owned());
        Ok(feed.attach(tree))
    }

    fn feed(&mut self, tree: &mut Tree, last_mode: Mode) -> Result<Feed, Error> {
        self.remote = None;
        let origin = self.origin.unwrap_or_else(|| tree.clock().now());
        let debugger = self.give_way.clone().map(|give_way| Debugger::new(tree, give_way));
        Feed::start(&self.state, tree, origin, debugger, last_mode)
    }

    fn edit(&self, change: impl FnOnce(&mut Run)) {
        if let Some(run) = lock(&self.state).runs.back_mut() {
            change(run);
        }
    }

    /// Says in a few words how the watched tree ended, where it cannot know: `interrupted`, say.
    pub fn show_verdict(&self, verdict: &str) {
        self.edit(|run| run.verdict = Some(verdict.to_owned()));
    }

    /// Says above the tree what is missing from the run that is shown.
    pub fn show_warning(&self, warning: &str) {
        self.edit(|run| run.warning = Some(warning.to_owned()));
    }

    /// Shows a log, whole, under a title such as its file's name.
    pub fn replay(&mut self, log: LogFile, title: &str) {
        self.remote = None;
        let run = logged::run_of(log, title);
        lock(&self.state).show(run);
    }

    /// Writes the page with the run that is shown as one HTML file, which needs no server.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, news) = (path.as_ref(), News::all(&lock(&self.state)));
        let page = page::page("", &news).map_err(std::io::Error::from);
        (page.and_then(|page| std::fs::write(path, page)))
            .map_err(|cause| Error::File { path: path.to_owned(), cause })
    }

    /// Shows the tree of the Groot2 publisher at `address` (`HOST:PORT`), and changes nothing there.
    ///
    /// It waits for a publisher that is not up, and follows it through restarts.
    #[cfg(feature = "groot2")]
    pub fn connect(&mut self, address: &str) -> Result<(), Error> {
        self.remote = None;
        let follow = remote::follow(address.to_owned(), Arc::clone(&self.state));
        self.remote = Some(Service::start("tickwood-remote", follow)?);
        Ok(())
    }

    /// Sets the paths that are drawn under the robot, as x and y in metres. Call this
    /// before [`watch`](Self::watch).
    pub fn show_paths(&self, paths: Vec<Vec<[f64; 2]>>) {
        lock(&self.state).paths = Arc::new(paths.into_iter().map(thinned).collect());
    }

    /// Adds where the robot is at a time on the watched tree's clock: x and y in metres, and its
    /// heading in radians. It waits only while the viewer stores or copies a batch of events.
    pub fn show_pose(&self, time: Duration, pose: [f64; 3]) {
        if pose.iter().all(|part| part.is_finite()) {
            self.edit(|run| run.record_pose(micros(time.saturating_sub(run.origin)), pose));
        }
    }
}

impl fmt::Debug for Viewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Viewer({})", self.address)
    }
}

fn thinned(path: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    let stride = path.len().div_ceil(PATH_POINTS).max(1);
    path.iter().step_by(stride).chain(path.last()).copied().collect()
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let page_is_behind = |state: &ViewerState| {
            state.runs.back().is_some_and(|run| matches!(run.mode, Mode::Ended | Mode::Replay))
                && state.cursors().any(|cursor| News::after(cursor, state).is_some())
        };
        let deadline = Instant::now() + FAREWELL;
        while page_is_behind(&lock(&self.state)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}
