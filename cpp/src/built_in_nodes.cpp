#include "factory_state.h"

namespace BT::detail {
namespace {

std::string attributeText(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_markup = StringView("<>&\"\t\n").find(letter) != StringView::npos;
    escaped += is_markup ? StrCat("&#", std::to_string(letter), ";") : std::string(1, letter);
  }
  return escaped;
}

/// A tree of the engine's node `id` over one leaf for each of the host's children.
std::shared_ptr<Runner> wire(NodeState& host, const std::string& id) {
  const std::vector<TreeNode*> children = host.children();
  PortsRemapping given = host.config.input_ports;
  given.insert(host.config.output_ports.begin(), host.config.output_ports.end());
  std::string xml = R"(<root BTCPP_format="4"><BehaviorTree><)" + id;
  for (const auto& port : builtInPorts(id)) {
    if (const auto found = given.find(port.first); found != given.end())
      StrAppend(&xml, " ", port.first, "=\"", attributeText(found->second), "\"");
  }
  xml += ">";
  for (size_t count = children.size(); count > 0; --count) xml += "<Child/>";
  StrAppend(&xml, "</", id, "></BehaviorTree></root>");

  auto runner = std::make_shared<Runner>(&host);
  const Registry registry = newRegistry(host.config.enums.get());
  checked(tickwood_registry_add(
      registry.get(), &runner->describe({NodeType::ACTION, "Child", {}, {}}), nullptr, 0));
  const Document document = newDocument();
  addSource(document, xml, false);
  const Blackboard::Ptr board =
      host.config.blackboard ? host.config.blackboard : Blackboard::create();
  runner->load(registry.get(), document.get(), nullptr, *board, nullptr);
  runner->link(host, false);
  for (const TreeNode* child : children) runner->link(NodeState::of(*child), true);
  return runner;
}

TypeInfo typeNamed(const nlohmann::json& name) {
  if (name == "int") return TypeInfo::Create<int>();
  if (name == "unsigned int") return TypeInfo::Create<unsigned>();
  if (name == "bool") return TypeInfo::Create<bool>();
  if (name == "BT::NodeStatus") return TypeInfo::Create<NodeStatus>();
  return name == "std::string" ? TypeInfo::Create<std::string>() : TypeInfo();
}

const nlohmann::json& enginesNodes() {
  static const auto nodes = nlohmann::json::parse(checked(tickwood_built_in_nodes()));
  return nodes;
}

std::map<std::string, TreeNodeManifest> readManifests() {
  std::map<std::string, TreeNodeManifest> manifests;
  for (const auto& node : enginesNodes()) {
    const std::string id = node["id"];
    TreeNodeManifest manifest{
        convertFromString<NodeType>(node["kind"].get<std::string>()), id, {}, {}};
    for (const auto& port : node["ports"]) {
      const auto& tag = port["direction"];
      const auto one_way = tag == "input_port" ? PortDirection::INPUT : PortDirection::OUTPUT;
      PortInfo info(tag == "inout_port" ? PortDirection::INOUT : one_way, typeNamed(port["type"]));
      info.setDescription(port["description"].get<std::string>());
      if (port["default"].is_string()) info.setDefaultValue(port["default"].get<std::string>());
      manifest.ports.emplace(port["name"], std::move(info));
    }
    manifests.emplace(id, std::move(manifest));
  }
  return manifests;
}

const std::map<std::string, TreeNodeManifest>& builtInManifests() {
  static const auto manifests = readManifests();
  return manifests;
}

template <typename Node>
std::unique_ptr<TreeNode> build(const std::string& name, const NodeConfig& config) {
  if constexpr (hasNodeFullCtor<Node>()) {
    return std::make_unique<Node>(name, config);
  } else {
    return std::make_unique<Node>(name, false, config);
  }
}

NodeBuilder builderOf(const TreeNodeManifest& manifest) {
  const std::string& id = manifest.registration_ID;
#define TICKWOOD_BUILDER(Class, class_id, ...) \
  if (id == (class_id)) return build<Class>;
#define TICKWOOD_ORDERED_BUILDER(Class, class_id) TICKWOOD_BUILDER(Class, class_id, )
  TICKWOOD_PLAIN_NODES(TICKWOOD_BUILDER)
  TICKWOOD_NUMBERED_NODES(TICKWOOD_BUILDER)
  TICKWOOD_ORDERED_NODES(TICKWOOD_ORDERED_BUILDER)
  if (id == "Parallel") return build<ParallelNode>;
  return [id, type = manifest.type](const std::string& name,
                                    const NodeConfig& config) -> std::unique_ptr<TreeNode> {
    if (type == NodeType::CONTROL) return std::make_unique<BuiltIn<ControlNode>>(id, name, config);
    if (type == NodeType::DECORATOR)
      return std::make_unique<BuiltIn<DecoratorNode>>(id, name, config);
    return std::make_unique<BuiltIn<ActionNodeBase>>(id, name, config);
  };
}

}  // namespace

