#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace BT {

/// Ends a tree's sleep from any thread. A signal is kept until a wait takes it.
class WakeUpSignal {
 public:
  /// Whether a signal came.
  bool waitFor(std::chrono::microseconds timeout);
  void emitSignal();

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::atomic_bool pending_ = false;
};

}  // namespace BT
