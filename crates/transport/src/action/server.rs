//! Goals, as their server sees them.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use super::wire::{GoalInfo, Part, Parts, StatusArray, cancel, status};
use super::{GoalId, reason, resumed};
use crate::cdr::{self, Body, Decode, Encode, Reader};
use crate::msgs::Time;
use crate::raw::{self, Responder};
use crate::service::respond;
use crate::{Action, Bus, Error, Guard, Peer, Publisher, Qos, lock, remember};

/// Beyond this many undecided goals, or clients waiting for one result, more are turned away.
const MAX_WAITING: usize = 1024;
/// How many ended goals keep their results, and stay in the status list.
const KEPT_RESULTS: usize = 64;
/// How many older results are kept because nobody has asked for them yet.
const KEPT_UNCLAIMED: usize = 4096;

impl Bus {
    /// Offers the action `name` until the server is dropped.
    pub fn action_server<A: Action<Result: Default>>(
        &self,
        name: &str,
    ) -> Result<ActionServer<A>, Error> {
        self.action_server_as(name, A::TYPE)
    }

    /// The same, with the type's name given at run time.
    pub fn action_server_as<A: Action<Result: Default>>(
        &self,
        name: &str,
        ros_type: &str,
    ) -> Result<ActionServer<A>, Error> {
        self.action_server_with(name, ros_type, &A::Result::default())
    }

    /// The same, with the result of the goals that are dropped or unknown.
    pub fn action_server_with<A: Action>(
        &self,
        name: &str,
        ros_type: &str,
        no_result: &A::Result,
    ) -> Result<ActionServer<A>, Error> {
        let parts = Parts::of(name, ros_type);
        let shared = Arc::new(Shared {
            bus: self.clone(),
            feedback: self.transport.advertise(
                &parts.feedback.name,
                &parts.feedback.ros_type,
                Qos::DEFAULT.unhurried(),
            )?,
            status: self.publisher_as(&parts.status.name, &parts.status.ros_type, Qos::LATCHED)?,
            no_result: cdr::after(&[0], no_result)?,
            state: Mutex::default(),
        });
        let requests = Arc::new(Mutex::new(VecDeque::new()));
        let serve = |part: Part, handle: Handler| {
            let (shared, name) = (shared.clone(), name.to_owned());
            let on_request: raw::OnRequest = Arc::new(move |body, responder, client| {
                if let Err(error) = handle(&shared, body, responder, client) {
                    shared.bus.transport.dropped(&name, &error.to_string());
                }
            });
            self.transport.serve(&part.name, &part.ros_type, on_request)
        };
        let queue = requests.clone();
        let hear_goal =
            move |shared: &Arc<Shared>, mut body: Reader<'_>, responder, client: &Peer| {
                let verdict = Verdict { shared: shared.clone(), responder: Some(responder) };
                let (id, goal) = (body.read()?, A::Goal::decode(body)?);
                let request = GoalRequest { id, goal, client: client.clone(), verdict };
                if lock(&queue).len() < MAX_WAITING {
                    lock(&queue).push_back(request);
                    shared.wake();
                }
                Ok(())
            };
        let _services = [
            serve(parts.cancel_goal, Box::new(Shared::hear_cancel))?,
            serve(parts.get_result, Box::new(Shared::hear_result_request))?,
            serve(parts.send_goal, Box::new(hear_goal))?,
        ];
        Ok(ActionServer { _services, shared, requests })
    }
}

