//! One file: its text, its format version, and its tags read as trees.

use std::path::Path;

use crate::syntax::{RawAttribute, Tag, Xml};
use crate::v3::{self, Translator};
use crate::{Attribute, Diagnostic, Diagnostics, Element, MAX_FILE_BYTES, NodeKind, Span};
use crate::{entities, suggest};

/// Reads a file. BehaviorTree.CPP takes any bytes, so stray ones only draw a warning.
pub(crate) fn read(
    path: &Path,
    findings: &mut Diagnostics,
) -> Result<Span, tickwood_source::Error> {
    let text = tickwood_source::read(path, MAX_FILE_BYTES)?;
    let stray = text.first_stray();
    let source = Span::new(path.display().to_string(), text.lossy());
    if let Some(at) = stray {
        let warning = Diagnostic::warning("encoding", "bytes that are not UTF-8 were replaced");
        findings.push(warning.at(&source.narrow(at..at + 1)).with_help("save the file as UTF-8"));
    }
    Ok(source)
}

pub(crate) fn unreadable(path: &Path, error: &tickwood_source::Error) -> Diagnostic {
    Diagnostic::error("unreadable-file", format!("cannot read `{}`: {error}", path.display()))
}

/// A well-formed file whose outermost element is `<root>`.
pub(crate) struct TreeFile {
    xml: Xml,
    /// Present in a v3 file.
    translator: Option<Translator>,
}

impl TreeFile {
    pub(crate) fn parse(source: Span, findings: &mut Diagnostics) -> Option<Self> {
        if source.text().len() > MAX_FILE_BYTES {
            let message = tickwood_source::Error::TooLarge(MAX_FILE_BYTES).to_string();
            findings.push(Diagnostic::error("limit", message).at(&source.narrow(0..0)));
            return None;
        }
        let xml = Xml::parse(source).map_err(|error| findings.push(error)).ok()?;
        let root = xml.root();
        if root.name() != "root" {
            let message = format!("a tree file starts with `<root>`, not `<{}>`", root.name());
            findings.push(Diagnostic::error("no-root", message).at(&root.span()));
            return None;
        }
        if let Some(extra) = xml.top_level().nth(1) {
            let message = "everything after the first `<root>` element is ignored";
            findings.push(Diagnostic::warning("ignored-element", message).at(&extra.span()));
        }
        warn_of_strays(root, findings);
        let translator = is_v3(root, findings).then(|| Translator::new(root));
        Some(Self { xml, translator })
    }

    pub(crate) fn root(&self) -> Tag<'_> {
        self.xml.root()
    }

    pub(crate) fn is_v3(&self) -> bool {
        self.translator.is_some()
    }

    /// The outermost node of a `<BehaviorTree>`, unless the tree's structure is at fault.
    pub(crate) fn tree_root(
        &self,
        tree: Tag,
        id: &str,
        findings: &mut Diagnostics,
    ) -> Option<Element> {
        let earlier = findings.len();
        let mut roots: Vec<_> = tree.children().map(|tag| self.branch(tag, findings)).collect();
        if roots.len() != 1 {
            let message = format!("the tree `{id}` must have exactly 1 child, not {}", roots.len());
            let error = Diagnostic::error("tree-root", message);
            findings.push(match roots.get(1) {
                Some(second) => error.at(&second.span).with_help("put the nodes in a `<Sequence>`"),
                None => error.at(&tree.span()),
            });
        }
        roots.pop().filter(|_| !findings[earlier..].iter().any(Diagnostic::is_error))
    }

    fn branch(&self, tag: Tag, findings: &mut Diagnostics) -> Element {
        let mut element = self.node(tag, findings);
        element.children.reserve_exact(tag.children().count());
        for child in tag.children() {
            element.children.push(self.branch(child, findings));
        }
        element
    }

    /// The v4 form of one node, without its children.
    pub(crate) fn node(&self, tag: Tag, findings: &mut Diagnostics) -> Element {
        let kind = if self.is_v3() { v3::kind_of_tag } else { NodeKind::from_tag }(tag.name());
        let id =
            if kind.is_some() { tag.value("ID").unwrap_or_default() } else { tag.name().into() };
        if id.is_empty() {
            let message = format!("`<{}>` needs the attribute `ID`", tag.name());
            let names = tag.attributes().iter().map(|raw| self.xml.text(&raw.name));
            let mut error = Diagnostic::error("missing-id", message).at(&tag.span());
            error.help = suggest("ID", names).map(|name| format!("write `ID`, not `{name}`"));
            findings.push(error);
        }
        let mut attributes = Vec::with_capacity(tag.attributes().len());
        for raw in tag.attributes() {
            if kind.is_none() || self.xml.text(&raw.name) != "ID" {
                attributes.push(self.attribute(raw, findings));
            }
        }
        let (span, is_v3) = (tag.span(), self.is_v3());
        let mut node = Element { id, kind, attributes, children: Vec::new(), span, is_v3 };
        match &self.translator {
            Some(translator) => translator.translate(tag, &mut node, findings),
            None if kind == Some(NodeKind::SubTree) => v3::warn_of_leftovers(&node, findings),
            None => {}
        }
        node
    }

    fn attribute(&self, raw: &RawAttribute, findings: &mut Diagnostics) -> Attribute {
        let (name, written) = (self.xml.text(&raw.name), self.xml.text(&raw.value));
        let (name_span, value_span) = (self.xml.span(&raw.name), self.xml.span(&raw.value));
        let mut value = entities::decode(written).into_owned();
        if value.len() != written.len() && entities::mixes_raw_and_escaped(written) {
            let message =
                "BehaviorTree.CPP misreads a raw `&` that follows an escape such as `&lt;`";
            let help = "it is read correctly here; write each `&` as `&amp;` to make both agree";
            findings.push(
                Diagnostic::warning("mixed-escapes", message).at(&value_span).with_help(help),
            );
        }
        if name != "name" {
            value = v3::without_dollar(value);
        }
        Attribute { name: name.into(), value, name_span, value_span }
    }
}

fn is_v3(root: Tag, findings: &mut Diagnostics) -> bool {
    let Some(format) = root.attribute("BTCPP_format") else { return true };
    let version = root.xml.text(&format.value).trim();
    let major = version.split('.').next().unwrap_or(version);
    if !matches!(major, "3" | "4") {
        let message = format!("the format `{version}` is unknown, and is read as 4");
        findings
            .push(Diagnostic::warning("unknown-format", message).at(&root.xml.span(&format.value)));
    }
    major == "3"
}

/// Other tools keep their own data in `<root>`, so only likely misspellings draw a warning.
fn warn_of_strays(root: Tag, findings: &mut Diagnostics) {
    const ELEMENTS: [&str; 3] = ["BehaviorTree", "TreeNodesModel", "include"];
    const ATTRIBUTES: [&str; 2] = ["BTCPP_format", "main_tree_to_execute"];
    let elements = root.children().map(|tag| (tag.name_range(), "ignored-element", &ELEMENTS[..]));
    let attributes = root
        .attributes()
        .iter()
        .map(|raw| (raw.name.clone(), "ignored-attribute", &ATTRIBUTES[..]));
    for (range, code, known) in attributes.chain(elements) {
        let name = root.xml.text(&range);
        if !known.contains(&name) {
            let warning = Diagnostic::warning(code, format!("`{name}` is ignored"));
            let warning =
                warning.at(&root.xml.span(&range)).suggesting(name, known.iter().copied());
            findings.extend(warning.help.is_some().then_some(warning));
        }
    }
}
