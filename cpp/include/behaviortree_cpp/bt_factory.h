#pragma once

#include <filesystem>
#include <set>

#include "behaviortree_cpp/behavior_tree.h"
#include "behaviortree_cpp/utils/enum_names.hpp"
#include "behaviortree_cpp/utils/wildcards.hpp"

struct tickwood_plugin;

namespace BT {

class BehaviorTreeFactory;

namespace detail {
class Runner;
struct FactoryState;
struct Trees;

/// The nodes that `add_nodes` registers, as the `tickwood` command loads them.
const tickwood_plugin* describePlugin(void (*add_nodes)(BehaviorTreeFactory&)) noexcept;
}  // namespace detail

using NodeBuilder = std::function<std::unique_ptr<TreeNode>(const std::string&, const NodeConfig&)>;

template <typename T, typename... Extra>
NodeBuilder CreateBuilder(Extra... extra) {
  return [=](const std::string& name, const NodeConfig& config) {
    return TreeNode::Instantiate<T, Extra...>(name, config, extra...);
  };
}

template <typename T>
TreeNodeManifest CreateManifest(const std::string& id, PortsList ports = getProvidedPorts<T>()) {
  TreeNodeManifest manifest{getType<T>(), id, std::move(ports), {}};
  if constexpr (detail::has_metadata<T>) manifest.metadata = T::metadata();
  return manifest;
}

constexpr const char* PLUGIN_SYMBOL = "BT_RegisterNodesFromPlugin";

bool WildcardMatch(const std::string& text, StringView filter);

/// A tree that runs on the engine. Destroying it halts it.
class Tree {
 public:
  struct Subtree {
    using Ptr = std::shared_ptr<Subtree>;
    std::vector<TreeNode::Ptr> nodes;
    Blackboard::Ptr blackboard;
    std::string instance_name;
    std::string tree_ID;
  };

  /// The main tree comes first.
  std::vector<Subtree::Ptr> subtrees;
  std::unordered_map<std::string, TreeNodeManifest> manifests;

  Tree() = default;
  Tree(Tree&& other) = default;
  Tree& operator=(Tree&& other) = default;
  ~Tree() = default;

  /// There is nothing left to do: a tree is ready when it is made.
  void initialize() {}

  NodeStatus tickExactlyOnce();
  /// Ticks again for as long as a node asks for another tick at once.
  NodeStatus tickOnce();
  /// Gives IDLE if haltTree() ends it.
  NodeStatus tickWhileRunning(std::chrono::milliseconds period = std::chrono::milliseconds(10));
  /// From another thread it waits for the tick to end. From a node, the halt follows the tick.
  /// It returns once the clean-ups of `Finally` nodes have ended.
  void haltTree();

  /// True if a node has ended the sleep early.
  bool sleep(std::chrono::system_clock::duration timeout);
  void emitWakeUpSignal();
  std::shared_ptr<WakeUpSignal> wakeUpSignal() const;

  TreeNode* rootNode() const;
  Blackboard::Ptr rootBlackboard();
  void applyVisitor(const std::function<void(const TreeNode*)>& visitor) const;
  void applyVisitor(const std::function<void(TreeNode*)>& visitor);

  template <typename Node = TreeNode>
  std::vector<const TreeNode*> getNodesByPath(StringView filter) const {
    std::vector<const TreeNode*> found;
    applyVisitor([&](const TreeNode* node) {
      if (dynamic_cast<const Node*>(node) && WildcardMatch(node->fullPath(), filter))
        found.push_back(node);
    });
    return found;
  }

 private:
  friend struct detail::Trees;

  std::shared_ptr<detail::Runner> runner_;
};

/// Knows kinds of node and XML trees, and makes a Tree of them.
class BehaviorTreeFactory {
 public:
  using SubstitutionRule =
      std::variant<std::string, TestNodeConfig, std::shared_ptr<TestNodeConfig>>;

  BehaviorTreeFactory();
  BehaviorTreeFactory(BehaviorTreeFactory&& other) noexcept;
  BehaviorTreeFactory& operator=(BehaviorTreeFactory&& other) noexcept;
  ~BehaviorTreeFactory();

  /// Each node is built as `T(name, config, extra...)`, or else as `T(name, extra...)`.
  template <typename T, typename... Extra>
  void registerNodeType(const std::string& id, const PortsList& ports, Extra... extra) {
    static_assert(std::is_base_of_v<TreeNode, T>, "a node derives from one of the node classes");
    static_assert(!std::is_abstract_v<T>, "the node has a method that it does not override");
    registerBuilder(CreateManifest<T>(id, ports), CreateBuilder<T>(extra...));
  }

  template <typename T, typename... Extra>
  void registerNodeType(const std::string& id, Extra... extra) {
    static_assert(detail::has_ports<T> || !hasNodeFullCtor<T, Extra...>(),
                  "a node that takes a NodeConfig needs `static PortsList providedPorts()`");
    registerBuilder(CreateManifest<T>(id), CreateBuilder<T>(extra...));
  }

