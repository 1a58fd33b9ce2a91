/// The classes of the built-in nodes. Their rules are the engine's: in a tree they only show a
/// node's status, and wired by hand they run an engine's node over their children.
#pragma once

#include "behaviortree_cpp/action_node.h"
#include "behaviortree_cpp/control_node.h"
#include "behaviortree_cpp/decorator_node.h"

namespace BT {
namespace detail {

NodeStatus tickBuiltIn(TreeNode& node, const std::string& id);
void haltBuiltIn(TreeNode& node);
/// Gives a port a literal. A run that is under way is halted.
void setBuiltInPort(TreeNode& node, const std::string& port, const std::string& text);
PortsList builtInPorts(const std::string& id);

template <typename Base>
class BuiltIn : public Base {
 public:
  BuiltIn(const std::string& id, const std::string& name, const NodeConfig& config)
      : Base(name, config), id_(id) {
    this->setRegistrationID(id);
  }

  NodeStatus tick() override { return tickBuiltIn(*this, id_); }
  void halt() override { haltBuiltIn(*this); }

 private:
  std::string id_;
};

class Reactive : public ControlNode {
 public:
  using ControlNode::ControlNode;
  /// Has no effect: any child may be the one that is RUNNING.
  static void EnableException(bool) {}
};

class FailureLimit : public ControlNode {
 public:
  using ControlNode::ControlNode;
  void setFailureThreshold(int count) {
    setBuiltInPort(*this, "max_failures", std::to_string(count));
  }
};

class Question : public LeafNode {
 public:
  using LeafNode::LeafNode;
  NodeType type() const final { return NodeType::CONDITION; }
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of classes.

/// Each is `X(class, ID, base class)`.
#define TICKWOOD_PLAIN_NODES(X)                                            \
  X(SequenceWithMemory, "SequenceWithMemory", ControlNode)                 \
  X(ReactiveSequence, "ReactiveSequence", detail::Reactive)                \
  X(ReactiveFallback, "ReactiveFallback", detail::Reactive)                \
  X(ParallelAllNode, "ParallelAll", detail::FailureLimit)                  \
  X(IfThenElseNode, "IfThenElse", ControlNode)                             \
  X(WhileDoElseNode, "WhileDoElse", ControlNode)                           \
  X(TryCatchNode, "TryCatch", ControlNode)                                 \
  X(InverterNode, "Inverter", DecoratorNode)                               \
  X(ForceSuccessNode, "ForceSuccess", DecoratorNode)                       \
  X(ForceFailureNode, "ForceFailure", DecoratorNode)                       \
  X(KeepRunningUntilFailureNode, "KeepRunningUntilFailure", DecoratorNode) \
  X(RunOnceNode, "RunOnce", DecoratorNode)                                 \
  X(PreconditionNode, "Precondition", DecoratorNode)                       \
  X(AlwaysSuccessNode, "AlwaysSuccess", ActionNodeBase)                    \
  X(AlwaysFailureNode, "AlwaysFailure", ActionNodeBase)                    \
  X(ScriptNode, "Script", ActionNodeBase)                                  \
  X(SleepNode, "Sleep", ActionNodeBase)                                    \
  X(SetBlackboardNode, "SetBlackboard", ActionNodeBase)                    \
  X(UnsetBlackboardNode, "UnsetBlackboard", ActionNodeBase)                \
  X(EntryUpdatedAction, "WasEntryUpdated", ActionNodeBase)                 \
  X(ScriptCondition, "ScriptCondition", detail::Question)

/// Each is `X(class, ID, port)`: a decorator whose constructor may take that port's number.
#define TICKWOOD_NUMBERED_NODES(X)                     \
  X(RepeatNode, "Repeat", "num_cycles")                \
  X(RetryNode, "RetryUntilSuccessful", "num_attempts") \
  X(TimeoutNode, "Timeout", "msec")                    \
  X(DelayNode, "Delay", "delay_msec")

/// Each is `X(class, ID)`: a control that has a form whose ID starts with `Async`.
#define TICKWOOD_ORDERED_NODES(X) X(SequenceNode, "Sequence") X(FallbackNode, "Fallback")

#define TICKWOOD_PLAIN(Class, id, Base)                                                          \
  class Class : public detail::BuiltIn<Base> {                                                   \
   public:                                                                                       \
    Class(const std::string& name, const NodeConfig& config = {}) : BuiltIn(id, name, config) {} \
    static PortsList providedPorts() { return detail::builtInPorts(id); }                        \
  };
#define TICKWOOD_NUMBERED(Class, id, port)                                                  \
  class Class : public detail::BuiltIn<DecoratorNode> {                                     \
   public:                                                                                  \
    Class(const std::string& name, const NodeConfig& config) : BuiltIn(id, name, config) {} \
    Class(const std::string& name, int64_t number) : BuiltIn(id, name, {}) {                \
      detail::setBuiltInPort(*this, port, std::to_string(number));                          \
    }                                                                                       \
    static PortsList providedPorts() { return detail::builtInPorts(id); }                   \
  };
#define TICKWOOD_ORDERED(Class, id)                                                        \
  class Class : public detail::BuiltIn<ControlNode> {                                      \
   public:                                                                                 \
    Class(const std::string& name, bool make_async = false, const NodeConfig& config = {}) \
        : BuiltIn(make_async ? "Async" id : id, name, config) {}                           \
  };
TICKWOOD_PLAIN_NODES(TICKWOOD_PLAIN)
TICKWOOD_NUMBERED_NODES(TICKWOOD_NUMBERED)
TICKWOOD_ORDERED_NODES(TICKWOOD_ORDERED)
#undef TICKWOOD_PLAIN
#undef TICKWOOD_NUMBERED
#undef TICKWOOD_ORDERED

// NOLINTEND(bugprone-macro-parentheses)

class ParallelNode : public detail::BuiltIn<ControlNode> {
 public:
  ParallelNode(const std::string& name, const NodeConfig& config = {})
      : BuiltIn("Parallel", name, config) {}
  static PortsList providedPorts() { return detail::builtInPorts("Parallel"); }

