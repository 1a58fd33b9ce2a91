#pragma once

#include "behaviortree_cpp/tree_node.h"

namespace BT {

/// A node with one child, which it does not own. A child that has finished becomes IDLE again.
class DecoratorNode : public TreeNode {
 public:
  DecoratorNode(const std::string& name, const NodeConfig& config) : TreeNode(name, config) {}

  void setChild(TreeNode* child);
  TreeNode* child() { return child_node_; }
  const TreeNode* child() const { return child_node_; }
  NodeType type() const override { return NodeType::DECORATOR; }

  void halt() override;
  /// Halts the child if it is RUNNING, and makes it IDLE in any case.
  void haltChild();
  void resetChild() { haltChild(); }

 protected:
  TreeNode* child_node_ = nullptr;

 private:
  NodeStatus runTick() final;
};

class SimpleDecoratorNode : public DecoratorNode {
 public:
  using TickFunctor = std::function<NodeStatus(NodeStatus, TreeNode&)>;

  SimpleDecoratorNode(const std::string& name, TickFunctor functor, const NodeConfig& config)
      : DecoratorNode(name, config), tick_functor_(std::move(functor)) {}

 protected:
  NodeStatus tick() override { return tick_functor_(child()->executeTick(), *this); }

  TickFunctor tick_functor_;
};

}  // namespace BT
