//! A folder with a tree, and an executor to talk to its performer.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use tickwood::{Clock, Context, Definition, Input, Leaf, Ports, Result, Status, VirtualClock};
use tickwood_action::hub::{ActionExecution, ActionPerformerStatus, Kind};
use tickwood_action::{BtAction, Performer, Progress, Transition};
use tickwood_transport::{Bus, Inbox, Publisher, Qos};

pub(crate) fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[derive(Ports)]
struct DrivePorts {
    to: Input<String>,
}

/// Drives for ever, and notes when it starts and stops.
struct Drive(DrivePorts, Arc<Mutex<Vec<String>>>);

impl Leaf for Drive {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            self.1.lock().unwrap().push(format!("drive to {}", self.0.to.get(cx)?));
        }
        Ok(Status::Running)
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        self.1.lock().unwrap().push("stop".to_owned());
        Ok(())
    }
}

pub(crate) struct Robot {
    pub(crate) folder: TempDir,
    pub(crate) clock: VirtualClock,
    moves: Arc<Mutex<Vec<String>>>,
}

impl Robot {
    pub(crate) fn new(body: &str) -> Self {
        let robot = Self {
            folder: TempDir::new().unwrap(),
            clock: VirtualClock::new(),
            moves: Arc::default(),
        };
        robot.write_tree(body);
        robot
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.folder.path().join("move.xml")
    }

    pub(crate) fn write_tree(&self, body: &str) {
        let xml = format!(
            r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{body}</BehaviorTree></root>"#
        );
        std::fs::write(self.file(), xml).unwrap();
    }

    /// An unconfigured node `mover`, which performs `move` at 10 Hz.
    pub(crate) fn action(&self) -> BtAction {
        let mut action = BtAction::with_rate("mover", ms(100));
        action.clock = Arc::new(self.clock.clone());
        let settings = action.settings_mut();
        settings.action_name = "move".to_owned();
        settings.bt_xml_file = self.file();
        settings.bt_log_directory = self.folder.path().to_owned();
        let moves = self.moves.clone();
        let drive = Definition::leaf(DrivePorts::ports(), move |setup| {
            Drive(DrivePorts::bind(setup), moves.clone())
        });
        action.registry_mut().add("Drive", drive);
        action
    }

    pub(crate) fn configured(&self) -> BtAction {
        let mut action = self.action();
        action.configure().unwrap();
        action
    }

    pub(crate) fn moves(&self) -> Vec<String> {
        self.moves.lock().unwrap().clone()
    }
}

/// Runs a tree that ends in its first tick, and gives its success and status.
#[track_caller]
pub(crate) fn perform(action: &mut BtAction, arguments: &[&str]) -> (bool, String) {
    action.activate(arguments).unwrap();
    match action.tick().unwrap() {
        Progress::Finished { success, status, .. } => (success, status),
        running => panic!("{running:?}"),
    }
}

pub(crate) struct Rig {
    pub(crate) performer: Performer,
    pub(crate) robot: Robot,
    pub(crate) bus: Bus,
    orders: Publisher<ActionExecution>,
    hub: Inbox<ActionExecution>,
    statuses: Inbox<ActionPerformerStatus>,
}

impl Rig {
    pub(crate) fn new(body: &str) -> Self {
        Self::with(body, |_, _| {})
    }

    pub(crate) fn with(body: &str, prepare: impl FnOnce(&mut BtAction, &Bus)) -> Self {
        let mut rig = Self::unconfigured(body, prepare);
        rig.performer.change_state(Transition::Configure).unwrap();
        rig.advance(ms(0));
        rig.statuses();
        rig
    }

    pub(crate) fn unconfigured(body: &str, prepare: impl FnOnce(&mut BtAction, &Bus)) -> Self {
        let (robot, bus, qos) = (Robot::new(body), Bus::local(), Qos::DEFAULT.with_depth(1000));
        let mut action = robot.action();
        prepare(&mut action, &bus);
        Self {
            performer: Performer::new(action, &bus).unwrap(),
            orders: bus.publisher("actions_hub", qos).unwrap(),
            hub: bus.inbox("actions_hub", qos).unwrap(),
            statuses: bus.inbox("performers_status", qos).unwrap(),
            robot,
            bus,
        }
    }

    /// Polls whenever the performer asks to be, for `time`.
    pub(crate) fn advance(&mut self, time: Duration) {
        let end = self.robot.clock.now() + time;
        loop {
            let due = self.performer.poll(self.robot.clock.now());
            self.robot.clock.advance_to(due.min(end));
            if due > end {
                return;
            }
        }
    }

    /// Sends a message about a ground action, such as `move r2d2 hall`.
    pub(crate) fn send(&mut self, kind: Kind, node: &str, call: &str) {
        let mut words = call.split(' ').map(str::to_owned);
        let (action, arguments): (_, Vec<_>) = (words.next().unwrap(), words.collect());
        self.orders.publish(&ActionExecution::new(kind, node, &action, &arguments)).unwrap();
        self.advance(ms(0));
    }

    pub(crate) fn replace_executor(&mut self) {
        self.orders = self.bus.publisher("actions_hub", Qos::DEFAULT).unwrap();
    }

    /// Whether a request gets a bid.
    pub(crate) fn bids_for(&mut self, call: &str) -> bool {
        self.heard();
        self.send(Kind::Request, "executor", call);
        let bids = self.heard();
        for bid in &bids {
            assert_eq!((bid.kind, bid.to_string()), (Kind::Response, format!("({call})")));
        }
        !bids.is_empty()
    }

    #[track_caller]
    pub(crate) fn start(&mut self, call: &str) {
        assert!(self.bids_for(call), "no bid for {call}");
        self.send(Kind::Confirm, "mover", call);
    }

    /// What the performer has said on the hub since the last call.
    pub(crate) fn heard(&self) -> Vec<ActionExecution> {
        let is_answer = |message: &ActionExecution| {
            matches!(message.kind, Kind::Response | Kind::Feedback | Kind::Finish)
        };
        let heard: Vec<_> = std::iter::from_fn(|| self.hub.take()).filter(is_answer).collect();
        assert!(heard.iter().all(|message| message.node_id == "mover"));
        heard
    }

    /// The one finish that was heard since the last call.
    #[track_caller]
    pub(crate) fn finish(&self) -> ActionExecution {
        let mut finishes: Vec<_> =
            self.heard().into_iter().filter(|message| message.kind == Kind::Finish).collect();
        assert_eq!(finishes.len(), 1, "{finishes:?}");
        finishes.remove(0)
    }

    pub(crate) fn statuses(&self) -> Vec<ActionPerformerStatus> {
        std::iter::from_fn(|| self.statuses.take()).collect()
    }

    pub(crate) fn states(&self) -> Vec<i8> {
        self.statuses().iter().map(|status| status.state).collect()
    }
}
