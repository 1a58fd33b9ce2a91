//! A node that sends a goal, and is RUNNING until the goal ends. Dropping a goal cancels it.

use std::borrow::Cow;
use std::task::Poll;
use std::time::Duration;

use tickwood::{Context, Error, Json, Leaf, Result, Status, Value};
use tickwood_nav2::Distro;
use tickwood_transport::action::{ActionClient, Ending, Goal, GoalError, Stage};
use tickwood_transport::{Availability, Untyped};

use super::request::{self, Complaints, SERVER_NAME, SERVER_TIMEOUT};
use crate::Layout;
use crate::io::Io;
use crate::nodes::Nodes;
use crate::ports::{Kind, PortRow, When, output};
use crate::topic::Named;

/// The error codes that Lyrical has for every action.
const GOAL_REJECTED: u16 = 1;
const SEND_GOAL_FAILURE: u16 = 2;

/// How long an earlier goal gets to end by itself. Nav2's servers end it when they take the next.
const QUEUE_PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct ActionRow {
    /// Also the name of its type.
    pub(super) id: &'static str,
    pub(super) releases: &'static str,
    pub(super) about: &'static str,
    pub(super) server: &'static str,
    /// The ID of the node that cancels the server's goals.
    pub(super) canceller: Option<&'static str>,
    pub(super) ports: &'static [PortRow],
    /// The releases in which it has the port `error_code_id`.
    pub(super) coded: &'static str,
    /// Its error code, from Kilted on, when the server does not answer.
    pub(super) timeout_code: u16,
    /// Whether changed inputs replace the goal.
    pub(super) resends: bool,
    /// Whether it counts as a recovery.
    pub(super) recovers: bool,
    /// Turns what the inputs give into the goal.
    pub(super) adjust: Option<fn(&mut Json, Distro)>,
    /// Whether the node fails when the server aborts the goal.
    pub(super) abort_fails: fn(&Io, &Context) -> Result<bool>,
}

impl ActionRow {
    pub(super) fn ros_type(&self) -> String {
        format!("nav2_msgs/action/{}", self.id)
    }
}

pub(super) fn add(nodes: &mut Nodes, row: &'static ActionRow) {
    let code = output("error_code_id", Kind::Code, "The server's error code, or 0.");
    let words = output("error_msg", Kind::Text, "The server's words for the error.");
    let errors = [code.only(row.coded).field(""), words.only("kl").field("")];
    let ports = [row.ports, &[SERVER_NAME, SERVER_TIMEOUT], &errors].concat();
    nodes.leaf((row.id, row.releases, row.about, &ports), move |io| {
        let bus = io.stack.bus().clone();
        let reports = io.rows().any(|port| port.written == Some(When::Feedback));
        let open = move |name: &str| match reports {
            true => bus.action_client_as(name, &row.ros_type()),
            false => bus.action_client_without_feedback(name, &row.ros_type()),
        };
        Ok(Node {
            row,
            layouts: io.stack.layouts(&row.ros_type())?,
            client: Named::new(&io, (SERVER_NAME.name, row.server), open)?,
            complaints: Complaints::default(),
            run: None,
            io,
        })
    });
}

struct Node {
    row: &'static ActionRow,
    io: Io,
    /// The goal, the result and the feedback.
    layouts: [Layout; 3],
    client: Named<ActionClient<Untyped>>,
    complaints: Complaints,
    run: Option<Run>,
}

struct Run {
    goal: Goal<Untyped>,
    /// It is cancelled only if its server has not ended it a while after accepting its replacement.
    /// Sooner would stop the robot in between, or make the server warn.
    replaced: Option<Goal<Untyped>>,
    stage: Stage,
    since: Duration,
    /// What the inputs gave, and how often each had been written then.
    inputs: Json,
    writes: Vec<u64>,
}

