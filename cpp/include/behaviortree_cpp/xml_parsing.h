#pragma once

#include "behaviortree_cpp/bt_factory.h"

struct tickwood_document;

namespace BT {

/// A set of XML trees apart from the factory's own. Includes are always followed.
class XMLParser {
 public:
  XMLParser(const BehaviorTreeFactory& factory);

  void loadFromFile(const std::filesystem::path& path, bool add_includes = true);
  void loadFromText(const std::string& xml, bool add_includes = true);
  std::vector<std::string> registeredBehaviorTrees() const;
  Tree instantiateTree(const Blackboard::Ptr& blackboard, const std::string& tree_id = {});
  void clearInternalState();

 private:
  const BehaviorTreeFactory* factory_;
  std::shared_ptr<tickwood_document> document_;
};

/// The models of the factory's nodes, for Groot2.
std::string writeTreeNodesModelXML(const BehaviorTreeFactory& factory,
                                   bool include_builtin = false);
/// The tree as Groot2 gets it, which is with metadata and with the models of the nodes in it.
std::string WriteTreeToXML(const Tree& tree, bool add_metadata, bool add_builtin_models);

}  // namespace BT
