//! Ticks its child when it starts, while the child is RUNNING, and once a period has passed since
//! the child last succeeded. In between it is RUNNING.

use std::time::Duration;

use tickwood::{Child, Context, Decorator, Ports, Result, Status};

use crate::read_once::ReadOnceOnHumble;

#[derive(Ports)]
#[state(has_no_locals)]
pub(crate) struct RateController {
    /// How often a second the child may succeed.
    #[port(default = 10.0)]
    hz: ReadOnceOnHumble<f64>,
    #[state(until_idle)]
    period: Duration,
    #[state(until_idle, timer)]
    due: Option<Duration>,
}

/// The shortest time that Navigation2 takes for a full period. It measures in single precision,
/// which on a regular tick decides between one tick and the next.
fn period(hz: f64) -> Duration {
    let seconds = 1.0 / hz;
    let is_full = |nanos: u64| f64::from(nanos as f32 / 1e9) >= seconds;
    let (mut short, mut full) =
        ((seconds * 0.999_999e9) as u64, (seconds * 1.000_001e9 + 2.0) as u64);
    if !is_full(full) {
        return Duration::MAX;
    }
    while short < full {
        let middle = short + (full - short) / 2;
        if is_full(middle) { full = middle } else { short = middle + 1 }
    }
    Duration::from_nanos(full)
}

impl Decorator for RateController {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let starts = cx.status() == Status::Idle;
        if starts {
            self.period = period(self.hz.0.try_get(cx)?.map_or(1.0, |hz| *hz));
            self.due = Some(cx.now().saturating_add(self.period));
        }
        cx.mark_running();
        let is_due = self.due.is_none_or(|due| due <= cx.now());
        if !(starts || is_due || child.status() == Status::Running) {
            return Ok(Status::Running);
        }
        let status = child.tick(cx)?;
        if status == Status::Success {
            self.due = Some(cx.now().saturating_add(self.period));
        }
        Ok(status)
    }
}
