//! The rules that turn a v3 node into the v4 node that does the same. Loading and `convert` share
//! them.

pub(crate) mod comparison;

use std::collections::HashSet;

use crate::syntax::Tag;
use crate::{Attribute, Diagnostic, Diagnostics, Element, NodeKind, Span};

const SHARED_BLACKBOARD: &str = "__shared_blackboard";
const OLD_AUTOREMAP: &str = "__autoremap";
const AUTOREMAP: &str = "_autoremap";
pub(crate) const MEANT_V4: &str = "if this is a v4 file, add `BTCPP_format=\"4\"` to `<root>`; if not, \
                        `tickwood convert` writes it as one";

/// The kind that a tag's name states, in either version.
pub(crate) fn kind_of_tag(name: &str) -> Option<NodeKind> {
    if name == "SubTreePlus" { Some(NodeKind::SubTree) } else { NodeKind::from_tag(name) }
}

/// Whether `name` is one of v3's subtree options, which Groot lists among the ports.
pub(crate) fn is_subtree_switch(name: &str) -> bool {
    name == SHARED_BLACKBOARD || name == OLD_AUTOREMAP
}

/// Turns `${key}` into `{key}`. This holds in both versions.
pub(crate) fn without_dollar(value: String) -> String {
    match value.trim().strip_prefix('$') {
        Some(braced) if key_in(braced).is_some_and(|key| !key.contains(['{', '}'])) => {
            braced.into()
        }
        _ => value,
    }
}

fn v3_meaning(message: String, place: &Span, help: &str) -> Diagnostic {
    Diagnostic::warning("v3-meaning", message).at(place).with_help(help)
}

fn key_in(value: &str) -> Option<&str> {
    value.strip_prefix('{')?.strip_suffix('}').filter(|key| !key.is_empty())
}

fn parse_bool(text: &str) -> Option<bool> {
    match text.trim() {
        "true" | "True" | "TRUE" | "1" => Some(true),
        "false" | "False" | "FALSE" | "0" => Some(false),
        _ => None,
    }
}

/// Translates the nodes of one v3 file.
pub(crate) struct Translator {
    /// Trees that a node can call by using their ID as its tag.
    callable_trees: HashSet<String>,
}

impl Translator {
    pub(crate) fn new(root: Tag) -> Self {
        // A registered node wins over a tree of its name. The file betrays one by declaring it,
        // or by using it in the very tree that has its name.
        let mut callable_trees = HashSet::new();
        for tree in root.children_named("BehaviorTree") {
            let wraps_namesake = |id: &String| {
                tree.descendants()
                    .any(|tag| tag.name() == id || tag.value("ID").as_ref() == Some(id))
            };
            callable_trees.extend(tree.value("ID").filter(|id| !wraps_namesake(id)));
        }
        let models = root.children_named("TreeNodesModel").flat_map(Tag::children);
        let nodes = models.filter(|model| kind_of_tag(model.name()) != Some(NodeKind::SubTree));
        for id in
            nodes.filter_map(|node| node.value("ID")).chain(root.value("main_tree_to_execute"))
        {
            callable_trees.remove(&id);
        }
        Self { callable_trees }
    }

    /// Translates `node`, which was read from `tag`, but not its children.
    pub(crate) fn translate(&self, tag: Tag, node: &mut Element, findings: &mut Diagnostics) {
        let is_plain_leaf = tag.children().next().is_none() && tag.attribute("ID").is_none();
        if node.kind.is_none() && is_plain_leaf && self.callable_trees.contains(&node.id) {
            node.kind = Some(NodeKind::SubTree);
            let message =
                format!("`<{}>` is taken to call the tree of that name, as in v3", node.id);
            let help = format!("if it is a registered node, write `<Action ID=\"{}\"/>`", node.id);
            findings.push(v3_meaning(message, &node.span, &help));
        }
        if node.kind == Some(NodeKind::SubTree) {
            return match tag.name() {
                "SubTreePlus" => rename(node, OLD_AUTOREMAP, AUTOREMAP),
                _ => subtree(node, findings),
            };
        }
        match node.id.as_str() {
            "SequenceStar" => node.id = "SequenceWithMemory".into(),
            "RetryUntilSuccesful" => node.id = "RetryUntilSuccessful".into(),
            "Parallel" => parallel(node),
            "SetBlackboard" => set_blackboard(node, findings),
            _ => {}
        }
    }
}

