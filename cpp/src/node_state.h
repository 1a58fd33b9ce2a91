/// The inside of a TreeNode, and the calls between it and the engine.
#pragma once

#include "behaviortree_cpp/tree_node.h"
#include "values.h"

namespace BT::detail {

class Runner;

/// A tick or a halt that the engine has called on this thread, and that has not returned.
class Frame {
 public:
  Frame(NodeState& called, const tickwood_context* context)
      : node(called), cx(context), outer_(std::exchange(current_, this)) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { current_ = outer_; }

  /// The innermost one, if it is `node`'s.
  static Frame* of(const NodeState* node) {
    return current_ && &current_->node == node ? current_ : nullptr;
  }

  NodeState& node;
  const tickwood_context* cx;

 private:
  // Every tick reads it, and the default model would call the dynamic linker each time.
  [[gnu::tls_model("initial-exec")]] static inline thread_local Frame* current_ = nullptr;
  Frame* outer_;
};

/// Unwinds a control after its child's error, which the engine already has.
struct ChildFailed : RuntimeError {
  ChildFailed() : RuntimeError("a node below this one has ended in an error") {}
};

/// What a port is given.
struct Binding {
  std::string port;
  bool is_output = false;
  /// Empty for a literal.
  std::string key;
  /// That of `key`, if it was looked up in advance.
  std::optional<uint32_t> number;
  Any literal;
  /// The literal as the port's type, if that is a number.
  Any parsed;

  Key entry() const { return number ? Key{nullptr, *number} : Key{key.c_str()}; }
};

struct TickCallbacks {
  TreeNode::PreTickCallback before;
  TreeNode::PostTickCallback after;
  TreeNode::TickMonitorCallback monitor;
};

struct NodeState final : QuickPorts {
  static NodeState& of(const TreeNode& node) { return static_cast<NodeState&>(*node.state_); }

  NodeStatus status() const { return current_status.load(std::memory_order_acquire); }
  void setStatus(NodeStatus next) {
    if (has_subscribers.load(std::memory_order_relaxed)) return announceStatus(next);
    current_status.store(next, std::memory_order_release);
  }
  [[gnu::noinline]] void announceStatus(NodeStatus next);

  /// For the engine's `tick` hook, in this node's frame.
  NodeStatus tickForEngine();
  /// For the engine's `halt` hook, in this node's frame.
  void haltForEngine();
  /// Ends a run that has a reason: the engine gets it after FAILURE, and it is forgotten.
  [[gnu::noinline]] void passOnReason(NodeStatus result);
  /// Halts it if it is RUNNING, and makes it IDLE in any case.
  void haltForParent();
  /// Calls its own hooks, past the engine.
  void haltDirectly();

  std::optional<Binding> bind(const std::string& port, bool is_output) const;
  /// Looks up the entries of all its ports, so that no tick has to.
  void bindPorts();
  void addQuickPort(const Binding& bound, const PortInfo& declared);
  const Binding* binding(const std::string& port, bool is_output,
                         std::optional<Binding>& storage) const;

  std::shared_ptr<const TickCallbacks> tickCallbacks() const {
    return has_callbacks ? std::atomic_load(&callbacks) : nullptr;
  }
  void changeCallbacks(const std::function<void(TickCallbacks&)>& change);

  /// Calls tick(), and names this node in what it throws.
  NodeStatus callTick();
  [[gnu::noinline]] NodeStatus callTickWithCallbacks();
  TickBacktraceEntry backtrace() const { return {name, config.path, id}; }
  std::vector<TreeNode*> children() const;
  /// Adds a child that the engine ticks and halts for it.
  void adopt(NodeState& child);

  TreeNode* node = nullptr;
  std::atomic<NodeStatus> current_status = NodeStatus::IDLE;
  std::atomic_bool has_subscribers = false;
  std::atomic_bool has_callbacks = false;
  std::atomic_bool has_reason = false;

  /// The engine's node of its place does its work, and it only shows that node's status.
  bool is_view = false;
  /// The engine has called executeTick(), which must not call the engine back.
  bool called_by_engine = false;
  /// Its parent has called executeTick(), which the engine must not call again.
  bool called_by_parent = false;
  /// Its last tick ended in an exception, and may have left something running.
  bool broke_off = false;
  /// It was halted past the engine, which has yet to hear of that.
  std::atomic_bool halted_directly = false;

  /// Its place, while it has one in a tree of the engine.
  Runner* runner = nullptr;
  NodeState* parent = nullptr;
  size_t index_in_parent = 0;
  std::vector<Binding> bindings;

  std::string name;
  std::string id;
  NodeConfig config;
  /// What `config.manifest` points to.
  std::shared_ptr<const void> manifest_owner;
  std::shared_ptr<WakeUpSignal> wake_up;
  std::shared_ptr<const TickCallbacks> callbacks;
  std::shared_ptr<const std::string> reason;
  TreeNode::StatusChangeSignal status_changes;

  /// Of a built-in node that is wired by hand.
  std::shared_ptr<Runner> own_runner;
};

/// The time of the tree that is ticking `node`, or else of the steady clock.
uint64_t timeOf(const NodeState& node);
/// Asks for a tick of `node` at that time.
void wakeAt(const NodeState& node, uint64_t time_ns);

}  // namespace BT::detail

inline BT::detail::NodeState& BT::TreeNode::inside() const { return detail::NodeState::of(*this); }
