//! A BT action on a bus: the performer's side of the auction, and a lifecycle node.

use std::sync::Arc;
use std::time::Duration;

use tickwood_transport::lifecycle::{Bond, Request, Services};
use tickwood_transport::msgs::Time;
use tickwood_transport::{Bus, Guard, Message, Peer, Publisher, Qos};

use crate::bids::Bids;
use crate::hub::{ActionExecution, ActionPerformerStatus, DEPTH, Kind};
use crate::inbox::{Event, Inbox};
use crate::{BtAction, Error, Progress, Settings, State, Transition};

/// The most events that one poll handles, so that a flood cannot starve the tree.
const EVENTS_PER_POLL: usize = 256;
/// The completion of every action that ends here. A failure at zero would tell PlanSys2 that
/// nothing has run, and it would auction the action again without end.
const ENDED: f32 = 1.0;
/// The longest status text that is sent.
const STATUS_CHARS: usize = 4096;

/// Offers a [`BtAction`] on `actions_hub`, reports it on `performers_status`, and serves its
/// lifecycle under its node's name.
///
/// It has no thread: call [`poll`](Self::poll) when it is due, and [`wait`](Self::wait) between.
/// Dropping it shuts it down, which halts a running action and reports it as failed.
pub struct Performer {
    action: BtAction,
    bus: Bus,
    hub: Publisher<ActionExecution>,
    statuses: Publisher<ActionPerformerStatus>,
    services: Services,
    /// Lasts from a manager's activation to its next transition, whatever steps run meanwhile.
    bond: Bond,
    inbox: Arc<Inbox>,
    bids: Bids,
    /// The confirmation of the running action, unless it was activated by hand.
    job: Option<ActionExecution>,
    /// Who has confirmed the job.
    executor: Peer,
    /// The job's latest completion and status.
    progress: (f32, String),
    failed_to_configure: bool,
    now: Duration,
    next_tick: Duration,
    next_heartbeat: Duration,
    _subscription: Guard,
}

impl Performer {
    /// Puts `action` on `bus`. It bids once it is configured.
    ///
    /// # Errors
    /// The bus refuses a topic or service.
    pub fn new(mut action: BtAction, bus: &Bus) -> Result<Self, Error> {
        let inbox = Arc::new(Inbox::default());
        let remote = inbox.clone();
        action.give_way_when(move || remote.has_urgent_mail());
        let qos = Qos::DEFAULT.with_depth(DEPTH);
        let hub = bus.publisher(ActionExecution::TOPIC, qos)?;
        let statuses = bus.publisher(ActionPerformerStatus::TOPIC, qos)?;

        let (remote, name) = (inbox.clone(), action.node_name().to_owned());
        let _subscription = bus.subscribe_with_peer(
            ActionExecution::TOPIC,
            ActionExecution::TYPE,
            qos,
            move |message: ActionExecution, from| {
                let is_order = matches!(message.kind, Kind::Confirm | Kind::Reject | Kind::Cancel);
                if message.kind == Kind::Request || is_order && message.node_id == name {
                    remote.post(Event::Hub(message, from.clone()));
                }
            },
        )?;
        let remote = inbox.clone();
        let on_request = move |request| remote.post(Event::Lifecycle(request));
        Ok(Self {
            services: Services::offer(bus, action.node_name(), action.state(), on_request)?,
            bond: Bond::new(bus, action.node_name())?,
            action,
            bus: bus.clone(),
            hub,
            statuses,
            inbox,
            bids: Bids::default(),
            job: None,
            executor: Peer::default(),
            progress: Default::default(),
            failed_to_configure: false,
            now: Duration::ZERO,
            next_tick: Duration::ZERO,
            next_heartbeat: Duration::ZERO,
            _subscription,
        })
    }

    /// The action.
    pub fn action(&self) -> &BtAction {
        &self.action
    }

    /// Where to post changes of the action's settings.
    pub fn inbox(&self) -> &Arc<Inbox> {
        &self.inbox
    }

    /// Makes a transition, as the service `change_state` does. An activation has no arguments then,
    /// and nothing of it goes to the hub.
    ///
    /// # Errors
    /// The transition is illegal in this state, or it failed.
    pub fn change_state(&mut self, transition: Transition) -> Result<(), Error> {
        self.transition(transition, &[])?;
        if let Some(job) = self.job.take() {
            self.finish(job, false, ENDED, &format!("the performer was told to {transition}"));
        }
        Ok(())
    }

