//! A tree as indented text, Mermaid or DOT.

use std::collections::HashSet;
use std::fmt;

use tickwood_xml::{Attribute, Diagnostic, Document, Element, NodeKind, TreeDef};

const MAX_NODES: usize = 1_000_000;
const MAX_DEPTH: usize = 2048;
/// Longer names and values are cut short.
const MAX_LABEL_CHARS: usize = 200;

/// The language of a [`Drawing`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// One line a node, for a terminal.
    #[default]
    Text,
    /// A Mermaid flowchart, which GitHub and GitLab render in Markdown.
    Mermaid,
    /// A Graphviz graph.
    Dot,
}

impl Notation {
    /// Each, with its name.
    pub const ALL: [(&str, Self); 3] =
        [("text", Self::Text), ("mermaid", Self::Mermaid), ("dot", Self::Dot)];

    /// The one called `name`, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|it| it.1)
    }
}

/// A tree laid out for display. It needs no registry, so unknown nodes draw like any other.
#[derive(Debug)]
pub struct Drawing<'d> {
    title: &'d str,
    rows: Vec<Row<'d>>,
    notation: Notation,
}

#[derive(Debug)]
struct Row<'d> {
    element: &'d Element,
    parent: Option<usize>,
    depth: usize,
    is_last_child: bool,
    shape: Shape,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Branch,
    Leaf,
    Condition,
    Subtree,
}

impl<'d> Drawing<'d> {
    /// Draws `tree`, and with `expand` its subtrees in place, as far as `document` has them. Nodes
    /// are then numbered as in a trace.
    pub fn new(
        document: &'d Document,
        tree: &'d TreeDef,
        notation: Notation,
        expand: bool,
    ) -> Result<Self, Diagnostic> {
        Ok(Self { title: &tree.id, rows: lay_out(document, tree, expand)?, notation })
    }

    fn text(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", one_line(self.title))?;
        let width = self.rows.len().to_string().len();
        let mut rails = Vec::new();
        for (row, number) in self.rows.iter().zip(1..) {
            rails.truncate(row.depth);
            let twig = if row.is_last_child { "└─" } else { "├─" };
            writeln!(
                f,
                "{number:>width$} {}{twig} {}",
                rails.concat(),
                label(row.element).join(" ")
            )?;
            rails.push(if row.is_last_child { "   " } else { "│  " });
        }
        Ok(())
    }

    fn mermaid(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "flowchart TD")?;
        for (row, number) in self.rows.iter().zip(1..) {
            let (open, close) = match row.shape {
                Shape::Branch => ("[", "]"),
                Shape::Leaf => ("(", ")"),
                Shape::Condition => ("([", "])"),
                Shape::Subtree => ("[[", "]]"),
            };
            let lines: Vec<_> = label(row.element).iter().map(|line| mermaid_text(line)).collect();
            let edge = row.parent.map(|parent| format!("n{parent} --> ")).unwrap_or_default();
            writeln!(f, "  {edge}n{number}{open}\"{}\"{close}", lines.join("<br>"))?;
        }
        Ok(())
    }

    fn dot(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph \"{}\" {{", dot_text(&one_line(self.title)))?;
        writeln!(f, "  ordering=out;\n  node [fontname=\"sans-serif\"];")?;
        for (row, number) in self.rows.iter().zip(1..) {
            let shape = match row.shape {
                Shape::Branch => "shape=box",
                Shape::Leaf => "shape=box, style=rounded",
                Shape::Condition => "shape=ellipse",
                Shape::Subtree => "shape=box, peripheries=2",
            };
            let lines: Vec<_> = label(row.element).iter().map(|line| dot_text(line)).collect();
            writeln!(f, "  n{number} [{shape}, label=\"{}\"];", lines.join("\\n"))?;
            if let Some(parent) = row.parent {
                writeln!(f, "  n{parent} -> n{number};")?;
            }
        }
        writeln!(f, "}}")
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.notation {
            Notation::Text => self.text(f),
            Notation::Mermaid => self.mermaid(f),
            Notation::Dot => self.dot(f),
        }
    }
}

