//! What action and service leaves share: the timeouts and the failure report.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tickwood::{Context, Input, OrFail, Outcome, Output, Port, PortValue, Ports, Result, Setup};

use crate::endpoint::{Endpoint, Open, Target};

#[derive(Ports)]
struct LinkPorts {
    /// How long to wait for a server to appear. Without it, for ever.
    wait_for_service_timeout: Option<Input<Duration>>,
    /// How long to wait for the server's first answer. Without it, for ever.
    server_timeout: Option<Input<Duration>>,
    /// Why the node failed; empty from its start until then.
    failure_reason: Output<String>,
}

/// Adds a link's ports to a leaf's `ports`, and returns what links each node to the server `name`,
/// or to the one that `server_name` or the port `naming` gives.
pub(crate) fn declare<C, F>(
    name: &str,
    naming: &'static str,
    ports: &mut Vec<Port>,
    open: F,
) -> impl Fn(&mut Setup) -> Link<C> + Send + Sync + use<C, F>
where
    F: Fn(&str) -> Result<C, tickwood_transport::Error> + Send + Sync + 'static,
{
    let target = Target::new(name, &["server_name", naming], ports);
    let mark = |port: Port| match port.model().name.as_str() {
        "failure_reason" => port.as_failure_reason(),
        _ => port,
    };
    ports.extend(LinkPorts::ports().into_iter().map(mark));
    let open: Open<C> = Arc::new(open);
    move |setup| Link::new(target.open(setup, open.clone()), setup)
}

/// How long a node waits for a server or a publisher before it says so.
pub(crate) const QUIET_WAIT: Duration = Duration::from_secs(5);

/// One node's connection to its server.
pub(crate) struct Link<C> {
    server: Endpoint<C>,
    ports: LinkPorts,
    last_reason: String,
    has_told_of_wait: bool,
}

/// The timeouts of one run.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    for_server: Option<Duration>,
    pub(crate) for_answer: Option<Duration>,
}

impl<C> Link<C> {
    fn new(server: Endpoint<C>, setup: &mut Setup) -> Self {
        let ports = LinkPorts::bind(setup);
        Self { server, ports, last_reason: String::new(), has_told_of_wait: false }
    }

    /// Reads the ports at the start of a run.
    pub(crate) fn start(&mut self, cx: &mut Context) -> Result<Patience> {
        self.ports.failure_reason.set(cx, String::new())?;
        let patience = self.server.update(cx).and_then(|()| self.patience(cx));
        self.or_fail(patience, cx)
    }

    fn patience(&mut self, cx: &Context) -> Result<Patience> {
        let ports = &mut self.ports;
        Ok(Patience {
            for_server: timeout(
                &mut ports.wait_for_service_timeout,
                "wait_for_service_timeout",
                cx,
            )?,
            for_answer: timeout(&mut ports.server_timeout, "server_timeout", cx)?,
        })
    }

    pub(crate) fn client(&self) -> Result<&C> {
        self.server.get()
    }

    /// Ends the run in FAILURE. A node that keeps failing in one way warns once.
    pub(crate) fn fail(
        &mut self,
        reason: impl ToString,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        let reason = reason.to_string();
        if reason != self.last_reason {
            log::warn!("`{}` failed on `{}`: {reason}", cx.node().path(), self.server.name());
        }
        cx.explain(&reason);
        self.last_reason = reason;
        self.ports.failure_reason.set_from(cx, &self.last_reason)?;
        self.ports.failure_reason.set_at_next_run(cx, String::new());
        Ok(Poll::Ready(Outcome::Failure))
    }

    /// Makes an error in reading the leaf's ports a FAILURE that has a reason.
    pub(crate) fn or_fail<T>(&mut self, read: Result<T>, cx: &mut Context) -> Result<T> {
        if let Err(error) = &read {
            let _ = self.fail(error.kind(), cx)?;
        }
        read.or_fail()
    }

    /// Ends the run as its leaf has judged the server's answer.
    pub(crate) fn finish(
        &mut self,
        outcome: Outcome,
        reason: Option<String>,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        if outcome == Outcome::Failure {
            return self.fail(reason.as_deref().unwrap_or("the server reported a failure"), cx);
        }
        self.last_reason.clear();
        self.has_told_of_wait = false;
        Ok(Poll::Ready(outcome))
    }

    /// Waits for a server to appear, and does not keep a long wait to itself.
    pub(crate) fn seek(
        &mut self,
        since: Duration,
        patience: Patience,
        cx: &mut Context,
    ) -> Result<Poll<Outcome>> {
        let is_long = cx.now().saturating_sub(since) >= QUIET_WAIT;
        if is_long && !std::mem::replace(&mut self.has_told_of_wait, true) {
            log::warn!(
                "`{}` is waiting for a server of `{}`",
                cx.node().path(),
                self.server.name()
            );
        }
        self.wait(since, patience.for_server, "no server appeared", cx)
    }

    /// Fails, saying that `what` did not happen, once `limit` has passed `since`.
    pub(crate) fn wait(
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
pub(crate) fn optional<T: PortValue>(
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
    optional(port, cx)?.map_or_else(|| cx.blackboard().timeout(key), |own| Ok(Some(own)))
}
