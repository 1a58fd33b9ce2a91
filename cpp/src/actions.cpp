#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include "behaviortree_cpp/actions/test_node.h"
#include "fiber_stack.h"
#include "node_state.h"

namespace BT {

NodeStatus SyncActionNode::runTick() {
  const NodeStatus result = TreeNode::runTick();
  if (result == NodeStatus::RUNNING)
    throw LogicError("the SyncActionNode [", name(), "] has returned RUNNING");
  return result;
}

NodeStatus SimpleActionNode::tick() {
  if (status() == NodeStatus::IDLE) setStatus(NodeStatus::RUNNING);
  return tick_functor_(*this);
}

NodeStatus StatefulActionNode::tick() {
  const NodeStatus before = status();
  if (isStatusCompleted(before)) return before;
  if (before != NodeStatus::RUNNING) halt_asked_ = false;
  const NodeStatus result = before == NodeStatus::RUNNING ? onRunning() : onStart();
  if (result == NodeStatus::IDLE)
    throw LogicError("the StatefulActionNode [", name(), "] has returned IDLE");
  return result;
}

void StatefulActionNode::halt() {
  halt_asked_ = true;
  if (status() == NodeStatus::RUNNING) onHalted();
  resetStatus();
}

NodeStatus ThreadedAction::runTick() {
  if (status() == NodeStatus::IDLE) {
    endWork();
    halt_asked_ = false;
    setStatus(NodeStatus::RUNNING);
    is_working_ = true;
    const std::scoped_lock lock(worker_mutex_);
    worker_ = std::async(std::launch::async, [this] {
      try {
        const NodeStatus result = detail::NodeState::of(*this).callTick();
        is_working_ = false;
        if (!halt_asked_) setStatus(result);
      } catch (...) {
        worker_threw_ = true;
        emitWakeUpSignal();
        throw;
      }
      emitWakeUpSignal();
    });
    return NodeStatus::RUNNING;
  }
  if (status() == NodeStatus::RUNNING && !worker_threw_) return NodeStatus::RUNNING;
  // No worker outlives its run, or it might set the status of the next one.
  if (const std::exception_ptr thrown = joinWorker()) {
    resetStatus();
    std::rethrow_exception(thrown);
  }
  return status();
}

std::exception_ptr ThreadedAction::joinWorker() {
  const std::scoped_lock lock(worker_mutex_);
  std::exception_ptr thrown;
  try {
    if (worker_.valid()) worker_.get();
  } catch (...) {
    thrown = std::current_exception();
  }
  worker_threw_ = false;
  is_working_ = false;
  return thrown;
}

void ThreadedAction::endWork() {
  if (status() == NodeStatus::RUNNING || is_working_) halt_asked_ = true;
  joinWorker();
}

void ThreadedAction::halt() {
  halt_asked_ = true;
  joinWorker();
  resetStatus();
}

struct CoroActionNode::Coroutine {
  /// Each is the side that is not running.
  boost::context::fiber body;
  boost::context::fiber caller;
  boost::context::stack_context stack;
  std::exception_ptr thrown;

  void resume() {
    const detail::OnFiberStack on(stack);
    body = std::move(body).resume();
    if (!body) detail::OnFiberStack::forget(stack);
  }

  void unwind() {
    if (!body) return;
    const detail::OnFiberStack on(stack);
    body = {};
    detail::OnFiberStack::forget(stack);
  }
};

CoroActionNode::CoroActionNode(const std::string& name, const NodeConfig& config)
    : ActionNodeBase(name, config), coroutine_(std::make_unique<Coroutine>()) {}

CoroActionNode::~CoroActionNode() { CoroActionNode::endWork(); }

NodeStatus CoroActionNode::runTick() {
  // Pages are only committed when they are used.
  constexpr size_t kStackBytes = size_t{8} << 20;
  Coroutine& coroutine = *coroutine_;
  if (!coroutine.body) {
    const auto run = [this, &coroutine](boost::context::fiber&& caller) {
      coroutine.caller = std::move(caller);
      try {
        setStatus(detail::NodeState::of(*this).callTick());
      } catch (const boost::context::detail::forced_unwind&) {
        throw;
      } catch (...) {
        coroutine.thrown = std::current_exception();
      }
      return std::move(coroutine.caller);
    };
    boost::context::protected_fixedsize_stack allocator(kStackBytes);
    const auto& stack = coroutine.stack = allocator.allocate();
    coroutine.body = {std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack),
                      allocator, run};
  }
  coroutine.resume();
  if (coroutine.thrown) std::rethrow_exception(std::exchange(coroutine.thrown, nullptr));
  const NodeStatus result = status();
  if (result == NodeStatus::SKIPPED) resetStatus();
  return result;
}

void CoroActionNode::setStatusRunningAndYield() {
  if (!coroutine_->caller) throw LogicError("only tick() may call setStatusRunningAndYield()");
  setStatus(NodeStatus::RUNNING);
  coroutine_->caller = std::move(coroutine_->caller).resume();
}

void CoroActionNode::endWork() { coroutine_->unwind(); }

void CoroActionNode::halt() {
  endWork();
  resetStatus();
}

TestNode::TestNode(const std::string& name, const NodeConfig& config,
                   std::shared_ptr<TestNodeConfig> test)
    : StatefulActionNode(name, config), test_(std::move(test)) {
  setRegistrationID("TestNode");
  if (test_->return_status == NodeStatus::IDLE && test_->return_status_script.empty())
    throw RuntimeError("a TestNode cannot return IDLE");
  for (const auto* script : {&test_->success_script, &test_->failure_script, &test_->post_script,
                             &test_->return_status_script}) {
    if (const auto valid = script->empty() ? Result() : ValidateScript(*script); !valid)
      throw RuntimeError(valid.error());
  }
}

NodeStatus TestNode::onStart() {
  const std::chrono::nanoseconds delay = std::max(test_->async_delay, std::chrono::milliseconds(0));
  deadline_ns_ = detail::timeOf(detail::NodeState::of(*this)) + delay.count();
  return onRunning();
}

NodeStatus TestNode::onRunning() {
  const detail::NodeState& state = detail::NodeState::of(*this);
  if (detail::timeOf(state) >= deadline_ns_) return onCompleted();
  detail::wakeAt(state, deadline_ns_);
  return NodeStatus::RUNNING;
}

NodeStatus TestNode::onCompleted() {
  Ast::Environment environment{config().blackboard, config().enums};
  const auto run = [&](const std::string& script) {
    return script.empty() ? Any() : ParseScript(script).value()(environment);
  };
  NodeStatus result = test_->return_status;
  if (test_->complete_func) {
    result = test_->complete_func();
  } else if (!test_->return_status_script.empty()) {
    environment.enums =
        std::make_shared<EnumsTable>(config().enums ? *config().enums : EnumsTable());
    for (int number = 0; number <= TICKWOOD_SKIPPED; ++number)
      (*environment.enums)[toStr(static_cast<NodeStatus>(number))] = number;
    const Any value = run(test_->return_status_script);
    const int number =
        value.isString()
            ? static_cast<int>(convertFromString<NodeStatus>(value.cast<std::string>()))
            : value.cast<int>();
    if (number < TICKWOOD_RUNNING || number > TICKWOOD_SKIPPED)
      throw RuntimeError("a TestNode cannot return IDLE, or what is no status");
    result = static_cast<NodeStatus>(number);
    environment.enums = config().enums;
  }
  if (isStatusCompleted(result))
    run(result == NodeStatus::SUCCESS ? test_->success_script : test_->failure_script);
  run(test_->post_script);
  return result;
}

}  // namespace BT
