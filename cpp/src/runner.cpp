#include "runner.h"

namespace BT::detail {

/// What the engine calls. No exception leaves these.
struct Runner::Hooks {
  static void* create(const tickwood_node* node, const char*, const bool*) noexcept {
    auto* const runner = static_cast<Runner*>(const_cast<void*>(node->data));
    return &runner->slots_.emplace_back(Slot{runner, nullptr});
  }

  static uint32_t tick(void* state, const tickwood_context* cx, bool) noexcept {
    const auto [runner, node] = *static_cast<Slot*>(state);
    if (!node) return TICKWOOD_ERROR;
    try {
      runner->deliverTransitions();
      if (runner->host_) return static_cast<uint32_t>(node->node->executeTick());
      if (!runner->is_following_ && cx->status == TICKWOOD_IDLE) node->setStatus(NodeStatus::IDLE);
      const Frame frame(*node, cx);
      return static_cast<uint32_t>(node->tickForEngine());
    } catch (...) {
      keepThrown(*runner, node->parent, cx);
      return TICKWOOD_ERROR;
    }
  }

  static void halt(void* state, const tickwood_context* cx) noexcept {
    const auto [runner, node] = *static_cast<Slot*>(state);
    if (!node) return;
    // A subscriber that throws must not keep the node from stopping.
    while (!runner->undelivered_.empty()) {
      try {
        runner->deliverQueue();
      } catch (...) {
        keepThrown(*runner, nullptr, cx);
      }
    }
    try {
      if (runner->host_) return node->haltForParent();
      const Frame frame(*node, cx);
      node->haltForEngine();
    } catch (...) {
      keepThrown(*runner, nullptr, cx);
    }
  }

  /// What a node throws outside its tick() is an error in that of its parent.
  static void keepThrown(Runner& runner, const NodeState* parent, const tickwood_context* cx) {
    std::exception_ptr thrown = std::current_exception();
    std::string message = currentMessage();
    try {
      throw;
    } catch (const ChildFailed&) {
      thrown = nullptr;
    } catch (const NodeExecutionError& error) {
      message = error.originalMessage();
    } catch (const std::exception&) {
      if (parent && !runner.host_)
        thrown = std::make_exception_ptr(NodeExecutionError(parent->backtrace(), message));
    } catch (...) {
      // It reaches the caller as it is.
    }
    if (!runner.thrown_) runner.thrown_ = thrown;
    if (cx) cx->fail(cx, message.c_str());
  }

  static uint64_t now(void* user) noexcept {
    auto& runner = *static_cast<Runner*>(user);
    const uint64_t time = runner.now();
    runner.tick_ns_.store(time, std::memory_order_relaxed);
    return time;
  }

  static void transition(void* user, uint32_t uid, uint32_t number) noexcept {
    auto& runner = *static_cast<Runner*>(user);
    const auto status = static_cast<NodeStatus>(number);
    if (uid > runner.nodes_.size()) return;
    if (uid == 1 && status == NodeStatus::IDLE && runner.keep_root_status_) return;
    // Users' code must wait until the blackboard is free.
    if (runner.host_ || !runner.undelivered_.empty() ||
        runner.nodes_[uid - 1]->has_subscribers.load(std::memory_order_relaxed)) {
      runner.undelivered_.emplace_back(uid, status);
    } else {
      NodeState& node = *runner.nodes_[uid - 1];
      if (node.is_view || status != NodeStatus::RUNNING)
        node.current_status.store(status, std::memory_order_release);
    }
  }

  static bool wantsHalt(void* user) noexcept {
    const auto& runner = *static_cast<Runner*>(user);
    return runner.open_halts_ > 0 || runner.halt_after_tick_;
  }

  static bool intercepts(void* user) noexcept { return static_cast<Runner*>(user)->intercepts_; }

