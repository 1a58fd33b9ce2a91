#pragma once

#include "behaviortree_cpp/loggers/abstract_logger.h"

namespace BT {

/// Prints each change at once, in order with what the nodes print.
class StdCoutLogger : public StatusChangeLogger {
 public:
  StdCoutLogger(const Tree& tree) { subscribeToTreeChanges(tree.rootNode()); }
  ~StdCoutLogger() override { unsubscribeFromTreeChanges(); }

  void flush() override { std::cout.flush(); }

 private:
  void callback(Duration timestamp, const TreeNode& node, NodeStatus before,
                NodeStatus now) override;
};

}  // namespace BT
