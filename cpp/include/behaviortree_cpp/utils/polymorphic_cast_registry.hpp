#pragma once

#include <mutex>
#include <vector>

#include "behaviortree_cpp/utils/safe_any.hpp"

namespace BT {

/// Lets a `shared_ptr` to a class be read as one to a class above or below it.
class PolymorphicCastRegistry {
 public:
  template <typename Derived, typename Base>
  void registerCast() {
    static_assert(std::is_base_of_v<Base, Derived> && std::is_polymorphic_v<Base>);
    using Low = std::shared_ptr<Derived>;
    using High = std::shared_ptr<Base>;
    const auto up = [](const Any& low) { return Any(High(low.cast<Low>())); };
    const auto down = [](const Any& high) {
      const auto low = std::dynamic_pointer_cast<Derived>(high.cast<High>());
      return low ? Any(low) : Any();
    };
    const std::scoped_lock lock(mutex_);
    relations_.push_back({typeid(Low), typeid(High), up, down});
  }

  /// Whether `to` is `from` or lies above it.
  bool canUpcast(std::type_index from, std::type_index to) const;
  bool isConvertible(std::type_index from, std::type_index to) const;
  bool knows(std::type_index type) const;
  /// Empty if the object is no `to`.
  Any convert(const Any& pointer, std::type_index to) const;

 private:
  struct Relation {
    std::type_index low;
    std::type_index high;
    Any (*up)(const Any&);
    Any (*down)(const Any&);
  };

  mutable std::recursive_mutex mutex_;
  std::vector<Relation> relations_;
};

}  // namespace BT
