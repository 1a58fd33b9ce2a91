/// C++ nodes in the `tickwood` command, whose engine is not the one that this library links with.
#include "factory_state.h"

namespace BT::detail {
namespace {

/// The host's entries, which only the thread in a tick or a halt can reach. A node's other threads
/// see copies, which are exchanged at each such call.
class HostedBlackboard final : public Blackboard {
 public:
  HostedBlackboard() : Blackboard(nullptr, nullptr) {}

  /// Null ends the call.
  void enter(const tickwood_context* cx) {
    const std::scoped_lock lock(mutex_);
    if (cx) {
      cx_ = cx;
      thread_ = std::this_thread::get_id();
    }
    if (!cx_) return;
    for (auto& [key, copy] : copies_) {
      if (copy.is_written) push(key, copy);
      if (cx) pull(key, copy);
    }
    cx_ = cx;
  }

  void load(Key key, Reading& reading) const override {
    const std::scoped_lock lock(mutex_);
    auto& [name, copy] = find(key);
    if (isInCall() && !copy.is_written) pull(name, copy);
    reading.exists = true;
    reading.value = copy.value;
    reading.stamp.seq = copy.sequence;
  }

  void store(Key key, const Any& value, const KnownType*, const uint64_t*) const override {
    if (value.empty()) return;
    const std::scoped_lock lock(mutex_);
    auto& [name, copy] = find(key);
    copy = {value, copy.sequence + 1, true};
    if (isInCall()) push(name, copy);
  }

  uint32_t resolve(const std::string& key) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(copies_.begin(), copies_.end(),
                                    [&](const auto& copy) { return copy.first == key; });
    const auto number = static_cast<uint32_t>(found - copies_.begin());
    if (number == copies_.size()) {
      copies_.emplace_back(key, Copy());
      if (isInCall()) pull(key, copies_.back().second);
    }
    return number;
  }

 private:
  struct Copy {
    Any value;
    uint64_t sequence = 0;
    bool is_written = false;
  };

  bool isInCall() const { return cx_ && thread_ == std::this_thread::get_id(); }

  std::pair<std::string, Copy>& find(Key key) const {
    return copies_[key.name ? resolve(key.name) : key.number];
  }

  void pull(const std::string& key, Copy& copy) const {
    tickwood_value value{};
    copy = {Any(), cx_->get_entry(cx_, key.c_str(), &value), false};
    Values::read(value, nullptr, copy.value);
  }

  /// A refusal is the error of the tick or halt.
  void push(const std::string& key, Copy& copy) const {
    copy.is_written = false;
    const Values::Lent lent(copy.value);
    cx_->set_entry(cx_, key.c_str(), &lent.value);
  }

  mutable std::recursive_mutex mutex_;
  mutable std::deque<std::pair<std::string, Copy>> copies_;
  const tickwood_context* cx_ = nullptr;
  std::thread::id thread_;
};

/// Stands for one of the host's nodes below a C++ control or decorator.
class HostsChild final : public ActionNodeBase {
 public:
  HostsChild() : ActionNodeBase("child", {}) {}
  NodeStatus tick() override { throw LogicError("only its parent's tick() may tick a child"); }
  void halt() override { resetStatus(); }
};

/// Lasts as long as the process.
struct Plugin {
  BehaviorTreeFactory factory;
  NodeTable table;
  std::vector<tickwood_node> nodes;
};

/// One node in one of the host's trees. Its object is made at its first tick, since a constructor
/// may read ports.
class HostedNode {
 public:
  static tickwood_node hooks(const Plugin& plugin) {
    tickwood_node node{};
    node.create = [](const tickwood_node* kind, const char* name, const bool*) noexcept -> void* {
      return new (std::nothrow) HostedNode(*kind, name);
    };
    node.tick = [](void* self, const tickwood_context* cx, bool) noexcept {
      return static_cast<HostedNode*>(self)->call(cx, true);
    };
    node.halt = [](void* self, const tickwood_context* cx) noexcept {
      static_cast<HostedNode*>(self)->call(cx, false);
    };
    node.destroy = [](void* self) noexcept { delete static_cast<HostedNode*>(self); };
    node.data = &plugin;
    return node;
  }

