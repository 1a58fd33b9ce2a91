//! Why a transition failed.

use std::io;
use std::path::PathBuf;

use crate::{Settings, State, Transition};

/// Why a [`BtAction`](crate::BtAction) did not do as asked. It stays usable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot {transition} an action that is {state}")]
    #[non_exhaustive]
    Illegal { transition: Transition, state: State },
    #[error("cannot tick an action that is {0}")]
    NotActive(State),
    #[error("parameter `{0}` is not set")]
    Unset(&'static str),
    #[error("parameter `rate` must be from {least} to {most} Hz, not {0}", least = Settings::RATES.start(), most = Settings::RATES.end())]
    Rate(f64),
    #[error(transparent)]
    Plugin(#[from] tickwood_plugin::Error),
    #[error(transparent)]
    Load(#[from] tickwood::Diagnostics),
    #[error("a node panicked while the tree was built")]
    Panic,
    #[error(transparent)]
    Entry(#[from] tickwood::Error),
    #[error("cannot make the folder for logs, {}: {cause}", path.display())]
    #[non_exhaustive]
    LogFolder { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Monitor(#[from] tickwood_monitor::Error),
    #[error(transparent)]
    Bus(#[from] tickwood_transport::Error),
}
