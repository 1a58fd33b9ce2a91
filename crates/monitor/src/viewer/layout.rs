//! Places the boxes that the page has measured.

use graphlay::{Direction, GraphBuilder, Size, TreeOptions};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub(super) struct LayoutRequest {
    /// Whether the tree grows to the right, and not down.
    sideways: bool,
    /// Width, height, and the index of an earlier box as parent.
    boxes: Vec<(f64, f64, Option<usize>)>,
}

/// The centre of each box.
pub(super) fn lay_out(request: &LayoutRequest) -> Result<Vec<[f64; 2]>, String> {
    let mut graph = GraphBuilder::new();
    let mut ids = Vec::new();
    for &(width, height, parent) in &request.boxes {
        let id = graph.add_box(Size::new(width, height));
        if let Some(parent) = parent {
            graph.connect(*ids.get(parent).ok_or("a box comes before its parent")?, id);
        }
        ids.push(id);
    }
    let (direction, sibling_gap, subtree_gap) = match request.sideways {
        true => (Direction::LeftRight, 8.0, 14.0),
        false => (Direction::TopBottom, 12.0, 24.0),
    };
    let options = TreeOptions {
        direction,
        sibling_gap,
        subtree_gap,
        row_gap: 34.0,
        ..TreeOptions::default()
    };
    let layout =
        graphlay::tree::layout(&graph.build(), &options).map_err(|error| error.to_string())?;
    Ok(layout.nodes.iter().map(|node| [node.center.x, node.center.y]).collect())
}
