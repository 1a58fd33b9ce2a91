//! The service-client leaf.

use std::task::Poll;
use std::time::Duration;

use tickwood::{Context, Definition, Outcome, Port, Ports, Result, Setup, StatefulAction};
use tickwood_transport::{Bus, Call, Client, Service};

use crate::link::{self, Link, Patience};

/// Maps a node's ports to a request, and the response to its ports.
///
/// The node is RUNNING until the response comes. A halt neither withdraws nor reverts a request
/// that was sent; one that still waited for its server is never sent.
pub trait ServiceLeaf: Send + 'static {
    /// The service's type.
    type Service: Service;

    /// Makes the request, when the node starts. An error, such as an unreadable port, is FAILURE.
    fn request(&mut self, cx: &mut Context) -> Result<<Self::Service as Service>::Request>;

    /// Judges the response.
    fn response(
        &mut self,
        response: <Self::Service as Service>::Response,
        cx: &mut Context,
    ) -> Result<Outcome>;

    /// The server's own words for a failure, from the response that the leaf has just got. They go to
    /// the port `failure_reason`.
    fn failure_reason(&mut self) -> Option<String> {
        None
    }
}

/// A node that calls the service `name`.
pub fn service<L: ServiceLeaf + Ports>(bus: &Bus, name: &str) -> Definition {
    service_as(bus, name, L::Service::TYPE, L::ports(), L::bind)
}

/// Like [`service()`], with the type's name, the ports and the leaf given at run time.
pub fn service_as<L: ServiceLeaf>(
    bus: &Bus,
    name: &str,
    ros_type: &str,
    mut ports: Vec<Port>,
    build: impl Fn(&mut Setup) -> L + Send + Sync + 'static,
) -> Definition {
    let (bus, ros_type) = (bus.clone(), ros_type.to_owned());
    let open = move |name: &str| bus.client_as(name, &ros_type);
    let link = link::declare(name, "service_name", &mut ports, open);
    Definition::stateful(ports, move |setup| Node { leaf: build(setup), link: link(setup) })
}

struct Node<L: ServiceLeaf> {
    leaf: L,
    link: Link<Client<L::Service>>,
}

struct Run<S: Service> {
    call: Call<S>,
    started: Duration,
    sent: Option<Duration>,
    patience: Patience,
}

impl<L: ServiceLeaf> StatefulAction for Node<L> {
    type Run = Run<L::Service>;

    fn start(&mut self, cx: &mut Context) -> Result<Self::Run> {
        let patience = self.link.start(cx)?;
        let request = self.link.or_fail(self.leaf.request(cx), cx)?;
        let call = self.link.client()?.call(&request)?;
        Ok(Run { call, started: cx.now(), sent: None, patience })
    }

    fn poll(&mut self, run: &mut Self::Run, cx: &mut Context) -> Result<Poll<Outcome>> {
        match run.call.poll(cx.waker()) {
            Poll::Ready(Ok(response)) => {
                let outcome = self.leaf.response(response, cx)?;
                self.link.finish(outcome, self.leaf.failure_reason(), cx)
            }
            Poll::Ready(Err(error)) => self.link.fail(error, cx),
            Poll::Pending if run.call.is_sent() => {
                let sent = *run.sent.get_or_insert(cx.now());
                self.link.wait(sent, run.patience.for_answer, "no response came", cx)
            }
            Poll::Pending => self.link.seek(run.started, run.patience, cx),
        }
    }
}
