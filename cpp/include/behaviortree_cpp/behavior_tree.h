#pragma once

#include "behaviortree_cpp/action_node.h"
#include "behaviortree_cpp/actions/test_node.h"
#include "behaviortree_cpp/built_in_nodes.h"
#include "behaviortree_cpp/condition_node.h"
#include "behaviortree_cpp/decorators/loop_node.h"
#include "behaviortree_cpp/utils/timer_queue.h"

namespace BT {

/// Visits `root` and all below it, parents first.
void applyRecursiveVisitor(const TreeNode* root,
                           const std::function<void(const TreeNode*)>& visitor);
void applyRecursiveVisitor(TreeNode* root, const std::function<void(TreeNode*)>& visitor);

void printTreeRecursively(const TreeNode* root, std::ostream& stream = std::cout);

using SerializedTreeStatus = std::vector<std::pair<uint16_t, uint8_t>>;
void buildSerializedStatusSnapshot(const TreeNode* root, SerializedTreeStatus& statuses);

template <typename T>
NodeType getType() {
  if (std::is_base_of_v<ActionNodeBase, T>) return NodeType::ACTION;
  if (std::is_base_of_v<LeafNode, T>) return NodeType::CONDITION;
  if (std::is_base_of_v<SubTreeNode, T>) return NodeType::SUBTREE;
  if (std::is_base_of_v<DecoratorNode, T>) return NodeType::DECORATOR;
  return std::is_base_of_v<ControlNode, T> ? NodeType::CONTROL : NodeType::UNDEFINED;
}

/// The release of BehaviorTree.CPP whose interface this is.
const char* LibraryVersionString();
int LibraryVersionNumber();

}  // namespace BT
