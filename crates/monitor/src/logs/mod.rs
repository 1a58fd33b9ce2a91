//! Loggers, their formats, and reading logs back.

mod btlog;
mod file;
mod logger;
mod read;
#[cfg(feature = "sqlite")]
mod sqlite;
mod text;
mod trace;

pub use file::LogFile;
pub use logger::{AttachedLog, Logger};
