//! A server as a lifecycle node.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use tickwood::{Error, Result};
use tickwood_transport::Bus;
use tickwood_transport::lifecycle::{Bond, Request, Services, State, Transition};

use crate::{Bell, TreeServer};

/// A [`TreeServer`] that exists while its node is configured, and takes goals while it is active.
/// It keeps a bond with `nav2_lifecycle_manager` while it is active.
pub struct LifecycleServer<'a> {
    /// The time between the bond's heartbeats. Zero means no bond.
    pub bond_period: Duration,
    configure: Box<dyn FnMut() -> Result<TreeServer> + 'a>,
    server: Option<TreeServer>,
    state: State,
    bond: Bond,
    bell: Bell,
    requests: Receiver<Request>,
    services: Services,
}

impl<'a> LifecycleServer<'a> {
    /// An unconfigured node. `configure` makes its server, whose options must have this `bell`.
    pub fn new(
        bus: &Bus,
        node_name: &str,
        bell: &Bell,
        configure: impl FnMut() -> Result<TreeServer> + 'a,
    ) -> Result<Self> {
        let ((sender, requests), state, ringing) = (channel(), State::Unconfigured, bell.clone());
        let on_request = move |request| {
            if sender.send(request).is_ok() {
                ringing.ring();
            }
        };
        Ok(Self {
            bond_period: Bond::DEFAULT_PERIOD,
            configure: Box::new(configure),
            server: None,
            state,
            bond: Bond::new(bus, node_name).map_err(Error::other)?,
            bell: bell.clone(),
            requests,
            services: Services::offer(bus, node_name, state, on_request).map_err(Error::other)?,
        })
    }

    /// Makes a transition, as the service `change_state` does. One that fails changes nothing.
    pub fn change_state(&mut self, transition: Transition) -> Result<()> {
        let start = self.state;
        if !start.transitions().contains(&transition) {
            return Err(Error::other(format!("cannot {transition} a node that is {start}")));
        }
        let result = self.work(transition);
        if result.is_ok() {
            self.state = transition.goal();
        }
        match self.state {
            State::Active => self.bond.form(self.bond_period),
            _ => self.bond.sever(),
        }
        self.services.announce(start, transition, self.state);
        result
    }

    fn work(&mut self, transition: Transition) -> Result<()> {
        match (transition, &mut self.server) {
            (Transition::Configure, server) => *server = Some((self.configure)()?),
            (Transition::Activate, Some(server)) => server.activate().map_err(Error::other)?,
            (Transition::Cleanup | Transition::Shutdown, server) => *server = None,
            _ => {}
        }
        Ok(())
    }

    /// Follows requests and runs goals until `must_stop`, which it asks whenever the bell has rung.
    /// It then shuts down.
    pub fn serve_until(&mut self, must_stop: impl Fn() -> bool) {
        loop {
            self.bell.answer();
            if must_stop() {
                // Only a node that is finalized already refuses.
                return drop(self.change_state(Transition::Shutdown));
            }
            let (state, mut next) = (self.state, None);
            let mut is_requested = || {
                next = next_legal(&self.requests, state);
                next.is_some()
            };
            match &mut self.server {
                Some(server) if state == State::Active => {
                    server.serve_until(|| must_stop() || is_requested());
                }
                server => {
                    server.iter_mut().for_each(TreeServer::turn_away);
                    if !is_requested() {
                        self.bell.wait();
                    }
                }
            }
            if let Some((transition, request)) = next {
                let result = self.change_state(transition);
                let result = result.inspect_err(|why| log::error!("cannot {transition}: {why}"));
                request.answer(result.is_ok());
            }
        }
    }
}

/// Refuses the requests before the first that is legal, so that they disturb no goal.
fn next_legal(requests: &Receiver<Request>, state: State) -> Option<(Transition, Request)> {
    requests.try_iter().find_map(|request| match request.meaning_in(state) {
        Some(transition) => Some((transition, request)),
        None => {
            request.refuse(state);
            None
        }
    })
}
