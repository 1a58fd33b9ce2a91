//! The node's log messages, on `/rosout`.

use serde::{Deserialize, Serialize};
use tickwood_transport::msgs::Time;
use tickwood_transport::{Bus, Error, Message, Publisher, Qos};

use crate::names::Names;

/// As in ROS 2, a late subscriber still gets the last messages.
const QOS: Qos = Qos::LATCHED.with_depth(1000);

#[derive(Serialize, Deserialize)]
struct Log {
    stamp: Time,
    level: u8,
    name: String,
    msg: String,
    file: String,
    function: String,
    line: u32,
}

impl Message for Log {
    const TYPE: &'static str = "rcl_interfaces/msg/Log";
}

/// Publishes log records under the node's name. Call it from the program's logger.
#[derive(Clone)]
pub struct Rosout {
    publisher: Publisher<Log>,
    bus: Bus,
    name: String,
}

impl Rosout {
    pub(crate) fn new(bus: &Bus, names: &Names) -> Result<Self, Error> {
        let name = names.full_name().trim_start_matches('/').replace('/', ".");
        Ok(Self { publisher: bus.publisher("/rosout", QOS)?, bus: bus.clone(), name })
    }

    /// Publishes an error, a warning or a note. Debugging records, which the network itself
    /// causes, are left out.
    pub fn log(&self, record: &log::Record<'_>) {
        let level = match record.level() {
            log::Level::Error => 40,
            log::Level::Warn => 30,
            log::Level::Info => 20,
            log::Level::Debug | log::Level::Trace => return,
        };
        // After the node has left, there is nobody to tell.
        let _ = self.publisher.publish(&Log {
            stamp: self.bus.now().into(),
            level,
            name: self.name.clone(),
            msg: record.args().to_string(),
            file: record.file().unwrap_or_default().to_owned(),
            function: record.target().to_owned(),
            line: record.line().unwrap_or_default(),
        });
    }
}
