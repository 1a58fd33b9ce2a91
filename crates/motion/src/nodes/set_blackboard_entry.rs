//! The simplest synchronous action: two inputs, and FAILURE if either cannot be read.

use tickwood::{Action, Context, EntryName, Input, OrFail, Outcome, Ports, Result, State};

#[derive(Ports)]
pub(super) struct SetBlackboardEntry {
    /// The name of the entry to write.
    key: EntryName,
    /// The text to write.
    value: Input<String>,
}

impl Action for SetBlackboardEntry {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let value = self.value.get(cx).or_fail()?;
        self.key.set_from(cx, value).or_fail()?;
        Ok(Outcome::Success)
    }

    /// It remembers nothing between ticks.
    fn state(&mut self, _: &mut State) {}
}
