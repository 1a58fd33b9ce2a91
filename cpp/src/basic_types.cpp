#include <algorithm>
#include <array>

#include "behaviortree_cpp/bt_factory.h"
#include "values.h"

namespace BT {
namespace {

constexpr std::array<StringView, 5> kStatuses{"IDLE", "RUNNING", "SUCCESS", "FAILURE", "SKIPPED"};
constexpr std::array<StringView, 6> kKinds{"Undefined", "Action",    "Condition",
                                           "Control",   "Decorator", "SubTree"};
constexpr std::array<StringView, 3> kDirections{"Input", "Output", "InOut"};
constexpr std::array<StringView, 3> kUpperDirections{"INPUT", "OUTPUT", "INOUT"};

template <typename Enum, typename Names>
std::optional<Enum> named(const Names& names, StringView text) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <typename T>
T parseNumber(StringView text) {
  tickwood_value value{};
  detail::checked(
      tickwood_type_parse(detail::knownType<T>()->handle, std::string(text).c_str(), &value));
  return value.type == TICKWOOD_REAL ? static_cast<T>(value.real) : static_cast<T>(value.integer);
}

template <typename T>
std::vector<T> parseList(StringView text) {
  if (StartWith(text, "json:")) return nlohmann::json::parse(text.substr(5)).get<std::vector<T>>();
  std::vector<T> items;
  for (const StringView item : splitString(text, ';')) items.push_back(convertFromString<T>(item));
  return items;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define TICKWOOD_NUMBER_PARSER(T)           \
  template <>                               \
  T convertFromString<T>(StringView text) { \
    return parseNumber<T>(text);            \
  }
#define TICKWOOD_LIST_PARSERS(T)                                        \
  template <>                                                           \
  std::vector<T> convertFromString<std::vector<T>>(StringView text) {   \
    return parseList<T>(text);                                          \
  }                                                                     \
  template <>                                                           \
  SharedQueue<T> convertFromString<SharedQueue<T>>(StringView text) {   \
    const auto items = parseList<T>(text);                              \
    return std::make_shared<std::deque<T>>(items.begin(), items.end()); \
  }
// NOLINTEND(bugprone-macro-parentheses)

TICKWOOD_PARSED_TYPES(TICKWOOD_NUMBER_PARSER)
TICKWOOD_LIST_PARSERS(bool)
TICKWOOD_LIST_PARSERS(int)
TICKWOOD_LIST_PARSERS(double)
TICKWOOD_LIST_PARSERS(std::string)

template <>
std::string convertFromString<std::string>(StringView text) {
  return std::string(text);
}

template <>
const char* convertFromString<const char*>(StringView text) {
  return text.data();
}

template <>
NodeStatus convertFromString<NodeStatus>(StringView text) {
  if (const auto status = named<NodeStatus>(kStatuses, text)) return *status;
  throw RuntimeError("[", text, "] is no NodeStatus");
}

template <>
NodeType convertFromString<NodeType>(StringView text) {
  return named<NodeType>(kKinds, text).value_or(NodeType::UNDEFINED);
}

template <>
PortDirection convertFromString<PortDirection>(StringView text) {
  for (const auto& names : {kDirections, kUpperDirections}) {
    if (const auto direction = named<PortDirection>(names, text)) return *direction;
  }
  throw RuntimeError("[", text, "] is no PortDirection");
}

template <>
std::string toStr<bool>(const bool& value) {
  return value ? "true" : "false";
}

template <>
std::string toStr<NodeStatus>(const NodeStatus& value) {
  return std::string(kStatuses.at(static_cast<size_t>(value)));
}

template <>
std::string toStr<NodeType>(const NodeType& value) {
  return std::string(kKinds.at(static_cast<size_t>(value)));
}

template <>
std::string toStr<PortDirection>(const PortDirection& value) {
  return std::string(kDirections.at(static_cast<size_t>(value)));
}

template <>
std::string toStr<PreCond>(const PreCond& value) {
  return value < PreCond::COUNT_ ? PreCondNames.at(static_cast<size_t>(value)) : "Undefined";
}

template <>
std::string toStr<PostCond>(const PostCond& value) {
  return value < PostCond::COUNT_ ? PostCondNames.at(static_cast<size_t>(value)) : "Undefined";
}

std::string toStr(NodeStatus status, bool colored) {
  constexpr std::array<StringView, 5> kColors{"36", "33", "32", "31", "34"};
  if (!colored) return toStr(status);
  return StrCat("\x1b[", kColors.at(static_cast<size_t>(status)), "m", toStr(status), "\x1b[0m");
}

std::ostream& operator<<(std::ostream& stream, const NodeStatus& status) {
  return stream << toStr(status);
}
std::ostream& operator<<(std::ostream& stream, const NodeType& type) {
  return stream << toStr(type);
}
std::ostream& operator<<(std::ostream& stream, const PortDirection& direction) {
  return stream << toStr(direction);
}

bool StartWith(StringView text, StringView prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool StartWith(StringView text, char prefix) { return !text.empty() && text.front() == prefix; }

std::vector<StringView> splitString(const StringView& text, char delimiter) {
  std::vector<StringView> parts;
  for (StringView rest = text; !rest.empty();) {
    parts.push_back(rest.substr(0, rest.find(delimiter)));
    rest.remove_prefix(std::min(rest.size(), parts.back().size() + 1));
  }
  return parts;
}

bool parseDouble(StringView text, double& number, bool require_full_consumption) {
  const char* const end = text.data() + text.size();
  double parsed = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, parsed);
  if (error != std::errc() || (require_full_consumption && stop != end)) return false;
  number = parsed;
  return true;
}

bool IsReservedAttribute(StringView name) {
  return name == "name" || name == "ID" || name == "_autoremap" ||
         named<PreCond>(PreCondNames, name) || named<PostCond>(PostCondNames, name);
}

char findForbiddenChar(StringView name) {
  for (const char letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    if (code <= ' ' || code == 0x7f ||
        StringView(R"(<>&"'/\:*?|.)").find(letter) != StringView::npos)
      return letter;
  }
  return '\0';
}

bool IsAllowedPortName(StringView name) {
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) &&
         !findForbiddenChar(name) && !IsReservedAttribute(name);
}

detail::NamedPort detail::makePort(PortDirection direction, StringView name, TypeInfo type,
                                   StringView description) {
  if (!IsAllowedPortName(name)) {
    throw RuntimeError(
        "[", name,
        "] cannot name a port: it must start with a letter, and be neither `name` nor `ID`");
  }
  NamedPort port(name, PortInfo(direction, std::move(type)));
  port.second.setDescription(description);
  return port;
}

StringView detail::enumeratorIn(StringView signature) {
  constexpr StringView kLead = "Value = ";
  StringView value = signature.substr(signature.find(kLead) + kLead.size());
  value = value.substr(0, value.find_first_of(";]"));
  const StringView name = value.substr(value.find_last_of(":) ") + 1);
  return name.empty() || name.front() == '-' ||
                 std::isdigit(static_cast<unsigned char>(name.front()))
             ? StringView()
             : name;
}

bool WildcardMatch(const std::string& text, StringView filter) {
  return wildcards_match(text, filter);
}

const char* LibraryVersionString() { return "4.10.0"; }

int LibraryVersionNumber() { return 41000; }

}  // namespace BT

bool wildcards_match(std::string_view text, std::string_view pattern) {
  // `matched[n]` tells whether the pattern so far matches the first n characters.
  std::vector<bool> matched(text.size() + 1);
  matched[0] = true;
  for (const char sign : pattern) {
    if (sign == '*') {
      std::fill(std::find(matched.begin(), matched.end(), true), matched.end(), true);
      continue;
    }
    for (size_t n = text.size(); n > 0; --n)
      matched[n] = matched[n - 1] && (sign == '?' || sign == text[n - 1]);
    matched[0] = false;
  }
  return matched.back();
}