    /// Handles what has arrived, ticks the tree if that is due, and says when to poll next.
    /// `now` may be read from any clock that never goes back.
    pub fn poll(&mut self, now: Duration) -> Duration {
        self.now = now;
        for _ in 0..EVENTS_PER_POLL {
            match self.inbox.take() {
                Some(Event::Hub(message, from)) => self.hear(message, from),
                Some(Event::Lifecycle(request)) => self.answer(request),
                Some(Event::Change(change)) => change(self.action.settings_mut()),
                None => break,
            }
        }
        if self.executor.is_gone() && self.action.in_force().halt_on_executor_loss {
            self.abandon();
        }
        if self.action.state() == State::Active && self.next_tick <= now {
            self.next_tick = following(self.next_tick, self.action.period(), now);
            self.tick();
        }
        if self.next_heartbeat <= now {
            self.next_heartbeat =
                following(self.next_heartbeat, ActionPerformerStatus::PERIOD, now);
            self.heartbeat();
        }
        match self.action.state() {
            _ if self.inbox.wait(Duration::ZERO) => now,
            State::Active => self.next_tick.min(self.next_heartbeat),
            _ => self.next_heartbeat,
        }
    }

    /// Blocks until something arrives, or for `timeout` of real time.
    pub fn wait(&self, timeout: Duration) {
        self.inbox.wait(timeout);
    }

    fn transition(&mut self, transition: Transition, arguments: &[String]) -> Result<(), Error> {
        let start = self.action.state();
        let result = match transition {
            Transition::Configure => self.action.configure(),
            Transition::Cleanup => self.action.cleanup(),
            Transition::Activate => self.action.activate(arguments),
            Transition::Deactivate => self.action.deactivate(),
            Transition::Shutdown => self.action.shutdown(),
        };
        if !matches!(result, Err(Error::Illegal { .. })) {
            self.failed_to_configure = transition == Transition::Configure && result.is_err();
            self.next_tick = self.now.saturating_add(self.action.period());
            self.announce(start, transition);
        }
        result
    }

    fn announce(&mut self, start: State, transition: Transition) {
        self.bids.release();
        self.services.announce(start, transition, self.action.state());
        self.send_status();
    }

    fn answer(&mut self, request: Request) {
        let state = self.action.state();
        let Some(legal) = request.meaning_in(state) else {
            // The node deactivates itself when its tree ends, which its manager does not know.
            let is_done = request.meaning_in(State::Active) == Some(Transition::Deactivate);
            if is_done && self.bond.is_formed() {
                self.bond.sever();
                return request.answer(true);
            }
            return request.refuse(state);
        };
        let result =
            self.change_state(legal).inspect_err(|error| log::error!("cannot {legal}: {error}"));
        match (legal, &result) {
            (_, Err(_)) => {}
            (Transition::Activate, _) => {
                self.bond.form(self.action.settings().bond_heartbeat_period);
            }
            _ => self.bond.sever(),
        }
        request.answer(result.is_ok());
    }

    fn hear(&mut self, message: ActionExecution, from: Peer) {
        match message.kind {
            Kind::Request => self.consider(message),
            Kind::Confirm if self.bids.close(&message) => self.start(message, from),
            Kind::Reject => _ = self.bids.close(&message),
            Kind::Cancel => self.cancel(&message),
            _ => {}
        }
    }

    /// Whether it is free, and performs that action with those arguments. PDDL names ignore case,
    /// and an empty argument on either side matches any.
    fn can_serve(&self, request: &ActionExecution) -> bool {
        let Settings { action_name, specialized_arguments, .. } = self.action.in_force();
        let agree = |(own, asked): (&String, &String)| {
            own.is_empty() || asked.is_empty() || own.eq_ignore_ascii_case(asked)
        };
        self.action.state() == State::Inactive
            && action_name.eq_ignore_ascii_case(&request.action)
            && specialized_arguments.iter().zip(&request.arguments).all(agree)
    }

    fn consider(&mut self, request: ActionExecution) {
        if !self.can_serve(&request) || !self.bids.place(&request, self.now) {
            return;
        }
        let (own, asked) =
            (self.action.in_force().specialized_arguments.len(), request.arguments.len());
        if own != 0 && own != asked {
            log::warn!("{request} has {asked} arguments, but `specialized_arguments` has {own}");
        }
        let node_id = self.action.node_name().to_owned();
        send(&self.hub, &ActionExecution { kind: Kind::Response, node_id, ..request });
    }

