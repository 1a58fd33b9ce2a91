#pragma once

#include "behaviortree_cpp/bt_factory.h"

namespace BT {

enum class TimestampType { absolute, relative };

/// Hears every change of status in a tree, one at a time, on the thread that made it.
class StatusChangeLogger {
 public:
  StatusChangeLogger(TreeNode* root);
  StatusChangeLogger(const StatusChangeLogger&) = delete;
  StatusChangeLogger& operator=(const StatusChangeLogger&) = delete;
  virtual ~StatusChangeLogger();

  virtual void callback(Duration timestamp, const TreeNode& node, NodeStatus before,
                        NodeStatus now) = 0;
  virtual void flush() = 0;

  bool enabled() const { return enabled_; }
  void setEnabled(bool enabled) { enabled_ = enabled; }
  bool showsTransitionToIdle() const { return shows_idle_; }
  void enableTransitionToIdle(bool enabled) { shows_idle_ = enabled; }
  void setTimestampType(TimestampType type) { timestamp_type_ = type; }

 protected:
  StatusChangeLogger();

  void subscribeToTreeChanges(TreeNode* root);
  /// Waits for a callback that is under way. Call it first in your destructor.
  void unsubscribeFromTreeChanges();

 private:
  struct Gate;

  std::shared_ptr<Gate> gate_;
  std::vector<TreeNode::StatusChangeSubscriber> subscriptions_;
  std::atomic_bool enabled_ = true;
  std::atomic_bool shows_idle_ = true;
  std::atomic<TimestampType> timestamp_type_ = TimestampType::absolute;
};

namespace detail {

/// One of the engine's monitors, which stays on its tree while both exist.
class Monitor : public StatusChangeLogger {
 public:
  ~Monitor() override { detach(); }

  void callback(Duration, const TreeNode&, NodeStatus, NodeStatus) override {}
  void flush() override {}

 protected:
  void attachLog(const Tree& tree, const std::filesystem::path& file, StringView extension);
  void attachGroot2(const Tree& tree, unsigned port);
  void detach() noexcept;

 private:
  std::weak_ptr<Runner> runner_;
  uint32_t number_ = 0;
};

}  // namespace detail
}  // namespace BT
