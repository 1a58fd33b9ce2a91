//! What tells a node from others across edits and restarts, in which its number does not last.

use foldhash::HashMap;

use crate::{Blueprint, NodeInfo, guards::Guard, load::is_port};

/// FNV-1a. Checkpoints store it, so it must be the same in every release.
pub(crate) fn digest(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}

impl NodeInfo<'_> {
    /// A digest of its own tag. The order of attributes and an editor's notes do not count.
    pub(crate) fn signature(self) -> u64 {
        let mut attributes: Vec<_> = (self.attributes().iter())
            .filter(|it| {
                is_port(it) || it.name == "_autoremap" || Guard::NAMES.contains(&&*it.name)
            })
            .map(|it| [it.name.as_str(), &it.value])
            .collect();
        attributes.sort_unstable();
        let words = [self.id(), self.name()].into_iter().chain(attributes.into_iter().flatten());
        digest(words.flat_map(|word| word.bytes().chain([0])))
    }

    /// Whether it has no children.
    pub fn is_leaf(self) -> bool {
        self.children().next().is_none()
    }
}

/// Each node's name or ID, with its ordinal if an earlier sibling has the same.
pub(crate) struct Labels(pub(crate) Vec<String>);

impl Labels {
    pub(crate) fn of(blueprint: &Blueprint) -> Self {
        let mut counts = HashMap::<_, u32>::default();
        let label = |node: NodeInfo<'_>, ordinal: u32| match ordinal {
            1 => node.name().to_owned(),
            _ => format!("{}[{ordinal}]", node.name()),
        };
        let labels = blueprint.nodes().map(|node| {
            let count = counts.entry((node.record().parent, node.name())).or_default();
            *count += 1;
            label(node, *count)
        });
        Self(labels.collect())
    }

    /// Such as `round/gate/Fallback/FollowPath[2]`. Only edits along it can change it.
    pub(crate) fn path(&self, node: NodeInfo<'_>) -> String {
        let upwards = std::iter::successors(Some(node), |node| node.parent());
        let mut labels: Vec<_> = upwards.map(|node| self.0[node.uid.index()].as_str()).collect();
        labels.reverse();
        labels.join("/")
    }
}
