//! PlanSys2's parameters of a BT action.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use tickwood::Value;
use tickwood_transport::lifecycle::Bond;

/// The parameters of a [`BtAction`](crate::BtAction), under PlanSys2's names.
///
/// Those of logs and Groot2 are read at each activation, and the others when it is configured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The PDDL action to perform.
    pub action_name: String,
    /// The tree. The file itself is read anew for each activation.
    pub bt_xml_file: PathBuf,
    /// A folder whose files may hold its subtrees. Not in PlanSys2.
    pub bt_folder: Option<PathBuf>,
    /// Libraries of leaves, each a name (`dock` for `libdock.so`) or a path.
    pub plugins: Vec<String>,
    /// The arguments that a request must have, by position. An empty one matches any.
    pub specialized_arguments: Vec<String>,
    /// Ticks per second, within [`Settings::RATES`].
    pub rate: f64,
    /// Whether each activation writes a `.btlog` file.
    pub bt_file_logging: bool,
    /// Whether each activation writes a Chrome trace.
    pub bt_minitrace_logging: bool,
    /// The folder that holds a folder of logs for each node. Not in PlanSys2.
    pub bt_log_directory: PathBuf,
    /// Whether to serve Groot2 while active.
    pub enable_groot_monitoring: bool,
    /// Groot2's port; it takes the next one too. `None` disables it.
    pub server_port: Option<u16>,
    /// The address at which Groot2 is served. Not in PlanSys2, which serves all.
    pub server_address: IpAddr,
    /// How long ROS leaves wait for an answer.
    pub server_timeout: Duration,
    /// How long ROS leaves wait for a server to appear.
    pub wait_for_service_timeout: Duration,
    /// Whether a step is halted when the executor that ordered it is gone. Not in PlanSys2.
    pub halt_on_executor_loss: bool,
    /// The time between the heartbeats of the bond with a lifecycle manager. Zero means no bond.
    /// Not in PlanSys2.
    pub bond_heartbeat_period: Duration,
    /// What the blackboard starts with. Not in PlanSys2, whose leaves read the node's parameters.
    pub entries: Vec<(String, Value)>,
}

impl Settings {
    /// The rates that are accepted.
    pub const RATES: RangeInclusive<f64> = 0.001..=10_000.0;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            action_name: String::new(),
            bt_xml_file: PathBuf::new(),
            bt_folder: None,
            plugins: Vec::new(),
            specialized_arguments: Vec::new(),
            rate: 5.0,
            bt_file_logging: false,
            bt_minitrace_logging: false,
            bt_log_directory: std::env::temp_dir(),
            enable_groot_monitoring: false,
            server_port: None,
            server_address: Ipv4Addr::LOCALHOST.into(),
            server_timeout: Duration::from_secs(5),
            wait_for_service_timeout: Duration::from_secs(1),
            halt_on_executor_loss: true,
            bond_heartbeat_period: Bond::DEFAULT_PERIOD,
            entries: Vec::new(),
        }
    }
}
