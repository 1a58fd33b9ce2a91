#pragma once

#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

#include "behaviortree_cpp/utils/safe_any.hpp"

namespace BT {

namespace detail {

struct Lockable {
  virtual ~Lockable() = default;
  virtual void lock() = 0;
  virtual void unlock() noexcept = 0;
};

}  // namespace detail

/// A pointer that holds a lock for as long as it exists.
template <typename T>
class LockedPtr {
 public:
  LockedPtr() = default;
  LockedPtr(T* object, std::mutex* mutex) : LockedPtr(object, std::make_unique<Plain>(mutex)) {}
  LockedPtr(T* object, std::unique_ptr<detail::Lockable> guard)
      : object_(object), guard_(std::move(guard)) {
    lock();
  }
  LockedPtr(LockedPtr&& other) noexcept { *this = std::move(other); }
  ~LockedPtr() { unlock(); }

  LockedPtr& operator=(LockedPtr&& other) noexcept {
    unlock();
    object_ = std::exchange(other.object_, nullptr);
    held_ = std::exchange(other.held_, false);
    guard_ = std::move(other.guard_);
    return *this;
  }

  void lock() {
    if (guard_ && !held_) guard_->lock();
    held_ = guard_ != nullptr;
  }

  void unlock() {
    if (std::exchange(held_, false)) guard_->unlock();
  }

  operator bool() const { return object_ != nullptr; }
  const T* get() const { return object_; }
  const T* operator->() const { return object_; }
  T* operator->() { return object_; }

  template <typename Other>
  void assign(const Other& value) {
    if (!object_) throw RuntimeError("an empty LockedPtr cannot be assigned to");
    if constexpr (std::is_same_v<T, Any> && !std::is_same_v<Other, Any>) {
      Any(value).copyInto(*object_);
    } else {
      *object_ = T(value);
    }
  }

 private:
  struct Plain final : detail::Lockable {
    explicit Plain(std::mutex* given) : mutex(given) {}
    void lock() override { mutex->lock(); }
    void unlock() noexcept override { mutex->unlock(); }
    std::mutex* mutex;
  };

  T* object_ = nullptr;
  std::unique_ptr<detail::Lockable> guard_;
  bool held_ = false;
};

}  // namespace BT
