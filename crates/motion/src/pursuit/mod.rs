//! Path following by pure pursuit.

mod controller;
mod judge;
mod predictor;
mod route;
mod stop;

pub use controller::{Abort, Controller, Step};
