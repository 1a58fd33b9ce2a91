#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "behaviortree_cpp/basic_types.h"
#include "behaviortree_cpp/contrib/json.hpp"
#include "behaviortree_cpp/utils/locked_reference.hpp"
#include "behaviortree_cpp/utils/polymorphic_cast_registry.hpp"

struct tickwood_board;

namespace BT {

using AnyPtrLocked = LockedPtr<Any>;

template <typename T>
struct StampedValue {
  T value;
  Timestamp stamp;
};

namespace detail {

struct Boards;
/// A C++ type as the engine knows it.
struct KnownType;

/// Null for a type that fixes nothing.
const KnownType* knownType(const TypeInfo& info);

template <typename T>
const KnownType* knownType() {
  if constexpr (std::is_constructible_v<StringView, T> || std::is_same_v<T, Any>) {
    return nullptr;
  } else {
    static const KnownType* const known = knownType(TypeInfo::Create<T>());
    return known;
  }
}

/// An entry: by its name, or without one by its number.
struct Key {
  const char* name = nullptr;
  uint32_t number = 0;
};

/// An entry, as it was at one moment.
struct Reading {
  /// Whether to find `type`, and give a number the entry's own type.
  bool wants_type = false;
  bool exists = false;
  Any value{};
  Timestamp stamp{};
  const KnownType* type = nullptr;
};

}  // namespace detail

/// One scope of the entries that nodes share. Any thread may use it.
class Blackboard {
 public:
  using Ptr = std::shared_ptr<Blackboard>;

  /// A copy of an entry. It is constant, so that code which would write to it does not compile.
  struct Entry {
    const Any value;
    const TypeInfo info;
    const StringConverter string_converter;
    const uint64_t sequence_id;
    const std::chrono::nanoseconds stamp;
    mutable std::mutex entry_mutex{};
  };

  static Ptr create(Ptr parent = {});

  Blackboard(const Blackboard&) = delete;
  Blackboard& operator=(const Blackboard&) = delete;
  virtual ~Blackboard();

  /// Throws if the entry has no value, or one that is no `T`.
  template <typename T>
  T get(const std::string& key) const {
    const auto reading = read<T>(key);
    if (reading.value.empty()) throw RuntimeError(absence(key, reading));
    return castOrThrow<T>(reading.value);
  }

  /// False if the entry has no value. Throws if it has one that is no `T`.
  template <typename T>
  [[nodiscard]] bool get(const std::string& key, T& value) const {
    const auto reading = read<T>(key);
    if (!reading.value.empty()) value = castOrThrow<T>(reading.value);
    return !reading.value.empty();
  }

  template <typename T>
  Expected<StampedValue<T>> getStamped(const std::string& key) const {
    const auto reading = read<T>(key);
    if (reading.value.empty()) return nonstd::make_unexpected(absence(key, reading));
    auto value = tryCastWithPolymorphicFallback<T>(&reading.value);
    if (!value) return nonstd::make_unexpected(value.error());
    return StampedValue<T>{std::move(*value), reading.stamp};
  }

  template <typename T>
  Expected<Timestamp> getStamped(const std::string& key, T& value) const {
    auto stamped = getStamped<T>(key);
    if (!stamped) return nonstd::make_unexpected(stamped.error());
    value = std::move(stamped->value);
    return stamped->stamp;
  }

  /// A new entry gets the type `T`, unless that is a text or Any. An older one converts the value,
  /// or throws LogicError.
  template <typename T>
  void set(const std::string& key, const T& value) {
    store({key.c_str()}, Any(value), detail::knownType<T>(), nullptr);
  }

  void unset(const std::string& key);
  [[deprecated("use BlackboardBackup and BlackboardRestore")]] void clear();
  void createEntry(const std::string& key, const TypeInfo& info);
  /// Null if there is no such entry.
  const TypeInfo* entryInfo(const std::string& key);
  std::shared_ptr<Entry> getEntry(const std::string& key) const;

  /// Keeps out others who lock the entry. A change is written when the lock is released.
  AnyPtrLocked getAnyLocked(const std::string& key) const;

  std::vector<StringView> getKeys() const;
  void debugMessage() const;
  /// Makes the entries of `destination` copies of these.
  void cloneInto(Blackboard& destination) const;

  void enableAutoRemapping(bool enabled);
  void addSubtreeRemapping(StringView internal, StringView external);
  Ptr parent() { return parent_; }
  Blackboard* rootBlackboard() { return parent_ ? parent_->rootBlackboard() : this; }
  const Blackboard* rootBlackboard() const { return parent_ ? parent_->rootBlackboard() : this; }

  void setPolymorphicCastRegistry(std::shared_ptr<PolymorphicCastRegistry> registry);
  std::shared_ptr<const PolymorphicCastRegistry> polymorphicCastRegistry() const;

  template <typename T>
  Expected<T> tryCastWithPolymorphicFallback(const Any* any) const {
    if constexpr (std::is_class_v<T> && !std::is_same_v<T, Any>) {
      if (const auto casts = any->isType<T>() ? nullptr : polymorphicCastRegistry()) {
        return any->tryCastWithRegistry<T>(*casts);
      }
    }
    return any->tryCast<T>();
  }

 protected:
  /// Takes over `board`.
  Blackboard(tickwood_board* board, Ptr parent);

  virtual void load(detail::Key key, detail::Reading& reading) const;
  /// With `if_sequence`, a write that has come since wins over this one.
  virtual void store(detail::Key key, const Any& value, const detail::KnownType* type,
                     const uint64_t* if_sequence) const;
  /// A number for the entry that `key` means.
  virtual uint32_t resolve(const std::string& key) const;

 private:
  friend struct detail::Boards;
  struct Family;
  class EntryLock;

  template <typename T>
  detail::Reading read(const std::string& key) const {
    detail::Reading reading{std::is_same_v<T, Any>};
    load({key.c_str()}, reading);
    return reading;
  }

  template <typename T>
  T castOrThrow(const Any& any) const {
    auto value = tryCastWithPolymorphicFallback<T>(&any);
    if (!value) throw std::runtime_error(value.error());
    return std::move(*value);
  }

  static std::string absence(const std::string& key, const detail::Reading& reading);
  tickwood_board* board() const;

  tickwood_board* board_;
  Ptr parent_;
  std::shared_ptr<Family> family_;
  std::shared_ptr<PolymorphicCastRegistry> casts_;
  /// What the results of getKeys() point to.
  mutable std::set<std::string> listed_keys_;
  /// For debugMessage().
  KeyValueVector remapped_by_hand_;
};

/// The entries whose types have a JSON form.
nlohmann::json ExportBlackboardToJSON(const Blackboard& blackboard);
void ImportBlackboardFromJSON(const nlohmann::json& json, Blackboard& blackboard);

}  // namespace BT
