//! The standard services and topic of a lifecycle node.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use serde::{Deserialize, Serialize};

use super::graph::{self, Edge, Labelled};
use super::{State, Transition};
use crate::{Bus, Error, Guard, Message, Publisher, Qos, Reply, Service};

macro_rules! services {
    ($($name:ident: $request:ty => $response:ty;)*) => {$(
        struct $name;

        impl Service for $name {
            const TYPE: &'static str = concat!("lifecycle_msgs/srv/", stringify!($name));
            type Request = $request;
            type Response = $response;
        }
    )*};
}

services! {
    ChangeState: Labelled => bool;
    GetState: () => Labelled;
    GetAvailableStates: () => Vec<Labelled>;
    GetAvailableTransitions: () => Vec<Edge>;
}

#[derive(Serialize, Deserialize)]
struct TransitionEvent {
    nanoseconds: u64,
    edge: Edge,
}

impl Message for TransitionEvent {
    const TYPE: &'static str = "lifecycle_msgs/msg/TransitionEvent";
}

/// A call of `change_state`, waiting for its answer.
pub struct Request {
    transition: Labelled,
    reply: Reply<bool>,
}

impl Request {
    /// The transition that it asks for, if that is legal in `state`.
    pub fn meaning_in(&self, state: State) -> Option<Transition> {
        self.transition.meaning_in(state)
    }

    /// Says whether the transition was made.
    pub fn answer(self, succeeded: bool) {
        self.reply.send(&succeeded);
    }

    /// Says no, because it is not legal in `state`.
    pub fn refuse(self, state: State) {
        log::warn!("transition {} is refused, as the node is {state}", self.transition);
        self.answer(false);
    }
}

/// The five services and the topic of a lifecycle node, until it is dropped.
pub struct Services {
    bus: Bus,
    /// Lets questions be answered on the transport's thread, even during a long tick.
    state: Arc<AtomicU8>,
    events: Publisher<TransitionEvent>,
    _guards: [Guard; 5],
}

impl Services {
    /// Offers them under `node_name`. `on_request` runs on the transport's thread.
    pub fn offer(
        bus: &Bus,
        node_name: &str,
        state: State,
        on_request: impl Fn(Request) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let name = |service| format!("{node_name}/{service}");
        let state = Arc::new(AtomicU8::new(state as u8));
        let shared = state.clone();
        let current = move || State::ALL[usize::from(shared.load(Ordering::Acquire) - 1)];
        let now = current.clone();
        let events = bus.publisher(&name("transition_event"), Qos::DEFAULT)?;
        let _guards = [
            bus.serve_later::<ChangeState>(&name("change_state"), move |transition, reply| {
                on_request(Request { transition, reply });
            })?,
            bus.serve::<GetState>(&name("get_state"), move |()| now().into())?,
            bus.serve::<GetAvailableStates>(&name("get_available_states"), |()| graph::states())?,
            bus.serve::<GetAvailableTransitions>(&name("get_available_transitions"), move |()| {
                graph::edges_from(current())
            })?,
            bus.serve::<GetAvailableTransitions>(&name("get_transition_graph"), |()| {
                graph::edges()
            })?,
        ];
        Ok(Self { bus: bus.clone(), state, events, _guards })
    }

    /// Tells of a transition that was tried from `start`, and has left the node in `end`.
    pub fn announce(&self, start: State, transition: Transition, end: State) {
        self.state.store(end as u8, Ordering::Release);
        let nanoseconds = self.bus.now().as_nanos().try_into().unwrap_or(u64::MAX);
        for edge in graph::route(start, transition, end == transition.goal()) {
            if let Err(error) = self.events.publish(&TransitionEvent { nanoseconds, edge }) {
                log::warn!("a transition event was not sent: {error}");
            }
        }
    }
}
