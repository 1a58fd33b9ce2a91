/// What tickwood adds to BehaviorTree.CPP's interface.
#pragma once

#include "behaviortree_cpp/bt_factory.h"

namespace tickwood {

/// Shows the tree in a browser for as long as it exists, and gives the address, which is on
/// loopback. Port 0 is any free one.
std::string serveViewer(BT::Tree& tree, uint16_t port = 0);

/// Records the next tree that `factory` creates, for `tickwood replay`.
void recordNextTree(BT::BehaviorTreeFactory& factory, const std::filesystem::path& file);

/// Makes the tree's time stand still but for its sleeps, which then take no real time.
void useVirtualClock(BT::Tree& tree);

/// The tree's time, which starts as that of the steady clock.
std::chrono::nanoseconds now(const BT::Tree& tree);

/// Says why `node` is about to return FAILURE, for the viewer, recordings and the command's
/// summary. The node's own threads may call it too.
void explain(const BT::TreeNode& node, std::string reason);

/// A second base class, for a node that keeps something in checkpoints. Both hooks run between
/// ticks, and may not use the blackboard. What they throw is the error of the node's next tick.
class Resumable {
 public:
  virtual ~Resumable() = default;

  /// Runs after each tick of the tree.
  virtual nlohmann::json saveState() const = 0;
  /// An action that was RUNNING then starts again. A control or a decorator goes on.
  virtual void restoreState(const nlohmann::json& state) = 0;
};

}  // namespace tickwood
