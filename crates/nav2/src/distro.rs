//! Navigation2's releases, and what each lacks.

use std::fmt;
use std::str::FromStr;

use tickwood::xml::NodeModel;
use tickwood::{Diagnostic, Document, NodeInfo};

/// A release of ROS 2, and so of Navigation2. Later ones compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Distro {
    /// Navigation2 1.1. Iron and the releases before Humble count as this one.
    Humble,
    /// Navigation2 1.3.
    Jazzy,
    /// Navigation2 1.4.
    Kilted,
    /// Navigation2 1.5. Rolling counts as this one.
    Lyrical,
}

/// The nodes that only Lyrical has.
const NEW_NODES: [&str; 2] = ["NonblockingSequence", "PersistentSequence"];
/// The port of `RoundRobin` that only Lyrical has.
pub(crate) const WRAP_AROUND: &str = "wrap_around";

impl Distro {
    /// `model` as this release has it, if it has that node.
    pub fn model(self, mut model: NodeModel) -> Option<NodeModel> {
        let is_old = self < Self::Lyrical;
        if is_old && model.id == "RoundRobin" {
            model.ports.retain(|port| port.name != WRAP_AROUND);
        }
        (!is_old || !NEW_NODES.contains(&model.id.as_str())).then_some(model)
    }

    /// The release that was chosen for `node`, else the one that its file's format tells.
    pub(crate) fn of(node: NodeInfo<'_>) -> Option<Self> {
        Self::chosen(node).or(node.is_v3().then_some(Self::Humble))
    }

    pub(crate) fn chosen(node: NodeInfo<'_>) -> Option<Self> {
        node.distro()?.parse().ok()
    }
}

impl FromStr for Distro {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.trim().to_ascii_lowercase().as_str() {
            "crystal" | "dashing" | "eloquent" | "foxy" | "galactic" | "humble" | "iron" => {
                Ok(Self::Humble)
            }
            "jazzy" => Ok(Self::Jazzy),
            "kilted" => Ok(Self::Kilted),
            "lyrical" | "rolling" => Ok(Self::Lyrical),
            _ => Err("expected humble, jazzy, kilted or lyrical"),
        }
    }
}

impl fmt::Display for Distro {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["humble", "jazzy", "kilted", "lyrical"][*self as usize])
    }
}

pub(crate) fn warning(node: NodeInfo<'_>, message: String) -> Diagnostic {
    Diagnostic::warning("nav2-release", message).at(node.span())
}

/// Warns if `what`, which `node` uses, is newer than the chosen release.
pub(crate) fn too_new(node: NodeInfo<'_>, what: &str) -> Option<Diagnostic> {
    let distro = Distro::chosen(node).filter(|&distro| distro < Distro::Lyrical)?;
    Some(warning(node, format!("Nav2 has no `{what}` in {distro}; here it acts as in lyrical")))
}

pub(crate) fn check_new_nodes(nodes: &[NodeInfo<'_>], _: &Document) -> Vec<Diagnostic> {
    nodes.iter().filter_map(|&node| too_new(node, node.id())).collect()
}
