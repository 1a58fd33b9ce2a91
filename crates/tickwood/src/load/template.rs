//! Finds what each element means, and checks it against that.

use std::sync::Arc;

use foldhash::HashMap;
use tickwood_xml::{Attribute, Element, Severity};

use super::argument::key_in;
use crate::{
    Definition, Diagnostic, Diagnostics, Direction, Document, NodeKind, Port, Registry, Value,
    builtin::{blackboard_check, subtree},
    guards::Guard,
    script::Parsed,
    structure::{Remapping, Template},
};

pub(super) struct Reader<'a> {
    pub(super) registry: &'a Registry,
    pub(super) document: &'a Document,
    lenient: bool,
    pub(super) findings: Diagnostics,
    definitions: HashMap<&'a str, Arc<Definition>>,
    subtree: Arc<Definition>,
    /// Equal texts share one parse. Keys of its own would leave scattered holes in the heap, which
    /// nodes would then fill.
    pub(super) scripts: HashMap<Arc<str>, Arc<Parsed>>,
}

/// Whether an attribute gives a port, rather than a name, a condition or an editor's note.
pub(crate) fn is_port(attribute: &Attribute) -> bool {
    !attribute.name.starts_with('_') && !["name", "ID"].contains(&attribute.name.as_str())
}

fn declares(ports: &[Port], name: &str) -> bool {
    ports.iter().any(|port| port.model.name == name)
}

impl<'a> Reader<'a> {
    pub(super) fn new(registry: &'a Registry, document: &'a Document, lenient: bool) -> Self {
        Self {
            registry,
            document,
            lenient,
            findings: Diagnostics::default(),
            definitions: HashMap::default(),
            subtree: Arc::new(subtree::definition()),
            scripts: HashMap::default(),
        }
    }

    pub(super) fn definition(&mut self, element: &'a Element) -> Arc<Definition> {
        let definition = match element.kind {
            Some(NodeKind::SubTree) => self.subtree(element),
            _ => self.registered(element),
        };
        self.check_children(element, &definition);
        definition
    }

    pub(super) fn template(&mut self, element: &Element, definition: &Definition) -> Template {
        let ports = self.ports(element, definition);
        let arguments = ports.iter().map(|port| self.argument(element, port)).collect();
        Template {
            id: element.id.clone(),
            name: element.attribute("name").map(|name| name.value.clone()),
            kind: definition.kind,
            span: element.span.clone(),
            is_v3: element.is_v3,
            distro: self.registry.distro.clone().filter(|_| definition.is_by_distro()),
            attributes: element.attributes.as_slice().into(),
            guards: self.guards(element),
            properties: definition.properties,
            remapping: match definition.kind {
                NodeKind::SubTree => self.remapping(element),
                _ => Remapping::default(),
            },
            ports,
            arguments,
        }
    }

    fn subtree(&mut self, element: &Element) -> Arc<Definition> {
        if self.document.tree(&element.id).is_some() {
            self.check_remaps(element);
            return Arc::clone(&self.subtree);
        }
        let trees = self.document.trees().take(self.candidates_to_suggest());
        let finding =
            Diagnostic::error("unknown-subtree", format!("there is no tree `{}`", element.id))
                .with_help(
                    "if it lives in another file, `<include>` that, or name the whole folder",
                )
                .suggesting(&element.id, trees.map(|tree| tree.id.as_str()));
        self.unknown(element, finding)
    }

    /// Bounded, so that many missing names among many known ones do not take quadratic time.
    fn candidates_to_suggest(&self) -> usize {
        if self.findings.len() < 200 { 500 } else { 0 }
    }

    fn registered(&mut self, element: &'a Element) -> Arc<Definition> {
        let id = element.id.as_str();
        let Some(definition) = self.registry.get(id) else {
            if let Some(check) = blackboard_check::definition(id).filter(|_| element.is_v3) {
                return Arc::new(check);
            }
            let finding =
                Diagnostic::error("unknown-node", format!("`{id}` is not a registered node"));
            let ids = self.registry.ids().take(self.candidates_to_suggest());
            return self.unknown(element, finding.suggesting(id, ids));
        };
        if let Some(misfit) = misfit(element, definition, self.document) {
            let fits = |other: &Arc<_>| self::misfit(element, other, self.document).is_none();
            let namesake = definition.namesake.clone().filter(fits);
            return namesake.unwrap_or_else(|| self.unknown(element, misfit));
        }
        Arc::clone(self.definitions.entry(id).or_insert_with(|| Arc::new(definition.clone())))
    }

    fn unknown(&mut self, element: &Element, mut finding: Diagnostic) -> Arc<Definition> {
        if self.lenient {
            finding.severity = Severity::Warning;
        }
        self.findings.push(finding.at(&element.span));
        let is_subtree = element.kind == Some(NodeKind::SubTree);
        let model = if is_subtree {
            self.document.subtree_model(&element.id)
        } else {
            self.document.model(&element.id)
        };
        let stated = element.kind.or(model.map(|model| model.kind));
        let kind = match (element.children.len(), stated) {
            (0, Some(kind @ (NodeKind::Condition | NodeKind::SubTree))) => kind,
            (0, _) => NodeKind::Action,
            (1, Some(NodeKind::Control)) | (2.., _) => NodeKind::Control,
            (1, _) => NodeKind::Decorator,
        };
        let ports = model.into_iter().flat_map(|model| &model.ports).map(Port::from_model);
        Arc::new(Definition::placeholder(kind, ports.collect()))
    }

