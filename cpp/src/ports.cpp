#include "node_state.h"

namespace BT {
namespace detail {

std::optional<Binding> NodeState::bind(const std::string& port, bool is_output) const {
  const PortsRemapping& given = is_output ? config.output_ports : config.input_ports;
  const PortInfo* declared = nullptr;
  if (config.manifest) {
    if (const auto found = config.manifest->ports.find(port); found != config.manifest->ports.end())
      declared = &found->second;
  }
  Binding bound;
  bound.port = port;
  bound.is_output = is_output;
  if (const auto found = given.find(port); found != given.end()) {
    bound.literal = Any(found->second);
  } else if (declared && !is_output && !declared->defaultValue().empty()) {
    bound.literal = declared->defaultValue();
  } else {
    return std::nullopt;
  }
  if (bound.literal.isString()) {
    const auto text = bound.literal.cast<std::string>();
    if (const auto key = TreeNode::getRemappedKey(port, text)) bound.key = *key;
  }
  return bound;
}

void NodeState::bindPorts() {
  bindings.clear();
  quick_inputs.clear();
  quick_outputs.clear();
  configured = &config.blackboard;
  bound_to = config.blackboard.get();
  if (!config.manifest || !bound_to) return;
  for (const auto& [port, declared] : config.manifest->ports) {
    for (const bool is_output : {false, true}) {
      std::optional<Binding> bound = bind(port, is_output);
      if (!bound) continue;
      if (!bound->key.empty()) {
        bound->number = Boards::resolve(*bound_to, bound->key);
      } else if (bound->literal.isString() &&
                 (declared.isWhole() || declared.type() == typeid(double) ||
                  declared.type() == typeid(float))) {
        const auto text = bound->literal.cast<std::string>();
        if (!text.empty() && !node->enumNamed(text)) try {
            bound->parsed = declared.parseString(text);
          } catch (const std::exception&) {
            // getInput() reports it.
          }
      }
      addQuickPort(*bound, declared);
      bindings.push_back(std::move(*bound));
    }
  }
}

void NodeState::addQuickPort(const Binding& bound, const PortInfo& declared) {
  handle = Boards::handleOrNull(*bound_to);
  if (bound.number) {
    if (handle)
      (bound.is_output ? quick_outputs : quick_inputs).push_back({bound.port, *bound.number, {}});
    return;
  }
  const Any& value = bound.parsed.empty() ? bound.literal : bound.parsed;
  if (bound.is_output || value.type() != declared.type()) return;
  if (value.isType<double>())
    quick_inputs.push_back({bound.port, 0, Scalar::of(value.cast<double>())});
  if (value.isType<bool>()) quick_inputs.push_back({bound.port, 0, Scalar::of(value.cast<bool>())});
  if (value.isType<int>() || value.isType<unsigned>())
    quick_inputs.push_back({bound.port, 0, Scalar::of(value.cast<int64_t>())});
}

Scalar tryGet(const tickwood_board* board, uint32_t entry) {
  const tickwood_scalar scalar = tickwood_board_try_get(board, entry);
  return {static_cast<Scalar::Kind>(scalar.type), scalar.bits};
}

bool trySet(const tickwood_board* board, uint32_t entry, Scalar value, const KnownType* type) {
  return tickwood_board_try_set(board, entry, {value.kind, value.bits}, type->handle);
}

const Binding* NodeState::binding(const std::string& port, bool is_output,
                                  std::optional<Binding>& storage) const {
  if (bound_to == config.blackboard.get()) {
    for (const Binding& known : bindings) {
      if (known.is_output == is_output && known.port == port) return &known;
    }
  }
  storage = bind(port, is_output);
  return storage ? &*storage : nullptr;
}

}  // namespace detail

bool TreeNode::readInput(const std::string& port, const std::type_info& wanted,
                         detail::Reading& reading) const {
  std::optional<detail::Binding> storage;
  const detail::Binding* const bound = inside().binding(port, false, storage);
  if (!bound) return false;
  if (bound->key.empty()) {
    reading.value = bound->parsed.type() == wanted ? bound->parsed : bound->literal;
  } else if (const Blackboard* const board = inside().config.blackboard.get()) {
    detail::Boards::load(*board, bound->entry(), reading);
  }
  return !reading.value.empty();
}

std::string TreeNode::absence(const std::string& port) const {
  const auto bound = inside().bind(port, false);
  const std::string cause = bound ? StrCat("names the entry [", bound->key, "], which has no value")
                                  : "is not given, and has no default";
  return StrCat("the port [", port, "] of [", fullPath().empty() ? name() : fullPath(), "] ",
                cause);
}

Result TreeNode::writeOutput(const std::string& port, const Any& value,
                             const detail::KnownType* type) {
  std::optional<detail::Binding> storage;
  const detail::Binding* const bound = inside().binding(port, true, storage);
  if (!bound || bound->key.empty())
    return nonstd::make_unexpected(StrCat("the output port [", port, "] is given no {key}"));
  const Blackboard* const board = inside().config.blackboard.get();
  if (!board) return nonstd::make_unexpected("the node has no blackboard");
  detail::Boards::store(*board, bound->entry(), value, type);
  return {};
}

AnyPtrLocked TreeNode::getLockedPortContent(const std::string& port) {
  auto bound = inside().bind(port, false);
  if (!bound) bound = inside().bind(port, true);
  const Blackboard::Ptr& board = config().blackboard;
  if (!bound || bound->key.empty() || !board) return {};
  if (auto locked = board->getAnyLocked(bound->key)) return locked;
  // A port's default declares no entry at load.
  board->set(bound->key, Any());
  return board->getAnyLocked(bound->key);
}

StringView TreeNode::getRawPortValue(const std::string& port) const {
  for (const PortsRemapping* given : {&config().input_ports, &config().output_ports}) {
    if (const auto found = given->find(port); found != given->end()) return found->second;
  }
  throw LogicError("the port [", port, "] is not given");
}

void TreeNode::modifyPortsRemapping(const PortsRemapping& remapping) {
  for (const auto& [port, text] : remapping) {
    for (PortsRemapping* given : {&config().input_ports, &config().output_ports}) {
      if (const auto found = given->find(port); found != given->end()) found->second = text;
    }
  }
  if (inside().bound_to) inside().bindPorts();
}

std::optional<int> TreeNode::enumNamed(const std::string& name) const {
  if (!config().enums) return std::nullopt;
  const auto found = config().enums->find(name);
  return found == config().enums->end() ? std::nullopt : std::optional(found->second);
}

bool TreeNode::isBlackboardPointer(StringView text, StringView* key) {
  const size_t open = text.find_first_not_of(' ');
  const size_t close = text.find_last_not_of(' ');
  if (open == StringView::npos || close < open + 2 || text[open] != '{' || text[close] != '}')
    return false;
  const StringView inside = text.substr(open + 1, close - open - 1);
  // As in the engine, a JSON object is a literal.
  if (const size_t first = inside.find_first_not_of(" \t\r\n");
      first != StringView::npos && inside[first] == '"')
    return false;
  if (key) *key = inside;
  return true;
}

StringView TreeNode::stripBlackboardPointer(StringView text) {
  StringView key;
  isBlackboardPointer(text, &key);
  return key;
}

Expected<StringView> TreeNode::getRemappedKey(StringView port, StringView attribute) {
  const StringView key = attribute == "=" ? attribute : stripBlackboardPointer(attribute);
  if (key.empty()) return nonstd::make_unexpected("the attribute is no {key}");
  return key == "=" ? port : key;
}

}  // namespace BT
