/// A tree of the engine, with the C++ nodes that it calls.
#pragma once

#include "node_table.h"

namespace BT::detail {

class Runner {
 public:
  /// The state of one of the engine's nodes whose work C++ does.
  struct Slot {
    Runner* runner;
    NodeState* node;
  };

  /// For a built-in node that is wired by hand, `host` is that node. The engine's tree is then its
  /// rule over leaves that stand for its children.
  explicit Runner(NodeState* host = nullptr) : host_(host) {}
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// A node that this runner calls.
  const tickwood_node& describe(const TreeNodeManifest& manifest, bool all_defaults = false);
  void load(const tickwood_registry* registry, const tickwood_document* document,
            const char* tree_id, const Blackboard& board, const char* recording);
  /// Gives the next of the engine's nodes, in document order, its C++ object.
  void link(NodeState& node, bool is_called);
  /// Keeps `node` until after the tree's last halt.
  void own(TreeNode::Ptr node) { owned_.push_back(std::move(node)); }
  /// Calls no node any more.
  void forgetNodes();
  size_t nodeCount() const { return nodes_.size(); }

  NodeStatus tick() { return tick(false, nullptr); }
  /// IDLE, without a tick, if halt() was called since halts() gave `halts`.
  NodeStatus tickUnlessHalted(uint64_t halts) { return tick(false, &halts); }
  /// For the root's executeTick(), after which the root keeps its result.
  NodeStatus tickAsRoot() { return tick(true, nullptr); }
  void halt();
  /// Counts the calls of halt().
  uint64_t halts() const { return halts_; }
  /// When a node wants the next tick.
  uint64_t wakeTime() const { return wake_ns_; }
  bool wantsTickNow() const { return wake_ns_ <= tick_ns_; }
  bool sleep(std::chrono::nanoseconds timeout);

  uint64_t now() const;
  void useVirtualClock() { virtual_ns_ = now(); }

  /// Calls `work` with the engine's tree, between ticks.
  template <typename Work>
  auto withTree(const Work& work) {
    const Turn turn(*this);
    return work(tree_);
  }

  /// Tells subscribers of the transitions that the engine made while it held the blackboard.
  void deliverTransitions() {
    if (!undelivered_.empty()) deliverQueue();
  }
  void rethrowIfThrown() const;
  void interceptViews() { intercepts_ = wants_transitions_ = true; }
  /// From the next tick on, every node's status changes when the engine's does. Until a subscriber
  /// or a C++ parent needs that, the statuses are only copied after each tick, which is quicker.
  void followTransitions() { wants_transitions_ = true; }

  const std::shared_ptr<WakeUpSignal> wake_up = std::make_shared<WakeUpSignal>();

 private:
  /// The right to use the engine's tree.
  class Turn {
   public:
    explicit Turn(Runner& runner);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Runner& runner_;
  };

  struct Hooks;

  NodeStatus tick(bool keep_root_status, const uint64_t* halts);
  void haltInTurn();
  /// Throws what a node has thrown, or else the engine's error.
  void endCall(bool succeeded, uint32_t failed_node);
  void follow(bool wanted);
  void copyStatuses();
  void deliverQueue();
  void apply(uint32_t uid, NodeStatus status);

  NodeState* host_;
  NodeTable table_;
  tickwood_tree* tree_ = nullptr;
  std::deque<Slot> slots_;
  size_t linked_slots_ = 0;
  /// By number, from 1.
  std::vector<NodeState*> nodes_;
  std::vector<TreeNode::Ptr> owned_;

  std::mutex mutex_;
  std::atomic<std::thread::id> working_thread_{};
  std::deque<std::pair<uint32_t, NodeStatus>> undelivered_;
  /// The first exception of this tick or halt. It waits here while the engine's frames return.
  std::exception_ptr thrown_;
  std::vector<uint64_t> started_ns_;
  std::vector<uint8_t> statuses_;
  bool is_following_ = true;
  std::atomic_bool wants_transitions_ = false;
  bool keep_root_status_ = false;
  bool halt_after_tick_ = false;
  std::atomic_bool intercepts_ = false;
  std::atomic<uint64_t> halts_ = 0;
  /// The calls of halt() that wait for their turn or have it.
  std::atomic_int open_halts_ = 0;
  std::atomic<uint64_t> tick_ns_ = 0;
  std::atomic<uint64_t> wake_ns_ = UINT64_MAX;
  /// 0 on the real clock.
  std::atomic<uint64_t> virtual_ns_ = 0;
};

}  // namespace BT::detail
