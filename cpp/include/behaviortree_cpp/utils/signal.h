#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace BT {

/// Calls functions for as long as their subscribers keep them. Any thread may use it.
template <typename... Args>
class Signal {
 public:
  using CallableFunction = std::function<void(Args...)>;
  using Subscriber = std::shared_ptr<CallableFunction>;

  Subscriber subscribe(CallableFunction function) {
    auto subscriber = std::make_shared<CallableFunction>(std::move(function));
    const std::scoped_lock lock(mutex_);
    const auto gone = [](const auto& known) { return known.expired(); };
    known_.erase(std::remove_if(known_.begin(), known_.end(), gone), known_.end());
    known_.push_back(subscriber);
    return subscriber;
  }

  void notify(Args... args) {
    std::unique_lock lock(mutex_);
    const auto known = known_;
    lock.unlock();
    for (const auto& weak : known) {
      if (const auto function = weak.lock()) (*function)(args...);
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<CallableFunction>> known_;
};

}  // namespace BT
