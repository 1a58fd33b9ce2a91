#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeindex>
#include <utility>

#include "behaviortree_cpp/contrib/expected.hpp"
#include "behaviortree_cpp/exceptions.h"
#include "behaviortree_cpp/utils/demangle_util.h"

namespace BT {

class PolymorphicCastRegistry;

namespace detail {

struct Values;

struct Box {
  virtual ~Box() = default;
  virtual std::shared_ptr<Box> copy() const = 0;
};

template <typename T>
struct BoxOf final : Box {
  explicit BoxOf(const T& content) : value(content) {}
  std::shared_ptr<Box> copy() const override { return std::make_shared<BoxOf>(value); }
  T value;
};

}  // namespace detail

/// A value of any copyable type. Numbers convert to each other where nothing is lost. Copies share
/// an object until castPtr() asks to change it.
class Any {
 public:
  Any() = default;
  /// Empty, but of a type.
  Any(const std::type_index& type) : type_(type) {}

  template <typename T, typename = std::enable_if_t<!std::is_same_v<T, std::type_index>>>
  explicit Any(const T& value) : type_(typeid(T)) {
    if constexpr (std::is_floating_point_v<T>) {
      kind_ = Kind::Real;
      real_ = static_cast<double>(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      kind_ =
          std::is_unsigned_v<T> && sizeof(T) == sizeof(uint64_t) ? Kind::Unsigned : Kind::Signed;
      bits_ = static_cast<int64_t>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number.
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view> ||
                         std::is_same_v<std::decay_t<const T>, const char*>) {
      kind_ = Kind::Text;
      type_ = typeid(std::string);
      text_ = value;
    } else {
      kind_ = Kind::Object;
      box_ = std::make_shared<detail::BoxOf<T>>(value);
    }
  }

  Any(const Any& other);
  Any(Any&& other) noexcept { *this = std::move(other); }
  Any& operator=(const Any& other) { return *this = Any(other); }
  Any& operator=(Any&& other) noexcept;
  ~Any() = default;

  bool empty() const noexcept { return kind_ == Kind::Empty; }
  bool isIntegral() const { return kind_ == Kind::Signed || kind_ == Kind::Unsigned; }
  bool isNumber() const { return isIntegral() || kind_ == Kind::Real; }
  bool isString() const { return kind_ == Kind::Text; }

  template <typename T>
  bool isType() const {
    return type_ == typeid(T);
  }

  /// The type that it was made from.
  const std::type_index& type() const noexcept { return type_; }
  /// The type that it is stored as.
  std::type_index castedType() const noexcept;

  /// Assigns to `destination`, which keeps its way of storing numbers.
  void copyInto(Any& destination) const;

  template <typename T>
  nonstd::expected<T, std::string> tryCast() const {
    if constexpr (std::is_same_v<T, Any>) {
      return *this;
    } else {
      if constexpr (std::is_arithmetic_v<T>) {
        if (T number{}; toNumber(number)) return number;
      } else if constexpr (std::is_enum_v<T>) {
        if (int64_t number = 0; isNumber() && toNumber(number)) return static_cast<T>(number);
      } else if constexpr (std::is_same_v<T, std::string>) {
        if (isString()) return text_;
        if (isNumber()) return spelled();
      } else if (box_ && isType<T>()) {
        return static_cast<const detail::BoxOf<T>&>(*box_).value;
      }
      return nonstd::make_unexpected(refusal(typeid(T)));
    }
  }

  /// As tryCast(), and along the registered relations between shared pointers.
  template <typename T>
  nonstd::expected<T, std::string> tryCastWithRegistry(
      const PolymorphicCastRegistry& registry) const {
    return box_ && !isType<T>() ? related(registry, typeid(T)).template tryCast<T>() : tryCast<T>();
  }

  template <typename T>
  T cast() const {
    auto result = tryCast<T>();
    if (!result) throw std::runtime_error(result.error());
    return std::move(*result);
  }

  /// The value itself if it is stored as a `T`, or else null.
  template <typename T>
  T* castPtr() {
    if constexpr (std::is_same_v<T, std::string>) {
      return isString() ? &text_ : nullptr;
    } else if constexpr (std::is_same_v<T, double>) {
      return kind_ == Kind::Real ? &real_ : nullptr;
    } else if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, uint64_t>) {
      return castedType() == typeid(T) ? reinterpret_cast<T*>(&bits_) : nullptr;
    } else {
      static_assert(!std::is_arithmetic_v<T> && !std::is_enum_v<T>, "use cast() for this type");
      return box_ && isType<T>() ? &static_cast<detail::BoxOf<T>&>(exposeBox()).value : nullptr;
    }
  }

 private:
  friend struct detail::Values;

  enum class Kind : uint8_t { Empty, Signed, Unsigned, Real, Text, Object };

  template <typename T>
  bool toNumber(T& number) const {
    using Limits = std::numeric_limits<T>;
    if (isString()) {
      const Any parsed = parsedAs(typeid(T));
      return parsed.isNumber() && parsed.toNumber(number);
    }
    if (kind_ == Kind::Real) {
      if constexpr (std::is_same_v<T, bool>) {
        if (!(real_ >= 0)) return false;
      } else if constexpr (std::is_integral_v<T>) {
        const bool fits =
            real_ >= static_cast<double>(Limits::min()) && real_ < std::ldexp(1.0, Limits::digits);
        if (!fits || real_ != std::trunc(real_)) return false;
      } else if (std::isfinite(real_) && std::abs(real_) > Limits::max()) {
        return false;
      }
      number = static_cast<T>(real_);
      return true;
    }
    if (!isIntegral()) return false;
    const bool negative = kind_ == Kind::Signed && bits_ < 0;
    const auto positive = static_cast<uint64_t>(bits_);
    number = negative ? static_cast<T>(bits_) : static_cast<T>(positive);
    if constexpr (std::is_integral_v<T>) {
      return negative ? bits_ >= static_cast<int64_t>(Limits::min())
                      : positive <= static_cast<uint64_t>(Limits::max());
    } else {
      return negative ? static_cast<int64_t>(number) == bits_
                      : number < 0x1p64 && static_cast<uint64_t>(number) == positive;
    }
  }

  Any parsedAs(std::type_index number_type) const;
  Any related(const PolymorphicCastRegistry& registry, std::type_index wanted) const;
  std::string spelled() const;
  std::string refusal(std::type_index wanted) const;
  detail::Box& exposeBox();

  Kind kind_ = Kind::Empty;
  /// A pointer into the box is out, so no copy may share it.
  bool exposed_ = false;
  std::type_index type_ = typeid(nullptr);
  int64_t bits_ = 0;
  double real_ = 0;
  std::string text_;
  std::shared_ptr<detail::Box> box_;
};

}  // namespace BT
