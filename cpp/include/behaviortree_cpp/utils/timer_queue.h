#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace BT {

/// Calls functions after delays of real time, on a thread of its own. Each is called exactly once:
/// with false when it is due, or with true when it is cancelled, as all are by the destructor.
template <typename Clock = std::chrono::steady_clock, typename Unit = typename Clock::duration>
class TimerQueue {
 public:
  TimerQueue() = default;
  TimerQueue(const TimerQueue&) = delete;
  TimerQueue& operator=(const TimerQueue&) = delete;

  ~TimerQueue() {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    changed_.notify_one();
    lock.unlock();
    thread_.join();
  }

  /// Gives a number for cancel(), which is never 0.
  uint64_t add(std::chrono::milliseconds delay, std::function<void(bool)> handler) {
    const std::scoped_lock lock(mutex_);
    timers_.emplace(Clock::now() + delay, Timer{++last_id_, std::move(handler)});
    changed_.notify_one();
    return last_id_;
  }

  /// Both give how many timers they have cancelled.
  size_t cancel(uint64_t id) { return cancelBetween(id, id); }
  size_t cancelAll() { return cancelBetween(1, UINT64_MAX); }

 private:
  using Time = typename Clock::time_point;

  struct Timer {
    uint64_t id;
    std::function<void(bool)> handler;
  };

  /// The place of a cancelled timer is before all others.
  static constexpr Time kCancelled = Time::min();

  size_t cancelBetween(uint64_t first, uint64_t last) {
    const std::scoped_lock lock(mutex_);
    size_t count = 0;
    for (auto next = timers_.upper_bound(kCancelled); next != timers_.end();) {
      const auto timer = next++;
      if (timer->second.id < first || timer->second.id > last) continue;
      timers_.emplace(kCancelled, std::move(timer->second));
      timers_.erase(timer);
      ++count;
    }
    changed_.notify_one();
    return count;
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (!is_closing_ || !timers_.empty()) {
      if (timers_.empty()) {
        changed_.wait(lock);
      } else if (const Time due = timers_.begin()->first; !is_closing_ && Clock::now() < due) {
        changed_.wait_until(lock, due);
      } else {
        auto timer = timers_.extract(timers_.begin());
        const bool is_cancelled = is_closing_ || due == kCancelled;
        lock.unlock();
        if (timer.mapped().handler) timer.mapped().handler(is_cancelled);
        timer = {};
        lock.lock();
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Time, Timer> timers_;
  uint64_t last_id_ = 0;
  bool is_closing_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace BT
