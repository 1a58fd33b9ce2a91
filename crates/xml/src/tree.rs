//! Trees as they are written, before subtrees are expanded or nodes looked up.

use crate::{NodeKind, Span};

/// An attribute of a node: a port, `name`, or one that starts with `_`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attribute {
    /// The attribute's name.
    pub name: String,
    /// Its value, with references such as `&lt;` resolved.
    pub value: String,
    /// Where the name is written.
    pub name_span: Span,
    /// The text between the quotes. Decoding and translation can make it differ from `value`.
    pub value_span: Span,
}

/// A node, in either form: `<Dock/>` or `<Action ID="Dock"/>`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Element {
    /// The ID under which the node is registered; for a subtree, the tree's ID.
    pub id: String,
    /// The kind that the tag states; `None` in the compact form.
    pub kind: Option<NodeKind>,
    /// Every attribute but the `ID` that named the node, in the order written.
    pub attributes: Vec<Attribute>,
    /// The child nodes.
    pub children: Vec<Element>,
    /// Where the tag's name is written.
    pub span: Span,
    /// Whether its file is in the v3 format.
    pub is_v3: bool,
}

impl Element {
    /// The attribute called `name`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// Its `name`, or else its ID.
    pub fn name(&self) -> &str {
        self.attribute("name").map_or(&self.id, |name| &name.value)
    }

    /// This node and all below it, in document order. Subtrees are not entered.
    pub fn walk(&self) -> impl Iterator<Item = &Element> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let element = pending.pop()?;
            pending.extend(element.children.iter().rev());
            Some(element)
        })
    }
}

/// A `<BehaviorTree>`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeDef {
    /// The ID by which it is run or used as a subtree.
    pub id: String,
    /// Its one outermost node.
    pub root: Element,
    /// Where the tag's name is written.
    pub span: Span,
}

impl TreeDef {
    /// The IDs of the subtrees that it uses, in document order.
    pub fn calls(&self) -> impl Iterator<Item = &str> {
        let calls = self.root.walk().filter(|node| node.kind == Some(NodeKind::SubTree));
        calls.map(|call| call.id.as_str())
    }
}