  static uint32_t intercept(void* user, uint32_t uid, uint32_t number, bool after) noexcept {
    auto& runner = *static_cast<Runner*>(user);
    const NodeState& node = *runner.nodes_[uid - 1];
    const auto status = static_cast<NodeStatus>(number);
    const auto callbacks = node.is_view ? node.tickCallbacks() : nullptr;
    if (!callbacks) return TICKWOOD_IDLE;
    try {
      runner.started_ns_.resize(runner.nodes_.size());
      const uint64_t time = steadyNanoseconds();
      const uint64_t started = std::exchange(runner.started_ns_[uid - 1], after ? 0 : time);
      if (!after)
        return callbacks->before && !isStatusCompleted(status)
                   ? static_cast<uint32_t>(callbacks->before(*node.node))
                   : 0;
      if (callbacks->monitor && started)
        callbacks->monitor(*node.node, status, std::chrono::microseconds((time - started) / 1000));
      return callbacks->after ? static_cast<uint32_t>(callbacks->after(*node.node, status)) : 0;
    } catch (...) {
      keepThrown(runner, &node, nullptr);
      return TICKWOOD_FAILURE;
    }
  }
};

Runner::Turn::Turn(Runner& runner) : runner_(runner) {
  if (runner.working_thread_ == std::this_thread::get_id())
    throw LogicError("a tree cannot be ticked or given a monitor from inside its own tick");
  runner.mutex_.lock();
  runner.working_thread_ = std::this_thread::get_id();
}

Runner::Turn::~Turn() {
  runner_.working_thread_ = std::thread::id();
  runner_.mutex_.unlock();
}

Runner::~Runner() {
  try {
    if (tree_ && !nodes_.empty()) halt();
  } catch (...) {
    std::cerr << "error: while halting a tree that is destroyed: " << currentMessage() << '\n';
  }
  if (!host_) {
    for (NodeState* node : nodes_) {
      node->runner = nullptr;
      node->parent = nullptr;
    }
  }
  forgetNodes();
  tickwood_tree_free(tree_);
}

const tickwood_node& Runner::describe(const TreeNodeManifest& manifest, bool all_defaults) {
  tickwood_node hooks{};
  hooks.create = Hooks::create;
  hooks.tick = Hooks::tick;
  hooks.halt = Hooks::halt;
  hooks.data = this;
  return table_.add(manifest, hooks, all_defaults);
}

void Runner::load(const tickwood_registry* registry, const tickwood_document* document,
                  const char* tree_id, const Blackboard& board, const char* recording) {
  const tickwood_tree_hooks hooks{
      this, Hooks::now, Hooks::transition, Hooks::intercepts, Hooks::intercept, Hooks::wantsHalt};
  tree_ = tickwood_tree_new(registry, document, tree_id, Boards::handle(board), &hooks, recording);
  if (!tree_ && StartWith(tickwood_error(), "error[bad-literal]"))
    throw LogicError(tickwood_error());
  checked(tree_);
}

void Runner::link(NodeState& node, bool is_called) {
  nodes_.push_back(&node);
  if (is_called) slots_.at(linked_slots_++).node = &node;
}

void Runner::forgetNodes() {
  nodes_.clear();
  undelivered_.clear();
  for (Slot& slot : slots_) slot.node = nullptr;
}

uint64_t Runner::now() const {
  if (host_) return timeOf(*host_);
  const uint64_t simulated = virtual_ns_;
  return simulated ? simulated : steadyNanoseconds();
}

NodeStatus Runner::tick(bool keep_root_status, const uint64_t* halts) {
  const Turn turn(*this);
  if (halts && *halts != halts_) return NodeStatus::IDLE;
  keep_root_status_ = keep_root_status;
  follow(wants_transitions_ || keep_root_status || host_);
  tickwood_tick result{};
  const bool succeeded = tickwood_tree_tick(tree_, &result);
  keep_root_status_ = false;
  wake_ns_ = result.wake_ns;
  try {
    endCall(succeeded, result.failed_node);
  } catch (...) {
    // An exception from a callback or a subscriber has not halted the tree yet.
    try {
      haltInTurn();
    } catch (...) {
      std::cerr << "error: while halting: " << currentMessage() << '\n';
    }
    throw;
  }
  if (!halt_after_tick_) return static_cast<NodeStatus>(result.status);
  haltInTurn();
  return result.status == TICKWOOD_RUNNING ? NodeStatus::IDLE
                                           : static_cast<NodeStatus>(result.status);
}

void Runner::halt() {
  ++halts_;
  if (working_thread_ == std::this_thread::get_id()) {
    halt_after_tick_ = true;
    return;
  }
  ++open_halts_;
  const auto close = [](std::atomic_int* open) { --*open; };
  const std::unique_ptr<std::atomic_int, decltype(close)> open(&open_halts_, close);
  const Turn turn(*this);
  haltInTurn();
}

void Runner::haltInTurn() {
  constexpr std::chrono::milliseconds kCleanUpPeriod(10);
  std::exception_ptr first_error;
  const auto keepError = [&](bool succeeded, uint32_t failed_node) {
    try {
      endCall(succeeded, failed_node);
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
  };
  follow(true);
  keepError(tickwood_tree_halt(tree_), 0);
  // C++ programs take a halted tree for a stopped one, and would never tick its clean-ups.
  while (tickwood_tree_is_cleaning_up(tree_)) {
    tickwood_tick result{};
    const bool succeeded = tickwood_tree_tick(tree_, &result);
    wake_ns_ = result.wake_ns;
    keepError(succeeded, result.failed_node);
    if (tickwood_tree_is_cleaning_up(tree_)) sleep(kCleanUpPeriod);
  }
  halt_after_tick_ = false;
  wake_ns_ = UINT64_MAX;
  if (!nodes_.empty()) undelivered_.emplace_back(1, NodeStatus::IDLE);
  keepError(true, 0);
  if (first_error) std::rethrow_exception(first_error);
  if (host_) return;
  // A node that was ticked directly is unknown to the engine.
  for (NodeState* node : nodes_) {
    if (node->parent && node->status() != NodeStatus::IDLE) node->haltForParent();
  }
}

void Runner::endCall(bool succeeded, uint32_t failed_node) {
  const std::string message = succeeded ? "" : tickwood_error();
  if (!is_following_) copyStatuses();
  while (!undelivered_.empty()) {
    try {
      deliverQueue();
    } catch (...) {
      Hooks::keepThrown(*this, nullptr, nullptr);
    }
  }
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  if (succeeded) return;
  if (failed_node == 0 || failed_node > nodes_.size()) throw RuntimeError(message);
  throw NodeExecutionError(nodes_[failed_node - 1]->backtrace(), message);
}

void Runner::follow(bool wanted) {
  if (std::exchange(is_following_, wanted) != wanted) checked(tickwood_tree_follow(tree_, wanted));
}

void Runner::copyStatuses() {
  statuses_.resize(nodes_.size());
  checked(tickwood_tree_statuses(tree_, statuses_.data(), statuses_.size()));
  const uint8_t* next = statuses_.data();
  for (NodeState* const node : nodes_) {
    const auto status = static_cast<NodeStatus>(*next++);
    if (node->has_subscribers.load(std::memory_order_relaxed)) {
      undelivered_.emplace_back(next - statuses_.data(), status);
    } else if (node->is_view || status != NodeStatus::RUNNING) {
      node->current_status.store(status, std::memory_order_release);
    }
  }
}

void Runner::rethrowIfThrown() const {
  if (thrown_) std::rethrow_exception(thrown_);
}

void Runner::deliverQueue() {
  while (!undelivered_.empty()) {
    const auto [uid, status] = undelivered_.front();
    undelivered_.pop_front();
    apply(uid, status);
  }
}

void Runner::apply(uint32_t uid, NodeStatus status) {
  NodeState& node = *nodes_[uid - 1];
  if (!host_) {
    // A C++ node makes itself RUNNING, and its thread may have finished since.
    if (node.is_view || status != NodeStatus::RUNNING) node.setStatus(status);
  } else if (&node == host_) {
    if (status == NodeStatus::RUNNING) node.setStatus(status);
  } else if (status == NodeStatus::IDLE) {
    node.haltForParent();
  }
}

bool Runner::sleep(std::chrono::nanoseconds timeout) {
  const uint64_t start = now();
  const uint64_t deadline = start + std::max<int64_t>(timeout.count(), 0);
  // A request counts once, so that a second sleep without a tick does sleep.
  uint64_t wake = wake_ns_;
  const bool is_early = wake <= deadline;
  const uint64_t until = std::max(start, std::min(wake, deadline));
  if (wake_up->waitFor(std::chrono::ceil<std::chrono::microseconds>(
          std::chrono::nanoseconds(virtual_ns_ ? 0 : until - start))))
    return true;
  if (virtual_ns_) virtual_ns_ = until;
  if (is_early) wake_ns_.compare_exchange_strong(wake, UINT64_MAX);
  return is_early;
}

}  // namespace BT::detail
