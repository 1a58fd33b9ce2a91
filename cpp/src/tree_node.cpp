#include "behaviortree_cpp/control_node.h"
#include "behaviortree_cpp/decorator_node.h"
#include "runner.h"

namespace BT {
namespace detail {
namespace {

/// After a call to a child, in the frame of its parent.
void hearFromChild(const NodeState& child, bool succeeded) {
  if (child.runner) child.runner->deliverTransitions();
  if (succeeded) return;
  if (child.runner) child.runner->rethrowIfThrown();
  throw ChildFailed();
}

NodeStatus tickThroughEngine(NodeState& child, const Frame& parent) {
  const tickwood_context* const cx = parent.cx;
  if (child.halted_directly) child.haltForParent();
  if (parent.node.status() == NodeStatus::RUNNING) cx->mark_running(cx);
  child.called_by_parent = true;
  const auto status = static_cast<NodeStatus>(cx->tick_child(cx, child.index_in_parent));
  child.called_by_parent = false;
  hearFromChild(child, status != NodeStatus::IDLE);
  if (!child.runner && status != NodeStatus::SKIPPED) child.setStatus(status);
  return status;
}

}  // namespace

void NodeState::announceStatus(NodeStatus next) {
  const NodeStatus before = current_status.exchange(next);
  if (before != next) status_changes.notify(TimePoint::clock::now(), *node, before, next);
}

NodeStatus NodeState::tickForEngine() {
  broke_off = true;
  called_by_engine = !std::exchange(called_by_parent, false);
  const NodeStatus result = called_by_engine ? node->executeTick() : node->runTick();
  called_by_engine = broke_off = false;
  if (result == NodeStatus::IDLE) {
    broke_off = true;
    throw LogicError("the node [", name, "] has returned IDLE");
  }
  if (has_reason && result != NodeStatus::RUNNING) passOnReason(result);
  return result;
}

void NodeState::passOnReason(NodeStatus result) {
  has_reason = false;
  const Frame* const frame = Frame::of(this);
  if (frame && result == NodeStatus::FAILURE)
    frame->cx->explain(frame->cx, std::atomic_load(&reason)->c_str());
}

void NodeState::haltForEngine() {
  called_by_engine = false;
  const bool is_leaf = node->type() == NodeType::ACTION || node->type() == NodeType::CONDITION;
  if (std::exchange(broke_off, false) || !is_leaf || status() == NodeStatus::RUNNING)
    haltDirectly();
  node->endWork();
  has_reason = false;
  setStatus(NodeStatus::IDLE);
}

void NodeState::haltDirectly() {
  try {
    node->halt();
  } catch (...) {
    node->endWork();
    setStatus(NodeStatus::IDLE);
    throw;
  }
  node->endWork();
}

void NodeState::haltForParent() {
  if (const Frame* const frame = Frame::of(parent)) {
    halted_directly = false;
    hearFromChild(*this, frame->cx->halt_child(frame->cx, index_in_parent));
  } else if (status() == NodeStatus::RUNNING) {
    node->haltNode();
  } else {
    node->endWork();
  }
  setStatus(NodeStatus::IDLE);
}

void NodeState::changeCallbacks(const std::function<void(TickCallbacks&)>& change) {
  const auto before = tickCallbacks();
  TickCallbacks changed = before ? *before : TickCallbacks();
  change(changed);
  std::atomic_store(&callbacks, std::make_shared<const TickCallbacks>(std::move(changed)));
  has_callbacks = true;
  if (is_view && runner) runner->interceptViews();
}

NodeStatus NodeState::callTick() {
  try {
    return node->tick();
  } catch (const NodeExecutionError&) {
    throw;
  } catch (const ChildFailed&) {
    throw;
  } catch (const std::exception& error) {
    throw NodeExecutionError(backtrace(), error.what());
  }
}

NodeStatus NodeState::callTickWithCallbacks() {
  const auto all = tickCallbacks();
  NodeStatus result = NodeStatus::IDLE;
  if (all->before && !isStatusCompleted(status())) result = all->before(*node);
  if (!isStatusCompleted(result)) {
    const auto start = std::chrono::steady_clock::now();
    result = callTick();
    const auto time = std::chrono::steady_clock::now() - start;
    if (all->monitor)
      all->monitor(*node, result, std::chrono::duration_cast<std::chrono::microseconds>(time));
  } else if (status() == NodeStatus::RUNNING) {
    haltDirectly();
  }
  const NodeStatus instead = all->after ? all->after(*node, result) : NodeStatus::IDLE;
  if (isStatusCompleted(instead) && std::exchange(result, instead) == NodeStatus::RUNNING) {
    setStatus(NodeStatus::RUNNING);
    haltDirectly();
  }
  return result;
}

std::vector<TreeNode*> NodeState::children() const {
  if (const auto* control = dynamic_cast<const ControlNode*>(node)) return control->children();
  auto* const decorator = dynamic_cast<DecoratorNode*>(node);
  if (decorator && decorator->child()) return {decorator->child()};
  return {};
}

void NodeState::adopt(NodeState& child) {
  child.parent = this;
  if (runner && !is_view) runner->followTransitions();
  if (auto* const control = dynamic_cast<ControlNode*>(node)) {
    child.index_in_parent = control->childrenCount();
    control->addChild(child.node);
  } else if (auto* const decorator = dynamic_cast<DecoratorNode*>(node)) {
    decorator->setChild(child.node);
  } else {
    throw RuntimeError("[", name, "] has children, but its class is a leaf's");
  }
}

uint64_t timeOf(const NodeState& node) {
  const Frame* const frame = Frame::of(&node);
  return frame ? frame->cx->now_ns : steadyNanoseconds();
}

void wakeAt(const NodeState& node, uint64_t time_ns) {
  if (const Frame* const frame = Frame::of(&node)) frame->cx->wake_at(frame->cx, time_ns);
}

}  // namespace detail

TreeNode::TreeNode(std::string name, NodeConfig config)
    : state_(std::make_unique<detail::NodeState>()) {
  inside().node = this;
  inside().name = std::move(name);
  inside().config = std::move(config);
}

TreeNode::TreeNode(TreeNode&& other) noexcept { *this = std::move(other); }

TreeNode& TreeNode::operator=(TreeNode&& other) noexcept {
  state_ = std::move(other.state_);
  if (state_) inside().node = this;
  return *this;
}

TreeNode::~TreeNode() {
  // The children that it was wired to may be gone already.
  if (state_ && inside().own_runner) inside().own_runner->forgetNodes();
}

NodeStatus TreeNode::executeTick() {
  detail::NodeState& self = inside();
  if (std::exchange(self.called_by_engine, false)) return runTick();
  if (const detail::Frame* const frame = detail::Frame::of(self.parent))
    return detail::tickThroughEngine(self, *frame);
  return self.runner && !self.parent ? self.runner->tickAsRoot() : runTick();
}

NodeStatus TreeNode::runTick() {
  detail::NodeState& self = inside();
  const NodeStatus result = self.has_callbacks ? self.callTickWithCallbacks() : self.callTick();
  if (result != NodeStatus::SKIPPED) setStatus(result);
  return result;
}

void TreeNode::haltNode() {
  detail::NodeState& self = inside();
  if (detail::Frame::of(self.parent)) return self.haltForParent();
  if (self.runner && !self.parent) return self.runner->halt();
  self.halted_directly = self.parent != nullptr;
  self.haltDirectly();
}

NodeStatus TreeNode::status() const { return inside().status(); }

NodeStatus TreeNode::waitValidStatus() {
  const auto first = std::make_shared<std::atomic<NodeStatus>>(NodeStatus::IDLE);
  const auto changed = std::make_shared<WakeUpSignal>();
  const auto subscription =
      subscribeToStatusChange([=](TimePoint, const TreeNode&, NodeStatus, NodeStatus now) {
        if (now != NodeStatus::IDLE) *first = now;
        changed->emitSignal();
      });
  while (*first == NodeStatus::IDLE) {
    if (const NodeStatus now = status(); now != NodeStatus::IDLE) return now;
    changed->waitFor(std::chrono::milliseconds(10));
  }
  return *first;
}

void TreeNode::setStatus(NodeStatus status) {
  if (status == NodeStatus::IDLE)
    throw RuntimeError("the node [", name(),
                       "] cannot return or set IDLE; resetStatus() does that");
  inside().setStatus(status);
}

void TreeNode::resetStatus() { inside().setStatus(NodeStatus::IDLE); }

const std::string& TreeNode::name() const { return inside().name; }
const std::string& TreeNode::registrationName() const { return inside().id; }
void TreeNode::setRegistrationID(StringView id) { inside().id = id; }
const NodeConfig& TreeNode::config() const { return inside().config; }
NodeConfig& TreeNode::config() { return inside().config; }

TreeNode::StatusChangeSubscriber TreeNode::subscribeToStatusChange(StatusChangeCallback callback) {
  inside().has_subscribers = true;
  if (inside().runner) inside().runner->followTransitions();
  return inside().status_changes.subscribe(std::move(callback));
}

void TreeNode::setPreTickFunction(PreTickCallback callback) {
  inside().changeCallbacks([&](detail::TickCallbacks& all) { all.before = std::move(callback); });
}

void TreeNode::setPostTickFunction(PostTickCallback callback) {
  inside().changeCallbacks([&](detail::TickCallbacks& all) { all.after = std::move(callback); });
}

void TreeNode::setTickMonitorCallback(TickMonitorCallback callback) {
  inside().changeCallbacks([&](detail::TickCallbacks& all) { all.monitor = std::move(callback); });
}

void TreeNode::setWakeUpInstance(std::shared_ptr<WakeUpSignal> signal) {
  inside().wake_up = std::move(signal);
}

bool TreeNode::requiresWakeUp() const { return inside().wake_up != nullptr; }

void TreeNode::emitWakeUpSignal() {
  if (inside().wake_up) inside().wake_up->emitSignal();
}

bool WakeUpSignal::waitFor(std::chrono::microseconds timeout) {
  if (timeout.count() > 0) {
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, timeout, [this] { return pending_.load(); });
  }
  return pending_.exchange(false);
}

void WakeUpSignal::emitSignal() {
  const std::scoped_lock lock(mutex_);
  pending_ = true;
  posted_.notify_all();
}

void ControlNode::halt() {
  haltChildren();
  resetStatus();
}

void ControlNode::haltChild(size_t index) {
  detail::NodeState::of(*children_nodes_.at(index)).haltForParent();
}

void ControlNode::haltChildren(size_t first) {
  for (size_t index = first; index < children_nodes_.size(); ++index) haltChild(index);
}

void DecoratorNode::setChild(TreeNode* child) {
  if (child_node_) throw BehaviorTreeException("the decorator [", name(), "] has a child already");
  child_node_ = child;
}

void DecoratorNode::halt() {
  haltChild();
  resetStatus();
}

void DecoratorNode::haltChild() {
  if (child_node_) detail::NodeState::of(*child_node_).haltForParent();
}

NodeStatus DecoratorNode::runTick() {
  const NodeStatus result = TreeNode::runTick();
  if (child_node_ && isStatusCompleted(child_node_->status())) haltChild();
  return result;
}

}  // namespace BT
