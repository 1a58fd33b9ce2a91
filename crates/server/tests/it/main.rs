//! Servers on an in-process bus, each on a thread of its own.

mod execute;
mod navigator;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Poll, Waker};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tickwood::Json;
use tickwood_msg::Interfaces;
use tickwood_nav2_ros::Layout;
use tickwood_server::{Bell, Options, TreeServer};
use tickwood_transport::action::{ActionClient, Ending, Goal, GoalError, Stage};
use tickwood_transport::{Bus, Untyped};

const FOR_EVER: &str = r#"<Sleep msec="3600000"/>"#;

fn until<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain");
        thread::sleep(Duration::from_millis(1));
    }
}

/// A folder with the file `ID.xml` for each tree.
fn folder(trees: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (id, body) in trees {
        let xml = format!(
            r#"<root BTCPP_format="4"><BehaviorTree ID="{id}">{body}</BehaviorTree></root>"#
        );
        std::fs::write(folder.path().join(format!("{id}.xml")), xml).unwrap();
    }
    folder
}

/// Dropping it stops the server.
struct Serving(Arc<AtomicBool>, Bell, Option<JoinHandle<()>>);

fn serve(bus: &Bus, set_up: impl FnOnce(&mut TreeServer) + Send + 'static) -> Serving {
    serve_with(bus, Options::default(), set_up)
}

fn serve_with(
    bus: &Bus,
    options: Options,
    set_up: impl FnOnce(&mut TreeServer) + Send + 'static,
) -> Serving {
    let (bus, stop) = (bus.clone(), Arc::new(AtomicBool::new(false)));
    let (stops, bell) = (stop.clone(), options.bell.clone());
    let thread = thread::spawn(move || {
        let mut server = TreeServer::new(&bus, options);
        set_up(&mut server);
        server.serve_until(|| stops.load(Ordering::SeqCst));
    });
    Serving(stop, bell, Some(thread))
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
        self.1.ring();
        self.2.take().unwrap().join().unwrap();
    }
}

struct Client(ActionClient<Untyped>, [Layout; 3]);

impl Client {
    fn new(bus: &Bus, name: &str, ros_type: &str, interfaces: &mut Interfaces) -> Self {
        Self(
            bus.action_client_as(name, ros_type).unwrap(),
            Layout::sections(interfaces, ros_type).unwrap(),
        )
    }

    /// Returns once the server has accepted or rejected it.
    fn send(&self, fields: Json) -> Goal<Untyped> {
        let goal = self.0.send(&self.1[0].encode(&fields).unwrap()).unwrap();
        until(|| matches!(goal.stage(), Stage::WaitResult | Stage::Done).then_some(()));
        goal
    }

    fn feedback(&self, goal: &Goal<Untyped>) -> Json {
        self.1[2].decode(until(|| goal.take_feedback()).reader()).unwrap()
    }

    fn try_result(&self, goal: &Goal<Untyped>) -> Result<(Ending, Json), GoalError> {
        let ended = until(|| match goal.poll(Waker::noop()) {
            Poll::Ready(ended) => Some(ended),
            Poll::Pending => None,
        })?;
        Ok((ended.ending, self.1[1].decode(ended.result.reader()).unwrap()))
    }

    fn result(&self, goal: &Goal<Untyped>) -> (Ending, Json) {
        self.try_result(goal).unwrap()
    }
}

/// Another node on the transport of `bus`, whose goals are its own.
fn beside(bus: &Bus) -> Bus {
    Bus::new(bus.transport().clone())
}
