//! Runs a tree for each goal.

use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use tickwood::{
    Clock, Error, Json, RealClock, Reloaded, Result, Status, Tree, TreeBuilder, Value, World,
};
use tickwood_monitor::{AttachedGroot2, Groot2Server};
use tickwood_nav2_ros::{AnyAction, Layout};
use tickwood_transport::action::Unconfirmed;
use tickwood_transport::{Bus, Guard};

use crate::clock::Impatient;
use crate::desk::{Action, Desk, Goal, MAX_WAITING};
use crate::{Bell, End, Handler, Loaded, Refusal};

/// How long a result waits for the goals that its halted tree has cancelled.
const SETTLING: Duration = Duration::from_secs(1);
const SETTLING_POLL: Duration = Duration::from_millis(2);

/// Runs before each tick of a goal's tree, and may [reload](Tree::reload) it. It then calls its
/// second argument, which moves the server's own monitors over.
pub type Editing =
    Box<dyn FnMut(&mut Tree, &mut dyn FnMut(&mut Tree, &mut Reloaded)) -> Result<()>>;
/// Makes the [`Editing`] of a goal whose tree has just been built.
pub type Editors = Arc<dyn Fn(&Arc<Loaded>) -> Editing + Send + Sync>;

/// What all actions of a server share.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The time between ticks.
    pub period: Duration,
    /// Makes each goal's tree, with its logs and other monitors.
    pub builder: TreeBuilder,
    /// Lets edits take over running trees.
    pub editors: Option<Editors>,
    /// The trees' clock.
    pub clock: Arc<dyn Clock>,
    /// The root entries that every tree starts with.
    pub entries: Vec<(String, Value)>,
    /// Whether a goal is aborted once its client is gone, as nobody is left to cancel it.
    pub abort_on_client_loss: bool,
    /// What wakes the server.
    pub bell: Bell,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            period: Duration::from_millis(10),
            builder: Arc::new(|_, blueprint, clock| Ok(blueprint.instantiate().with_clock(clock))),
            editors: None,
            clock: Arc::new(RealClock::new()),
            entries: Vec::new(),
            abort_on_client_loss: true,
            bell: Bell::default(),
        }
    }
}

/// An action to serve.
#[derive(Debug)]
pub struct Offer<'a> {
    /// Its name, such as `navigate_to_pose`.
    pub name: &'a str,
    /// Its type, such as `nav2_msgs/action/NavigateToPose`.
    pub ros_type: &'a str,
    /// That type's goal, result and feedback.
    pub layouts: [Layout; 3],
    /// Where Groot2 finds its latest tree.
    pub groot2: Option<SocketAddr>,
}

/// Serves actions with trees. One goal runs at a time, whatever its action.
///
/// Every accepted goal gets a result, after its tree has been halted.
pub struct TreeServer {
    bus: Bus,
    options: Options,
    desk: Desk,
    /// Shows Groot2 the last tree, until the next one.
    last_tree: Option<Box<dyn Send>>,
    guards: Vec<Guard>,
}

impl TreeServer {
    /// A server without actions.
    pub fn new(bus: &Bus, options: Options) -> Self {
        Self { bus: bus.clone(), options, desk: Desk::default(), last_tree: None, guards: vec![] }
    }

    /// The bus on which it serves.
    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    /// What wakes it.
    pub fn bell(&self) -> &Bell {
        &self.options.bell
    }

