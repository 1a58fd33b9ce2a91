//! Sizes up a tree before it is expanded, so that a cycle or an explosion is refused at once.

use foldhash::HashMap;
use tickwood_xml::{Element, TreeDef};

use crate::{Diagnostic, Document, NodeKind, limits};

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A tree whose subtrees are being measured.
struct Open<'a> {
    tree: &'a TreeDef,
    size: Size,
    /// The subtree nodes still to add, each with its level.
    calls: Vec<(&'a Element, &'a TreeDef, usize)>,
}

impl<'a> Open<'a> {
    fn new(document: &'a Document, tree: &'a TreeDef) -> Self {
        let mut open = Self { tree, size: Size::default(), calls: Vec::new() };
        let mut pending = vec![(&tree.root, 1)];
        while let Some((element, level)) = pending.pop() {
            open.size.nodes += 1;
            open.size.depth = open.size.depth.max(level);
            let lengths = element
                .attributes
                .iter()
                .map(|attribute| attribute.name.len() + attribute.value.len());
            open.size.bytes += lengths.sum::<usize>();
            pending.extend(element.children.iter().map(|child| (child, level + 1)));
            if element.kind == Some(NodeKind::SubTree) {
                open.calls
                    .extend(document.tree(&element.id).map(|callee| (element, &**callee, level)));
            }
        }
        open
    }
}

/// How many nodes `main` has once its subtrees are expanded.
pub(super) fn expanded_nodes(document: &Document, main: &TreeDef) -> Result<usize, Diagnostic> {
    // `None` marks the trees that are open.
    let mut sizes = HashMap::<&str, Option<Size>>::default();
    sizes.insert(&main.id, None);
    let mut stack = vec![Open::new(document, main)];
    let mut nodes = 0;
    while let Some(open) = stack.last_mut() {
        check(open)?;
        let Some(&(call, callee, level)) = open.calls.last() else {
            nodes = open.size.nodes;
            sizes.insert(&open.tree.id, Some(open.size));
            stack.pop();
            continue;
        };
        match sizes.get(callee.id.as_str()) {
            Some(Some(inner)) => {
                open.size.nodes += inner.nodes;
                open.size.bytes += inner.bytes;
                open.size.depth = open.size.depth.max(level + inner.depth);
                open.calls.pop();
            }
            Some(None) => return Err(cycle(&stack, call)),
            None => {
                sizes.insert(&callee.id, None);
                stack.push(Open::new(document, callee));
            }
        }
    }
    Ok(nodes)
}

fn check(Open { tree, size, .. }: &Open<'_>) -> Result<(), Diagnostic> {
    let measures = [
        (size.nodes, limits::NODES, "nodes"),
        (size.depth, limits::DEPTH, "levels"),
        (size.bytes, limits::ATTRIBUTE_BYTES, "bytes of attributes"),
    ];
    let Some((_, limit, unit)) = measures.into_iter().find(|(amount, limit, _)| amount > limit)
    else {
        return Ok(());
    };
    let message =
        format!("with its subtrees expanded, `{}` is past the limit of {limit} {unit}", tree.id);
    Err(Diagnostic::error("too-large", message).at(&tree.span))
}

fn cycle(stack: &[Open<'_>], call: &Element) -> Diagnostic {
    let ids = stack.iter().map(|open| open.tree.id.as_str()).skip_while(|&id| id != call.id);
    let chain = ids.chain([call.id.as_str()]).collect::<Vec<_>>().join(" → ");
    let message =
        format!("the tree `{}` contains itself: {}", call.id, crate::error::excerpt(&chain));
    Diagnostic::error("subtree-cycle", message).at(&call.span)
}
