//! BehaviorTree.CPP's built-in nodes.

use crate::Registry;

pub(crate) fn register(_registry: &mut Registry) {}