type Handler =
    Box<dyn Fn(&Arc<Shared>, Reader<'_>, Responder, &Peer) -> Result<(), cdr::Error> + Send + Sync>;

/// An action server that is polled, so that it can be stepped on any clock.
pub struct ActionServer<A: Action> {
    _services: [Guard; 3],
    shared: Arc<Shared>,
    requests: Arc<Mutex<VecDeque<GoalRequest<A>>>>,
}

impl<A: Action> ActionServer<A> {
    /// Takes the oldest goal that awaits a decision.
    pub fn next_request(&self) -> Option<GoalRequest<A>> {
        lock(&self.requests).pop_front()
    }

    /// Accepts a goal that came from no client, such as one from a topic. Clients see its status
    /// and feedback, and may cancel it.
    pub fn accept_own(&self) -> ActiveGoal<A> {
        let verdict = Verdict { shared: self.shared.clone(), responder: None };
        verdict.accept(GoalId::random(), Peer::default())
    }

    /// Sets whether a goal goes on once its client is gone. At first it does not.
    pub fn set_outlives_client(&self, outlives_client: bool) {
        lock(&self.shared.state).outlives_client = outlives_client;
    }

    /// Has every later goal, cancel request and lost client wake `waker`.
    pub fn set_waker(&self, waker: &Waker) {
        remember(&mut lock(&self.shared.state).waker, waker);
    }
}

/// A goal that awaits a decision. Dropping it rejects it.
pub struct GoalRequest<A: Action> {
    id: GoalId,
    goal: A::Goal,
    client: Peer,
    verdict: Verdict,
}

impl<A: Action> GoalRequest<A> {
    /// The goal's UUID.
    pub fn id(&self) -> GoalId {
        self.id
    }

    /// The goal message.
    pub fn goal(&self) -> &A::Goal {
        &self.goal
    }

    /// Whether it is its client's first goal after a resume at which one [was running](Bus::cancel_inherited).
    pub fn is_resumed(&self) -> bool {
        resumed::is_marked(self.id)
    }

    /// Says no.
    pub fn reject(self) {}

    /// Says no, and why. Only a client of this crate hears the reason.
    pub fn reject_because(mut self, reason: &str) {
        let Ok(mut reply) = cdr::to_bytes(&(false, Time::default())) else { return };
        reason::append(&mut reply, self.id, reason);
        if let Some(responder) = self.verdict.responder.take() {
            respond(responder, &Body::from(Reader::new(&reply, false)));
        }
    }

    /// Says yes. The goal is executing from now on.
    pub fn accept(self) -> ActiveGoal<A> {
        self.verdict.accept(self.id, self.client)
    }
}

struct Verdict {
    shared: Arc<Shared>,
    responder: Option<Responder>,
}

impl Verdict {
    fn accept<A>(mut self, id: GoalId, client: Peer) -> ActiveGoal<A> {
        let shared = self.shared.clone();
        let info = (id, Time::from(shared.bus.now()));
        let key = {
            let mut state = lock(&shared.state);
            state.last_key += 1;
            let key = state.last_key;
            let (status, waiting) = (status::EXECUTING, Vec::new());
            state.waker.iter().for_each(|waker| client.watch(waker));
            state.running.push(Running {
                key,
                info,
                status,
                is_cancelable: true,
                client,
                is_orphaned: false,
                waiting,
            });
            key
        };
        self.give(true, info.1);
        shared.publish_status();
        ActiveGoal { shared, key, id, action: PhantomData }
    }

    fn give(&mut self, is_accepted: bool, stamp: Time) {
        if let Some(responder) = self.responder.take() {
            respond(responder, &(is_accepted, stamp));
        }
    }
}

impl Drop for Verdict {
    fn drop(&mut self) {
        self.give(false, Time::default());
    }
}

/// An accepted goal. Dropping it aborts it, with the default result.
#[must_use = "dropping a goal aborts it"]
pub struct ActiveGoal<A> {
    shared: Arc<Shared>,
    /// Unlike the ID, which the client chose, it is certain to be unique.
    key: u64,
    id: GoalId,
    action: PhantomData<fn() -> A>,
}

impl<A: Action> ActiveGoal<A> {
    /// The goal's UUID.
    pub fn id(&self) -> GoalId {
        self.id
    }

    /// Whether a client has asked to stop, or the goal [is orphaned](Self::is_orphaned). If so,
    /// stop, and then call [`canceled`](Self::canceled).
    pub fn is_cancel_requested(&self) -> bool {
        let is_canceling = |goal: &mut Running| goal.status == status::CANCELING;
        self.is_orphaned() || lock(&self.shared.state).find(self.key).is_some_and(is_canceling)
    }

    /// Whether the goal's client went without cancelling it, so that nobody is left to stop it.
    pub fn is_orphaned(&self) -> bool {
        let mut state = lock(&self.shared.state);
        let outlives_client = state.outlives_client;
        state.find(self.key).is_some_and(|goal| {
            let is_unattended = goal.client.is_gone() && goal.status == status::EXECUTING;
            goal.is_orphaned |= is_unattended && !outlives_client;
            goal.is_orphaned
        })
    }

    /// Sets whether cancel requests are granted, as they are at first.
    pub fn set_cancelable(&self, is_cancelable: bool) {
        if let Some(goal) = lock(&self.shared.state).find(self.key) {
            goal.is_cancelable = is_cancelable;
        }
    }

    /// Reports progress.
    pub fn publish_feedback(&self, feedback: &A::Feedback) -> Result<(), Error> {
        self.shared.feedback.publish(&cdr::after(&self.id.0, feedback)?)
    }

    /// Ends the goal as reached.
    pub fn succeed(self, result: &A::Result) {
        self.end(status::SUCCEEDED, result, "");
    }

    /// Ends the goal as given up.
    pub fn abort(self, result: &A::Result) {
        self.abort_because(result, "");
    }

    /// Ends the goal as given up, and says why. Only a client of this crate hears the reason.
    pub fn abort_because(self, result: &A::Result, reason: &str) {
        self.end(status::ABORTED, result, reason);
    }

    /// Ends the goal as stopped on request. An orphaned goal, for which none came, is aborted.
    pub fn canceled(self, result: &A::Result) {
        let status = if self.is_orphaned() { status::ABORTED } else { status::CANCELED };
        self.end(status, result, "");
    }

    fn end(self, status: i8, result: &impl Encode, reason: &str) {
        match cdr::after(&[0], result) {
            Ok(mut reply) => {
                reason::append(&mut reply, self.id, reason);
                self.shared.end(self.key, status, &reply);
            }
            Err(error) => {
                log::warn!("goal {} is aborted, as its result is unfit: {error}", self.id)
            }
        }
    }
}

impl<A> Drop for ActiveGoal<A> {
    fn drop(&mut self) {
        self.shared.end(self.key, status::ABORTED, &self.shared.no_result);
    }
}

struct Shared {
    bus: Bus,
    feedback: Box<dyn raw::Publisher>,
    status: Publisher<StatusArray>,
    /// A reply with the unknown status and the default result.
    no_result: Vec<u8>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_key: u64,
    outlives_client: bool,
    /// In the order of their keys.
    running: Vec<Running>,
    /// Each with its status and its reply to a request for the result.
    ended: VecDeque<(GoalInfo, i8, Body)>,
    /// The replies of the ended goals whose results were never asked for.
    unclaimed: VecDeque<(GoalId, Body)>,
    waker: Option<Waker>,
}

struct Running {
    key: u64,
    info: GoalInfo,
    status: i8,
    is_cancelable: bool,
    client: Peer,
    /// It stays so even if the client comes back.
    is_orphaned: bool,
    waiting: Vec<Responder>,
}

impl State {
    fn find(&mut self, key: u64) -> Option<&mut Running> {
        let index = self.running.binary_search_by_key(&key, |goal| goal.key).ok()?;
        self.running.get_mut(index)
    }

    fn reply_of(&self, id: GoalId) -> Option<&Body> {
        self.ended.iter().rfind(|(info, ..)| info.0 == id).map(|(.., reply)| reply)
    }
}

impl Shared {
    fn wake(&self) {
        let waker = lock(&self.state).waker.clone();
        waker.into_iter().for_each(Waker::wake);
    }

    fn publish_status(&self) {
        let state = lock(&self.state);
        let ended = state.ended.iter().map(|(info, status, _)| (*info, *status));
        let all = ended.chain(state.running.iter().map(|goal| (goal.info, goal.status))).collect();
        drop(state);
        if let Err(error) = self.status.publish(&all) {
            log::warn!("the status of goals was not published: {error}");
        }
    }

    fn end(&self, key: u64, status: i8, reply: &[u8]) {
        let mut state = lock(&self.state);
        let Some(goal) = state.running.extract_if(.., |goal| goal.key == key).next() else {
            return;
        };
        let reply = with_status(reply, status);
        if state.ended.len() == KEPT_RESULTS {
            state.ended.pop_front();
        }
        state.ended.push_back((goal.info, status, reply.clone()));
        if goal.waiting.is_empty() {
            if state.unclaimed.len() == KEPT_UNCLAIMED {
                state.unclaimed.pop_front();
            }
            state.unclaimed.push_back((goal.info.0, reply.clone()));
        }
        drop(state);
        self.publish_status();
        goal.waiting.into_iter().for_each(|responder| respond(responder, &reply));
    }

    fn hear_result_request(
        self: &Arc<Self>,
        mut body: Reader<'_>,
        responder: Responder,
        _: &Peer,
    ) -> Result<(), cdr::Error> {
        let id: GoalId = body.read()?;
        let mut state = lock(&self.state);
        let running = state.running.iter_mut().find(|goal| goal.info.0 == id);
        if let Some(goal) = running.filter(|goal| goal.waiting.len() < MAX_WAITING) {
            goal.waiting.push(responder);
            return Ok(());
        }
        let unclaimed = state.unclaimed.iter().rposition(|(ended, _)| *ended == id);
        let unclaimed = unclaimed.and_then(|index| state.unclaimed.remove(index));
        let reply = unclaimed.map(|(_, reply)| reply).or_else(|| state.reply_of(id).cloned());
        drop(state);
        respond(responder, &reply.unwrap_or_else(|| with_status(&self.no_result, status::UNKNOWN)));
        Ok(())
    }

    /// A request names a goal, all goals accepted up to a time, both, or, with neither, all goals.
    fn hear_cancel(
        self: &Arc<Self>,
        mut body: Reader<'_>,
        responder: Responder,
        _: &Peer,
    ) -> Result<(), cdr::Error> {
        let (id, until): GoalInfo = body.read()?;
        let has_time = until != Time::default();
        let is_meant = |goal: &&mut Running| match has_time {
            true => goal.info.0 == id || goal.info.1 <= until,
            false => goal.info.0 == id || id == GoalId::NONE,
        };
        let mut state = lock(&self.state);
        let (mut stopping, mut is_any_refused) = (Vec::new(), false);
        for goal in state.running.iter_mut().filter(is_meant) {
            if goal.is_cancelable {
                goal.status = status::CANCELING;
                stopping.push(goal.info);
            } else {
                is_any_refused = true;
            }
        }
        let code = match () {
            () if !stopping.is_empty() => cancel::ACCEPTED,
            () if is_any_refused => cancel::REJECTED,
            () if id == GoalId::NONE => cancel::ACCEPTED,
            () if state.reply_of(id).is_some() => cancel::TERMINATED,
            () => cancel::UNKNOWN_GOAL,
        };
        drop(state);
        respond(responder, &(code, &stopping));
        if !stopping.is_empty() {
            self.publish_status();
            self.wake();
        }
        Ok(())
    }
}

/// A reply to a request for a result, with its first byte set.
fn with_status(reply: &[u8], status: i8) -> Body {
    Reader::new(&[&status.to_le_bytes(), &reply[1..]].concat(), false).into()
}
