#include "behaviortree_cpp/xml_parsing.h"
#include "factory_state.h"

namespace BT {
namespace detail {

const BehaviorTreeFactory::SubstitutionRule* FactoryState::ruleFor(StringView id, StringView name,
                                                                   StringView path) const {
  const BehaviorTreeFactory::SubstitutionRule* best = nullptr;
  std::tuple<bool, bool, size_t, StringView> best_rank;
  for (const auto& [filter, rule] : rules) {
    const decltype(best_rank) rank{filter == name, filter == id, filter.size(), filter};
    if ((filter == name || filter == id || wildcards_match(path, filter)) &&
        (!best || rank > best_rank)) {
      best = &rule;
      best_rank = rank;
    }
  }
  return best;
}

std::unique_ptr<TreeNode> FactoryState::build(const std::string& name, const std::string& id,
                                              const NodeConfig& config) const {
  const auto builder = builders.find(id);
  if (builder == builders.end()) throw RuntimeError("the node [", id, "] is not registered");
  auto node = builder->second(name, config);
  if (!node) throw LogicError("the builder of [", id, "] has made no node");
  NodeState::of(*node).id = id;
  return node;
}

Registry FactoryState::registryFor(Runner& runner, bool is_model) const {
  Registry registry = newRegistry(enums.get());
  for (const auto& [id, manifest] : manifests) {
    if (run_by_engine.count(id)) continue;
    const tickwood_node& node = runner.describe(manifest, is_model);
    std::vector<const tickwood_type*> types;
    for (size_t index = 0; index < node.port_count; ++index) {
      const PortInfo& port = manifest.ports.at(node.ports[index].name);
      // The engine does not know how classes are related.
      const KnownType* const type =
          !is_model && casts->knows(port.type()) ? nullptr : portType(port);
      types.push_back(type ? type->handle : nullptr);
    }
    checked(tickwood_registry_add(registry.get(), &node, types.data(), types.size()));
  }
  return registry;
}

namespace {

std::vector<std::string> treeIds(const Document& document) {
  std::vector<std::string> ids =
      nlohmann::json::parse(checked(tickwood_document_trees(document.get())));
  std::sort(ids.begin(), ids.end());
  return ids;
}

/// The source's main tree, which may use the factory's trees too.
Tree createFromSource(const BehaviorTreeFactory& factory, const std::string& source, bool is_path,
                      const Blackboard::Ptr& board) {
  Document document = newDocument();
  addSource(document, source, is_path);
  const std::string main_id = checked(tickwood_document_main_tree(document.get()));
  if (const Document& registered = FactoryState::of(factory).document;
      !treeIds(registered).empty()) {
    document = newDocument(registered.get());
    addSource(document, source, is_path);
  }
  return Trees::create(factory, document, main_id, board);
}

template <typename Node>
void registerSimple(BehaviorTreeFactory& factory, const std::string& id,
                    const typename Node::TickFunctor& functor, PortsList ports) {
  factory.registerBuilder(CreateManifest<Node>(id, std::move(ports)),
                          [functor](const std::string& name, const NodeConfig& config) {
                            return std::make_unique<Node>(name, functor, config);
                          });
}

TestNodeConfig readTestConfig(const nlohmann::json& json) {
  TestNodeConfig test;
  test.return_status_script = json.value("return_status_script", "");
  if (json.contains("return_status")) {
    test.return_status = convertFromString<NodeStatus>(json["return_status"].get<std::string>());
  } else if (test.return_status_script.empty()) {
    throw RuntimeError("a TestNodeConfig needs `return_status` or `return_status_script`");
  }
  test.async_delay = std::chrono::milliseconds(json.value("async_delay", 0));
  test.success_script = json.value("success_script", "");
  test.failure_script = json.value("failure_script", "");
  test.post_script = json.value("post_script", "");
  return test;
}

}  // namespace
}  // namespace detail

BehaviorTreeFactory::BehaviorTreeFactory() : state_(std::make_unique<detail::FactoryState>()) {
  detail::addBuiltInNodes(*this);
}
BehaviorTreeFactory::BehaviorTreeFactory(BehaviorTreeFactory&& other) noexcept = default;
BehaviorTreeFactory& BehaviorTreeFactory::operator=(BehaviorTreeFactory&& other) noexcept = default;
BehaviorTreeFactory::~BehaviorTreeFactory() = default;

void BehaviorTreeFactory::registerBuilder(const TreeNodeManifest& manifest,
                                          const NodeBuilder& builder) {
  const std::string& id = manifest.registration_ID;
  if (state_->built_in.count(id) && detail::givesWay(id)) {
    state_->built_in.erase(id);
    state_->run_by_engine.erase(id);
    unregisterBuilder(id);
  }
  if (!state_->builders.emplace(id, builder).second)
    throw BehaviorTreeException("the ID [", id, "] is already registered");
  state_->manifests.emplace(id, manifest);
}

bool BehaviorTreeFactory::unregisterBuilder(const std::string& id) {
  if (state_->built_in.count(id))
    throw LogicError("the built-in node [", id, "] cannot be removed");
  state_->manifests.erase(id);
  return state_->builders.erase(id) > 0;
}

void BehaviorTreeFactory::registerSimpleAction(const std::string& id,
                                               const SimpleActionNode::TickFunctor& functor,
                                               PortsList ports) {
  detail::registerSimple<SimpleActionNode>(*this, id, functor, std::move(ports));
}

void BehaviorTreeFactory::registerSimpleCondition(const std::string& id,
                                                  const SimpleConditionNode::TickFunctor& functor,
                                                  PortsList ports) {
  detail::registerSimple<SimpleConditionNode>(*this, id, functor, std::move(ports));
}

void BehaviorTreeFactory::registerSimpleDecorator(const std::string& id,
                                                  const SimpleDecoratorNode::TickFunctor& functor,
                                                  PortsList ports) {
  detail::registerSimple<SimpleDecoratorNode>(*this, id, functor, std::move(ports));
}

void BehaviorTreeFactory::addMetadataToManifest(const std::string& id,
                                                const KeyValueVector& metadata) {
  const auto found = state_->manifests.find(id);
  if (found == state_->manifests.end()) throw RuntimeError("the node [", id, "] is not registered");
  found->second.metadata = metadata;
}

const std::unordered_map<std::string, NodeBuilder>& BehaviorTreeFactory::builders() const {
  return state_->builders;
}
const std::unordered_map<std::string, TreeNodeManifest>& BehaviorTreeFactory::manifests() const {
  return state_->manifests;
}
const std::set<std::string>& BehaviorTreeFactory::builtinNodes() const { return state_->built_in; }

void BehaviorTreeFactory::registerBehaviorTreeFromFile(const std::filesystem::path& path) {
  detail::addSource(state_->document, path, true);
}
void BehaviorTreeFactory::registerBehaviorTreeFromText(const std::string& xml) {
  detail::addSource(state_->document, xml, false);
}
std::vector<std::string> BehaviorTreeFactory::registeredBehaviorTrees() const {
  return detail::treeIds(state_->document);
}
void BehaviorTreeFactory::clearRegisteredBehaviorTrees() {
  state_->document = detail::newDocument();
}

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are BehaviorTree.CPP's.
Tree BehaviorTreeFactory::createTree(const std::string& tree_id, Blackboard::Ptr blackboard) {
  return detail::Trees::create(*this, state_->document, tree_id, blackboard);
}

Tree BehaviorTreeFactory::createTreeFromText(const std::string& xml, Blackboard::Ptr blackboard) {
  return detail::createFromSource(*this, xml, false, blackboard);
}

Tree BehaviorTreeFactory::createTreeFromFile(const std::filesystem::path& path,
                                             Blackboard::Ptr blackboard) {
  return detail::createFromSource(*this, path, true, blackboard);
}
// NOLINTEND(performance-unnecessary-value-param)

std::unique_ptr<TreeNode> BehaviorTreeFactory::instantiateTreeNode(const std::string& name,
                                                                   const std::string& id,
                                                                   const NodeConfig& config) const {
  NodeConfig whole = config;
  if (!whole.enums) whole.enums = state_->enums;
  const SubstitutionRule* const rule = state_->ruleFor(id, name, config.path);
  if (!rule) return state_->build(name, id, whole);
  std::unique_ptr<TreeNode> node;
  if (const auto* other_id = std::get_if<std::string>(rule)) {
    node = state_->build(name, *other_id, whole);
  } else if (const auto* test = std::get_if<TestNodeConfig>(rule)) {
    node = std::make_unique<TestNode>(name, whole, *test);
  } else {
    node =
        std::make_unique<TestNode>(name, whole, std::get<std::shared_ptr<TestNodeConfig>>(*rule));
  }
  detail::NodeState::of(*node).id = id;
  return node;
}

void BehaviorTreeFactory::registerScriptingEnum(StringView name, int value) {
  if (state_->enums->emplace(name, value).first->second != value)
    throw LogicError("the enum [", name, "] is registered with another value");
}

void BehaviorTreeFactory::addSubstitutionRule(StringView filter, SubstitutionRule rule) {
  state_->rules[std::string(filter)] = std::move(rule);
}

void BehaviorTreeFactory::loadSubstitutionRuleFromJSON(const std::string& json_text) {
  const auto json = nlohmann::json::parse(json_text);
  const auto tests = json.value("TestNodeConfigs", nlohmann::json::object());
  for (const auto& [filter, target] : json.at("SubstitutionRules").items()) {
    const std::string name = target;
    addSubstitutionRule(filter, tests.contains(name)
                                    ? SubstitutionRule(detail::readTestConfig(tests[name]))
                                    : name);
  }
}

void BehaviorTreeFactory::clearSubstitutionRules() { state_->rules.clear(); }

const std::unordered_map<std::string, BehaviorTreeFactory::SubstitutionRule>&
BehaviorTreeFactory::substitutionRules() const {
  return state_->rules;
}

std::shared_ptr<PolymorphicCastRegistry> BehaviorTreeFactory::polymorphicCastRegistryPtr() const {
  return state_->casts;
}

XMLParser::XMLParser(const BehaviorTreeFactory& factory)
    : factory_(&factory), document_(detail::newDocument()) {}
void XMLParser::loadFromFile(const std::filesystem::path& path, bool) {
  detail::addSource(document_, path, true);
}
void XMLParser::loadFromText(const std::string& xml, bool) {
  detail::addSource(document_, xml, false);
}
std::vector<std::string> XMLParser::registeredBehaviorTrees() const {
  return detail::treeIds(document_);
}
void XMLParser::clearInternalState() { document_ = detail::newDocument(); }

Tree XMLParser::instantiateTree(const Blackboard::Ptr& blackboard, const std::string& tree_id) {
  return detail::Trees::create(*factory_, document_, tree_id, blackboard);
}

std::string writeTreeNodesModelXML(const BehaviorTreeFactory& factory, bool include_builtin) {
  const auto& state = detail::FactoryState::of(factory);
  nlohmann::json ids = nlohmann::json::array();
  for (const auto& manifest : state.manifests) {
    if (include_builtin || !state.built_in.count(manifest.first)) ids.push_back(manifest.first);
  }
  detail::Runner tables;
  return detail::checked(
      tickwood_registry_models(state.registryFor(tables, true).get(), ids.dump().c_str()));
}

std::string WriteTreeToXML(const Tree& tree, bool, bool) {
  return detail::checked(detail::Trees::runner(tree)->withTree(tickwood_tree_xml));
}

}  // namespace BT
