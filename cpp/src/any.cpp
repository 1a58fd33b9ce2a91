#include <cxxabi.h>

#include "values.h"

namespace BT {

std::string demangle(const char* name) {
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : name;
}

std::string demangle(const std::type_index& type) {
  if (type == typeid(std::string)) return "std::string";
  if (type == typeid(std::string_view)) return "std::string_view";
  if (type == typeid(std::chrono::seconds)) return "std::chrono::seconds";
  if (type == typeid(std::chrono::milliseconds)) return "std::chrono::milliseconds";
  if (type == typeid(std::chrono::microseconds)) return "std::chrono::microseconds";
  return demangle(type.name());
}

Any::Any(const Any& other)
    : kind_(other.kind_),
      type_(other.type_),
      bits_(other.bits_),
      real_(other.real_),
      text_(other.text_),
      box_(other.exposed_ ? other.box_->copy() : other.box_) {}

Any& Any::operator=(Any&& other) noexcept {
  if (this == &other) return *this;
  kind_ = std::exchange(other.kind_, Kind::Empty);
  exposed_ = std::exchange(other.exposed_, false);
  type_ = other.type_;
  bits_ = other.bits_;
  real_ = other.real_;
  text_ = std::move(other.text_);
  box_ = std::move(other.box_);
  return *this;
}

std::type_index Any::castedType() const noexcept {
  if (kind_ == Kind::Signed) return typeid(int64_t);
  if (kind_ == Kind::Unsigned) return typeid(uint64_t);
  if (kind_ == Kind::Real) return typeid(double);
  return empty() ? typeid(void) : type_;
}

void Any::copyInto(Any& destination) const {
  if (destination.empty() || (!isNumber() && castedType() == destination.castedType())) {
    destination = *this;
  } else if (!isNumber() || !destination.isNumber()) {
    throw RuntimeError(refusal(destination.type_));
  } else if (destination.kind_ == Kind::Real) {
    destination.real_ = cast<double>();
  } else {
    destination.bits_ = destination.kind_ == Kind::Signed ? cast<int64_t>()
                                                          : static_cast<int64_t>(cast<uint64_t>());
  }
}

Any Any::parsedAs(std::type_index number_type) const {
  try {
    if (number_type == typeid(bool)) return {};
    if (number_type == typeid(double) || number_type == typeid(float))
      return Any(convertFromString<double>(text_));
    return StartWith(text_, '-') ? Any(convertFromString<int64_t>(text_))
                                 : Any(convertFromString<uint64_t>(text_));
  } catch (const RuntimeError&) {
    return {};
  }
}

Any Any::related(const PolymorphicCastRegistry& registry, std::type_index wanted) const {
  Any converted = registry.convert(*this, wanted);
  if (converted.empty()) return *this;
  return converted;
}

std::string Any::spelled() const {
  if (kind_ == Kind::Real) return std::to_string(real_);
  return kind_ == Kind::Signed ? std::to_string(bits_)
                               : std::to_string(static_cast<uint64_t>(bits_));
}

std::string Any::refusal(std::type_index wanted) const {
  const std::string value = isNumber() ? spelled() : text_.substr(0, 80);
  if (empty()) return StrCat("an empty Any cannot be read as [", demangle(wanted), "]");
  return StrCat("the [", demangle(type_), "] ", value, value.empty() ? "" : " ",
                "cannot be read as [", demangle(wanted), "]");
}

detail::Box& Any::exposeBox() {
  if (box_.use_count() > 1) box_ = box_->copy();
  exposed_ = true;
  return *box_;
}

bool PolymorphicCastRegistry::canUpcast(std::type_index from, std::type_index to) const {
  const std::scoped_lock lock(mutex_);
  const auto leads = [&](const Relation& step) {
    return step.low == from && step.high != from && canUpcast(step.high, to);
  };
  return from == to || std::any_of(relations_.begin(), relations_.end(), leads);
}

bool PolymorphicCastRegistry::isConvertible(std::type_index from, std::type_index to) const {
  const std::type_index& low = to;
  const std::type_index& high = from;
  return canUpcast(from, to) || canUpcast(low, high);
}

bool PolymorphicCastRegistry::knows(std::type_index type) const {
  const std::scoped_lock lock(mutex_);
  const auto names = [&](const Relation& step) { return step.low == type || step.high == type; };
  return std::any_of(relations_.begin(), relations_.end(), names);
}

Any PolymorphicCastRegistry::convert(const Any& pointer, std::type_index to) const {
  if (pointer.empty() || pointer.type() == to) return pointer;
  const std::scoped_lock lock(mutex_);
  for (const Relation& step : relations_) {
    if (step.low == step.high) continue;
    if (step.low == pointer.type() && canUpcast(step.high, to))
      return convert(step.up(pointer), to);
    if (step.high == pointer.type() && canUpcast(to, step.low))
      return convert(step.down(pointer), to);
  }
  return {};
}

}  // namespace BT
