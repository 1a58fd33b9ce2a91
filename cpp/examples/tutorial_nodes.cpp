// Three synchronous actions, as a plugin. Nothing here is particular to tickwood.
#include <behaviortree_cpp/bt_factory.h>

#include <cmath>

struct Pose {
  double x = 0;
  double y = 0;
  double theta = 0;
};

// Lets XML give a Pose as `x;y` or `x;y;theta`.
template <>
inline Pose BT::convertFromString(StringView text) {
  const auto numbers = convertFromString<std::vector<double>>(text);
  if (numbers.size() != 2 && numbers.size() != 3) throw RuntimeError("expected x;y or x;y;theta");
  return {numbers[0], numbers[1], numbers.size() == 3 ? numbers[2] : 0};
}

// The simplest action: two inputs, and FAILURE if either cannot be read.
class SetBlackboardEntry : public BT::SyncActionNode {
 public:
  using SyncActionNode::SyncActionNode;

  static BT::PortsList providedPorts() {
    return {BT::InputPort<std::string>("key", "The name of the entry to write."),
            BT::InputPort<std::string>("value", "The text to write.")};
  }

  BT::NodeStatus tick() override {
    const auto key = getInput<std::string>("key");
    const auto value = getInput<std::string>("value");
    if (!key || !value) return BT::NodeStatus::FAILURE;
    config().blackboard->set(*key, *value);
    return BT::NodeStatus::SUCCESS;
  }
};

// Ports of your own type, and an output.
class ComputeDistance : public BT::SyncActionNode {
 public:
  using SyncActionNode::SyncActionNode;

  static BT::PortsList providedPorts() {
    return {BT::InputPort<Pose>("pose_a"), BT::InputPort<Pose>("pose_b"),
            BT::OutputPort<double>("distance", "In metres, in the plane.")};
  }

  BT::NodeStatus tick() override {
    const auto a = getInput<Pose>("pose_a");
    const auto b = getInput<Pose>("pose_b");
    if (!a || !b) return BT::NodeStatus::FAILURE;
    setOutput("distance", std::hypot(b->x - a->x, b->y - a->y));
    return BT::NodeStatus::SUCCESS;
  }
};

// Defaults, and an extra constructor argument: here what would be a ROS publisher. A synchronous
// action is never halted, so the tree itself must send the zero that stops the robot.
class PublishVelocity : public BT::SyncActionNode {
 public:
  using Publisher = std::function<void(double linear, double angular)>;

  PublishVelocity(const std::string& name, const BT::NodeConfig& config, Publisher publish)
      : SyncActionNode(name, config), publish_(std::move(publish)) {}

  static BT::PortsList providedPorts() {
    return {BT::InputPort<double>("linear_x", 0.0, "Metres per second, forwards."),
            BT::InputPort<double>("angular_z", 0.0, "Radians per second, anticlockwise.")};
  }

  BT::NodeStatus tick() override {
    const double linear = getInput<double>("linear_x").value();
    const double angular = getInput<double>("angular_z").value();
    if (!std::isfinite(linear) || !std::isfinite(angular))
      throw BT::RuntimeError("a velocity must be finite");
    publish_(linear, angular);
    return BT::NodeStatus::SUCCESS;
  }

 private:
  Publisher publish_;
};

BT_REGISTER_NODES(factory) {
  factory.registerNodeType<SetBlackboardEntry>("SetBlackboardEntry");
  factory.registerNodeType<ComputeDistance>("ComputeDistance");
  factory.registerNodeType<PublishVelocity>("PublishVelocity", [](double linear, double angular) {
    std::cout << "linear " << linear << " angular " << angular << std::endl;
  });
}
