#pragma once

// Users' code counts on finding these here, also those that this file does not need.
#include <array>
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <cstring>
#include <future>
#include <list>
#include <map>
#include <optional>
#include <queue>
#include <shared_mutex>
#include <thread>

#include "behaviortree_cpp/basic_types.h"
#include "behaviortree_cpp/blackboard.h"
#include "behaviortree_cpp/scripting/script_parser.hpp"
#include "behaviortree_cpp/utils/quick_ports.hpp"
#include "behaviortree_cpp/utils/signal.h"
#include "behaviortree_cpp/utils/wakeup_signal.hpp"

namespace BT {

namespace detail {
struct NodeState;
}

struct TreeNodeManifest {
  NodeType type;
  std::string registration_ID;
  PortsList ports;
  KeyValueVector metadata;
};

using PortsRemapping = std::unordered_map<std::string, std::string>;
using NonPortAttributes = std::unordered_map<std::string, std::string>;
using ScriptingEnumsRegistry = EnumsTable;

enum class PreCond { FAILURE_IF = 0, SUCCESS_IF, SKIP_IF, WHILE_TRUE, COUNT_ };
enum class PostCond { ON_HALTED = 0, ON_FAILURE, ON_SUCCESS, ALWAYS, COUNT_ };

inline const std::array<std::string, 4> PreCondNames{"_failureIf", "_successIf", "_skipIf",
                                                     "_while"};
inline const std::array<std::string, 4> PostCondNames{"_onHalted", "_onFailure", "_onSuccess",
                                                      "_post"};

template <>
std::string toStr<PreCond>(const PreCond& value);
template <>
std::string toStr<PostCond>(const PostCond& value);

/// What a node's XML element says, and where the node stands.
struct NodeConfig {
  Blackboard::Ptr blackboard;
  std::shared_ptr<ScriptingEnumsRegistry> enums;
  PortsRemapping input_ports;
  PortsRemapping output_ports;
  NonPortAttributes other_attributes;
  const TreeNodeManifest* manifest = nullptr;
  uint16_t uid = 0;
  std::string path;
  std::map<PreCond, std::string> pre_conditions;
  std::map<PostCond, std::string> post_conditions;
};

using NodeConfiguration = NodeConfig;

template <typename T>
constexpr bool hasNodeNameCtor() {
  return std::is_constructible_v<T, const std::string&>;
}

template <typename T, typename... Extra>
constexpr bool hasNodeFullCtor() {
  return std::is_constructible_v<T, const std::string&, const NodeConfig&, Extra...>;
}

/// The base of all nodes. One works in a Tree, or by itself with a NodeConfig of your own.
class TreeNode {
 public:
  using Ptr = std::shared_ptr<TreeNode>;
  using StatusChangeSignal = Signal<TimePoint, const TreeNode&, NodeStatus, NodeStatus>;
  using StatusChangeSubscriber = StatusChangeSignal::Subscriber;
  using StatusChangeCallback = StatusChangeSignal::CallableFunction;
  using PreTickCallback = std::function<NodeStatus(TreeNode&)>;
  using PostTickCallback = std::function<NodeStatus(TreeNode&, NodeStatus)>;
  using TickMonitorCallback = std::function<void(TreeNode&, NodeStatus, std::chrono::microseconds)>;

  TreeNode(std::string name, NodeConfig config);
  TreeNode(TreeNode&& other) noexcept;
  TreeNode& operator=(TreeNode&& other) noexcept;
  virtual ~TreeNode();

  /// Ticks it, with its pre- and post-conditions.
  virtual NodeStatus executeTick();
  void haltNode();

  virtual NodeType type() const = 0;
  NodeStatus status() const;
  bool isHalted() const { return status() == NodeStatus::IDLE; }
  /// Blocks while it is IDLE.
  NodeStatus waitValidStatus();

  const std::string& name() const;
  const std::string& fullPath() const { return config().path; }
  const std::string& registrationName() const;
  uint16_t UID() const { return config().uid; }
  const NodeConfig& config() const;

  /// `callback` is called for as long as the result is kept.
  [[nodiscard]] StatusChangeSubscriber subscribeToStatusChange(StatusChangeCallback callback);
  /// SUCCESS or FAILURE from `callback` takes the place of the tick.
  void setPreTickFunction(PreTickCallback callback);
  /// SUCCESS or FAILURE from `callback` takes the place of the tick's result.
  void setPostTickFunction(PostTickCallback callback);
  void setTickMonitorCallback(TickMonitorCallback callback);

  template <typename T>
  Expected<Timestamp> getInputStamped(const std::string& port, T& destination) const {
    try {
      detail::Reading reading{std::is_same_v<T, Any>};
      if (!readInput(port, typeid(T), reading)) return nonstd::make_unexpected(absence(port));
      const Any& any = reading.value;
      if constexpr (std::is_same_v<T, Any>) {
        destination = std::move(reading.value);
      } else if (any.isString() && !std::is_same_v<T, std::string>) {
        destination = parseString<T>(any.cast<std::string>());
      } else if (!std::is_class_v<T> || !config().blackboard) {
        destination = any.cast<T>();
      } else {
        auto value = config().blackboard->tryCastWithPolymorphicFallback<T>(&any);
        if (!value) return nonstd::make_unexpected(value.error());
        destination = std::move(*value);
      }
      return reading.stamp;
    } catch (const std::exception& error) {
      return nonstd::make_unexpected(StrCat("getInput(", port, "): ", error.what()));
    }
  }

