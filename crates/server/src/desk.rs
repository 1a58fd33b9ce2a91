//! Where goals arrive, wait and end.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::mpsc::Receiver;

use serde_json::json;
use tickwood::{Json, Tree, Value};
use tickwood_nav2_ros::{AnyAction, Layout};
use tickwood_transport::action::{ActionServer, ActiveGoal};

use crate::{End, Handler, Refusal, WhenBusy};

/// Goals past this many are rejected.
pub(crate) const MAX_WAITING: usize = 1024;

pub(crate) struct Action {
    pub(crate) name: String,
    /// The goal, the result and the feedback.
    pub(crate) layouts: [Layout; 3],
    pub(crate) handler: Box<dyn Handler>,
    pub(crate) groot2: Option<SocketAddr>,
    pub(crate) server: ActionServer<AnyAction>,
    /// The goals that come from no client.
    pub(crate) own_goals: Receiver<Json>,
}

impl Action {
    /// Finds what would keep `goal` from starting, short of building its tree, which takes over
    /// the monitors. The tree would start with `entries`.
    fn rehearse(&mut self, goal: &Json, entries: &[(String, Value)]) -> Result<(), Refusal> {
        let mut blackboard = self.handler.load(goal)?.blueprint.blackboard().clone();
        for (key, value) in entries {
            blackboard.set(key, value.clone()).map_err(Refusal::new)?;
        }
        self.handler.rehearse(goal, &mut blackboard)
    }

    /// The result, and how the goal ends with it: in an error, if a field does not fit its type.
    fn result(&mut self, end: &End, tree: Option<&Tree>) -> (Json, End) {
        let (mut fields, layout) = (self.handler.result(end, tree), &self.layouts[1]);
        let Err(why) = layout.encode(&fields) else { return (fields, end.clone()) };
        let unfit = format!("the result does not fit the action's type: {why}").replace('\0', "");
        let error =
            End::Error(if end.is_success() { unfit } else { format!("{end}, and {unfit}") });
        let cause = self.handler.result(&error, None);
        if let Json::Object(fields) = &mut fields {
            fields.extend(cause.as_object().cloned().unwrap_or_default());
            fields.retain(|name, value| layout.encode(&json!({ name: value })).is_ok());
        }
        (fields, error)
    }
}

/// An accepted goal.
pub(crate) struct Goal {
    /// The index of its action.
    pub(crate) action: usize,
    pub(crate) fields: Json,
    pub(crate) handle: ActiveGoal<AnyAction>,
}

impl Goal {
    /// Why it is no longer wanted, if so.
    pub(crate) fn withdrawal(&self) -> Option<End> {
        let end = || if self.handle.is_orphaned() { End::Orphaned } else { End::Canceled };
        self.handle.is_cancel_requested().then(end)
    }

    fn fields_if_of(&self, action: usize) -> Option<&Json> {
        (self.action == action).then_some(&self.fields)
    }
}

#[derive(Default)]
pub(crate) struct Desk {
    /// Declared first, so that their results are sent while the servers exist.
    pub(crate) waiting: VecDeque<Goal>,
    pub(crate) actions: Vec<Action>,
}

impl Desk {
    /// Ends the waiting goals that were withdrawn, and accepts or rejects the new ones.
    pub(crate) fn hear(&mut self, running: Option<&Goal>) {
        for goal in std::mem::take(&mut self.waiting) {
            match goal.withdrawal() {
                Some(end) => self.end(goal, &end, None),
                None => self.waiting.push_back(goal),
            }
        }
        for action in 0..self.actions.len() {
            while let Some(request) = self.actions[action].server.next_request() {
                let fields = self.actions[action].layouts[0].decode(request.goal().reader());
                let fields = fields.map_err(|why| Refusal::new(format!("it is malformed: {why}")));
                match self.admit(action, fields, running) {
                    Ok(fields) => {
                        self.waiting.push_back(Goal { action, fields, handle: request.accept() });
                    }
                    Err(refusal) => request.reject_because(&refusal.reason),
                }
            }
            while let Ok(fields) = self.actions[action].own_goals.try_recv() {
                if let Ok(fields) = self.admit(action, Ok(fields), running) {
                    let handle = self.actions[action].server.accept_own();
                    self.waiting.push_back(Goal { action, fields, handle });
                }
            }
        }
    }

