//! The viewer: a web server, its page, and the sources that feed it.

mod frame;
mod history;
mod layout;
mod live;
#[cfg(feature = "groot2")]
mod remote;
mod server;
mod state;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tickwood::Tree;

use self::history::History;
pub use self::live::AttachedViewer;
use self::state::{Mode, ViewerState};
use crate::service::{Service, listen};
use crate::transition::{display_code, micros};
use crate::{Error, LogFile, lock};

/// How long a closing viewer waits for an open page to fetch the tree's last state.
const FAREWELL: Duration = Duration::from_millis(500);
/// The most points of one path that the page gets.
const PATH_POINTS: usize = 2000;

/// A web server whose page draws one tree at a time: a live one, a log, or a remote one.
///
/// It outlives the trees that it shows, and an open page moves on to each new one by itself.
/// Dropping it closes its port.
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
#[derive(Debug)]
pub struct Viewer {
    address: SocketAddr,
    state: Arc<Mutex<ViewerState>>,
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
        Ok(Self { address, state, remote: None, _server: Service::start("tickwood-web", server)? })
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

    /// Shows `tree` as it runs, in place of whatever was shown.
    pub fn watch(&mut self, tree: &mut Tree) -> Result<AttachedViewer, Error> {
        self.remote = None;
        live::attach(&self.state, tree)
    }

    /// Shows a log, whole, under a title such as its file's name.
    pub fn replay(&mut self, log: LogFile, title: &str) {
        self.remote = None;
        let mut history = History::new(log.outline, usize::MAX);
        for transition in log.transitions {
            let code = display_code(transition.from, transition.to);
            history.record_status(micros(transition.time), transition.uid, code);
        }
        lock(&self.state).show(title.to_owned(), Mode::Replay, history);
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

    /// Sets the paths that are drawn under the robot, as x and y in metres. A page reads them
    /// when it loads a tree, so call this before [`watch`](Self::watch).
    pub fn show_paths(&self, paths: Vec<Vec<[f64; 2]>>) {
        lock(&self.state).paths = Arc::new(paths.into_iter().map(thinned).collect());
    }

    /// Adds where the robot is at a time on the watched tree's clock: x and y in metres, and its
    /// heading in radians. It waits for no more than the drawing of one frame.
    pub fn show_pose(&self, time: Duration, pose: [f64; 3]) {
        let state = &mut *lock(&self.state);
        if let Some(history) =
            state.history.as_mut().filter(|_| pose.iter().all(|part| part.is_finite()))
        {
            history.record_pose(micros(time.saturating_sub(state.origin)), pose);
        }
    }
}

fn thinned(path: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    let stride = path.len().div_ceil(PATH_POINTS).max(1);
    path.iter().step_by(stride).chain(path.last()).copied().collect()
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let page_is_behind = |state: &ViewerState| {
            state.mode == Mode::Ended
                && state
                    .last_seen
                    .is_some_and(|(at, seen)| seen != Mode::Ended && at.elapsed() < FAREWELL)
        };
        let deadline = Instant::now() + FAREWELL;
        while page_is_behind(&lock(&self.state)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}
