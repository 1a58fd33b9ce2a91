#include "support.h"

namespace {

using Nodes = Fixture;

enum class Gear { Reverse = -1, Low = 1, High = 2 };

class Scale : public BT::SyncActionNode {
 public:
  using SyncActionNode::SyncActionNode;
  static BT::PortsList providedPorts() {
    return {BT::InputPort<double>("in"), BT::InputPort<Gear>("gear", Gear::High, ""),
            BT::OutputPort<double>("out")};
  }

  NodeStatus tick() override {
    const auto in = getInput<double>("in");
    if (!in) return NodeStatus::FAILURE;
    setOutput("out", *in * static_cast<int>(getInput<Gear>("gear").value()));
    return NodeStatus::SUCCESS;
  }
};

TEST_F(Nodes, PortsTakeLiteralsEntriesEnumsAndDefaults) {
  factory.registerNodeType<Scale>("Scale");
  factory.registerScriptingEnums<Gear>();
  BT::Tree tree =
      load(R"(<Sequence><Scale in="1.5" out="{a}"/><Script code="gear := Reverse"/>
    <SubTree ID="Inner" in="{a}" out="{b}" gear="{gear}"/><Scale in="{b}" gear="Reverse" out="{c}"/></Sequence>)",
           R"(<BehaviorTree ID="Inner"><Scale in="{=}" gear="{=}" out="{=}"/></BehaviorTree>)");
  EXPECT_EQ(tree.tickOnce(), NodeStatus::SUCCESS);
  EXPECT_EQ(board->get<double>("b"), -3);
  EXPECT_EQ(board->get<double>("c"), 3);
  EXPECT_EQ(tree.subtrees.at(1)->blackboard->get<double>("in"), 3);
}

TEST_F(Nodes, TheShortCutForNumbersKeepsEveryRule) {
  BT::TreeNode* leaf = nullptr;
  const auto note = [&](BT::TreeNode& node) {
    leaf = &node;
    return NodeStatus::SUCCESS;
  };
  factory.registerSimpleAction(
      "Note", note, {BT::BidirectionalPort<int>("n"), BT::InputPort<int>("big", 300, "")});
  BT::Tree tree = load(R"(<Note n="{n}"/>)");
  tree.tickOnce();
  for (const int number : {7, -1}) ASSERT_TRUE(leaf->setOutput("n", number));
  EXPECT_EQ(leaf->getInput<int>("n"), -1);
  EXPECT_EQ(leaf->getInput<double>("n"), -1.0);
  EXPECT_EQ(leaf->getInputStamped<int>("n")->stamp.seq, 2U);
  EXPECT_FALSE(leaf->getInput<unsigned>("n"));
  EXPECT_THROW(leaf->setOutput("n", int64_t{1} << 40), BT::LogicError);
  EXPECT_EQ(leaf->getInput<int>("big"), 300);
  EXPECT_FALSE(leaf->getInput<uint8_t>("big"));
  EXPECT_FALSE(leaf->setOutput("big", 1));
  board->unset("n");
  EXPECT_FALSE(leaf->getInput<int>("n"));
}

TEST_F(Nodes, OneThatHasFinishedStartsAgainWithinATick) {
  struct Step : Drive {
    using Drive::Drive;
    NodeStatus onStart() override { return Drive::onStart(), NodeStatus::SUCCESS; }
  };
  factory.registerNodeType<Step>("Step", &counts);
  BT::Tree tree = load(R"(<Sequence><Repeat num_cycles="3"><Step/></Repeat><Drive/></Sequence>)");
  tree.tickOnce();
  EXPECT_EQ(counts.starts, 4);
  std::string statuses;
  tree.applyVisitor([&](BT::TreeNode* node) { statuses += BT::toStr(node->status()) + " "; });
  EXPECT_EQ(statuses, "RUNNING SUCCESS IDLE RUNNING ");
}

TEST_F(Nodes, BadPortsAreRefusedAtLoad) {
  factory.registerNodeType<Scale>("Scale");
  EXPECT_ANY_THROW(load(R"(<Scale in="fast"/>)"));
  EXPECT_THROW(load(R"(<Scale inn="1"/>)"), BT::RuntimeError);
  EXPECT_THROW(load(R"(<Scale in="{x}" gear="{x}"/>)"), BT::RuntimeError);
}

