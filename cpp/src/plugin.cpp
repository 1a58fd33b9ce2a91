/// C++ nodes in the `tickwood` command, whose engine is not the one that this library links with.
#include "behaviortree_cpp/tickwood.h"
#include "factory_state.h"
#include "hosted_blackboard.h"

namespace BT::detail {
namespace {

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
  std::vector<tickwood_enum> enums;
  std::string error;
  tickwood_extended_plugin entry{};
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

  static const char* save(void* state, const char** json) noexcept {
    auto& self = *static_cast<HostedNode*>(state);
    return self.messageOf([&] {
      if (const tickwood::Resumable* const node = self.resumable())
        self.saved_ = node->saveState().dump();
      if (!self.saved_.empty()) *json = self.saved_.c_str();
    });
  }

  static const char* restore(void* state, const char* json) noexcept {
    auto& self = *static_cast<HostedNode*>(state);
    return self.messageOf([&] {
      self.saved_ = json;
      self.is_restored_ = true;
      if (self.node_) self.applySaved();
    });
  }

 private:
  HostedNode(const tickwood_node& kind, const char* name) : kind_(kind), name_(name) {}

  tickwood::Resumable* resumable() const { return dynamic_cast<tickwood::Resumable*>(node_.get()); }

  void applySaved() {
    if (saved_.empty()) return;
    if (!resumable())
      throw RuntimeError("the checkpoint has a state for it, but it is not Resumable");
    resumable()->restoreState(nlohmann::json::parse(saved_));
  }

  /// Null unless `work` throws.
  template <typename Work>
  const char* messageOf(const Work& work) {
    try {
      work();
      return nullptr;
    } catch (...) {
      message_ = currentMessage();
      return message_.c_str();
    }
  }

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
    if (std::exchange(is_restored_, false)) state.setStatus(static_cast<NodeStatus>(cx->status));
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
    applySaved();
  }

  const tickwood_node& kind_;
  std::string name_;
  std::shared_ptr<HostedBlackboard> board_ = std::make_shared<HostedBlackboard>();
  std::deque<HostsChild> children_;
  std::unique_ptr<TreeNode> node_;
  /// JSON. After a resume it waits here until the object is made.
  std::string saved_;
  bool is_restored_ = false;
  std::string message_;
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
  static constexpr tickwood_state_hooks kStateHooks{HostedNode::save, HostedNode::restore};
  Plugin& plugin = *std::make_unique<Plugin>().release();
  try {
    add_nodes(plugin.factory);
    const FactoryState& state = FactoryState::of(plugin.factory);
    const auto type_of = [&](const PortInfo& port) {
      return checkedAs(port, !state.enums->empty());
    };
    for (const auto& [id, manifest] : state.manifests) {
      if (!state.built_in.count(id))
        plugin.nodes.push_back(
            plugin.table.add(manifest, HostedNode::hooks(plugin), true, type_of));
    }
    for (const auto& [name, value] : *state.enums) plugin.enums.push_back({name.c_str(), value});
  } catch (...) {
    plugin.error = "its registration has thrown: " + currentMessage();
  }
  plugin.entry = {{TICKWOOD_ABI_VERSION_EXTENDED, plugin.nodes.data(), plugin.nodes.size(),
                   plugin.error.empty() ? nullptr : plugin.error.c_str()},
                  plugin.enums.data(),
                  plugin.enums.size(),
                  &kStateHooks};
  return &plugin.entry.plugin;
}

}  // namespace BT::detail
