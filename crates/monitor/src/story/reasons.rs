//! Keeps the failure reasons in a history within a budget.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use super::event::{Event, What};

#[derive(Debug)]
pub(super) struct Reasons {
    pub(super) bytes: usize,
    budget: usize,
    /// How many events share the text at each address.
    users: HashMap<usize, usize>,
    /// The position before which no reason is remembered.
    oldest: u64,
    forgotten: Arc<String>,
}

fn address(text: &Arc<String>) -> usize {
    Arc::as_ptr(text).addr()
}

fn size(text: &String) -> usize {
    96 + text.capacity()
}

impl Reasons {
    pub(super) fn new(budget: usize) -> Self {
        let forgotten = Arc::new("the reason is no longer remembered".to_owned());
        Self { bytes: 0, budget, users: HashMap::new(), oldest: 0, forgotten }
    }

    /// Makes room for `text` by forgetting the oldest reasons in `events`, which start at `first`.
    pub(super) fn admit(&mut self, text: &Arc<String>, events: &mut VecDeque<Event>, first: u64) {
        *self.users.entry(address(text)).or_insert_with(|| {
            self.bytes += size(text);
            0
        }) += 1;
        self.oldest = self.oldest.max(first);
        while self.bytes > self.budget
            && let Some(event) = events.get_mut((self.oldest - first) as usize)
        {
            self.oldest += 1;
            if let What::Reason(old) = &mut event.what {
                self.release(old);
                *old = Arc::clone(&self.forgotten);
            }
        }
    }

    /// Notes that one event no longer holds `text`.
    pub(super) fn release(&mut self, text: &Arc<String>) {
        if let Entry::Occupied(mut users) = self.users.entry(address(text)) {
            *users.get_mut() -= 1;
            if *users.get() == 0 {
                users.remove();
                self.bytes -= size(text);
            }
        }
    }
}