impl Node {
    /// It copies only for a row that adjusts: a path is large, and comes again with each plan.
    fn adjusted<'a>(&self, inputs: &'a Json) -> Cow<'a, Json> {
        let mut goal = Cow::Borrowed(inputs);
        self.row.adjust.iter().for_each(|adjust| adjust(goal.to_mut(), self.io.distro()));
        goal
    }

    fn send(&mut self, inputs: Json, cx: &Context) -> Result<Run> {
        let body = self.layouts[0].encode(&self.adjusted(&inputs))?;
        let goal = self
            .client
            .get(&self.io, cx)?
            .send_as(&body, cx.node().is_in_clean_up())
            .map_err(Error::other)?;
        let writes = request::fields(&self.io).map(|row| self.io.writes(row.name, cx)).collect();
        Ok(Run { goal, replaced: None, stage: Stage::WaitServer, since: cx.now(), inputs, writes })
    }

    /// The inputs, if they now make another goal. An emptied path does not replace a real one.
    fn changed(&self, run: &mut Run, cx: &Context) -> Result<Option<Json>> {
        let (mut is_changed, mut before) = (false, None);
        for (row, seen) in request::fields(&self.io).zip(&mut run.writes) {
            // A selector writes its name anew in every tick.
            let is_same =
                |it: &Value| matches!(it, Value::Text(it) if run.inputs[row.field] == *it);
            if std::mem::replace(seen, self.io.writes(row.name, cx)) != *seen
                && !self.io.raw(row.name, cx).is_some_and(is_same)
                && let Some(value) = self.io.json(row.name, cx)?
                && value != run.inputs[row.field]
                && !value["poses"].as_array().is_some_and(Vec::is_empty)
            {
                if !std::mem::replace(&mut is_changed, true) {
                    before = self.row.adjust.map(|_| self.adjusted(&run.inputs).into_owned());
                }
                *request::field_mut(&mut run.inputs, row) = value;
            }
        }
        let is_new = is_changed && before.is_none_or(|it| it != *self.adjusted(&run.inputs));
        Ok(is_new.then(|| run.inputs.take()))
    }

    fn set_error(&self, code: u16, words: &str, cx: &mut Context) -> Result<()> {
        self.io.set("error_code_id", cx, code)?;
        self.io.set("error_msg", cx, words.to_owned())
    }

    fn write_ending(&self, ending: Ending, result: &Json, cx: &mut Context) -> Result<()> {
        let [_, no_result, no_feedback] = self.layouts.each_ref().map(Layout::empty);
        for row in self.io.rows() {
            let source = match (row.written, ending) {
                (Some(When::Feedback), _) => no_feedback,
                (Some(_), Ending::Succeeded) | (Some(When::SuccessOrAbort), Ending::Aborted) => {
                    result
                }
                (Some(When::SuccessOrEmpty), _) => no_result,
                _ => continue,
            };
            self.io.set_field(row, cx, source)?;
        }
        let error = if ending == Ending::Aborted { result } else { &Json::Null };
        let code = error["error_code"].as_u64().unwrap_or(0) as u16;
        self.set_error(code, error["error_msg"].as_str().unwrap_or_default(), cx)
    }

    /// Fails without a result. Releases before `since` leave the error ports as they are.
    fn give_up(
        &mut self,
        code: u16,
        since: Distro,
        why: String,
        cx: &mut Context,
    ) -> Result<Status> {
        if self.io.distro() >= since {
            self.set_error(code, &why, cx)?;
        }
        Ok(self.complaints.fail(self.client.name(), why, cx))
    }

    fn poll(&mut self, run: &mut Run, cx: &mut Context) -> Result<Status> {
        let polled = run.goal.poll(cx.waker());
        let reported = || self.io.rows().filter(|row| row.written == Some(When::Feedback));
        if let Some(feedback) = run.goal.take_feedback().filter(|_| reported().next().is_some())
            && let Ok(feedback) = self.layouts[2].decode(feedback.reader())
        {
            reported().try_for_each(|row| self.io.set_field(row, cx, &feedback))?;
        }
        match polled {
            Poll::Pending => self.wait(run, cx),
            Poll::Ready(Ok(ended)) => {
                let result = match self.layouts[1].decode(ended.result.reader()) {
                    Ok(result) => result,
                    Err(why) => {
                        let why = format!("its result is not of this release: {why}");
                        return self.give_up(SEND_GOAL_FAILURE, Distro::Lyrical, why, cx);
                    }
                };
                self.write_ending(ended.ending, &result, cx)?;
                let fails =
                    ended.ending == Ending::Aborted && (self.row.abort_fails)(&self.io, cx)?;
                if fails {
                    let words = result["error_msg"].as_str().unwrap_or_default();
                    let colon = if words.is_empty() { "" } else { ": " };
                    match result["error_code"].as_u64().filter(|&code| code != 0) {
                        Some(code) => {
                            cx.explain(format_args!("aborted with error {code}{colon}{words}"))
                        }
                        None => cx.explain(format_args!("aborted{colon}{words}")),
                    }
                }
                Ok(if fails { Status::Failure } else { Status::Success })
            }
            Poll::Ready(Err(why @ GoalError::Rejected(_))) => {
                self.give_up(GOAL_REJECTED, Distro::Lyrical, why.to_string(), cx)
            }
            Poll::Ready(Err(why)) => {
                self.give_up(SEND_GOAL_FAILURE, Distro::Lyrical, why.to_string(), cx)
            }
        }
    }

    fn wait(&mut self, run: &mut Run, cx: &mut Context) -> Result<Status> {
        let stage = run.goal.stage();
        if stage != run.stage {
            (run.stage, run.since) = (stage, cx.now());
        }
        let (limit, what) = match stage {
            // With a server, the goal is waiting for a cancelled one to end.
            Stage::WaitServer
                if self.client.get(&self.io, cx)?.availability() == Availability::Ready =>
            {
                if cx.poll_until(run.since.saturating_add(QUEUE_PATIENCE)).is_ready() {
                    run.goal.skip_queue();
                }
                return Ok(Status::Running);
            }
            Stage::WaitServer => {
                (self.io.stack.settings().wait_for_service_timeout, "no server appeared")
            }
            Stage::WaitGoal => {
                (request::server_timeout(&self.io, cx)?, "the goal was not acknowledged")
            }
            Stage::WaitResult if self.row.resends => {
                if cx.now().saturating_sub(run.since) >= QUEUE_PATIENCE {
                    run.replaced = None;
                }
                if let Some(inputs) = self.changed(run, cx)? {
                    let old = std::mem::replace(run, self.send(inputs, cx)?);
                    run.replaced = Some(old.goal);
                    // The new goal has no waker until it is polled.
                    cx.wake();
                }
                return Ok(Status::Running);
            }
            _ => return Ok(Status::Running),
        };
        if cx.poll_until(run.since.saturating_add(limit)).is_pending() {
            return Ok(Status::Running);
        }
        self.give_up(self.row.timeout_code, Distro::Kilted, format!("{what} within {limit:?}"), cx)
    }
}

impl Leaf for Node {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let mut run = match self.run.take() {
            Some(run) => run,
            None => match request::read(&self.io, cx)? {
                Ok(inputs) => {
                    if self.row.recovers {
                        request::count_recovery(&self.io, cx)?;
                    }
                    self.send(inputs, cx)?
                }
                Err(port) => {
                    let why = format!("the port `{port}` has no value");
                    return Ok(self.complaints.fail(self.client.name(), why, cx));
                }
            },
        };
        let status = self.poll(&mut run, cx)?;
        self.run = (status == Status::Running).then_some(run);
        Ok(status)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.run = None;
        self.write_ending(Ending::Canceled, &Json::Null, cx)
    }
}
