//! Runs its first child. When that fails, it runs the second, and if the second succeeds it tries
//! the first again, a limited number of times.

use tickwood::{Child, Context, Control, Ports, Result, Status};

use crate::read_once::ReadOnceOnHumble;

#[derive(Ports)]
#[state(has_no_locals)]
pub(crate) struct RecoveryNode {
    /// How often the second child may run.
    #[port(default = 1)]
    number_of_retries: ReadOnceOnHumble<i32>,
    retries: u32,
    recovering: bool,
    #[state(within_tick)]
    allowed: u32,
}

impl Control for RecoveryNode {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        // Navigation2 falls back on one retry when the port is unset or negative.
        let allowed =
            self.number_of_retries.0.try_get(cx)?.and_then(|&count| count.try_into().ok());
        self.allowed = allowed.unwrap_or(1);
        cx.mark_running();
        let result = loop {
            if self.retries > self.allowed {
                break Status::Failure;
            }
            let child = &mut children[usize::from(self.recovering)];
            match (self.recovering, child.tick(cx)?) {
                (_, Status::Running) => return Ok(Status::Running),
                (false, Status::Failure) if self.retries < self.allowed => {}
                (true, Status::Success) => self.retries += 1,
                // A skipped recovery fails the node, and the retries so far still count.
                (true, Status::Skipped) => {
                    self.recovering = false;
                    return child.halt(cx).map(|()| Status::Failure);
                }
                (_, status) => break status,
            }
            self.recovering = !self.recovering;
            child.halt(cx)?;
        };
        self.halt(children, cx)?;
        Child::halt_all(children, cx)?;
        Ok(result)
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        (self.retries, self.recovering) = (0, false);
        Ok(())
    }
}
