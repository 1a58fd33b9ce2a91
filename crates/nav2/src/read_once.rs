//! Humble reads the ports of `RecoveryNode` and `RateController` only when it builds the tree, so
//! what the tree itself writes there has no effect.

use tickwood::{
    Binding, Diagnostic, Direction, Document, EntryId, Input, NodeInfo, Port, PortField, PortValue,
    Script, Setup,
};

use crate::distro::{Distro, warning};

/// An input that, on Humble, does not see the tree's writes. An entry that only the program writes
/// stays live, since here a program fills the blackboard only after the tree is built.
pub(crate) struct ReadOnceOnHumble<T>(pub(crate) Input<T>);

impl<T: PortValue> PortField for ReadOnceOnHumble<T> {
    fn port(name: &str) -> Port {
        Input::<T>::port(name)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        let (mut port, node) = (Input::bind(setup, name), setup.node());
        if let Some(entry) = port.entry().filter(|_| Distro::of(node) == Some(Distro::Humble)) {
            let blackboard = setup.blackboard_mut();
            let is_set = blackboard.entry(entry).is_some_and(|it| it.value().is_some());
            if is_set || is_written(node, entry) {
                port.freeze(blackboard);
            }
        }
        Self(port)
    }
}

pub(crate) fn check(nodes: &[NodeInfo<'_>], _: &Document) -> Vec<Diagnostic> {
    let check = |&node: &NodeInfo<'_>| {
        let port = node.ports().next().filter(|_| Distro::of(node) == Some(Distro::Humble))?;
        let Binding::Entry(entry) = port.binding() else { return None };
        is_written(node, entry).then(|| {
            let message = format!(
                "humble reads `{}` when it builds the tree, so what the tree writes has no effect",
                port.name()
            );
            warning(node, message).with_help("give the port a number")
        })
    };
    nodes.iter().filter_map(check).collect()
}

/// Whether any node of `node`'s tree may write `entry`.
fn is_written(node: NodeInfo<'_>, entry: EntryId) -> bool {
    let writes = |script: &Script| script.writes().iter().any(|&(target, _)| target == entry);
    let mut pending = Vec::from_iter(std::iter::successors(Some(node), |it| it.parent()).last());
    let mut nodes =
        std::iter::from_fn(|| pending.pop().inspect(|it| pending.extend(it.children())));
    nodes.any(|node| {
        node.conditions().any(|(_, script)| writes(script))
            || node.ports().any(|port| match port.binding() {
                Binding::Entry(bound) => bound == entry && port.direction() != Direction::Input,
                Binding::Script(script) => writes(script),
                _ => false,
            })
    })
}
