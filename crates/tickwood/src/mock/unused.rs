//! The parts of a mocks file that have no effect, and are likely misspelt.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use super::{Mock, Mocks, selector::Selector};
use crate::{Blueprint, Diagnostic, Document, NodeInfo, Registry, load::is_port};

impl Mocks {
    /// A warning for each key that stands in for no node of `blueprint`, and for each output and
    /// attribute that is no port of its nodes. An ID counts as used if any tree of `document` has it.
    ///
    /// `registry` is as it was before [`Mocks::register`], with the ports of the real nodes.
    pub fn unused(
        &self,
        blueprint: &Blueprint,
        document: &Document,
        registry: &Registry,
    ) -> Vec<Diagnostic> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut warnings = self.unused_keys(blueprint, document);
        warnings.extend(self.unused_outputs(blueprint, document, registry));
        warnings.extend(self.unknown_ports(blueprint, document, registry));
        warnings
    }

    /// A mock takes any attribute, but the node that it stands in for will not.
    fn unknown_ports(
        &self,
        blueprint: &Blueprint,
        document: &Document,
        registry: &Registry,
    ) -> Vec<Diagnostic> {
        let (mut warnings, mut seen) = (Vec::new(), HashSet::new());
        for node in
            blueprint.nodes().filter(|node| node.is_substituted() && seen.insert(node.span()))
        {
            let real = registry.get(node.id()).filter(|real| !real.open);
            let Some(real) = real.filter(|_| document.tree(node.id()).is_none()) else { continue };
            let names = || real.ports.iter().map(|port| port.model.name.as_str());
            let given = node.attributes().iter().filter(|given| is_port(given));
            for stray in given.filter(|given| names().all(|name| name != given.name)) {
                let message = format!("`{}` has no port `{}`", node.id(), stray.name);
                let warning = Diagnostic::warning("unknown-port", message).at(&stray.name_span);
                let warning = warning.suggesting(&stray.name, names());
                // Under a shared name, ports unlike ours are those of another team's node.
                warnings.extend((!real.shared_name || warning.help.is_some()).then_some(warning));
            }
        }
        warnings
    }

    fn unused_keys(&self, blueprint: &Blueprint, document: &Document) -> Vec<Diagnostic> {
        let elements = document.trees().flat_map(|tree| tree.root.walk());
        let ids: BTreeSet<_> = elements.map(|element| element.id.as_str()).collect();
        let selectors = self.mocks.keys();
        let selectors = selectors.chain(self.aliases.iter().map(|(selector, _)| selector));
        let is_used = |selector: &Selector| match selector {
            Selector::Id(id) => ids.contains(id.as_str()),
            Selector::Uid(uid) => blueprint.node(*uid).is_some_and(|node| {
                self.mocks.contains_key(&Selector::Id(node.id().to_owned()))
                    || node.sensor_answers().is_some()
                    || self.mocks.keys().any(|other| other != selector && other.selects(node))
            }),
            _ => blueprint.nodes().any(|node| selector.selects(node)),
        };
        let warning = |selector: &Selector| {
            let message = format!("mock `{selector}` stands in for no node");
            let warning = Diagnostic::warning("unused-mock", message);
            let names = || blueprint.nodes().map(NodeInfo::name);
            match selector {
                Selector::Id(id) if names().any(|name| name == id) => {
                    warning.with_help(format!("to mock a node by its name, write `name:{id}`"))
                }
                Selector::Id(id) => warning.suggesting(id, ids.iter().copied()),
                _ => warning,
            }
        };
        selectors.filter(|selector| !is_used(selector)).map(warning).collect()
    }

    fn unused_outputs(
        &self,
        blueprint: &Blueprint,
        document: &Document,
        registry: &Registry,
    ) -> Vec<Diagnostic> {
        let mut ports = BTreeMap::<*const Mock, BTreeSet<&str>>::new();
        for node in blueprint.nodes().filter(|node| !node.is_pure()) {
            let Some(mock) = self.shared(node) else { continue };
            let real = registry.get(node.id()).into_iter().flat_map(|it| it.ports.iter());
            let models = [document.model(node.id()), document.subtree_model(node.id())];
            let modelled = models.into_iter().flatten().flat_map(|model| &model.ports);
            let declared = real.map(|port| &port.model).chain(modelled);
            let names = ports.entry(Arc::as_ptr(mock)).or_default();
            names.extend(declared.map(|port| port.name.as_str()));
            names.extend(node.ports().map(|port| port.name()));
        }
        let mut warnings = Vec::new();
        for (selector, mock) in &self.mocks {
            let Some(ports) = ports.get(&Arc::as_ptr(mock)) else { continue };
            let by_step = mock.statuses.iter().flat_map(|step| step.outputs.keys());
            let outputs: BTreeSet<_> = by_step.chain(mock.outputs.keys()).collect();
            for output in outputs.into_iter().filter(|output| !ports.contains(output.as_str())) {
                let message = format!("mock `{selector}` writes `{output}`, but has no such port");
                let warning = Diagnostic::warning("unused-output", message);
                warnings.push(warning.suggesting(output, ports.iter().copied()));
            }
        }
        warnings
    }
}
