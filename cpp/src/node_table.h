/// Manifests, as the C interface describes nodes.
#pragma once

#include <deque>

#include "node_state.h"

namespace BT::detail {

/// Owns what its tickwood_nodes point to.
class NodeTable {
 public:
  /// With `all_defaults` false, only the defaults that name entries are told to the engine.
  /// `hooks` gives the functions.
  tickwood_node& add(const TreeNodeManifest& manifest, const tickwood_node& hooks,
                     bool all_defaults,
                     const std::function<uint32_t(const PortInfo&)>& type_of = nullptr);

 private:
  const char* keep(const std::string& text) { return texts_.emplace_back(text).c_str(); }

  std::deque<std::string> texts_;
  std::deque<std::vector<tickwood_port>> ports_;
  std::deque<tickwood_node> nodes_;
};

using Registry = std::unique_ptr<tickwood_registry, void (*)(tickwood_registry*)>;
using Document = std::shared_ptr<tickwood_document>;

Registry newRegistry(const EnumsTable* enums);
Document newDocument(const tickwood_document* original = nullptr);
void addSource(const Document& document, const std::string& source, bool is_path);

/// Sorts an element's attributes into a NodeConfig that has its manifest, and adds the defaults.
void applyAttributes(const PortsRemapping& attributes, NodeConfig& config);

}  // namespace BT::detail