    fn check_children(&mut self, element: &Element, definition: &Definition) {
        let allowed =
            if element.kind == Some(NodeKind::SubTree) { &(0..=0) } else { &definition.children };
        let count = element.children.len();
        if allowed.contains(&count) {
            return;
        }
        let wanted = match (*allowed.start(), *allowed.end()) {
            (0, 0) => "no children".to_owned(),
            (1, 1) => "one child".to_owned(),
            (1, usize::MAX) => "at least one child".to_owned(),
            (least, usize::MAX) => format!("at least {least} children"),
            (least, most) if least == most => format!("{least} children"),
            (least, most) => format!("{least} to {most} children"),
        };
        let message = format!("`{}` takes {wanted}, but has {count}", element.id);
        self.findings.push(Diagnostic::error("child-count", message).at(&element.span));
    }

    fn ports(&mut self, element: &Element, definition: &Definition) -> Arc<[Port]> {
        let declared = &definition.ports;
        let mut gained = Vec::new();
        let given = element
            .attributes
            .iter()
            .filter(|_| definition.kind != NodeKind::SubTree || !definition.properties.known);
        for attribute in
            given.filter(|attribute| is_port(attribute) && !declares(declared, &attribute.name))
        {
            let name = &attribute.name;
            let finding = if !definition.open {
                Diagnostic::error("unknown-port", format!("`{}` has no port `{name}`", element.id))
            } else {
                gained.push(Port {
                    required: false,
                    advisory: true,
                    ..Port::typed::<Value>(name, Direction::InOut)
                });
                if self.document.model(&element.id).is_none_or(|model| model.port(name).is_some()) {
                    continue;
                }
                Diagnostic::warning(
                    "model-mismatch",
                    format!("the model of `{}` has no port `{name}`", element.id),
                )
            };
            let names = declared.iter().map(|port| port.model.name.as_str());
            self.findings.push(finding.at(&attribute.name_span).suggesting(name, names));
        }
        if gained.is_empty() {
            Arc::clone(declared)
        } else {
            declared.iter().cloned().chain(gained).collect()
        }
    }

    fn guards(&mut self, element: &Element) -> Box<[(usize, Arc<Parsed>)]> {
        let mut guards = Vec::new();
        for attribute in
            element.attributes.iter().filter(|attribute| attribute.name.starts_with('_'))
        {
            let name = attribute.name.as_str();
            match Guard::NAMES.iter().position(|&guard| guard == name) {
                // Groot2 saves a condition that was cleared as an empty attribute.
                Some(_) if attribute.value.trim().is_empty() => {}
                None if name == "_autoremap" => {}
                Some(index) => guards.extend(
                    self.script(&attribute.value, &attribute.value_span)
                        .map(|script| (index, script)),
                ),
                None => {
                    let finding = Diagnostic::warning(
                        "ignored-attribute",
                        format!("`{name}` is no condition, and is ignored"),
                    );
                    let finding = finding.at(&attribute.name_span).suggesting(name, Guard::NAMES);
                    self.findings.extend(finding.help.is_some().then_some(finding));
                }
            }
        }
        guards.into()
    }
}

/// Why `element` cannot mean `definition`, whose name it has.
fn misfit(element: &Element, definition: &Definition, document: &Document) -> Option<Diagnostic> {
    if !definition.shared_name {
        return None;
    }
    let (id, ports) = (&element.id, &definition.ports);
    let theirs = |reason| {
        Diagnostic::error(
            "unknown-node",
            format!("this `{id}` is not the registered one, which {reason}"),
        )
    };
    if let Some(extra) =
        element.attributes.iter().find(|given| is_port(given) && !declares(ports, &given.name))
    {
        let names = ports.iter().map(|port| port.model.name.as_str());
        return Some(
            theirs(format!("has no port `{}`", extra.name)).suggesting(&extra.name, names),
        );
    }
    let is_missing = |port: &&Port| {
        port.required
            && port.model.default.is_none()
            && element.attribute(&port.model.name).is_none()
    };
    let missing = ports.iter().find(is_missing);
    let missing = missing.map(|port| format!("needs the port `{}`", port.model.name));
    missing.or_else(|| other_misfit(element, definition, document)).map(theirs)
}

/// What else tells that an element is not a node that [gives way](Definition::gives_way).
fn other_misfit(element: &Element, definition: &Definition, document: &Document) -> Option<String> {
    if !definition.gives_way {
        return None;
    }
    if !definition.children.contains(&element.children.len()) {
        return Some(format!("cannot have {} children", element.children.len()));
    }
    let ports = &definition.ports;
    if let Some(model) = document.model(&element.id)
        && let Some(extra) = model.ports.iter().find(|port| !declares(ports, &port.name))
    {
        return Some(format!("lacks the port `{}` of its model", extra.name));
    }
    ports.iter().filter(|port| port.model.direction == Direction::Input).find_map(|port| {
        let (name, text) = (&port.model.name, &element.attribute(&port.model.name)?.value);
        let is_literal = !text.trim().is_empty() && text != "=" && key_in(text, name).is_none();
        let why = port.parser.as_ref().filter(|_| is_literal)?(text).err()?;
        Some(format!("cannot read its `{name}`: {why}"))
    })
}