PortsList builtInPorts(const std::string& id) { return builtInManifests().at(id).ports; }

bool givesWay(const std::string& id) {
  const auto is_it = [&](const nlohmann::json& node) {
    return node["id"] == id && node["gives_way"] == true;
  };
  return std::any_of(enginesNodes().begin(), enginesNodes().end(), is_it);
}

NodeStatus tickBuiltIn(TreeNode& node, const std::string& id) {
  NodeState& host = NodeState::of(node);
  const std::vector<TreeNode*> children = host.children();
  if (host.own_runner && host.own_runner->nodeCount() != children.size() + 1)
    host.own_runner.reset();
  if (!host.own_runner) host.own_runner = wire(host, id);
  Runner& runner = *host.own_runner;
  const auto is_running = [](const TreeNode* child) {
    return child->status() == NodeStatus::RUNNING;
  };
  NodeStatus result = runner.tick();
  // Outside a tree no one hears a request for another tick, so it is granted here.
  while (result == NodeStatus::RUNNING && runner.wantsTickNow() && !node.requiresWakeUp() &&
         std::none_of(children.begin(), children.end(), is_running)) {
    result = runner.tick();
  }
  if (runner.wakeTime() != UINT64_MAX) wakeAt(host, runner.wakeTime());
  return result;
}

void haltBuiltIn(TreeNode& node) {
  NodeState& host = NodeState::of(node);
  if (host.is_view && host.runner && !host.parent) return host.runner->halt();
  if (host.own_runner) host.own_runner->halt();
  for (const TreeNode* child : host.children()) NodeState::of(*child).haltForParent();
  host.setStatus(NodeStatus::IDLE);
}

void setBuiltInPort(TreeNode& node, const std::string& port, const std::string& text) {
  NodeState& host = NodeState::of(node);
  if (host.is_view) throw LogicError("the ports of [", host.name, "] are those of its XML element");
  host.own_runner.reset();
  host.config.input_ports[port] = text;
}

void addBuiltInNodes(BehaviorTreeFactory& factory) {
  FactoryState& state = FactoryState::of(factory);
  factory.registerNodeType<LoopNode<int>>("LoopInt");
  factory.registerNodeType<LoopNode<bool>>("LoopBool");
  factory.registerNodeType<LoopNode<double>>("LoopDouble");
  factory.registerNodeType<LoopNode<std::string>>("LoopString");
  factory.registerNodeType<SubTreeNode>("SubTree");
  state.run_by_engine.insert("SubTree");
  for (const auto& [id, manifest] : builtInManifests()) {
    if (state.builders.count(id)) continue;
    factory.registerBuilder(manifest, builderOf(manifest));
    state.run_by_engine.insert(id);
  }
  for (const auto& builder : state.builders) state.built_in.insert(builder.first);
}

}  // namespace BT::detail

bool BT::details::CheckStringEquality(const std::string& variable, const std::string& label,
                                      const ScriptingEnumsRegistry* enums) {
  NodeConfig config;
  config.input_ports = {{"variable", variable}, {"case_1", label}, {"case_2", label}};
  if (enums) config.enums = std::make_shared<ScriptingEnumsRegistry>(*enums);
  AlwaysSuccessNode same("same");
  AlwaysFailureNode other("other");
  SwitchNode<2> choice("choice", config);
  for (TreeNode* child : std::initializer_list<TreeNode*>{&same, &same, &other})
    choice.addChild(child);
  return choice.executeTick() == NodeStatus::SUCCESS;
}
