//! One node of the host's tree, run in a small tree of its own.

use std::sync::Arc;

use tickwood::xml::NodeModel;
use tickwood::{Definition, Error, ErrorKind, NodeKind, Registry, ScopeId, Tree};

use super::host::Host;
use crate::abi;

/// What the nodes of one ID share.
pub(super) struct Kind {
    registry: &'static Registry,
    definition: Definition,
    pub(super) model: NodeModel,
    /// It is about the host's tree, not the small one.
    pub(super) on_tree_halt: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl Kind {
    pub(super) fn of(registry: &'static Registry, id: &str) -> Option<Self> {
        let mut definition = registry.get(id)?.clone();
        let (model, on_tree_halt) = (definition.model(id), definition.take_on_tree_halt());
        Some(Self { registry, definition, model, on_tree_halt })
    }
}

pub(super) struct Hosted {
    kind: &'static Kind,
    name: String,
    /// The indices of the ports that are given.
    given: Vec<usize>,
    pub(super) host: Host,
    /// That of a parent is built at its first tick, which tells how many children it has.
    tree: Option<Tree>,
}

impl Hosted {
    pub(super) fn new(kind: &'static Kind, name: String, given: &[bool]) -> Result<Self, String> {
        let given = (0..given.len()).filter(|&port| given[port]).collect();
        let mut hosted = Self { kind, name, given, host: Host::default(), tree: None };
        let is_parent = matches!(kind.model.kind, NodeKind::Control | NodeKind::Decorator);
        hosted.host.link().is_parent = is_parent;
        hosted.tree = (!is_parent).then(|| hosted.build(0)).transpose()?;
        Ok(hosted)
    }

    fn build(&self, children: usize) -> Result<Tree, String> {
        let NodeModel { id, ports, .. } = &self.kind.model;
        let mut registry = self.kind.registry.clone();
        let (root, child) = (self.host.clone(), self.host.clone());
        registry.add(id, self.kind.definition.clone());
        registry.add("host.Parent", Definition::control(Vec::new(), move |_| root.clone()));
        registry.add("host.Child", Definition::leaf(Vec::new(), move |_| child.clone()));

        let given = self.given.iter().map(|&index| (index, &ports[index]));
        let attributes: String =
            given.clone().map(|(_, port)| format!(r#" {}="{{=}}""#, port.name)).collect();
        let name = self.name.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;");
        let node = format!(
            r#"<{id} name="{name}"{attributes}>{}</{id}>"#,
            "<host.Child/>".repeat(children)
        );
        let xml = format!(
            r#"<root BTCPP_format="4"><BehaviorTree><host.Parent>{node}</host.Parent></BehaviorTree></root>"#
        );
        let blueprint = registry.load_text(&xml).map_err(|faults| {
            faults.into_iter().map(|fault| fault.message).collect::<Vec<_>>().join("; ")
        })?;
        let mut tree = blueprint.try_instantiate().map_err(cause)?.with_clock(self.host.clone());
        tree.observe(self.host.clone());
        let blackboard = tree.blackboard_mut();
        blackboard.keep_journal();
        let ports = given.map(|(index, port)| {
            (index, port.direction, blackboard.entry_id(ScopeId::ROOT, &port.name))
        });
        self.host.link().ports = ports.collect();
        Ok(tree)
    }

    pub(super) fn tick(&mut self) -> Result<u32, String> {
        let tree = match self.tree.take() {
            Some(tree) => tree,
            None => {
                let children = self.host.link().parent().map_or(0, |parent| parent.child_count);
                self.build(children)?
            }
        };
        let tree = self.tree.insert(tree);
        self.host.link().receive(tree.blackboard_mut()).map_err(cause)?;
        let ticked = tree.tick();
        let mut link = self.host.link();
        link.send(tree.blackboard()).map_err(cause)?;
        tree.next_wakeup().inspect(|&time| link.wake_at(time));
        let error = match link.result.take().unwrap_or(ticked) {
            Ok(status) => return Ok(status as u32),
            Err(error) => error,
        };
        if let ErrorKind::Port { cause: why, .. } = error.kind()
            && let ErrorKind::Unset { key, .. } = &**why
            && let Some(port) = self.kind.model.ports.iter().position(|port| port.name == *key)
        {
            // Only the host knows the entry's key. It reports the last port that was read in vain.
            return link.read(port).map(|_| abi::ERROR).map_err(cause);
        }
        Err(cause(error))
    }

    /// Halts the node even if its ports cannot be read.
    pub(super) fn halt(&mut self) -> Result<(), String> {
        let Some(tree) = &mut self.tree else { return Ok(()) };
        let received = self.host.link().receive(tree.blackboard_mut());
        let halted = tree.halt();
        received.and(self.host.link().send(tree.blackboard())).and(halted).map_err(cause)
    }
}

/// The host adds the place.
fn cause(error: Error) -> String {
    error.kind().to_string()
}
