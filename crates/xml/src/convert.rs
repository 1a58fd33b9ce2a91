//! Writes a file in the v4 format by editing its text, so comments and layout survive.

use std::ops::Range;
use std::path::Path;

use crate::entities::{decode, encode};
use crate::file::{self, TreeFile};
use crate::syntax::{RawAttribute, Tag};
use crate::v3::{self, comparison};
use crate::{Diagnostic, Diagnostics, Element, NodeKind, Span};

/// A file in the v4 format.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The whole file.
    pub text: String,
    /// The places, in the original, that deserve a look.
    pub warnings: Diagnostics,
}

/// Rewrites `text`, which messages call `name`, as v4. The result acts as the original does.
///
/// Included files are not touched. A v4 file only has `${key}` turned into `{key}`.
pub fn convert(name: &str, text: &str) -> Result<Converted, Diagnostics> {
    convert_source(&Span::new(name, text), Diagnostics::default())
}

/// Like [`convert`], for the file at `path`, which is left as it is.
pub fn convert_file(path: impl AsRef<Path>) -> Result<Converted, Diagnostics> {
    let (path, mut findings) = (path.as_ref(), Diagnostics::default());
    let source = file::read(path, &mut findings).map_err(|error| file::unreadable(path, &error))?;
    convert_source(&source, findings)
}

fn convert_source(source: &Span, mut findings: Diagnostics) -> Result<Converted, Diagnostics> {
    let mut editor = Editor { text: source.text(), edits: Vec::new() };
    if let Some(file) = TreeFile::parse(source.clone(), &mut findings) {
        let root = file.root();
        if file.is_v3() {
            editor.declare_v4(root);
        }
        for tag in root.children_named("BehaviorTree").flat_map(Tag::descendants) {
            let mut node = file.node(tag, &mut findings);
            if comparison::is_check(&node) {
                let finding = editor.blackboard_check(tag, &mut node);
                findings.push(finding.unwrap_or_else(|error| error));
            }
            editor.node(tag, &node);
        }
        for model in root.children_named("TreeNodesModel").flat_map(Tag::children) {
            editor.model(model);
        }
    }
    if findings.has_errors() {
        return Err(findings);
    }
    let warnings = findings.into_iter().map(|mut warning| {
        warning.help.take_if(|help| help == v3::MEANT_V4);
        warning
    });
    Ok(Converted { text: editor.apply(), warnings: warnings.collect() })
}

struct Editor<'t> {
    text: &'t str,
    /// Bytes of `text`, and what replaces them. They never overlap.
    edits: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn declare_v4(&mut self, root: Tag) {
        match root.attribute("BTCPP_format") {
            Some(format) => self.set_value(format, "4"),
            None => self.insert(root.name_range().end, "BTCPP_format", "4"),
        }
    }

    /// Makes `tag` say what `node`, its translation, says.
    fn node(&mut self, tag: Tag, node: &Element) {
        self.rename(tag, node.kind.map_or(&node.id, |kind| kind.as_str()));
        let id = node.kind.and(tag.attribute("ID"));
        match id {
            Some(id) => self.set_value(id, &node.id),
            None if node.kind.is_some() => self.insert(tag.name_range().end, "ID", &node.id),
            None => {}
        }
        for raw in tag.attributes().iter().filter(|raw| id.is_none_or(|id| id.name != raw.name)) {
            match node.attributes.iter().find(|kept| kept.name_span.range() == raw.name) {
                Some(kept) => {
                    self.replace(raw.name.clone(), &kept.name);
                    self.set_value(raw, &kept.value);
                }
                None => self.remove(raw.name.start..raw.value.end + 1),
            }
        }
        let end = tag.attributes().last().map_or(tag.name_range().end, |last| last.value.end + 1);
        for added in node.attributes.iter().filter(|attribute| attribute.name_span == node.span) {
            self.insert(end, &added.name, &added.value);
        }
    }

    /// v4 has no such node. Of its controls, `WhileDoElse` checks on every tick and halts first.
    /// Returns the warning that goes with it.
    fn blackboard_check(&mut self, tag: Tag, node: &mut Element) -> Result<Diagnostic, Diagnostic> {
        let condition = encode(&comparison::script(node)?, '"');
        let otherwise = match node.attribute("return_on_mismatch").map(|port| port.value.trim()) {
            None | Some("" | "FAILURE") => "<AlwaysFailure/>".to_owned(),
            Some("SUCCESS") => "<AlwaysSuccess/>".to_owned(),
            Some(status) => format!(
                r#"<Precondition if="false" else="{}"><AlwaysSuccess/></Precondition>"#,
                encode(status, '"')
            ),
        };
        let children: Vec<_> = tag.children().map(|child| child.range()).collect();
        let [child] = &children[..] else {
            let message = format!("`{}` takes one child, but has {}", node.id, children.len());
            return Err(Diagnostic::error("child-count", message).at(&node.span));
        };
        self.replace(
            child.start..child.start,
            &format!(r#"<ScriptCondition code="{condition}"/>"#),
        );
        self.replace(child.end..child.end, &otherwise);
        let ports = ["value_A", "value_B", "return_on_mismatch"];
        node.attributes.retain(|attribute| !ports.contains(&attribute.name.as_str()));
        node.kind = node.kind.map(|_| NodeKind::Control);
        let old_id = std::mem::replace(&mut node.id, "WhileDoElse".into());
        let message =
            format!("`{old_id}` becomes a `WhileDoElse`, for which an unset entry is an error");
        let warning = Diagnostic::warning("v3-meaning", message).at(&node.span);
        Ok(warning.with_help("give the entries that it compares a first value"))
    }

    fn model(&mut self, model: Tag) {
        self.rename(
            model,
            v3::kind_of_tag(model.name()).map_or(model.name(), |kind| kind.as_str()),
        );
        for port in model.children() {
            if port.value("name").is_some_and(|name| v3::is_subtree_switch(&name)) {
                self.remove(port.range());
            } else if let Some((raw, value)) = port.attribute("default").zip(port.value("default"))
            {
                self.set_value(raw, &v3::without_dollar(value));
            }
        }
    }

    fn rename(&mut self, tag: Tag, name: &str) {
        for range in [Some(tag.name_range()), tag.closing_name_range()].into_iter().flatten() {
            self.replace(range, name);
        }
    }

    fn set_value(&mut self, attribute: &RawAttribute, value: &str) {
        if decode(&self.text[attribute.value.clone()]) != value {
            let quote = char::from(self.text.as_bytes()[attribute.value.end]);
            self.replace(attribute.value.clone(), &encode(value, quote));
        }
    }

    fn insert(&mut self, at: usize, name: &str, value: &str) {
        self.replace(at..at, &format!(" {name}=\"{}\"", encode(value, '"')));
    }

    /// Removes `range` with the space before it, unless that space must part its neighbours.
    fn remove(&mut self, range: Range<usize>) {
        let touches_next =
            self.text[range.end..].starts_with(|c: char| c.is_alphabetic() || c == '_');
        let start = if touches_next {
            range.start
        } else {
            self.text[..range.start].trim_ascii_end().len()
        };
        self.replace(start..range.end, "");
    }

    fn replace(&mut self, range: Range<usize>, new: &str) {
        if self.text[range.clone()] != *new {
            self.edits.push((range, new.to_owned()));
        }
    }

    fn apply(mut self) -> String {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in &self.edits {
            result.extend([&self.text[copied..range.start], new]);
            copied = range.end;
        }
        result + &self.text[copied..]
    }
}
