//! What action and service leaves share: the server's name, the timeouts and the failure report.

use std::task::Poll;
use std::time::Duration;

use tickwood::{
    Binding, Context, Input, OrFail, Outcome, Output, Port, Ports, Result, ScopeId, Setup,
};

use crate::{Bus, Error};

#[derive(Ports)]
struct LinkPorts {
    /// The server to call, if not the usual one.
    server_name: Option<Input<String>>,
    /// How long to wait for a server to appear. Without it, for ever.
    wait_for_service_timeout: Option<Input<Duration>>,
    /// How long to wait for the server's first answer. Without it, for ever.
    server_timeout: Option<Input<Duration>>,
    /// Why the node failed; empty from its start until then.
    failure_reason: Output<String>,
}

pub(super) fn ports() -> Vec<Port> {
    let mark = |port: Port| match port.model().name.as_str() {
        "failure_reason" => port.as_failure_reason(),
        _ => port,
    };
    LinkPorts::ports().into_iter().map(mark).collect()
}

/// How long a node waits for a server before it says so.
const QUIET_WAIT: Duration = Duration::from_secs(5);

type Connect<C> = fn(&Bus, &str, &str) -> Result<C, Error>;

/// A server, as a definition names it.
pub(super) struct Target<C> {
    bus: Bus,
    name: String,
    ros_type: String,
    connect: Connect<C>,
}

impl<C> Target<C> {
    pub(super) fn new(bus: &Bus, name: &str, ros_type: &str, connect: Connect<C>) -> Self {
        Self { bus: bus.clone(), name: name.into(), ros_type: ros_type.into(), connect }
    }

    /// Connects when the tree is built, so that discovery is over by the first tick.
    pub(super) fn link(&self, setup: &mut Setup) -> Link<C> {
        let port = setup.node().ports().find(|port| port.name() == "server_name");
        let name = match port.map(|port| port.binding()) {
            Some(Binding::Literal(name)) => name,
            _ => &self.name,
        };
        let client = (self.connect)(&self.bus, name, &self.ros_type);
        if let Err(error) = &client {
            log::warn!("`{}` cannot call `{name}`: {error}", setup.node().path());
        }
        Link {
            target: Self::new(&self.bus, name, &self.ros_type, self.connect),
            client,
            ports: LinkPorts::bind(setup),
            last_reason: String::new(),
            has_told_of_wait: false,
        }
    }
}

/// One node's connection to its server.
pub(super) struct Link<C> {
    target: Target<C>,
    client: Result<C, Error>,
    ports: LinkPorts,
    last_reason: String,
    has_told_of_wait: bool,
}

/// The timeouts of one run.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    for_server: Option<Duration>,
    pub(super) for_answer: Option<Duration>,
}

impl<C> Link<C> {
    /// Reads the ports at the start of a run.
    pub(super) fn start(&mut self, cx: &mut Context) -> Result<Patience> {
        let Self { target, ports, .. } = self;
        ports.failure_reason.set(cx, String::new())?;
        if let Some(port) = &mut ports.server_name {
            let name = port.get(cx).or_fail()?;
            if *name != target.name {
                target.name.clone_from(name);
                self.client = (target.connect)(&target.bus, name, &target.ros_type);
            }
        }
        Ok(Patience {
            for_server: timeout(
                &mut ports.wait_for_service_timeout,
                "wait_for_service_timeout",
                cx,
            )?,
            for_answer: timeout(&mut ports.server_timeout, "server_timeout", cx)?,
        })
    }

    pub(super) fn client(&self) -> Result<&C> {
        self.client.as_ref().map_err(|error| error.clone().into())
    }

    /// Ends the run in FAILURE. A node that keeps failing in one way warns once.
    pub(super) fn fail(
        &mut self,
        reason: impl ToString,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        let reason = reason.to_string();
        if reason != self.last_reason {
            log::warn!("`{}` failed on `{}`: {reason}", cx.node().path(), self.target.name);
        }
        self.last_reason = reason;
        self.ports.failure_reason.set_from(cx, &self.last_reason)?;
        self.ports.failure_reason.set_at_next_run(cx, String::new());
        Ok(Poll::Ready(Outcome::Failure))
    }

    /// Makes an error in reading the leaf's ports a FAILURE that has a reason.
    pub(super) fn or_fail<T>(&mut self, read: Result<T>, cx: &mut Context) -> Result<T> {
        if let Err(error) = &read {
            let _ = self.fail(error.kind(), cx)?;
        }
        read.or_fail()
    }

    /// Ends the run as its leaf has judged the server's answer.
    pub(super) fn finish(&mut self, outcome: Outcome, cx: &mut Context) -> Result<Poll<Outcome>> {
        if outcome == Outcome::Failure {
            return self.fail("the server reported a failure", cx);
        }
        self.last_reason.clear();
        self.has_told_of_wait = false;
        Ok(Poll::Ready(outcome))
    }

    /// Waits for a server to appear, and does not keep a long wait to itself.
    pub(super) fn seek(
        &mut self,
        since: Duration,
        patience: Patience,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        let is_long = cx.now().saturating_sub(since) >= QUIET_WAIT;
        if is_long && !std::mem::replace(&mut self.has_told_of_wait, true) {
            log::warn!("`{}` is waiting for a server of `{}`", cx.node().path(), self.target.name);
        }
        self.wait(since, patience.for_server, "no server appeared", cx)
    }

    /// Fails, saying that `what` did not happen, once `limit` has passed `since`.
    pub(super) fn wait(
        &mut self,
        since: Duration,
        limit: Option<Duration>,
        what: &str,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        match limit.filter(|limit| cx.poll_until(since.saturating_add(*limit)).is_ready()) {
            Some(limit) => self.fail(format_args!("{what} within {limit:?}"), cx),
            None => Ok(Poll::Pending),
        }
    }
}

/// An optional port's value. One that is given but unreadable means FAILURE.
pub(super) fn optional<T: tickwood::PortValue>(
    port: &mut Option<Input<T>>,
    cx: &Context,
) -> Result<Option<T>> {
    port.as_mut().map(|port| port.get(cx).cloned()).transpose().or_fail()
}

/// As in Nav2 and PlanSys2, a root entry of the port's name stands in for a missing attribute.
fn timeout(
    port: &mut Option<Input<Duration>>,
    key: &str,
    cx: &Context,
) -> Result<Option<Duration>> {
    let is_shared = cx.blackboard().find(ScopeId::ROOT, key).is_some_and(|e| e.value().is_some());
    match optional(port, cx)? {
        None if is_shared => cx.blackboard().get(key).map(Some).or_fail(),
        own => Ok(own),
    }
}
