#pragma once

#include <behaviortree_cpp/bt_factory.h>
#include <behaviortree_cpp/tickwood.h>
#include <gtest/gtest.h>

using BT::NodeStatus;
using namespace std::chrono_literals;

inline std::string document(const std::string& nodes, const std::string& other_trees = "") {
  return R"(<root BTCPP_format="4" main_tree_to_execute="Main"><BehaviorTree ID="Main">)" + nodes +
         "</BehaviorTree>" + other_trees + "</root>";
}

struct Counts {
  int starts = 0;
  int halts = 0;
};

/// Runs until it is halted.
class Drive : public BT::StatefulActionNode {
 public:
  Drive(const std::string& name, const BT::NodeConfig& config, Counts* counts)
      : StatefulActionNode(name, config), counts_(counts) {}
  static BT::PortsList providedPorts() { return {}; }

  NodeStatus onStart() override {
    ++counts_->starts;
    return NodeStatus::RUNNING;
  }
  NodeStatus onRunning() override { return NodeStatus::RUNNING; }
  void onHalted() override { ++counts_->halts; }

 private:
  Counts* counts_;
};

/// Ticks all its children, and ends as the first that does.
class Race : public BT::ControlNode {
 public:
  using ControlNode::ControlNode;
  static BT::PortsList providedPorts() { return {}; }

  NodeStatus tick() override {
    setStatus(NodeStatus::RUNNING);
    for (BT::TreeNode* child : children_nodes_) {
      if (const NodeStatus result = child->executeTick(); BT::isStatusCompleted(result)) {
        haltChildren();
        return result;
      }
    }
    return NodeStatus::RUNNING;
  }
};

class Fixture : public testing::Test {
 protected:
  Fixture() {
    factory.registerNodeType<Drive>("Drive", &counts);
    factory.registerNodeType<Race>("Race");
    factory.registerSimpleAction(
        "Throw", [](BT::TreeNode&) -> NodeStatus { throw std::out_of_range("no map"); });
  }

  BT::Tree load(const std::string& nodes, const std::string& other_trees = "") {
    return factory.createTreeFromText(document(nodes, other_trees), board);
  }

  Counts counts;
  BT::BehaviorTreeFactory factory;
  BT::Blackboard::Ptr board = BT::Blackboard::create();
};
