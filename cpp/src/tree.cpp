#include "behaviortree_cpp/tickwood.h"
#include "factory_state.h"

namespace BT {

using detail::Trees;

NodeStatus Tree::tickExactlyOnce() { return Trees::runner(*this)->tick(); }

NodeStatus Tree::tickOnce() {
  detail::Runner& runner = *Trees::runner(*this);
  const uint64_t halts = runner.halts();
  NodeStatus status = runner.tickUnlessHalted(halts);
  while (status == NodeStatus::RUNNING && (runner.wake_up->waitFor({}) || runner.wantsTickNow()))
    status = runner.tickUnlessHalted(halts);
  return status;
}

NodeStatus Tree::tickWhileRunning(std::chrono::milliseconds period) {
  detail::Runner& runner = *Trees::runner(*this);
  const uint64_t halts = runner.halts();
  NodeStatus status = runner.tickUnlessHalted(halts);
  while (status == NodeStatus::RUNNING) {
    runner.sleep(period);
    status = runner.tickUnlessHalted(halts);
  }
  return status;
}

void Tree::haltTree() {
  if (runner_) runner_->halt();
}

bool Tree::sleep(std::chrono::system_clock::duration timeout) {
  return Trees::runner(*this)->sleep(timeout);
}

void Tree::emitWakeUpSignal() { Trees::runner(*this)->wake_up->emitSignal(); }

std::shared_ptr<WakeUpSignal> Tree::wakeUpSignal() const {
  return runner_ ? runner_->wake_up : nullptr;
}

TreeNode* Tree::rootNode() const {
  return subtrees.empty() || subtrees.front()->nodes.empty()
             ? nullptr
             : subtrees.front()->nodes.front().get();
}

Blackboard::Ptr Tree::rootBlackboard() {
  return subtrees.empty() ? nullptr : subtrees.front()->blackboard;
}

void Tree::applyVisitor(const std::function<void(const TreeNode*)>& visitor) const {
  if (const TreeNode* const root = rootNode()) applyRecursiveVisitor(root, visitor);
}

void Tree::applyVisitor(const std::function<void(TreeNode*)>& visitor) {
  if (TreeNode* const root = rootNode()) applyRecursiveVisitor(root, visitor);
}

void applyRecursiveVisitor(TreeNode* root, const std::function<void(TreeNode*)>& visitor) {
  if (!root) throw LogicError("a node to visit is null");
  visitor(root);
  for (TreeNode* child : detail::NodeState::of(*root).children())
    applyRecursiveVisitor(child, visitor);
}

void applyRecursiveVisitor(const TreeNode* root,
                           const std::function<void(const TreeNode*)>& visitor) {
  applyRecursiveVisitor(const_cast<TreeNode*>(root), std::function<void(TreeNode*)>(visitor));
}

void printTreeRecursively(const TreeNode* root, std::ostream& stream) {
  const std::function<void(const TreeNode*, size_t)> print = [&](const TreeNode* node,
                                                                 size_t depth) {
    stream << std::string(3 * depth, ' ') << (node ? node->name() : "!nullptr!") << '\n';
    if (!node) return;
    for (const TreeNode* child : detail::NodeState::of(*node).children()) print(child, depth + 1);
  };
  const std::string rule(16, '-');
  stream << rule << '\n';
  print(root, 0);
  stream << rule << '\n';
}

void buildSerializedStatusSnapshot(const TreeNode* root, SerializedTreeStatus& statuses) {
  statuses.clear();
  applyRecursiveVisitor(root, [&](const TreeNode* node) {
    statuses.emplace_back(node->UID(), static_cast<uint8_t>(node->status()));
  });
}

}  // namespace BT

namespace tickwood {

using BT::detail::Trees;

std::string serveViewer(BT::Tree& tree, uint16_t port) {
  BT::detail::checked(Trees::runner(tree)->withTree(
      [&](tickwood_tree* engine) { return tickwood_tree_serve_viewer(engine, &port); }));
  return "http://127.0.0.1:" + std::to_string(port) + "/";
}

void recordNextTree(BT::BehaviorTreeFactory& factory, const std::filesystem::path& file) {
  BT::detail::FactoryState::of(factory).next_recording = file;
}

void useVirtualClock(BT::Tree& tree) { Trees::runner(tree)->useVirtualClock(); }

std::chrono::nanoseconds now(const BT::Tree& tree) {
  return std::chrono::nanoseconds(Trees::runner(tree)->now());
}

void explain(const BT::TreeNode& node, std::string reason) {
  BT::detail::NodeState& state = BT::detail::NodeState::of(node);
  std::atomic_store(&state.reason, std::make_shared<const std::string>(std::move(reason)));
  state.has_reason = true;
}

}  // namespace tickwood