  template <typename T>
  void registerBuilder(const std::string& id, const NodeBuilder& builder) {
    registerBuilder(CreateManifest<T>(id), builder);
  }

  void registerBuilder(const TreeNodeManifest& manifest, const NodeBuilder& builder);
  bool unregisterBuilder(const std::string& id);
  void registerSimpleAction(const std::string& id, const SimpleActionNode::TickFunctor& functor,
                            PortsList ports = {});
  void registerSimpleCondition(const std::string& id,
                               const SimpleConditionNode::TickFunctor& functor,
                               PortsList ports = {});
  void registerSimpleDecorator(const std::string& id,
                               const SimpleDecoratorNode::TickFunctor& functor,
                               PortsList ports = {});
  /// Loads a library that uses BT_REGISTER_NODES.
  void registerFromPlugin(const std::string& path);
  void addMetadataToManifest(const std::string& id, const KeyValueVector& metadata);

  const std::unordered_map<std::string, NodeBuilder>& builders() const;
  const std::unordered_map<std::string, TreeNodeManifest>& manifests() const;
  const std::set<std::string>& builtinNodes() const;

  void registerBehaviorTreeFromFile(const std::filesystem::path& path);
  void registerBehaviorTreeFromText(const std::string& xml);
  std::vector<std::string> registeredBehaviorTrees() const;
  void clearRegisteredBehaviorTrees();

  [[nodiscard]] Tree createTree(const std::string& tree_id,
                                Blackboard::Ptr blackboard = Blackboard::create());
  [[nodiscard]] Tree createTreeFromText(const std::string& xml,
                                        Blackboard::Ptr blackboard = Blackboard::create());
  [[nodiscard]] Tree createTreeFromFile(const std::filesystem::path& path,
                                        Blackboard::Ptr blackboard = Blackboard::create());
  std::unique_ptr<TreeNode> instantiateTreeNode(const std::string& name, const std::string& id,
                                                const NodeConfig& config) const;

  void registerScriptingEnum(StringView name, int value);

  /// Registers each enumerator from -128 to 127 under its own name.
  template <typename Enum>
  void registerScriptingEnums() {
    constexpr bool is_signed = std::is_signed_v<std::underlying_type_t<Enum>>;
    const auto add = [this](StringView name, int value) { registerScriptingEnum(name, value); };
    detail::visitEnumerators<Enum, is_signed ? -128 : 0>(add, std::make_integer_sequence < int,
                                                         is_signed ? 256 : 128 > ());
  }

  /// `filter` is a node's name or ID, or a pattern of its path.
  void addSubstitutionRule(StringView filter, SubstitutionRule rule);
  void loadSubstitutionRuleFromJSON(const std::string& json_text);
  void clearSubstitutionRules();
  const std::unordered_map<std::string, SubstitutionRule>& substitutionRules() const;

  template <typename Derived, typename Base>
  void registerPolymorphicCast() {
    polymorphicCastRegistry().registerCast<Derived, Base>();
  }

  PolymorphicCastRegistry& polymorphicCastRegistry() const { return *polymorphicCastRegistryPtr(); }
  std::shared_ptr<PolymorphicCastRegistry> polymorphicCastRegistryPtr() const;

 private:
  friend struct detail::FactoryState;

  std::unique_ptr<detail::FactoryState> state_;
};

void BlackboardClone(const Blackboard& source, Blackboard& destination);
/// A copy of each subtree's entries.
std::vector<Blackboard::Ptr> BlackboardBackup(const Tree& tree);
void BlackboardRestore(const std::vector<Blackboard::Ptr>& backup, Tree& tree);
nlohmann::json ExportTreeToJSON(const Tree& tree);
void ImportTreeFromJSON(const nlohmann::json& json, Tree& tree);

}  // namespace BT

/// Weak, so that several files of nodes can also be linked into one program.
#define BTCPP_EXPORT extern "C" __attribute__((weak, visibility("default")))

/// Makes a shared library a plugin, for C++ programs and for the `tickwood` command.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define BT_REGISTER_NODES(factory)                                                             \
  static void tickwoodAddNodes(BT::BehaviorTreeFactory&);                                      \
  BTCPP_EXPORT void BT_RegisterNodesFromPlugin(BT::BehaviorTreeFactory& target) {              \
    tickwoodAddNodes(target);                                                                  \
  }                                                                                            \
  BTCPP_EXPORT const tickwood_plugin* tickwood_plugin_entry() {                                \
    static const tickwood_plugin* const plugin = BT::detail::describePlugin(tickwoodAddNodes); \
    return plugin;                                                                             \
  }                                                                                            \
  static void tickwoodAddNodes(BT::BehaviorTreeFactory& factory)
// NOLINTEND(bugprone-macro-parentheses)
