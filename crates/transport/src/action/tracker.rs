//! Follows each goal of one action to its end, whether or not its sender still cares.
//!
//! Every event changes a record under the lock; the requests that have become due are then sent
//! outside it, because a transport may answer before `call` returns.

use std::sync::{Arc, Condvar, Mutex, OnceLock, Weak};
use std::task::Waker;
use std::time::Duration;

use super::records::{Cancel, Outcome, Record, Request, State};
use super::wire::{self, CancelResponse, Part, Parts, StatusArray};
use super::{Ended, Ending, GoalError, GoalId, Stage, Unconfirmed, reason};
use crate::cdr::{self, Body, Reader};
use crate::commands::{Commands, Moment};
use crate::msgs::Time;
use crate::raw::{self, Transport};
use crate::{Availability, Error, Guard, Qos, lock, remember};

pub(crate) struct Tracker {
    pub(super) name: String,
    ros_type: String,
    transport: Arc<dyn Transport>,
    commands: Arc<Commands>,
    endpoints: OnceLock<Endpoints>,
    /// Made for the first client that reads feedback.
    feedback: OnceLock<Guard>,
    state: Mutex<State>,
    changed: Condvar,
}

struct Endpoints {
    send_goal: Box<dyn raw::Client>,
    get_result: Box<dyn raw::Client>,
    cancel_goal: Box<dyn raw::Client>,
    _topics: [Guard; 2],
}

impl Tracker {
    pub(crate) fn connect(
        transport: &Arc<dyn Transport>,
        commands: &Arc<Commands>,
        name: &str,
        ros_type: &str,
    ) -> Result<Arc<Self>, Error> {
        let tracker = Arc::new(Self {
            name: name.to_owned(),
            ros_type: ros_type.to_owned(),
            transport: transport.clone(),
            commands: commands.clone(),
            endpoints: OnceLock::new(),
            feedback: OnceLock::new(),
            state: Mutex::default(),
            changed: Condvar::new(),
        });
        let connect = |part: Part| {
            let weak = Arc::downgrade(&tracker);
            let on_change = move || Weak::upgrade(&weak).iter().for_each(|t| t.change(|_| ()));
            transport.connect(&part.name, &part.ros_type, Arc::new(on_change))
        };
        let parts = Parts::of(name, ros_type);
        // The topics come first, so that a server that hears our goal has met them too.
        let endpoints = Endpoints {
            _topics: [
                // ROS 2's tools know an action's client by this one, whether or not it is read.
                tracker.subscribe(parts.feedback, Qos::DEFAULT.unhurried(), |_, _| Ok(()))?,
                tracker.subscribe(parts.status, Qos::LATCHED, Self::hear_status)?,
            ],
            cancel_goal: connect(parts.cancel_goal)?,
            get_result: connect(parts.get_result)?,
            send_goal: connect(parts.send_goal)?,
        };
        tracker.endpoints.get_or_init(|| endpoints);
        Ok(tracker)
    }

    /// Has feedback kept for its goal, and wake it.
    pub(crate) fn follow_feedback(self: &Arc<Self>) -> Result<(), Error> {
        if self.feedback.get().is_none() {
            let part = Parts::of(&self.name, &self.ros_type).feedback;
            drop(self.feedback.set(self.subscribe(part, Qos::DEFAULT, Self::hear_feedback)?));
        }
        Ok(())
    }

