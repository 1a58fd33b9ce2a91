//! A plugin in Rust: ordinary leaves, and one macro.

use std::task::Poll;
use std::time::Duration;

use tickwood::{Context, Input, Outcome, Output, Ports, Registry, Result, StatefulAction};

#[derive(Ports)]
struct Grip {
    /// What to pick up.
    object: Input<String>,
    /// How long the fingers take to close.
    #[port(default = "300")]
    closing: Input<Duration>,
    /// What the gripper holds afterwards.
    holding: Output<String>,
}

impl StatefulAction for Grip {
    type Run = Duration;

    fn start(&mut self, cx: &mut Context) -> Result<Duration> {
        Ok(cx.now().saturating_add(*self.closing.get(cx)?))
    }

    fn poll(&mut self, closed_at: &mut Duration, cx: &mut Context) -> Result<Poll<Outcome>> {
        if cx.poll_until(*closed_at).is_pending() {
            return Ok(Poll::Pending);
        }
        let object = self.object.get(cx)?.clone();
        self.holding.set(cx, object)?;
        Ok(Poll::Ready(Outcome::Success))
    }

    fn halt(&mut self, _: Duration, cx: &mut Context) -> Result<()> {
        self.holding.set(cx, "nothing".to_owned())
    }
}

fn register(registry: &mut Registry) {
    registry.add_stateful::<Grip>("Grip").description("Picks an object up");
}

tickwood_plugin::export!(register);
