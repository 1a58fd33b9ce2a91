/// Makes a C++ object for each node of a tree that the engine has loaded.
#include "factory_state.h"

namespace BT::detail {
namespace {

using Manifests = std::unordered_map<std::string, TreeNodeManifest>;

bool isSubstituted(void* state, const char* id, const char* name, const char* path) noexcept {
  return static_cast<const FactoryState*>(state)->ruleFor(id, name, path) != nullptr;
}

class TreeBuilder {
 public:
  TreeBuilder(const BehaviorTreeFactory& factory, Runner& runner, Tree& tree)
      : factory_(factory), state_(FactoryState::of(factory)), runner_(runner), tree_(tree) {}

  /// Parents come first.
  void add(const nlohmann::json& info) {
    const bool is_substituted = info["substituted"];
    const bool is_subtree = info["kind"] == "SubTree";
    const std::string id = info["id"];
    const std::string name = info["name"];
    const size_t parent = info["parent"];
    const Tree::Subtree::Ptr scope = tree_.subtrees.at(info["scope"]);

    NodeConfig config;
    config.blackboard = scope->blackboard;
    config.enums = state_.enums;
    config.uid = static_cast<uint16_t>(nodes_.size() + 1);
    config.path = info["path"];
    config.manifest = &manifestOf(is_subtree ? "SubTree" : id,
                                  is_substituted ? state_.ruleFor(id, name, config.path) : nullptr);
    applyAttributes(info["attributes"], config);

    // The engine also has nodes without a C++ class, such as those of version 3.
    const bool is_view = !is_substituted && (is_subtree || state_.run_by_engine.count(id) ||
                                             !state_.builders.count(id));
    TreeNode::Ptr node;
    if (is_substituted) {
      node = factory_.instantiateTreeNode(name, id, config);
    } else if (is_subtree) {
      node = openSubtree(id, name, config);
    } else if (state_.builders.count(id)) {
      node = state_.build(name, id, config);
    } else if (info["kind"] == "Control") {
      node = std::make_shared<BuiltIn<ControlNode>>(id, name, config);
    } else {
      node = std::make_shared<BuiltIn<DecoratorNode>>(id, name, config);
    }

    NodeState& state = NodeState::of(*node);
    // A builder may have made the node without its NodeConfig.
    if (!state.config.blackboard) state.config = config;
    state.manifest_owner = manifests_;
    state.is_view = is_view;
    state.runner = &runner_;
    state.wake_up = runner_.wake_up;
    if (state.has_subscribers) runner_.followTransitions();
    runner_.own(node);
    runner_.link(state, !is_view);
    if (!is_view) state.bindPorts();
    checkRelatedTypes(state);
    if (parent > 0) nodes_.at(parent - 1)->adopt(state);
    nodes_.push_back(&state);
    scope->nodes.push_back(std::move(node));
  }

 private:
  const TreeNodeManifest& manifestOf(const std::string& id,
                                     const BehaviorTreeFactory::SubstitutionRule* rule) {
    const auto* const other_id = std::get_if<std::string>(rule);
    const std::string& used = other_id && !state_.manifests.count(id) ? *other_id : id;
    const auto found = state_.manifests.find(used);
    if (found == state_.manifests.end()) return (*manifests_)[used];
    return manifests_->try_emplace(used, found->second).first->second;
  }

  TreeNode::Ptr openSubtree(const std::string& id, const std::string& name,
                            const NodeConfig& config) {
    // Exports tell subtrees apart by their paths.
    if (!subtree_paths_.insert(config.path).second)
      throw RuntimeError("Duplicate SubTree path [", config.path,
                         "]: give each SubTree a name of its own");
    const size_t scope = tree_.subtrees.size();
    tickwood_board* const board = checked(
        runner_.withTree([&](tickwood_tree* tree) { return tickwood_tree_board(tree, scope); }));
    tree_.subtrees.push_back(std::make_shared<Tree::Subtree>(
        Tree::Subtree{{}, Boards::adopt(board, config.blackboard), config.path, id}));
    auto node = std::make_shared<SubTreeNode>(name, config);
    node->setSubtreeID(id);
    return node;
  }

  /// The engine checks all other types.
  void checkRelatedTypes(const NodeState& node) {
    for (const Binding& bound : node.bindings) {
      const PortInfo& port = node.config.manifest->ports.at(bound.port);
      if (!bound.number || !port.isStronglyTyped()) continue;
      const std::type_index first = entry_types_.emplace(*bound.number, port.type()).first->second;
      const PolymorphicCastRegistry& casts = *state_.casts;
      if (!casts.knows(first) && !casts.knows(port.type())) continue;
      const bool fits = bound.is_output ? casts.canUpcast(port.type(), first)
                                        : casts.isConvertible(first, port.type());
      if (!fits) {
        throw RuntimeError("the port [", bound.port, "] of [", node.config.path, "] takes [",
                           port.typeName(), "], but the entry [", bound.key, "] holds [",
                           demangle(first), "]");
      }
    }
  }

  const BehaviorTreeFactory& factory_;
  const FactoryState& state_;
  Runner& runner_;
  Tree& tree_;
  std::shared_ptr<Manifests> manifests_ = std::make_shared<Manifests>();
  std::vector<NodeState*> nodes_;
  std::map<uint32_t, std::type_index> entry_types_;
  std::set<std::string> subtree_paths_;
};

}  // namespace

Tree Trees::create(const BehaviorTreeFactory& factory, const Document& document,
                   const std::string& tree_id, const Blackboard::Ptr& board) {
  if (!board) throw RuntimeError("a tree needs a blackboard");
  FactoryState& state = FactoryState::of(factory);
  Tree tree;
  tree.runner_ = std::make_shared<Runner>();
  Runner& runner = *tree.runner_;

  const Registry registry = state.registryFor(runner, false);
  if (!state.rules.empty()) {
    checked(tickwood_registry_substitute(registry.get(),
                                         &runner.describe({NodeType::ACTION, "Substitute", {}, {}}),
                                         isSubstituted, &state));
  }
  const auto orNull = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
  runner.load(registry.get(), document.get(), orNull(tree_id), *board,
              orNull(state.next_recording));
  if (!state.next_recording.empty()) state.next_recording.clear();

  const auto outline = nlohmann::json::parse(checked(runner.withTree(tickwood_tree_describe)));
  if (outline["nodes"].size() > UINT16_MAX)
    throw RuntimeError("a C++ tree has at most 65,535 nodes, as its UIDs have 16 bits");
  for (const auto& warning : outline["warnings"]) std::cerr << warning.get<std::string>() << '\n';
  board->setPolymorphicCastRegistry(state.casts);
  tree.manifests = state.manifests;
  tree.subtrees.push_back(
      std::make_shared<Tree::Subtree>(Tree::Subtree{{}, board, "", outline["id"]}));
  TreeBuilder builder(factory, runner, tree);
  for (const auto& node : outline["nodes"]) builder.add(node);
  return tree;
}

}  // namespace BT::detail