    fn start(&mut self, job: ActionExecution, executor: Peer) {
        if !self.can_serve(&job) {
            // Nothing has run, so another auction is safe.
            return self.finish(job, false, 0.0, "the performer's bid has lapsed");
        }
        log::info!("{job} starts");
        match self.transition(Transition::Activate, &job.arguments) {
            Ok(()) => {
                self.progress = (0.0, "BTAction behavior tree has started".to_owned());
                (self.job, self.executor) = (Some(job), executor);
            }
            Err(error) => {
                log::error!("cannot activate: {error}");
                self.finish(job, false, ENDED, &error.to_string());
            }
        }
    }

    /// Stops whatever is running, as PlanSys2 does: a robot that is told to stop must not argue.
    fn cancel(&mut self, order: &ActionExecution) {
        let withdraws_a_bid = self.bids.close(order);
        if !withdraws_a_bid
            && self.halt()
            && let Some(job) = self.job.take()
        {
            log::info!("{job} is cancelled");
            if !order.action.is_empty() && !order.is_about(&job.action, &job.arguments) {
                self.finish(job, false, ENDED, &format!("halted by the cancellation of {order}"));
            }
        }
    }

    /// Tells whether it was active. It stays so, and bids for nothing, while clean-ups go on.
    fn halt(&mut self) -> bool {
        let was_active = self.action.halt().is_ok();
        self.next_tick = self.now;
        if was_active && self.action.state() != State::Active {
            self.announce(State::Active, Transition::Deactivate);
        }
        was_active
    }

    /// Halts a job that nobody is left to cancel.
    fn abandon(&mut self) {
        let Some(job) = self.job.take() else { return };
        log::warn!("{job} is halted, as its executor is gone");
        self.halt();
        self.finish(job, false, ENDED, "halted, as its executor was gone");
    }

    fn tick(&mut self) {
        match self.action.tick() {
            Ok(Progress::Running { completion, status }) => {
                self.progress = (completion, status);
                self.send_feedback();
            }
            Ok(Progress::Finished { success, status }) => {
                self.announce(State::Active, Transition::Deactivate);
                if let Some(job) = self.job.take() {
                    self.finish(job, success, ENDED, &status);
                }
            }
            Err(error) => log::error!("{error}"),
        }
    }

    fn heartbeat(&mut self) {
        if self.failed_to_configure
            || matches!(self.action.state(), State::Inactive | State::Active)
        {
            self.send_status();
        }
        // An executor takes a few seconds of silence for a dead performer, whatever the rate.
        if self.action.period() > ActionPerformerStatus::PERIOD {
            self.send_feedback();
        }
    }

    fn send_feedback(&self) {
        if let Some(job) = self.job.clone() {
            let (completion, status) = &self.progress;
            self.tell(Kind::Feedback, job, false, *completion, status);
        }
    }

    fn finish(&self, job: ActionExecution, success: bool, completion: f32, status: &str) {
        log::info!("{job} {}: {status}", if success { "succeeded" } else { "failed" });
        self.tell(Kind::Finish, job, success, completion, status);
    }

    fn tell(&self, kind: Kind, job: ActionExecution, success: bool, completion: f32, text: &str) {
        // No transport may refuse it: the executor would wait for ever for a lost finish.
        let status = text.chars().filter(|letter| *letter != '\0').take(STATUS_CHARS).collect();
        send(&self.hub, &ActionExecution { kind, success, completion, status, ..job });
    }

    fn send_status(&self) {
        let (stamp, settings) = (Time::from(self.bus.now()), self.action.in_force());
        let status = ActionPerformerStatus {
            status_stamp: (stamp.sec, stamp.nanosec),
            state: match self.action.state() {
                State::Inactive => ActionPerformerStatus::READY,
                State::Active => ActionPerformerStatus::RUNNING,
                _ if self.failed_to_configure => ActionPerformerStatus::FAILURE,
                _ => ActionPerformerStatus::NOT_READY,
            },
            action: settings.action_name.clone(),
            specialized_arguments: settings.specialized_arguments.clone(),
            node_name: self.action.node_name().to_owned(),
        };
        send(&self.statuses, &status);
    }
}

impl Drop for Performer {
    fn drop(&mut self) {
        // Only a performer that is finalized already refuses.
        let _ = self.change_state(Transition::Shutdown);
    }
}

fn send<T: Message>(publisher: &Publisher<T>, message: &T) {
    if let Err(error) = publisher.publish(message) {
        log::warn!("a {} was not sent: {error}", T::TYPE);
    }
}

/// The next time of a steady beat. Beats that were missed are not made up for.
fn following(due: Duration, period: Duration, now: Duration) -> Duration {
    Some(due.saturating_add(period))
        .filter(|next| *next > now)
        .unwrap_or(now.saturating_add(period))
}
