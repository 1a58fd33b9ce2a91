/// The blackboard of a C++ node in the `tickwood` command.
#pragma once

#include <deque>
#include <thread>

#include "values.h"

namespace BT::detail {

/// The host's entries, which only the thread in a tick or a halt can reach. A node's other threads
/// see copies, which are exchanged at each such call.
class HostedBlackboard final : public Blackboard {
 public:
  HostedBlackboard() : Blackboard(nullptr, nullptr) {}

  /// Null ends the call.
  void enter(const tickwood_context* cx) {
    const std::scoped_lock lock(mutex_);
    if (cx) {
      cx_ = cx;
      thread_ = std::this_thread::get_id();
    }
    if (!cx_) return;
    for (auto& [key, copy] : copies_) {
      if (copy.is_written) push(key, copy);
      if (cx) pull(key, copy);
    }
    cx_ = cx;
  }

  void load(Key key, Reading& reading) const override {
    const std::scoped_lock lock(mutex_);
    auto& [name, copy] = find(key);
    if (isInCall() && !copy.is_written) pull(name, copy);
    reading.exists = true;
    reading.value = copy.value;
    reading.stamp.seq = copy.sequence;
  }

  void store(Key key, const Any& value, const KnownType*, const uint64_t*) const override {
    if (value.empty()) return;
    const std::scoped_lock lock(mutex_);
    auto& [name, copy] = find(key);
    copy = {value, copy.sequence + 1, true};
    if (isInCall()) push(name, copy);
  }

  uint32_t resolve(const std::string& key) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(copies_.begin(), copies_.end(),
                                    [&](const auto& copy) { return copy.first == key; });
    const auto number = static_cast<uint32_t>(found - copies_.begin());
    if (number == copies_.size()) {
      copies_.emplace_back(key, Copy());
      if (isInCall()) pull(key, copies_.back().second);
    }
    return number;
  }

 private:
  struct Copy {
    Any value;
    uint64_t sequence = 0;
    bool is_written = false;
  };

  bool isInCall() const { return cx_ && thread_ == std::this_thread::get_id(); }

  std::pair<std::string, Copy>& find(Key key) const {
    return copies_[key.name ? resolve(key.name) : key.number];
  }

  void pull(const std::string& key, Copy& copy) const {
    tickwood_value value{};
    copy = {Any(), cx_->get_entry(cx_, key.c_str(), &value), false};
    Values::read(value, nullptr, copy.value);
  }

  /// A refusal is the error of the tick or halt.
  void push(const std::string& key, Copy& copy) const {
    copy.is_written = false;
    const Values::Lent lent(copy.value);
    cx_->set_entry(cx_, key.c_str(), &lent.value);
  }

  mutable std::recursive_mutex mutex_;
  mutable std::deque<std::pair<std::string, Copy>> copies_;
  const tickwood_context* cx_ = nullptr;
  std::thread::id thread_;
};

}  // namespace BT::detail