  void setSuccessThreshold(int count) {
    detail::setBuiltInPort(*this, "success_count", std::to_string(count));
  }
  void setFailureThreshold(int count) {
    detail::setBuiltInPort(*this, "failure_count", std::to_string(count));
  }
};

class EntryUpdatedDecorator : public detail::BuiltIn<DecoratorNode> {
 public:
  /// `if_not_updated` is SKIPPED or RUNNING.
  EntryUpdatedDecorator(const std::string& name, const NodeConfig& config,
                        NodeStatus if_not_updated)
      : BuiltIn(if_not_updated == NodeStatus::SKIPPED ? "SkipUnlessUpdated" : "WaitValueUpdate",
                name, config) {
    if (if_not_updated != NodeStatus::SKIPPED && if_not_updated != NodeStatus::RUNNING)
      throw LogicError("without an update, [", name, "] can only be SKIPPED or RUNNING");
  }
  static PortsList providedPorts() { return detail::builtInPorts("SkipUnlessUpdated"); }
};

template <size_t Cases>
class SwitchNode : public detail::BuiltIn<ControlNode> {
  static_assert(Cases >= 2 && Cases <= 6, "the engine has Switch2 to Switch6");

 public:
  SwitchNode(const std::string& name, const NodeConfig& config) : BuiltIn(id(), name, config) {}
  static PortsList providedPorts() { return detail::builtInPorts(id()); }

 private:
  static std::string id() { return "Switch" + std::to_string(Cases); }
};

namespace details {
/// Whether a Switch takes the one text for the other.
bool CheckStringEquality(const std::string& variable, const std::string& label,
                         const ScriptingEnumsRegistry* enums);
}  // namespace details

class SubTreeNode : public detail::BuiltIn<DecoratorNode> {
 public:
  SubTreeNode(const std::string& name, const NodeConfig& config)
      : BuiltIn("Sequence", name, config) {
    setRegistrationID("SubTree");
  }
  static PortsList providedPorts() {
    return {{"_autoremap", PortInfo(PortDirection::INPUT, TypeInfo::Create<bool>())}};
  }

  NodeType type() const final { return NodeType::SUBTREE; }
  const std::string& subtreeID() const { return subtree_id_; }
  void setSubtreeID(const std::string& id) { subtree_id_ = id; }

 private:
  std::string subtree_id_;
};

}  // namespace BT
