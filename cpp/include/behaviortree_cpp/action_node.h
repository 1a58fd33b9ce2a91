#pragma once

#include "behaviortree_cpp/leaf_node.h"

namespace BT {

class ActionNodeBase : public LeafNode {
 public:
  ActionNodeBase(const std::string& name, const NodeConfig& config) : LeafNode(name, config) {}

  NodeType type() const final { return NodeType::ACTION; }
};

/// An action that ends within its tick. RUNNING is a LogicError.
class SyncActionNode : public ActionNodeBase {
 public:
  SyncActionNode(const std::string& name, const NodeConfig& config)
      : ActionNodeBase(name, config) {}

  void halt() final { resetStatus(); }

 private:
  NodeStatus runTick() final;
};

class SimpleActionNode : public SyncActionNode {
 public:
  using TickFunctor = std::function<NodeStatus(TreeNode&)>;

  SimpleActionNode(const std::string& name, TickFunctor functor, const NodeConfig& config)
      : SyncActionNode(name, config), tick_functor_(std::move(functor)) {}

 protected:
  NodeStatus tick() final;

  TickFunctor tick_functor_;
};

/// An action that takes many ticks, and blocks in none.
class StatefulActionNode : public ActionNodeBase {
 public:
  StatefulActionNode(const std::string& name, const NodeConfig& config)
      : ActionNodeBase(name, config) {}

  virtual NodeStatus onStart() = 0;
  virtual NodeStatus onRunning() = 0;
  /// Runs once for each run that was RUNNING and does not finish.
  virtual void onHalted() = 0;

  bool isHaltRequested() const { return halt_asked_; }

 protected:
  NodeStatus tick() final;
  void halt() final;

 private:
  std::atomic_bool halt_asked_ = false;
};

/// An action whose tick() runs on a thread of its own, and returns once isHaltRequested().
class ThreadedAction : public ActionNodeBase {
 public:
  ThreadedAction(const std::string& name, const NodeConfig& config)
      : ActionNodeBase(name, config) {}
  ~ThreadedAction() override { ThreadedAction::endWork(); }

  bool isHaltRequested() const { return halt_asked_; }
  /// Waits for the thread.
  void halt() override;

 private:
  NodeStatus runTick() final;
  void endWork() final;
  std::exception_ptr joinWorker();

  std::atomic_bool halt_asked_ = false;
  std::atomic_bool is_working_ = false;
  std::atomic_bool worker_threw_ = false;
  std::mutex worker_mutex_;
  std::future<void> worker_;
};

#ifdef USE_BTCPP3_OLD_NAMES
using AsyncActionNode = ThreadedAction;
#endif

/// An action whose tick() runs on a stack of its own, and pauses between ticks.
class CoroActionNode : public ActionNodeBase {
 public:
  CoroActionNode(const std::string& name, const NodeConfig& config);
  ~CoroActionNode() override;

  /// Returns in the next tick. After a halt it unwinds the stack instead, so rethrow from any
  /// `catch (...)` around it.
  void setStatusRunningAndYield();
  void halt() override;

 private:
  struct Coroutine;

  NodeStatus runTick() final;
  void endWork() final;

  std::unique_ptr<Coroutine> coroutine_;
};

}  // namespace BT