fn lay_out<'d>(
    document: &'d Document,
    tree: &'d TreeDef,
    expand: bool,
) -> Result<Vec<Row<'d>>, Diagnostic> {
    let mut rows = Vec::new();
    let mut pending = vec![(&tree.root, None, 0, true)];
    // The subtrees around the current node, and the depth at which each was called.
    let mut calls: Vec<(usize, &str)> = Vec::new();
    let mut open = HashSet::from([tree.id.as_str()]);
    while let Some((element, parent, depth, is_last_child)) = pending.pop() {
        if rows.len() == MAX_NODES || depth == MAX_DEPTH {
            let message = format!(
                "limit exceeded: `{}` expands to more than {MAX_NODES} nodes or {MAX_DEPTH} levels",
                tree.id
            );
            return Err(Diagnostic::error("limit", message).at(&tree.span));
        }
        while let Some((_, id)) = calls.pop_if(|(called_at, _)| *called_at >= depth) {
            open.remove(id);
        }
        let mut children = &element.children[..];
        let is_call = expand && element.kind == Some(NodeKind::SubTree);
        if let Some(subtree) = document.tree(&element.id).filter(|_| is_call) {
            if !open.insert(&subtree.id) {
                let message = format!("the tree `{}` contains itself", subtree.id);
                return Err(Diagnostic::error("subtree-cycle", message).at(&element.span));
            }
            calls.push((depth, &subtree.id));
            children = std::slice::from_ref(&subtree.root);
        }
        rows.push(Row { element, parent, depth, is_last_child, shape: shape(document, element) });
        let last_first = children.iter().rev().enumerate();
        pending.extend(last_first.map(|(n, child)| (child, Some(rows.len()), depth + 1, n == 0)));
    }
    Ok(rows)
}

fn shape(document: &Document, element: &Element) -> Shape {
    let modelled = || document.model(&element.id).map(|model| model.kind);
    match element.kind {
        Some(NodeKind::SubTree) => Shape::Subtree,
        _ if !element.children.is_empty() => Shape::Branch,
        kind if kind.or_else(modelled) == Some(NodeKind::Condition) => Shape::Condition,
        _ => Shape::Leaf,
    }
}

/// The lines that describe a node: what it is, then its attributes.
fn label(element: &Element) -> Vec<String> {
    let prefix = if element.kind == Some(NodeKind::SubTree) { "SubTree " } else { "" };
    let mut title = format!("{prefix}{}", one_line(&element.id));
    if let Some(name) = element.attribute("name").filter(|name| name.value != element.id) {
        title += &format!(" \"{}\"", one_line(&name.value));
    }
    let attributes = element.attributes.iter().filter(|attribute| affects_behavior(attribute));
    let lines = attributes.map(|a| format!("{}=\"{}\"", one_line(&a.name), one_line(&a.value)));
    [title].into_iter().chain(lines).collect()
}

/// Editors keep their own notes in attributes that start with `_`.
fn affects_behavior(attribute: &Attribute) -> bool {
    match attribute.name.strip_prefix('_') {
        Some("autoremap" | "failureIf" | "successIf" | "skipIf" | "while") => true,
        Some("onSuccess" | "onFailure" | "onHalted" | "post") => true,
        Some(_) => false,
        None => attribute.name != "name",
    }
}

fn one_line(text: &str) -> String {
    let kept = text.char_indices().nth(MAX_LABEL_CHARS).map_or(text, |(end, _)| &text[..end]);
    let words = kept.split(|c: char| c.is_whitespace() || c.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ") + if kept.len() < text.len() { "…" } else { "" }
}

/// Mermaid reads HTML, Markdown, formulas and icon names in labels, so all but the plainest
/// punctuation becomes a character code.
fn mermaid_text(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || !c.is_ascii() || " =.,-{}".contains(c);
    text.chars()
        .map(|c| if is_plain(c) { c.into() } else { format!("#{};", u32::from(c)) })
        .collect()
}

/// Graphviz resolves character references even in plain labels.
fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
