#pragma once

#include "behaviortree_cpp/loggers/abstract_logger.h"

struct sqlite3;

namespace BT {

/// Writes a `.db3`. The engine owns the database while it logs, so statements and extra data are
/// added when the logger is destroyed. With `append`, it first adds what a crashed logger has left.
class SqliteLogger : public detail::Monitor {
 public:
  using ExtraCallback =
      std::function<std::string(Duration, const TreeNode&, NodeStatus, NodeStatus)>;

  SqliteLogger(const Tree& tree, const std::filesystem::path& file, bool append = false);
  ~SqliteLogger() override;

  /// What `callback` gives goes into the column `extra_data`.
  void setAdditionalCallback(ExtraCallback callback);
  void execSqlStatement(std::string statement);
  void callback(Duration timestamp, const TreeNode& node, NodeStatus before,
                NodeStatus now) override;

 private:
  void finish();

  std::filesystem::path file_;
  /// The engine's file, which is another one when a session is appended.
  std::filesystem::path session_file_;
  std::recursive_mutex mutex_;
  ExtraCallback extra_;
  /// How often each node has entered each status.
  std::map<std::pair<uint16_t, NodeStatus>, uint64_t> counts_;
  /// Keeps the extra data on disk meanwhile.
  std::shared_ptr<sqlite3> extra_file_;
  bool has_lost_extra_ = false;
  std::vector<std::string> statements_;
};

}  // namespace BT