    fn subscribe(
        self: &Arc<Self>,
        part: Part,
        qos: Qos,
        hear: fn(&Arc<Self>, Reader<'_>) -> Result<(), cdr::Error>,
    ) -> Result<Guard, Error> {
        let weak = Arc::downgrade(self);
        let on_message: raw::OnMessage = Arc::new(move |body, _| {
            if let Some(tracker) = weak.upgrade()
                && let Err(error) = hear(&tracker, body)
            {
                tracker.malformed(error);
            }
        });
        self.transport.subscribe(&part.name, &part.ros_type, qos, on_message)
    }

    pub(super) fn availability(&self) -> Availability {
        let Some(all) = self.endpoints.get() else { return Availability::Absent };
        let mut each = [&all.send_goal, &all.get_result, &all.cancel_goal]
            .into_iter()
            .map(|c| c.availability());
        each.find(|part| *part != Availability::Ready).unwrap_or(Availability::Ready)
    }

    pub(super) fn add(self: &Arc<Self>, id: GoalId, request: Vec<u8>, is_clean_up: bool) -> u64 {
        let mut goal = Record::new(id, request);
        goal.is_clean_up = is_clean_up;
        self.change(|state| {
            state.last_key += 1;
            state.last_added = Moment::now();
            state.goals.insert(state.last_key, goal);
            state.last_key
        })
    }

    pub(crate) fn cancel_inherited(self: &Arc<Self>, id: GoalId) {
        self.change(|state| {
            state.last_key += 1;
            state.goals.insert(state.last_key, Record::inherited(id));
            state.is_resuming = true;
        });
    }

    pub(super) fn take_resumption(&self) -> bool {
        std::mem::take(&mut lock(&self.state).is_resuming)
    }

    pub(super) fn stage(&self, key: u64) -> Stage {
        lock(&self.state).goals.get(&key).map_or(Stage::Done, |goal| goal.stage)
    }

    pub(super) fn take_feedback(&self, key: u64) -> Option<Body> {
        lock(&self.state).goals.get_mut(&key)?.feedback.take()
    }

    pub(super) fn take_outcome(&self, key: u64, waker: &Waker) -> Option<Outcome> {
        let mut state = lock(&self.state);
        let goal = state.goals.get_mut(&key)?;
        remember(&mut goal.waker, waker);
        goal.outcome.take()
    }

    pub(super) fn skip_queue(self: &Arc<Self>, key: u64) {
        self.change(|state| {
            let earlier = state.goals.range_mut(..key).map(|(_, goal)| goal);
            earlier.filter(|goal| goal.is_stopping()).for_each(|goal| goal.is_overdue = true);
        });
    }

    pub(super) fn cancel(self: &Arc<Self>, key: u64) {
        self.change_goal(key, Record::want_cancel);
    }

    pub(super) fn abandon(self: &Arc<Self>, key: u64) {
        self.change_goal(key, |goal| {
            (goal.is_abandoned, goal.waker) = (true, None);
            goal.want_cancel();
        });
    }

    pub(crate) fn cancel_all(self: &Arc<Self>) {
        self.change(|state| state.goals.values_mut().for_each(Record::want_cancel));
    }

    pub(crate) fn cancel_work(self: &Arc<Self>) {
        self.change(|state| {
            state.goals.values_mut().filter(|goal| !goal.is_clean_up).for_each(Record::want_cancel)
        });
    }

    pub(crate) fn unconfirmed(&self) -> Vec<Unconfirmed> {
        let state = lock(&self.state);
        let live = state.goals.values().filter(|goal| goal.is_live());
        live.map(|goal| Unconfirmed {
            action: self.name.clone(),
            ros_type: self.ros_type.clone(),
            id: goal.id,
        })
        .collect()
    }

    pub(crate) fn wait_until_idle(&self, patience: Duration) {
        let is_busy = |state: &mut State| state.goals.values().any(Record::is_live);
        drop(self.changed.wait_timeout_while(lock(&self.state), patience, is_busy));
    }

    /// Counts a message that could not be decoded.
    pub(super) fn malformed(&self, error: cdr::Error) -> GoalError {
        self.transport.dropped(&self.name, &error.to_string());
        GoalError::Malformed(error)
    }

    fn change_goal(self: &Arc<Self>, key: u64, change: impl FnOnce(&mut Record)) {
        self.change(|state| state.goals.get_mut(&key).map(change));
    }

    fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = lock(&self.state);
        let changed = change(&mut state);
        // Read under the lock, or a server that appears just now might be missed by both threads.
        let due = state.take_due(&self.availability());
        let has_news =
            |goal: &mut Record| std::mem::take(&mut goal.has_news).then(|| goal.waker.clone())?;
        let wakers: Vec<_> = state.goals.values_mut().filter_map(has_news).collect();
        let is_over = |_: &u64, goal: &mut Record| goal.is_abandoned && goal.stage == Stage::Done;
        let over: Vec<_> = state.goals.extract_if(.., is_over).collect();
        drop(state);
        drop(over);
        due.into_iter().for_each(|request| self.send(request));
        wakers.into_iter().for_each(Waker::wake);
        self.changed.notify_all();
        changed
    }

    fn send(self: &Arc<Self>, request: Request) {
        let Some(all) = self.endpoints.get() else { return };
        // A zero stamp, so that no other client's goal is cancelled with ours.
        let only = |id: GoalId| [&id.0[..], &[0; 8]].concat();
        match request {
            Request::Goal(key, body) => self.call(&*all.send_goal, key, &body, Self::hear_verdict),
            Request::Result(key, id) => self.call(&*all.get_result, key, &id.0, Self::hear_result),
            Request::Cancel(key, id) => {
                self.call(&*all.cancel_goal, key, &only(id), Self::hear_cancel)
            }
            Request::CancelOrphan(id) => drop(all.cancel_goal.call(&only(id), Arc::new(|_| ()))),
        }
    }

