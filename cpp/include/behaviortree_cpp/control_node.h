#pragma once

#include "behaviortree_cpp/tree_node.h"

namespace BT {

/// A node with any number of children, which it does not own.
class ControlNode : public TreeNode {
 public:
  ControlNode(const std::string& name, const NodeConfig& config) : TreeNode(name, config) {}

  void addChild(TreeNode* child) { children_nodes_.push_back(child); }
  size_t childrenCount() const { return children_nodes_.size(); }
  const std::vector<TreeNode*>& children() const { return children_nodes_; }
  const TreeNode* child(size_t index) const { return children_nodes_.at(index); }
  NodeType type() const final { return NodeType::CONTROL; }

  void halt() override;
  /// Halts a child if it is RUNNING, and makes it IDLE in any case.
  void haltChild(size_t index);
  void haltChildren(size_t first = 0);
  void resetChildren() { haltChildren(); }

 protected:
  std::vector<TreeNode*> children_nodes_;
};

}  // namespace BT
