#pragma once

#include "behaviortree_cpp/loggers/abstract_logger.h"

namespace BT {

/// Counts each node's changes of status.
class TreeObserver : public StatusChangeLogger {
 public:
  struct NodeStatistics {
    NodeStatus last_result = NodeStatus::IDLE;
    NodeStatus current_status = NodeStatus::IDLE;
    /// Without those to IDLE.
    unsigned transitions_count = 0;
    unsigned success_count = 0;
    unsigned failure_count = 0;
    unsigned skip_count = 0;
    Duration last_timestamp = {};
  };

  TreeObserver(const Tree& tree);
  ~TreeObserver() override { unsubscribeFromTreeChanges(); }

  void flush() override {}
  void resetStatistics();
  const NodeStatistics& getStatistics(const std::string& path) const;
  const NodeStatistics& getStatistics(uint16_t uid) const;
  const std::unordered_map<uint16_t, NodeStatistics>& statistics() const { return by_uid_; }
  const std::unordered_map<std::string, uint16_t>& pathToUID() const { return uids_; }
  const std::map<uint16_t, std::string>& uidToPath() const { return paths_; }

 private:
  void callback(Duration timestamp, const TreeNode& node, NodeStatus before,
                NodeStatus now) override;

  std::unordered_map<uint16_t, NodeStatistics> by_uid_;
  std::unordered_map<std::string, uint16_t> uids_;
  std::map<uint16_t, std::string> paths_;
};

}  // namespace BT