  template <typename T>
  Expected<StampedValue<T>> getInputStamped(const std::string& port) const {
    T value{};
    const auto stamp = getInputStamped(port, value);
    if (!stamp) return nonstd::make_unexpected(stamp.error());
    return StampedValue<T>{std::move(value), *stamp};
  }

  template <typename T>
  [[gnu::always_inline]] Result getInput(StringView port, T& destination) const {
    return state_->read(port, destination) ? Result() : convertInput(port, destination);
  }

  template <typename T>
  [[gnu::always_inline]] Expected<T> getInput(StringView port) const {
    if constexpr (std::is_arithmetic_v<T>) {
      if (T value{}; state_->read(port, value)) return value;
    }
    return convertInput<T>(port);
  }

  /// Fails if the port names no entry. Throws as Blackboard::set.
  template <typename T>
  [[gnu::always_inline]] Result setOutput(StringView port, const T& value) {
    return state_->write(port, value) ? Result() : convertOutput(port, value);
  }

  /// As Blackboard::getAnyLocked, for the entry that a port names.
  AnyPtrLocked getLockedPortContent(const std::string& port);
  /// The port's attribute as it is written.
  StringView getRawPortValue(const std::string& port) const;

  static bool isBlackboardPointer(StringView text, StringView* key = nullptr);
  static StringView stripBlackboardPointer(StringView text);
  static Expected<StringView> getRemappedKey(StringView port, StringView attribute);

  /// Asks for a tick without waiting for the period. Any thread may call it.
  void emitWakeUpSignal();
  /// Whether anything hears emitWakeUpSignal().
  bool requiresWakeUp() const;

  template <typename Node, typename... Extra>
  static std::unique_ptr<TreeNode> Instantiate(const std::string& name, const NodeConfig& config,
                                               Extra... extra) {
    if constexpr (hasNodeFullCtor<Node, Extra...>()) {
      return std::make_unique<Node>(name, config, extra...);
    } else {
      std::unique_ptr<TreeNode> node = std::make_unique<Node>(name, extra...);
      node->config() = config;
      return node;
    }
  }

 protected:
  friend struct detail::NodeState;

  virtual NodeStatus tick() = 0;
  /// Stops whatever the node has set in motion.
  virtual void halt() = 0;

  NodeConfig& config();
  /// Throws for IDLE, which is what resetStatus() is for.
  void setStatus(NodeStatus status);
  void resetStatus();
  void setRegistrationID(StringView id);
  void setWakeUpInstance(std::shared_ptr<WakeUpSignal> signal);
  void modifyPortsRemapping(const PortsRemapping& remapping);

  template <typename T>
  T parseString(const std::string& text) const {
    if constexpr (std::is_enum_v<T> || (std::is_integral_v<T> && !std::is_same_v<T, bool>)) {
      if (const auto number = enumNamed(text)) return Any(*number).cast<T>();
    }
    if constexpr (std::is_enum_v<T>) {
      return detail::parseEnum<T>(text);
    } else {
      return convertFromString<T>(text);
    }
  }

  /// What each kind of node does around tick().
  virtual NodeStatus runTick();
  /// Runs after halt(), so that an override which forgets its base leaves nothing running.
  virtual void endWork() {}

 private:
  template <typename T>
  [[gnu::noinline]] Result convertInput(StringView port, T& destination) const {
    const auto stamp = getInputStamped(std::string(port), destination);
    if (!stamp) return nonstd::make_unexpected(stamp.error());
    return {};
  }

  template <typename T>
  [[gnu::noinline]] Expected<T> convertInput(StringView port) const {
    T value{};
    const auto stamp = getInputStamped(std::string(port), value);
    if (!stamp) return nonstd::make_unexpected(stamp.error());
    return Expected<T>(std::move(value));
  }

  template <typename T>
  [[gnu::noinline]] Result convertOutput(StringView port, const T& value) {
    return writeOutput(std::string(port), Any(value), detail::knownType<T>());
  }

  /// All of `state_`.
  detail::NodeState& inside() const;
  bool readInput(const std::string& port, const std::type_info& wanted,
                 detail::Reading& reading) const;
  Result writeOutput(const std::string& port, const Any& value, const detail::KnownType* type);
  std::string absence(const std::string& port) const;
  std::optional<int> enumNamed(const std::string& name) const;

  std::unique_ptr<detail::QuickPorts> state_;
};

/// Points each port of `T` at the entry of its own name.
template <typename T>
void assignDefaultRemapping(NodeConfig& config) {
  for (const auto& [name, port] : getProvidedPorts<T>()) {
    if (port.direction() != PortDirection::OUTPUT) config.input_ports[name] = "{=}";
    if (port.direction() != PortDirection::INPUT) config.output_ports[name] = "{=}";
  }
}

}  // namespace BT
