#pragma once

#include <chrono>
#include <functional>
#include <iostream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "behaviortree_cpp/exceptions.h"
#include "behaviortree_cpp/utils/safe_any.hpp"

namespace BT {

enum class NodeType { UNDEFINED = 0, ACTION, CONDITION, CONTROL, DECORATOR, SUBTREE };
enum class NodeStatus { IDLE = 0, RUNNING = 1, SUCCESS = 2, FAILURE = 3, SKIPPED = 4 };
enum class PortDirection { INPUT, OUTPUT, INOUT };

inline bool isStatusCompleted(const NodeStatus& status) {
  return status == NodeStatus::SUCCESS || status == NodeStatus::FAILURE;
}

inline bool isStatusActive(const NodeStatus& status) {
  return status == NodeStatus::RUNNING || isStatusCompleted(status);
}

using StringView = std::string_view;
using KeyValueVector = std::vector<std::pair<std::string, std::string>>;
using TimePoint = std::chrono::high_resolution_clock::time_point;
using Duration = std::chrono::high_resolution_clock::duration;

template <typename T>
using Expected = nonstd::expected<T, std::string>;
using Result = Expected<std::monostate>;

#ifdef USE_BTCPP3_OLD_NAMES
template <typename T>
using Optional = Expected<T>;
#endif

/// The type of a port that takes every type.
struct AnyTypeAllowed {};

/// How often an entry was written, and when it last was, on the steady clock.
struct Timestamp {
  uint64_t seq = 0;
  std::chrono::nanoseconds time{0};
};

bool StartWith(StringView text, StringView prefix);
bool StartWith(StringView text, char prefix);
std::vector<StringView> splitString(const StringView& text, char delimiter);
bool parseDouble(StringView text, double& number, bool require_full_consumption);

bool IsReservedAttribute(StringView name);
bool IsAllowedPortName(StringView name);
/// The first character that no name may have, or zero.
char findForbiddenChar(StringView name);

Any convertFromJSON(StringView json_text, std::type_index type);
Expected<std::string> toJsonString(const Any& value);

template <typename T>
T convertFromJSON(StringView json_text) {
  return convertFromJSON(json_text, typeid(T)).cast<T>();
}

/// Reads an XML attribute. Specialize it for your types, or register them with the JsonExporter
/// and write `json:…`.
template <typename T>
T convertFromString(StringView text) {
  if (StartWith(text, "json:")) return convertFromJSON<T>(text.substr(5));
  throw LogicError("BT::convertFromString is not specialized for [", demangle(typeid(T)), "]");
}

#define TICKWOOD_PARSED_TYPES(X) \
  X(bool)                        \
  X(int8_t)                      \
  X(int16_t) X(int32_t) X(int64_t) X(uint8_t) X(uint16_t) X(uint32_t) X(uint64_t) X(float) X(double)
#define TICKWOOD_DECLARE_PARSER(Type) \
  template <>                         \
  Type convertFromString<Type>(StringView text);
TICKWOOD_PARSED_TYPES(TICKWOOD_DECLARE_PARSER)
TICKWOOD_DECLARE_PARSER(std::string)
TICKWOOD_DECLARE_PARSER(const char*)
TICKWOOD_DECLARE_PARSER(std::vector<bool>)
TICKWOOD_DECLARE_PARSER(std::vector<int>)
TICKWOOD_DECLARE_PARSER(std::vector<double>)
TICKWOOD_DECLARE_PARSER(std::vector<std::string>)
TICKWOOD_DECLARE_PARSER(NodeStatus)
TICKWOOD_DECLARE_PARSER(NodeType)
TICKWOOD_DECLARE_PARSER(PortDirection)
#undef TICKWOOD_DECLARE_PARSER

using StringConverter = std::function<Any(StringView)>;
using StringConvertersMap = std::unordered_map<std::string, StringConverter>;

namespace detail {

/// By the user's converter, or else by its number.
template <typename Enum>
Enum parseEnum(StringView text) {
  try {
    return convertFromString<Enum>(text);
  } catch (const LogicError&) {
    return static_cast<Enum>(convertFromString<int64_t>(text));
  }
}

}  // namespace detail

template <typename T>
StringConverter GetAnyFromStringFunctor() {
  if constexpr (std::is_void_v<T> || std::is_same_v<T, AnyTypeAllowed>) {
    return {};
  } else if constexpr (std::is_constructible_v<StringView, T> || std::is_same_v<T, Any>) {
    return [](StringView text) { return Any(text); };
  } else if constexpr (std::is_enum_v<T>) {
    return [](StringView text) { return Any(detail::parseEnum<T>(text)); };
  } else {
    return [](StringView text) { return Any(convertFromString<T>(text)); };
  }
}

template <typename T>
constexpr bool IsConvertibleToString() {
  return std::is_convertible_v<T, std::string> || std::is_convertible_v<T, StringView>;
}

template <typename T>
std::string toStr(const T& value) {
  if constexpr (IsConvertibleToString<T>()) {
    return std::string(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else {
    if (const auto json = toJsonString(Any(value))) return *json;
    throw LogicError("BT::toStr is not specialized for [", demangle(typeid(T)), "]");
  }
}

template <>
std::string toStr<bool>(const bool& value);
template <>
std::string toStr<NodeStatus>(const NodeStatus& value);
template <>
std::string toStr<NodeType>(const NodeType& value);
template <>
std::string toStr<PortDirection>(const PortDirection& value);
std::string toStr(NodeStatus status, bool colored);

std::ostream& operator<<(std::ostream& stream, const NodeStatus& status);
std::ostream& operator<<(std::ostream& stream, const NodeType& type);
std::ostream& operator<<(std::ostream& stream, const PortDirection& direction);

/// A type, and how to read it from a text.
class TypeInfo {
 public:
  template <typename T>
  static TypeInfo Create() {
    TypeInfo info(typeid(T), GetAnyFromStringFunctor<T>());
    info.whole_ = std::is_enum_v<T> || std::is_integral_v<T>;
    return info;
  }

  TypeInfo() = default;
  TypeInfo(std::type_index type, StringConverter converter)
      : type_(type), converter_(std::move(converter)), name_(demangle(type)) {}

  const std::type_index& type() const { return type_; }
  const std::string& typeName() const { return name_; }
  const StringConverter& converter() const { return converter_; }
  bool isStronglyTyped() const {
    return type_ != typeid(AnyTypeAllowed) && type_ != typeid(Any) && type_ != typeid(void);
  }
  /// Whether its values are stored as whole numbers.
  bool isWhole() const { return whole_; }
  /// Empty without a converter.
  Any parseString(StringView text) const { return converter_ ? converter_(text) : Any(); }

 private:
  std::type_index type_ = typeid(AnyTypeAllowed);
  StringConverter converter_;
  std::string name_ = "AnyTypeAllowed";
  bool whole_ = false;
};

class PortInfo : public TypeInfo {
 public:
  PortInfo(PortDirection direction = PortDirection::INOUT) : direction_(direction) {}
  PortInfo(PortDirection direction, TypeInfo type)
      : TypeInfo(std::move(type)), direction_(direction) {}
  PortInfo(PortDirection direction, std::type_index type, StringConverter converter)
      : TypeInfo(type, std::move(converter)), direction_(direction) {}

  PortDirection direction() const { return direction_; }
  const std::string& description() const { return description_; }
  void setDescription(StringView description) { description_ = description; }
  const Any& defaultValue() const { return default_; }
  /// Empty if the default has no written form.
  const std::string& defaultValueString() const { return default_text_; }

  template <typename T>
  void setDefaultValue(const T& value) {
    default_ = Any(value);
    try {
      default_text_ = BT::toStr(value);
    } catch (const LogicError&) {
      default_text_.clear();
    }
  }

 private:
  PortDirection direction_;
  std::string description_;
  Any default_;
  std::string default_text_;
};

using PortsList = std::unordered_map<std::string, PortInfo>;

namespace detail {

using NamedPort = std::pair<std::string, PortInfo>;

NamedPort makePort(PortDirection direction, StringView name, TypeInfo type, StringView description);

template <typename T, typename Default>
NamedPort withDefault(NamedPort port, const Default& value) {
  if constexpr (std::is_same_v<Default, std::nullptr_t>) {
    port.second.setDefaultValue(T(nullptr));
  } else if constexpr (IsConvertibleToString<Default>()) {
    port.second.setDefaultValue(std::string(value));
  } else if constexpr (std::is_same_v<T, AnyTypeAllowed> || std::is_same_v<T, Any>) {
    port.second.setDefaultValue(value);
  } else {
    static_assert(std::is_constructible_v<T, Default>,
                  "a default is of the port's type, or a text");
    port.second.setDefaultValue(T(value));
  }
  return port;
}

template <typename T, typename = void>
inline constexpr bool has_ports = false;
template <typename T>
inline constexpr bool has_ports<T, std::void_t<decltype(T::providedPorts())>> = true;

template <typename T, typename = void>
inline constexpr bool has_metadata = false;
template <typename T>
inline constexpr bool has_metadata<T, std::void_t<decltype(T::metadata())>> = true;

}  // namespace detail

template <typename T = AnyTypeAllowed>
detail::NamedPort CreatePort(PortDirection direction, StringView name,
                             StringView description = {}) {
  return detail::makePort(direction, name, TypeInfo::Create<T>(), description);
}

template <typename T = AnyTypeAllowed>
detail::NamedPort InputPort(StringView name, StringView description = {}) {
  return CreatePort<T>(PortDirection::INPUT, name, description);
}

template <typename T = AnyTypeAllowed>
detail::NamedPort OutputPort(StringView name, StringView description = {}) {
  return CreatePort<T>(PortDirection::OUTPUT, name, description);
}

template <typename T = AnyTypeAllowed>
detail::NamedPort BidirectionalPort(StringView name, StringView description = {}) {
  return CreatePort<T>(PortDirection::INOUT, name, description);
}

/// The default is a value, a text to parse, or `{key}`.
template <typename T = AnyTypeAllowed, typename Default = T>
detail::NamedPort InputPort(StringView name, const Default& default_value, StringView description) {
  return detail::withDefault<T>(InputPort<T>(name, description), default_value);
}

template <typename T = AnyTypeAllowed, typename Default = T>
detail::NamedPort BidirectionalPort(StringView name, const Default& default_value,
                                    StringView description) {
  return detail::withDefault<T>(BidirectionalPort<T>(name, description), default_value);
}

template <typename T = AnyTypeAllowed>
detail::NamedPort OutputPort(StringView name, StringView default_key, StringView description) {
  if (!StartWith(default_key, '{') || default_key.back() != '}') {
    throw LogicError("the default of the output port [", name, "] must be a {key}");
  }
  return detail::withDefault<T>(OutputPort<T>(name, description), default_key);
}

template <typename T>
using has_static_method_providedPorts = std::bool_constant<detail::has_ports<T>>;
template <typename T>
using has_static_method_metadata = std::bool_constant<detail::has_metadata<T>>;

template <typename T>
PortsList getProvidedPorts() {
  if constexpr (detail::has_ports<T>) {
    return T::providedPorts();
  } else {
    return {};
  }
}

}  // namespace BT
