/// The insides of a factory and of a tree.
#pragma once

#include "behaviortree_cpp/bt_factory.h"
#include "runner.h"

namespace BT::detail {

struct FactoryState {
  static FactoryState& of(const BehaviorTreeFactory& factory) { return *factory.state_; }

  /// The rule for a node, or null. A name or an ID comes before a pattern, and a long one before a
  /// short one.
  const BehaviorTreeFactory::SubstitutionRule* ruleFor(StringView id, StringView name,
                                                       StringView path) const;
  /// Without substitution.
  std::unique_ptr<TreeNode> build(const std::string& name, const std::string& id,
                                  const NodeConfig& config) const;
  /// The C++ nodes, for `runner` to call.
  Registry registryFor(Runner& runner, bool is_model) const;

  std::unordered_map<std::string, NodeBuilder> builders;
  std::unordered_map<std::string, TreeNodeManifest> manifests;
  std::set<std::string> built_in;
  /// The IDs whose C++ objects in a tree are only views.
  std::set<std::string> run_by_engine;
  std::unordered_map<std::string, BehaviorTreeFactory::SubstitutionRule> rules;
  EnumsTablePtr enums = std::make_shared<EnumsTable>();
  std::shared_ptr<PolymorphicCastRegistry> casts = std::make_shared<PolymorphicCastRegistry>();
  Document document = newDocument();
  std::string next_recording;
};

void addBuiltInNodes(BehaviorTreeFactory& factory);
/// Whether BehaviorTree.CPP lacks this built-in node, so that a team may have one of that name.
bool givesWay(const std::string& id);

struct Trees {
  /// An empty `tree_id` means the document's main tree.
  static Tree create(const BehaviorTreeFactory& factory, const Document& document,
                     const std::string& tree_id, const Blackboard::Ptr& board);

  static const std::shared_ptr<Runner>& runner(const Tree& tree) {
    if (!tree.runner_) throw RuntimeError("the tree is empty");
    return tree.runner_;
  }
};

}  // namespace BT::detail