    fn admit(
        &mut self,
        action: usize,
        fields: Result<Json, Refusal>,
        running: Option<&Goal>,
    ) -> Result<Json, Refusal> {
        let Action { name, handler, .. } = &mut self.actions[action];
        let admitted = fields.and_then(|fields| {
            let ahead = running.or(self.waiting.front());
            let rule = ahead.map(|ahead| handler.when_busy(&fields, ahead.fields_if_of(action)));
            if rule == Some(WhenBusy::Reject) {
                return Err(Refusal::new("another goal is under way"));
            } else if self.waiting.len() >= MAX_WAITING {
                return Err(Refusal::new(format!("{MAX_WAITING} goals are waiting already")));
            }
            handler.check(&fields).map(|()| fields)
        });
        admitted.inspect_err(|refusal| log::warn!("`{name}` rejects a goal: {refusal}"))
    }

    /// Holds each waiting goal against the `running` one, and tells whether that must give way.
    pub(crate) fn must_give_way(
        &mut self,
        running: &mut Goal,
        tree: &mut Tree,
        entries: &[(String, Value)],
    ) -> bool {
        let mut gives_way = false;
        for goal in std::mem::take(&mut self.waiting) {
            let action = &mut self.actions[goal.action];
            let rule = match gives_way {
                // It will be held against the goal that runs next.
                true => WhenBusy::Queue,
                false => action.handler.when_busy(&goal.fields, running.fields_if_of(goal.action)),
            };
            match rule {
                WhenBusy::Abort(refusal) => self.end(goal, &End::Refused(refusal), None),
                WhenBusy::TakeOver => match action.handler.take_over(&goal.fields, tree) {
                    Ok(()) => self.end(std::mem::replace(running, goal), &End::Preempted, None),
                    Err(refusal) => self.end(goal, &End::Refused(refusal), None),
                },
                WhenBusy::Preempt if let Err(refusal) = action.rehearse(&goal.fields, entries) => {
                    self.end(goal, &End::Refused(refusal), None);
                }
                // A goal that was accepted can no longer be rejected, so it waits.
                WhenBusy::Preempt | WhenBusy::Queue | WhenBusy::Reject => {
                    gives_way |= rule == WhenBusy::Preempt;
                    self.waiting.push_back(goal);
                }
            }
        }
        gives_way
    }

    /// Ends the waiting goals, and rejects the new ones.
    pub(crate) fn turn_away(&mut self) {
        for goal in std::mem::take(&mut self.waiting) {
            let end = goal.withdrawal().unwrap_or(End::Stopped);
            self.end(goal, &end, None);
        }
        for Action { name, server, own_goals, .. } in &self.actions {
            let reason = "the server is not active";
            let requests = std::iter::from_fn(|| server.next_request());
            let rejected = requests.map(|request| request.reject_because(reason));
            for () in rejected.chain(own_goals.try_iter().map(drop)) {
                log::warn!("`{name}` rejects a goal: {reason}");
            }
        }
    }

    pub(crate) fn end(&mut self, goal: Goal, end: &End, tree: Option<&Tree>) {
        let (action, is_canceled) = (&mut self.actions[goal.action], *end == End::Canceled);
        let (fields, end) = action.result(end, tree);
        let (name, result, handle) = (&action.name, action.layouts[1].with(fields), goal.handle);
        let level = match end {
            End::Error(_) | End::Refused(_) => log::Level::Error,
            End::Orphaned => log::Level::Warn,
            _ => log::Level::Info,
        };
        log::log!(level, "goal {} of `{name}` has ended: {end}", handle.id());
        match end {
            _ if end.is_success() => handle.succeed(&result),
            _ if is_canceled => handle.canceled(&result),
            _ => handle.abort_because(&result, &end.to_string()),
        }
    }

    pub(crate) fn send_feedback(&mut self, goal: &Goal, tree: &Tree) {
        let Action { name, layouts, handler, .. } = &mut self.actions[goal.action];
        if let Some(fields) = handler.feedback(tree)
            && let Err(why) = goal.handle.publish_feedback(&layouts[2].with(fields))
        {
            log::warn!("a feedback of `{name}` was not sent: {why}");
        }
    }
}
