//! The nodes that are clients of Nav2's servers. Each protocol is written once, and a node is a row.

mod action;
mod action_rows;
mod request;
mod service;
mod service_rows;

use tickwood_nav2::Distro;

use crate::layouts::is_among;
use crate::nodes::Nodes;

/// The root entry in which the recoveries count themselves, if it has a value.
pub const RECOVERIES: &str = "number_recoveries";

pub(crate) fn add_to(nodes: &mut Nodes) {
    for row in action_rows::ROWS {
        action::add(nodes, row);
        if let Some(id) = row.canceller {
            service::add_canceller(nodes, id, row.releases, row.server);
        }
    }
    service_rows::ROWS.iter().for_each(|row| service::add(nodes, row));
}

/// The usual name and the type of each action that the nodes of `distro` use.
pub fn action_types(distro: Distro) -> impl Iterator<Item = (&'static str, String)> {
    let rows = action_rows::ROWS.iter().filter(move |row| is_among(distro, row.releases));
    rows.map(|row| (row.server, row.ros_type()))
}
