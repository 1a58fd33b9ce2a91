//! Runs its first child until a service pauses it. The optional others run while it is paused, on
//! pausing, and on resuming.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use tickwood::{Child, Context, Control, Definition, Leaf, Result, Sensor, State, Status};
use tickwood_transport::msgs::{Acknowledgement, Trigger};
use tickwood_transport::{Guard, Reply};

use super::table::Nodes;
use crate::io::Io;
use crate::ports::{Kind, input};
use crate::topic::Named;

const PAUSE: &str = "pause_service_name";
const RESUME: &str = "resume_service_name";
/// Requests wait for a tick. Those past this many are refused.
const MAX_WAITING: usize = 16;

/// Its value is the place of the child that runs in it.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Resumed,
    Paused,
    Pausing,
    Resuming,
}

type Request = (Phase, Reply<Acknowledgement>);

impl Phase {
    const ALL: [Self; 4] = [Self::Resumed, Self::Paused, Self::Pausing, Self::Resuming];
}

struct PauseResume {
    requests: Box<dyn Leaf>,
    phase: Phase,
}

/// Answers the requests. SUCCESS means to pause, FAILURE to resume, and RUNNING to go on. The node
/// halts it after each tick that ends paused.
struct Requests {
    io: Io,
    is_paused: bool,
    requests: Receiver<Request>,
    services: [Named<Guard>; 2],
}

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    nodes.add(("PauseResumeController", "l", "Runs its first child, which two services pause and resume.", &[
        input(PAUSE, Kind::Text, "The `Trigger` service that pauses it.").required(),
        input(RESUME, Kind::Text, "The `Trigger` service that resumes it.").required(),
    ]), |ports, bind| {
        let answers = &[Status::Running, Status::Success, Status::Failure];
        let sensor = Sensor::new(answers, move |setup| Requests::new(bind(setup)?));
        Definition::sensing_control(ports, sensor, |requests| PauseResume { requests, phase: Phase::Resumed })
    }).map(|it| it.children(1..=4));
}

fn answer(reply: Reply<Acknowledgement>, refusal: Option<&str>) {
    let message = refusal.unwrap_or_default().to_owned();
    reply.send(&Acknowledgement { success: refusal.is_none(), message });
}

fn serve(
    io: &Io,
    port: &'static str,
    to: Phase,
    queue: SyncSender<Request>,
) -> Result<Named<Guard>> {
    let bus = io.stack.bus().clone();
    Named::new(io, (port, ""), move |name| {
        let queue = queue.clone();
        bus.serve_later::<Trigger>(name, move |_, reply| {
            use std::sync::mpsc::TrySendError::{Disconnected, Full};
            if let Err(Full((_, reply)) | Disconnected((_, reply))) = queue.try_send((to, reply)) {
                answer(reply, Some("the node is not being ticked"));
            }
        })
    })
}

impl Requests {
    fn new(io: Io) -> Result<Self> {
        let (queue, requests) = sync_channel(MAX_WAITING);
        let pause = serve(&io, PAUSE, Phase::Pausing, queue.clone())?;
        let services = [pause, serve(&io, RESUME, Phase::Resuming, queue)?];
        Ok(Self { io, is_paused: false, requests, services })
    }
}

impl Leaf for Requests {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        self.services.iter_mut().try_for_each(|service| service.get(&self.io, cx).map(drop))?;
        let mut is_paused = std::mem::take(&mut self.is_paused) && cx.status() != Status::Idle;
        let mut order = Status::Running;
        while let Ok((wanted, reply)) = self.requests.try_recv() {
            let refusal = match (wanted, is_paused) {
                (Phase::Pausing, true) => Some("it is paused already"),
                (Phase::Resuming, false) => Some("it is not paused"),
                _ => None,
            };
            if refusal.is_none() {
                order = if wanted == Phase::Pausing { Status::Success } else { Status::Failure };
                is_paused = false;
            }
            answer(reply, refusal);
        }
        Ok(order)
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        self.is_paused = true;
        Ok(())
    }
}

impl Control for PauseResume {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        if cx.status() == Status::Idle {
            self.phase = Phase::Resumed;
        }
        let wanted = match self.requests.tick(cx)? {
            Status::Success => Some(Phase::Pausing),
            Status::Failure if self.phase == Phase::Paused => Some(Phase::Resuming),
            _ => None,
        };
        cx.mark_running();
        if let Some(wanted) = wanted {
            self.phase = wanted;
            Child::halt_all(children, cx)?;
        }
        let status = match children.get_mut(self.phase as usize) {
            Some(child) => child.tick(cx)?,
            None => Status::Success,
        };
        self.phase = match (status, self.phase) {
            (Status::Running, phase) => phase,
            (Status::Failure, _) => return Child::halt_all(children, cx).map(|()| status),
            (_, Phase::Resumed) => return Child::halt_all(children, cx).map(|()| Status::Success),
            (_, Phase::Pausing | Phase::Paused) => Phase::Paused,
            (_, Phase::Resuming) => Phase::Resumed,
        };
        if self.phase == Phase::Paused {
            self.requests.halt(cx)?;
        }
        Ok(Status::Running)
    }

    fn state(&mut self, state: &mut State) {
        let mut place = if state.status() == Status::Idle { 0 } else { self.phase as usize };
        state.field(&mut place);
        self.phase = Phase::ALL.get(place).copied().unwrap_or(Phase::Resumed);
        state.has_no_locals();
    }
}
