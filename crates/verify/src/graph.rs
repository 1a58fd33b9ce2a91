//! The states that were seen, between ticks and within them, and which leads to which.

use std::rc::Rc;

use foldhash::HashMap;
use tickwood::Snapshot;

use crate::zone::Zone;

/// A state, but for the readings of its timers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(crate) snapshot: Snapshot,
    pub(crate) marks: Vec<bool>,
}

pub(crate) type VertexId = u32;

pub(crate) struct Vertex {
    pub(crate) key: Rc<Key>,
    pub(crate) zone: Zone,
    /// The vertex before this one that has the same key.
    sibling: Option<VertexId>,
    /// Whether the tree can finish in the tick that follows, or that is under way.
    pub(crate) finishes: bool,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) vertices: Vec<Vertex>,
    /// The newest vertex of each key.
    index: HashMap<Rc<Key>, VertexId>,
    /// Each from a vertex back to one that leads to it.
    edges: Vec<(VertexId, VertexId)>,
    /// What the vertices keep on the heap.
    heap_bytes: usize,
}

/// An allowance for the allocator's own use, over the few blocks of a vertex.
const OVERHEAD: usize = 96;

impl Graph {
    /// Adds an edge from `from` to the state, and gives the state's vertex if it is new. A state
    /// whose timings an earlier one covers is not.
    pub(crate) fn reach(
        &mut self,
        from: Option<VertexId>,
        key: Key,
        zone: Zone,
    ) -> Option<VertexId> {
        let sibling = self.index.get(&key).copied();
        let mut same_key = std::iter::successors(sibling, |&id| self.vertices[id as usize].sibling);
        let known = same_key.find(|&id| self.vertices[id as usize].zone.includes(&zone));
        let id = known.unwrap_or(self.vertices.len() as VertexId);
        let edge = from.map(|from| (id, from));
        self.edges.extend(edge.filter(|edge| self.edges.last() != Some(edge)));
        if known.is_some() {
            return None;
        }
        self.heap_bytes += Zone::bytes(zone.timers()) + OVERHEAD;
        let key =
            sibling.map(|id| Rc::clone(&self.vertices[id as usize].key)).unwrap_or_else(|| {
                self.heap_bytes +=
                    key.snapshot.size_in_bytes() + size_of::<Vec<bool>>() + key.marks.len();
                Rc::new(key)
            });
        self.index.insert(Rc::clone(&key), id);
        self.vertices.push(Vertex { key, zone, sibling, finishes: false });
        Some(id)
    }

    pub(crate) fn bytes(&self) -> usize {
        let index = self.index.capacity() * size_of::<(Rc<Key>, VertexId)>();
        self.heap_bytes + index + size_of_val(&*self.vertices) + size_of_val(&*self.edges)
    }

    /// For each vertex, whether some run from it finishes.
    pub(crate) fn can_finish(&mut self) -> Vec<bool> {
        self.edges.sort_unstable();
        let mut able: Vec<_> = self.vertices.iter().map(|vertex| vertex.finishes).collect();
        let mut pending: Vec<_> =
            (0..able.len() as VertexId).filter(|&id| able[id as usize]).collect();
        while let Some(id) = pending.pop() {
            let first = self.edges.partition_point(|edge| edge.0 < id);
            for &(_, earlier) in self.edges[first..].iter().take_while(|edge| edge.0 == id) {
                if !std::mem::replace(&mut able[earlier as usize], true) {
                    pending.push(earlier);
                }
            }
        }
        able
    }
}
