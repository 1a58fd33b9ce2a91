// Nodes of every kind, for test_plugin.xml in the `tickwood` command.
#include <behaviortree_cpp/bt_factory.h>
#include <behaviortree_cpp/tickwood.h>

using BT::NodeStatus;

namespace {

/// Only C++ knows it, and it has no text or JSON form.
struct Route {
  std::vector<int> stops;
};

class Follow : public BT::ThreadedAction {
 public:
  using ThreadedAction::ThreadedAction;
  static BT::PortsList providedPorts() {
    return {BT::InputPort<Route>("route"), BT::InputPort<bool>("forever", false, ""),
            BT::OutputPort<int>("last")};
  }

  NodeStatus tick() override {
    while (getInput<bool>("forever").value() && !isHaltRequested())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (!getInput<Route>("route")) {
      tickwood::explain(*this, "there is no route");
      return NodeStatus::FAILURE;
    }
    setOutput("last", isHaltRequested() ? -1 : getInput<Route>("route").value().stops.back());
    return NodeStatus::SUCCESS;
  }
};

class Twice : public BT::DecoratorNode {
 public:
  using DecoratorNode::DecoratorNode;
  static BT::PortsList providedPorts() { return {}; }

  NodeStatus tick() override {
    child()->executeTick();
    resetChild();
    return child()->executeTick();
  }
};

/// Counts its ticks up to 3, over any number of runs of the process.
class Count : public BT::ActionNodeBase, public tickwood::Resumable {
 public:
  using ActionNodeBase::ActionNodeBase;
  static BT::PortsList providedPorts() { return {}; }

  NodeStatus tick() override {
    std::cout << "count " << ++count_ << std::endl;
    return count_ < 3 ? NodeStatus::RUNNING : NodeStatus::SUCCESS;
  }
  void halt() override {}

  nlohmann::json saveState() const override { return count_; }
  void restoreState(const nlohmann::json& state) override { count_ = state; }

 private:
  int count_ = 0;
};

enum class Stop { Dock = 5 };

}  // namespace

BT_REGISTER_NODES(factory) {
  factory.registerNodeType<Follow>("Follow");
  factory.registerNodeType<Twice>("Twice");
  factory.registerNodeType<Count>("Count");
  factory.registerScriptingEnums<Stop>();
  const auto plan = [](BT::TreeNode& node) {
    node.setOutput("route", Route{{1, std::as_const(node).config().blackboard->get<int>("goal")}});
    return NodeStatus::SUCCESS;
  };
  factory.registerSimpleAction("Plan", plan, {BT::OutputPort<Route>("route")});
}
