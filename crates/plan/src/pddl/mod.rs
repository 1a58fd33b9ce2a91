//! Reads PDDL 2.1. Every error has a position, which `ferroplan`'s syntax tree cannot give.

mod canonical;
mod definition;
mod domain;
mod grounder;
mod names;
mod problem;
mod schema;
mod sexp;
mod task;
mod vocabulary;

pub(crate) use self::canonical::{Canonical, Texts};
pub(crate) use self::grounder::EXPANSION_LIMIT;
pub(crate) use self::names::restore;
pub use self::task::Task;
pub(crate) use self::vocabulary::{Symbol, Vocabulary};