/// Warns of v3's subtree options in a v4 file, where they do nothing.
pub(crate) fn warn_of_leftovers(subtree: &Element, findings: &mut Diagnostics) {
    for option in subtree.attributes.iter().filter(|attribute| is_subtree_switch(&attribute.name)) {
        if parse_bool(&option.value) != Some(false) {
            let message = format!("`{}` has no effect in a v4 file", option.name);
            let warning = Diagnostic::warning("v3-leftover", message).at(&option.name_span);
            findings.push(warning.with_help("write `_autoremap=\"true\"`"));
        }
    }
}

fn find<'e>(node: &'e mut Element, name: &str) -> Option<&'e mut Attribute> {
    node.attributes.iter_mut().find(|attribute| attribute.name == name)
}

fn take(node: &mut Element, name: &str) -> Option<Attribute> {
    let index = node.attributes.iter().position(|attribute| attribute.name == name)?;
    Some(node.attributes.remove(index))
}

/// Where both spellings are given, the v4 one holds.
fn rename(node: &mut Element, old: &str, new: &str) {
    if node.attribute(new).is_some() {
        take(node, old);
    } else if let Some(attribute) = find(node, old) {
        attribute.name = new.into();
    }
}

fn is_remap(attribute: &Attribute) -> bool {
    attribute.name != "name" && !attribute.name.starts_with('_')
}

fn subtree(node: &mut Element, findings: &mut Diagnostics) {
    if let Some(shared) = node.attribute(SHARED_BLACKBOARD) {
        match parse_bool(&shared.value) {
            Some(true) => return share_blackboard(node, findings),
            Some(false) => drop(take(node, SHARED_BLACKBOARD)),
            None => {
                let message =
                    format!("`{SHARED_BLACKBOARD}` is true or false, not `{}`", shared.value);
                findings.push(Diagnostic::error("bad-literal", message).at(&shared.value_span));
            }
        }
    }
    rename(node, OLD_AUTOREMAP, AUTOREMAP);
    for remap in node.attributes.iter_mut().filter(|attribute| is_remap(attribute)) {
        let key = remap.value.trim();
        if could_be_key(key) {
            let message = format!(
                "`{0}=\"{key}\"` names the entry `{key}`, as in v3; in v4 it is the text \"{key}\"",
                remap.name
            );
            findings.push(v3_meaning(message, &remap.value_span, MEANT_V4));
            remap.value = format!("{{{key}}}");
        }
    }
}

/// v3 takes even `0.5` or `1;2` for the name of an entry. Nobody means that, so they stay values.
fn could_be_key(text: &str) -> bool {
    let has_key_form = !text.contains(|c: char| c.is_whitespace() || ";,{}".contains(c));
    let is_number = text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    !text.is_empty() && has_key_form && !is_number && parse_bool(text).is_none()
}

fn share_blackboard(node: &mut Element, findings: &mut Diagnostics) {
    rename(node, SHARED_BLACKBOARD, AUTOREMAP);
    take(node, OLD_AUTOREMAP);
    for remap in node.attributes.extract_if(.., |attribute| is_remap(attribute)) {
        let message = format!("`{}` is ignored beside `{SHARED_BLACKBOARD}`, as in v3", remap.name);
        let help =
            "to share entries and pass this one too, use `<SubTreePlus __autoremap=\"true\">`";
        findings.push(v3_meaning(message, &remap.name_span, help));
    }
}

fn parallel(node: &mut Element) {
    rename(node, "success_threshold", "success_count");
    rename(node, "failure_threshold", "failure_count");
    // Early v3 had one threshold, and failed only once it was out of reach.
    if node.attribute("threshold").is_some() && node.attribute("failure_count").is_none() {
        let (name_span, value_span) = (node.span.clone(), node.span.clone());
        let (name, value) = ("failure_count".into(), "-1".into());
        node.attributes.push(Attribute { name, value, name_span, value_span });
    }
    rename(node, "threshold", "success_count");
}

fn set_blackboard(node: &mut Element, findings: &mut Diagnostics) {
    let Some(target) = find(node, "output_key") else { return };
    let Some(key) = key_in(&target.value).map(str::to_owned) else { return };
    let message = format!(
        "this writes the entry `{key}`, as in v3; in v4 it writes the entry whose name `{key}` holds"
    );
    findings.push(v3_meaning(message, &target.value_span, MEANT_V4));
    target.value = key;
}
