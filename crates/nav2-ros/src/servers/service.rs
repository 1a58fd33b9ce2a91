//! A node that calls a service, and is RUNNING until the answer comes.

use std::task::Poll;
use std::time::Duration;

use serde_json::json;
use tickwood::{Context, Error, Json, Leaf, Result, Status};
use tickwood_transport::msgs::Time;
use tickwood_transport::{Call, Client, Untyped};

use super::request::{self, Complaints, SERVER_NAME, SERVER_TIMEOUT};
use crate::Layout;
use crate::io::Io;
use crate::nodes::Nodes;
use crate::ports::{Kind, PortRow, input};
use crate::topic::Named;

/// For how long after it was asked the answer to a question counts again.
const FRESH: Duration = Duration::from_millis(200);
/// A canceller spares goals as young as this, which the same tick may have sent.
const SPARED: Duration = Duration::from_millis(10);

pub(super) struct ServiceRow {
    pub(super) id: &'static str,
    pub(super) releases: &'static str,
    pub(super) about: &'static str,
    pub(super) ros_type: &'static str,
    /// Empty if the tree must name it.
    pub(super) service: &'static str,
    pub(super) ports: &'static [PortRow],
    /// Whether it changes nothing. Nav2 blocks the tick for such an answer, so trees use these nodes
    /// as guards. Ticked often, ours gives the last answer while it asks again, and is not RUNNING.
    pub(super) is_question: bool,
    /// Turns what the inputs give into the request, and tells whether to send it.
    pub(super) adjust: fn(&mut Json, &Io, &mut Context) -> Result<bool>,
    /// Tells from the request and the response whether the node succeeds, and writes its outputs.
    pub(super) judge: fn(&Json, &Json, &Io, &mut Context) -> Result<bool>,
}

pub(super) const USUAL: ServiceRow = ServiceRow {
    id: "",
    releases: "hjkl",
    about: "",
    ros_type: "",
    service: "",
    ports: &[],
    is_question: false,
    adjust: |_, _, _| Ok(true),
    judge: |_, _, _, _| Ok(true),
};

const CANCEL: ServiceRow = ServiceRow {
    ros_type: "action_msgs/srv/CancelGoal",
    adjust: |request, io, _| {
        let stamp = Time::from(io.stack.bus().now().saturating_sub(SPARED));
        *request = json!({ "goal_info": { "stamp": stamp } });
        Ok(true)
    },
    ..USUAL
};

pub(super) fn add(nodes: &mut Nodes, row: &'static ServiceRow) {
    let name = input("service_name", Kind::Text, "The service's name.").field("");
    let name = if row.service.is_empty() { name.required() } else { name };
    let ports = [row.ports, &[name, SERVER_TIMEOUT]].concat();
    let build = move |io| Node::new(row, io, (name.name, row.service), "");
    nodes.leaf((row.id, row.releases, row.about, &ports), build);
}

pub(super) fn add_canceller(
    nodes: &mut Nodes,
    id: &'static str,
    releases: &'static str,
    action: &'static str,
) {
    let about = "Cancels every goal of that server, whoever has sent it.";
    let build =
        move |io| Node::new(&CANCEL, io, (SERVER_NAME.name, action), "/_action/cancel_goal");
    nodes.leaf((id, releases, about, &[SERVER_NAME, SERVER_TIMEOUT]), build);
}

struct Node {
    row: &'static ServiceRow,
    io: Io,
    /// The request and the response.
    layouts: [Layout; 2],
    client: Named<Client<Untyped>>,
    complaints: Complaints,
    pending: Option<Pending>,
    /// A question, its answer, and when it was asked.
    last: Option<(Json, Json, Duration)>,
}

struct Pending {
    call: Call<Untyped>,
    request: Json,
    started: Duration,
    sent: Option<Duration>,
}

