//! Stops a robot when a signal comes or a tick stalls, without the help of the tick thread.
//!
//! ```no_run
//! use std::time::Duration;
//! use tickwood_runtime::{Stop, Watchdog};
//!
//! # let (bus, registry) = (tickwood_transport::Bus::local(), tickwood::Registry::new());
//! let stop = Stop::new();
//! stop.on_signals()?;
//! let _watchdog = Watchdog::new(&stop, &bus).start(|_| std::process::exit(1))?;
//!
//! let mut tree = registry.load_file("patrol.xml")?.instantiate();
//! stop.watch(&mut tree);
//! tree.run(Duration::from_millis(10))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod signals;
mod stop;
mod watchdog;

pub use stop::{Cause, Stop};
pub use watchdog::{Watchdog, Watching};
