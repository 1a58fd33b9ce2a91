//! Tests of the public API, over the in-process transport.

mod action;
mod cdr;
mod endpoints;
mod faulty_server;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Wake, Waker};

use tickwood_transport::Action;
use tickwood_transport::msgs::{Float64, Int32};

struct Count;

impl Action for Count {
    const TYPE: &'static str = "demo/action/Count";
    type Goal = Int32;
    type Result = Float64;
    type Feedback = Int32;
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl Wakes {
    fn new() -> (Arc<Self>, Waker) {
        let wakes = Arc::new(Self::default());
        (wakes.clone(), wakes.into())
    }

    fn take(&self) -> usize {
        self.0.swap(0, Ordering::Relaxed)
    }
}
