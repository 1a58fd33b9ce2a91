#pragma once

#include "behaviortree_cpp/leaf_node.h"

namespace BT {

/// A question that is answered within its tick.
class ConditionNode : public LeafNode {
 public:
  ConditionNode(const std::string& name, const NodeConfig& config) : LeafNode(name, config) {}

  void halt() final { resetStatus(); }
  NodeType type() const final { return NodeType::CONDITION; }
};

class SimpleConditionNode : public ConditionNode {
 public:
  using TickFunctor = std::function<NodeStatus(TreeNode&)>;

  SimpleConditionNode(const std::string& name, TickFunctor functor, const NodeConfig& config)
      : ConditionNode(name, config), tick_functor_(std::move(functor)) {}

 protected:
  NodeStatus tick() override { return tick_functor_(*this); }

  TickFunctor tick_functor_;
};

}  // namespace BT
