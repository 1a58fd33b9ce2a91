//! The story of a run: its transitions and writes in order, each ending linked to its causes.
//!
//! A [`Collector`] notes what a tree does on the tick thread. A [`History`] turns that into events,
//! which the viewer sends to its pages and [`Why`] puts into words.

// Only the viewer reads all of a history.
#![cfg_attr(not(all(feature = "web", feature = "groot2")), allow(dead_code, unused_imports))]

mod causes;
mod collector;
mod event;
mod history;
mod reasons;
mod source;
mod why;

pub(crate) use collector::{Batch, Collector, Mark};
pub(crate) use event::{Event, PAGE, UNKNOWN, Written};
pub(crate) use history::History;
pub(crate) use source::Source;
pub use why::Why;