impl Node {
    fn new(
        row: &'static ServiceRow,
        io: Io,
        naming: (&'static str, &'static str),
        suffix: &'static str,
    ) -> Result<Self> {
        let bus = io.stack.bus().clone();
        let open = move |name: &str| bus.client_as(&format!("{name}{suffix}"), row.ros_type);
        let (layouts, client) = (io.stack.layouts(row.ros_type)?, Named::new(&io, naming, open)?);
        let (complaints, pending, last) = Default::default();
        Ok(Self { row, io, layouts, client, complaints, pending, last })
    }

    fn call(&mut self, request: Json, cx: &Context) -> Result<Pending> {
        let body = self.layouts[0].encode(&request)?;
        let call = self.client.get(&self.io, cx)?.call(&body).map_err(Error::other)?;
        Ok(Pending { call, request, started: cx.now(), sent: None })
    }

    /// The response, or why none will come.
    fn poll(&self, it: &mut Pending, cx: &mut Context) -> Result<Poll<Result<Json, String>>> {
        // A question that is asked again must not drive the tick rate.
        let waker = if self.last.is_some() { std::task::Waker::noop() } else { cx.waker() };
        if let Poll::Ready(answer) = it.call.poll(waker) {
            let body = answer.map_err(|why| why.to_string());
            let decode =
                |body: tickwood_transport::cdr::Body| self.layouts[1].decode(body.reader());
            return Ok(Poll::Ready(body.and_then(|it| decode(it).map_err(|why| why.to_string()))));
        }
        let (since, limit, what) = match it.call.is_sent() {
            true => {
                let limit = request::server_timeout(&self.io, cx)?;
                (*it.sent.get_or_insert(cx.now()), limit, "no response came")
            }
            false => (
                it.started,
                self.io.stack.settings().wait_for_service_timeout,
                "no server appeared",
            ),
        };
        let waited = cx.poll_until(since.saturating_add(limit));
        Ok(waited.map(|()| Err(format!("{what} within {limit:?}"))))
    }

    fn judge(&self, request: &Json, response: &Json, cx: &mut Context) -> Result<Status> {
        let succeeds = (self.row.judge)(request, response, &self.io, cx)?;
        Ok(if succeeds { Status::Success } else { Status::Failure })
    }

    /// Makes the call of a new run, or ends the run at once.
    fn start(&mut self, cx: &mut Context) -> Result<Option<Status>> {
        let mut request = match request::read(&self.io, cx)? {
            Ok(request) => request,
            Err(port) => {
                let why = format!("the port `{port}` has no value");
                return Ok(Some(self.complaints.fail(self.client.name(), why, cx)));
            }
        };
        if !(self.row.adjust)(&mut request, &self.io, cx)? {
            return Ok(Some(Status::Failure));
        }
        let now = cx.now();
        let is_fresh =
            |asked: &Json, at: Duration| now.saturating_sub(at) <= FRESH && *asked == request;
        let earlier = self.pending.take().filter(|it| is_fresh(&it.request, it.started));
        self.last = self.last.take().filter(|(asked, _, at)| is_fresh(asked, *at));
        self.pending = Some(earlier.map_or_else(|| self.call(request, cx), Ok)?);
        Ok(None)
    }
}

impl Leaf for Node {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running
            && let Some(status) = self.start(cx)?
        {
            return Ok(status);
        }
        let Some(mut pending) = self.pending.take() else { return Ok(Status::Failure) };
        match self.poll(&mut pending, cx)? {
            Poll::Ready(Ok(response)) => {
                let status = self.judge(&pending.request, &response, cx);
                self.last =
                    self.row.is_question.then_some((pending.request, response, pending.started));
                status
            }
            Poll::Ready(Err(why)) => {
                self.last = None;
                Ok(self.complaints.fail(self.client.name(), why, cx))
            }
            Poll::Pending => {
                self.pending = Some(pending);
                let last = self.last.as_ref();
                last.map_or(Ok(Status::Running), |(asked, answer, _)| self.judge(asked, answer, cx))
            }
        }
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        self.pending = None;
        Ok(())
    }
}
