//! Path following by pure pursuit.

mod bookmarks;
mod controller;
mod course;
mod judge;
mod predictor;
mod route;
mod server;
mod stop;
mod watchdog;

pub use bookmarks::PathProgress;
pub use controller::{Abort, Controller, Step};
pub use server::{GoalEnd, GoalReport, PursuitServer};
