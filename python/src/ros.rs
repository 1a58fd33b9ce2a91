//! A ROS 2 node for declared leaves.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use tickwood::Clock;
use tickwood_runtime::{Cause, InterfaceFolders, RosOptions, Stop, Watchdog, Watching};
use tickwood_transport::Bus;

use crate::error::{Error, failure, other};
use crate::keep::lock;
use crate::logging;
use crate::run::seconds;

#[pyclass(frozen, module = "tickwood._native")]
pub(crate) struct RosNode {
    open: Mutex<Option<(Watching, tickwood_ros::Node)>>,
    pub(crate) bus: Bus,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) stop: Stop,
}

impl RosNode {
    /// Refuses to go on with a node that can no longer drive.
    pub(crate) fn check(&self) -> PyResult<()> {
        Err(Error::new_err(match self.stop.cause() {
            Some(Cause::Stall) => "the robot was stopped, because a tick stalled while it moved",
            Some(_) => "the ROS node has lost the network",
            None if lock(&self.open).is_none() => "the ROS node is closed",
            None => return Ok(()),
        }))
    }
}

#[pymethods]
impl RosNode {
    #[new]
    fn new(
        py: Python<'_>,
        name: &str,
        args: Vec<String>,
        interfaces: Vec<PathBuf>,
        stall_limit: Option<f64>,
    ) -> PyResult<Self> {
        logging::start();
        let (mut options, stop) = (RosOptions::default(), Stop::new());
        options.ros_args = Some(args);
        let folders = InterfaceFolders { interfaces };
        let node = py.detach(|| options.join(name, &folders, &stop)).map_err(failure)?;
        let limit = stall_limit.map_or(Ok(Watchdog::DEFAULT_STALL_LIMIT), seconds)?;
        // The process is the user's, so it lives on; the robot has been stopped by then.
        let watching = Watchdog::new(&stop, node.bus()).stall_limit(Some(limit)).start(drop);
        let (bus, clock) = (node.bus().clone(), Arc::new(node.clock()));
        Ok(Self { open: Mutex::new(Some((watching.map_err(other)?, node))), bus, clock, stop })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let open = lock(&self.open).take();
        py.detach(|| drop(open));
        logging::deliver(py)
    }
}
