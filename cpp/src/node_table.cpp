#include "node_table.h"

namespace BT::detail {
namespace {

uint32_t kindOf(NodeType type) {
  if (type == NodeType::ACTION) return TICKWOOD_ACTION;
  if (type == NodeType::CONTROL) return TICKWOOD_CONTROL;
  if (type == NodeType::CONDITION) return TICKWOOD_WAITING_CONDITION;
  return TICKWOOD_DECORATOR;
}

template <typename Condition>
bool addCondition(const std::array<std::string, 4>& names,
                  const PortsRemapping::value_type& attribute,
                  std::map<Condition, std::string>& conditions) {
  const auto found = std::find(names.begin(), names.end(), attribute.first);
  if (found != names.end())
    conditions[static_cast<Condition>(found - names.begin())] = attribute.second;
  return found != names.end();
}

}  // namespace

tickwood_node& NodeTable::add(const TreeNodeManifest& manifest, const tickwood_node& hooks,
                              bool all_defaults,
                              const std::function<uint32_t(const PortInfo&)>& type_of) {
  std::vector<tickwood_port>& ports = ports_.emplace_back();
  for (const auto& [name, port] : manifest.ports) {
    const std::string& text = port.defaultValueString();
    const bool is_told =
        all_defaults ? !text.empty() : TreeNode::getRemappedKey(name, text).has_value();
    ports.push_back({keep(name), static_cast<uint32_t>(port.direction()),
                     type_of ? type_of(port) : uint32_t{TICKWOOD_ANY},
                     is_told ? keep(text) : nullptr, keep(port.description())});
  }
  std::sort(ports.begin(), ports.end(),
            [](const auto& a, const auto& b) { return StringView(a.name) < b.name; });

  tickwood_node& node = nodes_.emplace_back(hooks);
  node.id = keep(manifest.registration_ID);
  node.kind = kindOf(manifest.type);
  node.ports = ports.data();
  node.port_count = ports.size();
  for (const auto& [key, text] : manifest.metadata) {
    if (key == "description") node.description = keep(text);
  }
  return node;
}

Registry newRegistry(const EnumsTable* enums) {
  Registry registry(checked(tickwood_registry_new()), tickwood_registry_free);
  if (!enums) return registry;
  for (const auto& [name, value] : *enums)
    checked(tickwood_registry_add_enum(registry.get(), name.c_str(), value));
  return registry;
}

Document newDocument(const tickwood_document* original) {
  return {checked(tickwood_document_new(original)), tickwood_document_free};
}

void addSource(const Document& document, const std::string& source, bool is_path) {
  checked(tickwood_document_add(document.get(), source.c_str(), is_path));
}

void applyAttributes(const PortsRemapping& attributes, NodeConfig& config) {
  const PortsList& ports = config.manifest->ports;
  const auto give = [&](const std::string& name, PortDirection direction, const std::string& text) {
    if (direction != PortDirection::OUTPUT) config.input_ports.emplace(name, text);
    if (direction != PortDirection::INPUT) config.output_ports.emplace(name, text);
  };
  for (const auto& attribute : attributes) {
    const auto& [name, text] = attribute;
    if (const auto port = ports.find(name); port != ports.end()) {
      // As in the engine, a port that Groot2 has saved blank is not given, unless it takes a text.
      const bool takes_text =
          !port->second.isStronglyTyped() || port->second.type() == typeid(std::string);
      if (takes_text || !text.empty()) give(name, port->second.direction(), text);
    } else if (IsAllowedPortName(name)) {
      give(name, PortDirection::INPUT, text);
    } else if (!addCondition(PreCondNames, attribute, config.pre_conditions) &&
               !addCondition(PostCondNames, attribute, config.post_conditions) &&
               !IsReservedAttribute(name)) {
      config.other_attributes.insert(attribute);
    }
  }
  for (const auto& [name, port] : ports) {
    if (port.defaultValue().isString()) give(name, port.direction(), port.defaultValueString());
  }
}

}  // namespace BT::detail
