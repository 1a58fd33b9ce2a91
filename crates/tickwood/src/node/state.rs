//! What nodes remember between ticks.

/// Collects or restores what a node remembers between ticks, so that a tree's state can be saved,
/// compared and brought back.
#[derive(Debug)]
pub struct State {
    complete: bool,
}

impl State {
    /// Says that the node has state that it does not list.
    pub fn unknown(&mut self) {
        self.complete = false;
    }
}