    /// Adds an action. Any thread may call the returned function to give it a goal without a client.
    pub fn offer<H: Handler + 'static>(
        &mut self,
        Offer { name, ros_type, layouts, groot2 }: Offer<'_>,
        handler: H,
    ) -> Result<impl Fn(Json) + Send + Sync + use<H>> {
        let no_result = layouts[1].with(Json::Null);
        let server = self.bus.action_server_with::<AnyAction>(name, ros_type, &no_result);
        let server = server.map_err(Error::other)?;
        server.set_outlives_client(!self.options.abort_on_client_loss);
        server.set_waker(&self.bell().waker());
        let ((sender, own_goals), bell) = (sync_channel(MAX_WAITING), self.bell().clone());
        let (name, handler) = (name.to_owned(), Box::new(handler));
        self.desk.actions.push(Action { name, layouts, handler, groot2, server, own_goals });
        Ok(move |goal| match sender.try_send(goal) {
            Ok(()) => bell.ring(),
            Err(why) => log::warn!("a goal is dropped: {why}"),
        })
    }

    /// Keeps a service or a subscription for as long as the server exists.
    pub fn keep(&mut self, guard: Guard) {
        self.guards.push(guard);
    }

    /// Runs goals until `must_stop`, which it asks whenever the [bell](Self::bell) has rung. It then
    /// halts the tree, and aborts the running and the waiting goals.
    pub fn serve_until(&mut self, mut must_stop: impl FnMut() -> bool) {
        let mut stops = false;
        let mut must_stop = || {
            stops = stops || must_stop();
            stops
        };
        loop {
            self.bell().answer();
            if must_stop() {
                return self.turn_away();
            }
            self.desk.hear(None);
            match self.desk.waiting.pop_front() {
                Some(goal) => self.run(goal, &mut must_stop),
                None => self.bell().wait(),
            }
        }
    }

    pub(crate) fn activate(&mut self) -> Result<(), Refusal> {
        self.desk.actions.iter_mut().try_for_each(|action| action.handler.activate())
    }

    pub(crate) fn turn_away(&mut self) {
        self.desk.turn_away();
    }

    fn run(&mut self, goal: Goal, must_stop: &mut dyn FnMut() -> bool) {
        let (mut tree, editing) = match self.build(&goal) {
            Ok(built) => built,
            Err(refusal) => return self.desk.end(goal, &End::Refused(refusal), None),
        };
        let (id, name) = (goal.handle.id(), &self.desk.actions[goal.action].name);
        log::info!("goal {id} of `{name}` runs `{}`", tree.blueprint().tree_id());
        let groot2 = self.desk.actions[goal.action].groot2.and_then(|address| {
            self.last_tree = None;
            serve_groot2(address, &self.options.bell, &mut tree)
        });
        let (bell, earlier) = (&self.options.bell, self.bus.unconfirmed());
        // The goals that wait already have yet to be held against this one.
        bell.ring();
        bell.set_tree(Some(tree.handle()));

        let mut turn = Turn {
            desk: &mut self.desk,
            bell,
            entries: &self.options.entries,
            goal,
            end: None,
            must_stop,
            editing,
            groot2,
        };
        let last = tree.run_in(&mut turn, self.options.period);
        bell.set_tree(None);
        let end = match (last, tree.halt()) {
            (Err(error), _) | (_, Err(error)) => End::Error(error.to_string()),
            (Ok(Status::Idle | Status::Running), _) => turn.end.clone().unwrap_or(End::Stopped),
            (Ok(status), _) => End::Finished(status),
        };
        turn.settle(&self.bus, &earlier);
        let Turn { goal, groot2, .. } = turn;
        self.last_tree = groot2.map(|groot2| groot2.outlive(&mut tree));
        let action = goal.action;
        if end.is_success() && self.desk.actions[action].handler.is_behind(&tree) {
            return self.desk.waiting.push_front(goal);
        }
        self.desk.end(goal, &end, Some(&tree));
        self.desk.actions[action].handler.keep_from(&mut tree);
    }

    fn build(&mut self, goal: &Goal) -> Result<(Tree, Option<Editing>), Refusal> {
        let Options { builder, editors, clock, entries, period, .. } = &self.options;
        let handler = &mut self.desk.actions[goal.action].handler;
        let loaded = handler.load(&goal.fields)?;
        let clock = Arc::new(Impatient::new(clock.clone(), *period));
        let build = || builder(&loaded.document, &loaded.blueprint, clock);
        let built = catch_unwind(AssertUnwindSafe(build));
        let built = built.map_err(|_| Refusal::new("a node panicked while the tree was built"))?;
        let mut tree = built.map_err(Refusal::new)?;
        for (key, value) in entries {
            tree.blackboard_mut().set(key, value.clone()).map_err(Refusal::new)?;
        }
        handler.start(&goal.fields, &mut tree)?;
        Ok((tree, editors.as_ref().map(|editors| editors(&loaded))))
    }
}

/// A busy port is no reason to fail a goal.
fn serve_groot2(address: SocketAddr, bell: &Bell, tree: &mut Tree) -> Option<AttachedGroot2> {
    let bell = bell.clone();
    let attach = |it: Groot2Server| it.give_way_when(move || bell.has_rung()).attach(tree);
    let attached = Groot2Server::bind(address).and_then(attach);
    attached.inspect_err(|why| log::warn!("Groot2 is not served: {why}")).ok()
}

/// One tree's time on the server.
struct Turn<'a> {
    desk: &'a mut Desk,
    bell: &'a Bell,
    entries: &'a [(String, Value)],
    goal: Goal,
    /// Why the tree is being halted.
    end: Option<End>,
    must_stop: &'a mut dyn FnMut() -> bool,
    editing: Option<Editing>,
    groot2: Option<AttachedGroot2>,
}

impl Turn<'_> {
    /// Sees to the other goals, and tells why this one must end, if it must.
    fn listen(&mut self) -> Option<End> {
        let stops = (self.must_stop)();
        match stops {
            true => self.desk.turn_away(),
            false => self.desk.hear(Some(&self.goal)),
        }
        self.goal.withdrawal().or(stops.then_some(End::Stopped))
    }

    /// Waits until the tree's own goals have ended, so that a result means that the robot has stopped.
    fn settle(&mut self, bus: &Bus, earlier: &[Unconfirmed]) {
        let started = Instant::now();
        while let Some(goal) = bus.unconfirmed().into_iter().find(|it| !earlier.contains(it)) {
            if started.elapsed() > SETTLING {
                return log::warn!(
                    "{goal} may still be running: it was cancelled {SETTLING:?} ago"
                );
            }
            self.bell.wait_at_most(SETTLING_POLL);
            if self.bell.answer() {
                self.listen();
            }
        }
    }
}

impl World for Turn<'_> {
    fn before_tick(&mut self, tree: &mut Tree) -> Result<()> {
        if let Some(editing) = &mut self.editing {
            editing(tree, &mut |tree, reloaded| {
                let address = self.groot2.take().map(|old| old.close_after(reloaded));
                self.groot2 = address.and_then(|address| serve_groot2(address, self.bell, tree));
            })?;
        }
        if !self.bell.answer() {
            return Ok(());
        }
        let end = self.listen();
        // A tree that is cleaning up has ended, and can neither be halted nor take a goal.
        if self.end.is_none() && !tree.is_cleaning_up() {
            let gives_way = || {
                self.desk
                    .must_give_way(&mut self.goal, tree, self.entries)
                    .then_some(End::Preempted)
            };
            self.end = end.or_else(gives_way);
            if self.end.is_some() {
                tree.handle().halt();
            }
        }
        Ok(())
    }

    fn after_tick(&mut self, tree: &mut Tree, result: &Result<Status>) -> bool {
        let goes_on = matches!(result, Ok(Status::Running));
        if goes_on {
            self.desk.send_feedback(&self.goal, tree);
        }
        goes_on
    }
}
