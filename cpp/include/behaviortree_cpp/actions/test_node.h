#pragma once

#include "behaviortree_cpp/action_node.h"

namespace BT {

struct TestNodeConfig {
  NodeStatus return_status = NodeStatus::SUCCESS;
  std::string success_script;
  std::string failure_script;
  std::string post_script;
  /// How long it is RUNNING, on the tree's clock.
  std::chrono::milliseconds async_delay{0};
  /// Comes before `return_status_script`, which comes before `return_status`.
  std::function<NodeStatus()> complete_func;
  std::string return_status_script;
};

/// The stand-in of a substitution rule.
class TestNode : public StatefulActionNode {
 public:
  TestNode(const std::string& name, const NodeConfig& config, TestNodeConfig test)
      : TestNode(name, config, std::make_shared<TestNodeConfig>(std::move(test))) {}
  TestNode(const std::string& name, const NodeConfig& config, std::shared_ptr<TestNodeConfig> test);

  static PortsList providedPorts() { return {}; }

 protected:
  NodeStatus onStart() override;
  NodeStatus onRunning() override;
  void onHalted() override {}
  NodeStatus onCompleted();

 private:
  std::shared_ptr<TestNodeConfig> test_;
  uint64_t deadline_ns_ = 0;
};

}  // namespace BT
