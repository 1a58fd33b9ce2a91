//! Puts the nodes of one release into a registry.

use tickwood::{Definition, NodeKind, Registry};

use crate::nodes::Nodes;
use crate::{Stack, nodes, servers};

impl Stack {
    /// Adds the nodes of its release, beside those of [`tickwood_nav2::register`].
    ///
    /// A node that `registry` has already stays, unless it is another stack's. A mission's `FollowPath` stays for the elements that
    /// give it a `path_index`. An element whose ports, literals or model are not those of Nav2's node
    /// is someone else's, and so an unknown node.
    pub fn register(&self, registry: &mut Registry) {
        let mut all = Nodes::new(self);
        servers::add_to(&mut all);
        nodes::add_to(&mut all);
        for (id, mut definition) in all.into_definitions() {
            let namesake = registry.get(id).cloned();
            let is_missions = |it: &Definition| {
                id == "FollowPath"
                    && it.model(id).ports.iter().any(|port| port.name == "path_index")
            };
            if namesake.as_ref().is_none_or(|it| it.is_giving_way() || is_missions(it)) {
                // A recording then names the release, whose controls and decorators a replay needs.
                if matches!(definition.model(id).kind, NodeKind::Control | NodeKind::Decorator) {
                    definition.by_distro(|_, _| Vec::new());
                }
                definition.gives_way(namesake);
                registry.add(id, definition);
            }
        }
    }
}
