//! Writes the annotated XML that heads a log and answers Groot2's request for the tree.

use std::fmt::{self, Display, Formatter, Write};

use tickwood_xml::{NodeKind, NodeModel};

use super::{Outline, OutlineNode};

impl Outline {
    /// One `<BehaviorTree>` per subtree instance, with a `_uid` on each node, then the models.
    pub fn to_xml(&self) -> String {
        Document(self).to_string()
    }
}

struct Document<'a>(&'a Outline);

impl Display for Document<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Outline { nodes, scopes, models, .. } = self.0;
        writeln!(out, "<root BTCPP_format=\"4\">")?;
        for members in self.0.by_scope().chunk_by(|&a, &b| nodes[a].scope == nodes[b].scope) {
            let scope = &scopes[nodes[members[0]].scope];
            let (id, path) = (Text(&scope.id), Text(&scope.path));
            writeln!(out, "    <BehaviorTree ID=\"{id}\" _fullpath=\"{path}\">")?;
            write_nodes(out, nodes, members)?;
            writeln!(out, "    </BehaviorTree>")?;
        }
        writeln!(out, "    <TreeNodesModel>")?;
        models.iter().try_for_each(|model| write_model(out, model))?;
        writeln!(out, "    </TreeNodesModel>\n</root>")
    }
}

fn write_nodes(out: &mut Formatter, nodes: &[OutlineNode], members: &[usize]) -> fmt::Result {
    let indent = |open: &[usize]| "    ".repeat(2 + open.len());
    let mut open = Vec::new();
    for (position, &index) in members.iter().enumerate() {
        let node = &nodes[index];
        out.write_str(&indent(&open))?;
        if node.kind == NodeKind::SubTree {
            write!(out, "<SubTree ID=\"{}\" _fullpath=\"{}\"", Text(&node.id), Text(&node.path))?;
        } else {
            write!(out, "<{} name=\"{}\"", Name(&node.id), Text(&node.name))?;
        }
        write!(out, " _uid=\"{}\"", node.uid)?;
        for (key, value) in &node.attributes {
            write!(out, " {}=\"{}\"", Name(key), Text(value))?;
        }
        let parent_of_next = members.get(position + 1).and_then(|&next| nodes[next].parent);
        if parent_of_next == Some(index) {
            writeln!(out, ">")?;
            open.push(index);
            continue;
        }
        writeln!(out, "/>")?;
        while let Some(done) = open.pop_if(|ancestor| Some(*ancestor) != parent_of_next) {
            writeln!(out, "{}</{}>", indent(&open), Name(&nodes[done].id))?;
        }
    }
    Ok(())
}

fn write_model(out: &mut Formatter, model: &NodeModel) -> fmt::Result {
    let kind = model.kind;
    write!(out, "        <{kind} ID=\"{}\"", Text(&model.id))?;
    if model.ports.is_empty() {
        return writeln!(out, "/>");
    }
    writeln!(out, ">")?;
    for port in &model.ports {
        let tag = port.direction.tag();
        write!(out, "            <{tag} name=\"{}\"", Text(&port.name))?;
        for (key, value) in [("type", &port.type_name), ("default", &port.default)] {
            if let Some(value) = value {
                write!(out, " {key}=\"{}\"", Text(value))?;
            }
        }
        match port.description.as_str() {
            "" => writeln!(out, "/>")?,
            description => writeln!(out, ">{}</{tag}>", Text(description))?,
        }
    }
    writeln!(out, "        </{kind}>")
}

/// Users' text as an attribute value or element content.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        quick_xml::escape::escape(self.0).chars().try_for_each(|letter| match letter {
            '\t' | '\n' | '\r' => write!(out, "&#{};", u32::from(letter)),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.write_char(char::REPLACEMENT_CHARACTER),
            _ => out.write_char(letter),
        })
    }
}

/// Users' text as the name of an element or attribute, where nothing can be escaped.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !self.0.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            out.write_char('_')?;
        }
        self.0.chars().try_for_each(|letter| {
            let allowed = letter.is_alphanumeric() || "_-.:".contains(letter);
            out.write_char(if allowed { letter } else { '_' })
        })
    }
}
