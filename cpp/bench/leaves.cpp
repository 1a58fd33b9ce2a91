// Ticks 200 leaves that each read two ports and write one, and prints the nanoseconds of the
// quickest batch's mean tick. It compiles against BehaviorTree.CPP too.
#include <behaviortree_cpp/bt_factory.h>

#include <thread>

class Add : public BT::SyncActionNode {
 public:
  Add(const std::string& name, const BT::NodeConfig& config) : SyncActionNode(name, config) {}

  static BT::PortsList providedPorts() {
    return {BT::InputPort<double>("a"), BT::InputPort<double>("b"), BT::OutputPort<double>("sum")};
  }

  BT::NodeStatus tick() override {
    setOutput("sum", getInput<double>("a").value() + getInput<double>("b").value());
    return BT::NodeStatus::SUCCESS;
  }
};

int main() try {
  constexpr int kLeaves = 200;
  constexpr int kTicks = 20;
  std::string xml = R"(<root BTCPP_format="4"><BehaviorTree ID="Main"><Sequence>)";
  for (int leaf = 0; leaf < kLeaves; ++leaf) {
    xml += R"(<Add b="{step}" a="{x)" + std::to_string(leaf) + R"(}" sum="{x)" +
           std::to_string(leaf + 1) + R"(}"/>)";
  }
  BT::BehaviorTreeFactory factory;
  factory.registerNodeType<Add>("Add");
  BT::Tree tree = factory.createTreeFromText(xml + "</Sequence></BehaviorTree></root>");
  tree.rootBlackboard()->set("x0", 0.0);
  tree.rootBlackboard()->set("step", 1.0);
  // A robot's process has threads, without which the C library skips the cost of its locks.
  std::thread([] {}).join();

  auto quickest = std::chrono::nanoseconds::max();
  for (int batch = 0; batch < 200; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int tick = 0; tick < kTicks; ++tick) tree.tickOnce();
    quickest =
        std::min<std::chrono::nanoseconds>(quickest, std::chrono::steady_clock::now() - start);
  }
  if (tree.rootBlackboard()->get<double>("x" + std::to_string(kLeaves)) != kLeaves)
    throw BT::LogicError("the sum is wrong");
  std::cout << quickest.count() / kTicks << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
