//! A behavior-tree engine that runs BehaviorTree.CPP XML.