    fn call(
        self: &Arc<Self>,
        client: &dyn raw::Client,
        key: u64,
        body: &[u8],
        hear: fn(&Arc<Self>, u64, Reader<'_>),
    ) {
        // A strong reference: the goal is followed even if its bus is dropped.
        let tracker = self.clone();
        let on_reply: raw::OnReply = Arc::new(move |reply| match reply {
            Ok(body) => hear(&tracker, key, body),
            Err(reason) => tracker.change(|state| state.lose(key, reason)),
        });
        match client.call(body, on_reply) {
            Ok(call) => {
                let mut state = lock(&self.state);
                if let Some(goal) = state.goals.get_mut(&key) {
                    goal.calls.push(call);
                } else {
                    drop(state);
                }
            }
            Err(error) => self.change(|state| state.lose(key, error.to_string())),
        }
    }

    fn hear_verdict(self: &Arc<Self>, key: u64, mut body: Reader<'_>) {
        let verdict = body.read::<(bool, Time)>().map_err(|error| self.malformed(error));
        self.change_goal(key, |goal| match verdict {
            Ok((true, _)) => goal.accept(),
            // Another server of the same name may be running it.
            Ok((false, _)) if goal.stage == Stage::WaitResult => {}
            Ok((false, _)) => goal.end(Err(GoalError::Rejected(reason::find(body)))),
            // It may have meant yes.
            Err(error) => {
                goal.outcome.get_or_insert(Err(error));
                goal.accept();
                goal.want_cancel();
            }
        });
    }

    fn hear_result(self: &Arc<Self>, key: u64, mut body: Reader<'_>) {
        let ending = match body.read() {
            Ok(wire::status::SUCCEEDED) => Ok(Ending::Succeeded),
            Ok(wire::status::CANCELED) => Ok(Ending::Canceled),
            Ok(wire::status::ABORTED) => Ok(Ending::Aborted),
            Ok(_) => {
                let reason = format!("the server of `{}` no longer knows the goal", self.name);
                return self.change(|state| state.lose(key, reason));
            }
            Err(error) => Err(self.malformed(error)),
        };
        // A server that stops sends a zero, which must not replace a newer branch's velocity.
        let state = lock(&self.state);
        let is_cancelled = state.goals.get(&key).is_some_and(|goal| goal.cancel == Cancel::Sent);
        let last_added = state.last_added;
        drop(state);
        if is_cancelled {
            self.commands.repeat_velocities_after(last_added);
        }
        self.change_goal(key, |goal| {
            goal.end(ending.map(|ending| Ended {
                ending,
                result: body.into(),
                reason: reason::find(body),
            }))
        });
    }

    fn hear_cancel(self: &Arc<Self>, key: u64, mut body: Reader<'_>) {
        let is_refused = match body.read::<CancelResponse>().map_err(|e| self.malformed(e)) {
            // rclpy refuses by leaving the goal out.
            Ok((wire::cancel::ACCEPTED, stopping)) => stopping.is_empty(),
            Ok((code, _)) => code == wire::cancel::REJECTED,
            Err(_) => true,
        };
        self.change_goal(key, |goal| {
            if is_refused && goal.is_live() {
                log::warn!(
                    "the server of `{}` did not agree to cancel goal {}",
                    self.name,
                    goal.id
                );
                goal.cancel = Cancel::Refused;
            }
        });
    }

    fn hear_feedback(self: &Arc<Self>, mut body: Reader<'_>) -> Result<(), cdr::Error> {
        let id: GoalId = body.read()?;
        self.change(|state| {
            if let Some(goal) = state.goals.values_mut().find(|goal| goal.id == id) {
                (goal.feedback, goal.has_news) = (Some(body.into()), true);
            }
        });
        Ok(())
    }

    /// A goal that the server lists was accepted, even if the reply that says so went astray.
    fn hear_status(self: &Arc<Self>, mut body: Reader<'_>) -> Result<(), cdr::Error> {
        let listed: StatusArray = body.read()?;
        self.change(|state| {
            let is_listed = |goal: &&mut Record| listed.iter().any(|((id, _), _)| *id == goal.id);
            state.goals.values_mut().filter(is_listed).for_each(Record::accept);
            // After an outage, a goal can reach its server later than the request to cancel it.
            let running = [wire::status::ACCEPTED, wire::status::EXECUTING];
            for (orphan, is_due) in &mut state.orphans {
                *is_due |=
                    listed.iter().any(|((id, _), status)| id == orphan && running.contains(status));
            }
        });
        Ok(())
    }
}