 private:
  HostedNode(const tickwood_node& kind, const char* name) : kind_(kind), name_(name) {}

  uint32_t call(const tickwood_context* cx, bool is_tick) noexcept {
    NodeStatus result = NodeStatus::IDLE;
    try {
      board_->enter(cx);
      if (!node_ && is_tick) build(cx);
      if (node_) result = run(cx, is_tick);
    } catch (const NodeExecutionError& error) {
      cx->fail(cx, error.originalMessage().c_str());
    } catch (...) {
      cx->fail(cx, currentMessage().c_str());
    }
    board_->enter(nullptr);
    return static_cast<uint32_t>(result);
  }

  NodeStatus run(const tickwood_context* cx, bool is_tick) {
    NodeState& state = NodeState::of(*node_);
    const Frame frame(state, cx);
    for (size_t index = 0; index < children_.size(); ++index) {
      NodeState::of(children_[index])
          .setStatus(static_cast<NodeStatus>(cx->child_status(cx, index)));
    }
    if (!is_tick) {
      state.haltForEngine();
      return NodeStatus::IDLE;
    }
    if (cx->status == TICKWOOD_IDLE) state.setStatus(NodeStatus::IDLE);
    const NodeStatus result = state.tickForEngine();
    if (state.wake_up->waitFor({})) cx->wake_at(cx, cx->now_ns);
    return result;
  }

  void build(const tickwood_context* cx) {
    const FactoryState& factory = FactoryState::of(static_cast<const Plugin*>(kind_.data)->factory);
    NodeConfig config;
    config.blackboard = board_;
    config.enums = factory.enums;
    config.manifest = &factory.manifests.at(kind_.id);
    config.path = name_;
    board_->setPolymorphicCastRegistry(factory.casts);
    PortsRemapping attributes;
    for (size_t index = 0; index < kind_.port_count; ++index) {
      if (const char* const text = cx->attribute(cx, index))
        attributes.emplace(kind_.ports[index].name, text);
    }
    applyAttributes(attributes, config);
    node_ = factory.build(name_, kind_.id, config);

    NodeState& state = NodeState::of(*node_);
    state.wake_up = std::make_shared<WakeUpSignal>();
    state.bindPorts();
    for (size_t index = 0; index < cx->child_count; ++index)
      state.adopt(NodeState::of(children_.emplace_back()));
  }

  const tickwood_node& kind_;
  std::string name_;
  std::shared_ptr<HostedBlackboard> board_ = std::make_shared<HostedBlackboard>();
  std::deque<HostsChild> children_;
  std::unique_ptr<TreeNode> node_;
};

/// Lets the host check a port's literals at load.
uint32_t checkedAs(const PortInfo& port, bool has_enums) {
  if (port.type() == typeid(bool)) return TICKWOOD_BOOL;
  if (port.type() == typeid(double) || port.type() == typeid(float)) return TICKWOOD_REAL;
  if (port.type() == typeid(std::string)) return TICKWOOD_TEXT;
  return !has_enums && (port.type() == typeid(int) || port.type() == typeid(unsigned))
             ? TICKWOOD_INT
             : TICKWOOD_ANY;
}

}  // namespace

const tickwood_plugin* describePlugin(void (*add_nodes)(BehaviorTreeFactory&)) noexcept {
  try {
    auto plugin = std::make_unique<Plugin>();
    add_nodes(plugin->factory);
    const FactoryState& state = FactoryState::of(plugin->factory);
    for (const auto& [id, manifest] : state.manifests) {
      if (state.built_in.count(id)) continue;
      const auto type_of = [&](const PortInfo& port) {
        return checkedAs(port, !state.enums->empty());
      };
      plugin->nodes.push_back(
          plugin->table.add(manifest, HostedNode::hooks(*plugin), true, type_of));
    }
    const std::vector<tickwood_node>& nodes = plugin.release()->nodes;
    return new tickwood_plugin{TICKWOOD_ABI_VERSION_WITH_ENTRIES, nodes.data(), nodes.size(),
                               nullptr};
  } catch (...) {
    const auto* const message = new std::string(currentMessage());
    return new tickwood_plugin{TICKWOOD_ABI_VERSION_WITH_ENTRIES, nullptr, 0, message->c_str()};
  }
}

}  // namespace BT::detail