TEST_F(Nodes, OneWorksWithoutATree) {
  BT::NodeConfig config;
  config.blackboard = board;
  BT::assignDefaultRemapping<Scale>(config);
  Scale scale("scale", config);
  EXPECT_EQ(scale.executeTick(), NodeStatus::FAILURE);
  board->set("in", 4);
  board->set("gear", Gear::Reverse);
  EXPECT_EQ(scale.executeTick(), NodeStatus::SUCCESS);
  EXPECT_EQ(board->get<double>("out"), -4);
}

TEST_F(Nodes, BuiltInOnesAreWiredByHand) {
  bool safe = true;
  BT::SimpleConditionNode guard(
      "guard", [&](BT::TreeNode&) { return safe ? NodeStatus::SUCCESS : NodeStatus::FAILURE; }, {});
  Drive drive("drive", {}, &counts);
  BT::RetryNode retry("retry", 2);
  BT::ReactiveSequence root("root");
  retry.setChild(&drive);
  root.addChild(&guard);
  root.addChild(&retry);
  EXPECT_EQ(root.executeTick(), NodeStatus::RUNNING);
  safe = false;
  EXPECT_EQ(root.executeTick(), NodeStatus::FAILURE);
  EXPECT_EQ(counts.halts, 1);
  EXPECT_EQ(drive.status(), NodeStatus::IDLE);
}

TEST_F(Nodes, ABuiltInClassServesUnderAnotherId) {
  factory.registerNodeType<BT::ReactiveSequence>("Guarded");
  BT::Tree tree = load(
      R"(<Guarded><ScriptCondition code="go"/><Drive _onHalted="stopped := true"/></Guarded>)");
  board->set("go", true);
  EXPECT_EQ(tree.tickOnce(), NodeStatus::RUNNING);
  board->set("go", false);
  EXPECT_EQ(tree.tickOnce(), NodeStatus::FAILURE);
  EXPECT_EQ(counts.halts, 1);
  EXPECT_TRUE(board->get<bool>("stopped"));
}

TEST_F(Nodes, ATeamMayHaveItsOwnFinallyButNotItsOwnSequence) {
  factory.registerNodeType<Race>("Finally");
  EXPECT_EQ(load("<Finally><Drive/><Drive/><AlwaysFailure/></Finally>").tickOnce(),
            NodeStatus::FAILURE);
  EXPECT_THROW(factory.registerNodeType<Race>("Finally"), BT::BehaviorTreeException);
  EXPECT_THROW(factory.registerNodeType<Race>("Sequence"), BT::BehaviorTreeException);
}

TEST_F(Nodes, ASynchronousActionMayNotBeRunning) {
  factory.registerSimpleAction("Linger", [](BT::TreeNode&) { return NodeStatus::RUNNING; });
  EXPECT_THROW(load("<Linger/>").tickOnce(), BT::LogicError);
}

TEST_F(Nodes, AConstructorReadsTheBlackboardAndMayThrow) {
  struct NeedsNode : Race {
    NeedsNode(const std::string& name, const BT::NodeConfig& config) : Race(name, config) {
      config.blackboard->get<int>("node");
    }
  };
  factory.registerNodeType<NeedsNode>("NeedsNode");
  EXPECT_THROW(load("<NeedsNode><Drive/></NeedsNode>"), BT::RuntimeError);
  board->set("node", 1);
  EXPECT_EQ(load("<NeedsNode><Drive/></NeedsNode>").tickOnce(), NodeStatus::RUNNING);
}

TEST_F(Nodes, ALoopUsesUpASharedQueue) {
  const auto queue = std::make_shared<std::deque<int>>(std::deque{1, 2, 3});
  board->set("queue", queue);
  board->set("sum", 0);
  BT::Tree tree =
      load(R"(<LoopInt queue="{queue}" value="{item}"><Script code="sum += item"/></LoopInt>)");
  EXPECT_EQ(tree.tickWhileRunning(0ms), NodeStatus::SUCCESS);
  EXPECT_EQ(board->get<int>("sum"), 6);
  EXPECT_TRUE(queue->empty());
}

}  // namespace
