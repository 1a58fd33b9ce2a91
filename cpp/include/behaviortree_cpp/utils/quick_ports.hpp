/// A short cut for ports of numbers and truth values. It serves only where nothing needs
/// converting, and leaves every other case, and every error, to the general way.
#pragma once

#include <cstring>

#include "behaviortree_cpp/blackboard.h"

namespace BT::detail {

struct Scalar {
  /// The numbers are the C interface's.
  enum Kind : uint32_t { kNone = 0, kBool = 1, kInt = 2, kReal = 3 };

  template <typename T>
  static constexpr Kind kindOf() {
    if constexpr (std::is_same_v<T, bool>) {
      return kBool;
    } else if constexpr (std::is_integral_v<T>) {
      return std::numeric_limits<T>::digits < 64 ? kInt : kNone;
    } else {
      return std::is_same_v<T, double> ? kReal : kNone;
    }
  }

  template <typename T>
  static Scalar of(T value) {
    Scalar scalar{kindOf<T>(), 0};
    const std::conditional_t<kindOf<T>() == kReal, double, int64_t> wide = +value;
    std::memcpy(&scalar.bits, &wide, sizeof wide);
    return scalar;
  }

  template <typename T>
  bool readInto(T& destination) const {
    std::conditional_t<kindOf<T>() == kReal, double, int64_t> wide{};
    std::memcpy(&wide, &bits, sizeof wide);
    if (kind != kindOf<T>() || (kindOf<T>() == kInt && static_cast<T>(wide) != wide)) return false;
    destination = static_cast<T>(wide);
    return true;
  }

  Kind kind = kNone;
  uint64_t bits = 0;
};

Scalar tryGet(const tickwood_board* board, uint32_t entry);
bool trySet(const tickwood_board* board, uint32_t entry, Scalar value, const KnownType* type);

/// The part of a node's state that is used inline, where a port's name is a constant.
struct QuickPorts {
  struct Port {
    std::string name;
    uint32_t entry = 0;
    /// If it has one, there is no entry.
    Scalar literal;
  };

  virtual ~QuickPorts() = default;

  template <typename T>
  [[gnu::always_inline]] bool read(StringView name, T& destination) const {
    if constexpr (Scalar::kindOf<T>() != Scalar::kNone) {
      if (const Port* const port = find(quick_inputs, name))
        return (port->literal.kind ? port->literal : tryGet(handle, port->entry))
            .readInto(destination);
    }
    return false;
  }

  template <typename T>
  [[gnu::always_inline]] bool write(StringView name, const T& value) const {
    if constexpr (Scalar::kindOf<T>() != Scalar::kNone) {
      if (const Port* const port = find(quick_outputs, name))
        return trySet(handle, port->entry, Scalar::of(value), knownType<T>());
    }
    return false;
  }

  [[gnu::always_inline]] const Port* find(const std::vector<Port>& ports, StringView name) const {
    for (const Port& port : ports) {
      if (port.name.size() == name.size() &&
          std::memcmp(port.name.data(), name.data(), name.size()) == 0)
        return configured->get() == bound_to ? &port : nullptr;
    }
    return nullptr;
  }

  std::vector<Port> quick_inputs;
  std::vector<Port> quick_outputs;
  /// The blackboard in which the entries were looked up. A node may configure another since.
  const Blackboard* bound_to = nullptr;
  const Blackboard::Ptr* configured = nullptr;
  const tickwood_board* handle = nullptr;
};

}  // namespace BT::detail
