#pragma once

#include <deque>

#include "behaviortree_cpp/decorator_node.h"

namespace BT {

template <typename T>
using SharedQueue = std::shared_ptr<std::deque<T>>;

template <>
SharedQueue<int> convertFromString<SharedQueue<int>>(StringView text);
template <>
SharedQueue<bool> convertFromString<SharedQueue<bool>>(StringView text);
template <>
SharedQueue<double> convertFromString<SharedQueue<double>>(StringView text);
template <>
SharedQueue<std::string> convertFromString<SharedQueue<std::string>>(StringView text);

/// Runs its child once for each item, at most one a tick. A SharedQueue is used up; a vector or a
/// text is copied when the loop starts. It is written in C++ because only C++ can look into these.
template <typename T = Any>
class LoopNode : public DecoratorNode {
 public:
  LoopNode(const std::string& name, const NodeConfig& config) : DecoratorNode(name, config) {}

  static PortsList providedPorts() {
    return {BidirectionalPort("queue", "The items, separated by `;`, or an entry that holds them."),
            InputPort<NodeStatus>("if_empty", NodeStatus::SUCCESS,
                                  "The status to return when no item is left."),
            OutputPort<T>("value", "The current item.")};
  }

  NodeStatus tick() override {
    if (status() != NodeStatus::RUNNING) copy_.reset();
    if (child()->status() != NodeStatus::RUNNING && !writeNextItem()) {
      return getInput<NodeStatus>("if_empty").value_or(NodeStatus::SUCCESS);
    }
    setStatus(NodeStatus::RUNNING);
    return child()->executeTick() == NodeStatus::FAILURE ? NodeStatus::FAILURE
                                                         : NodeStatus::RUNNING;
  }

 private:
  bool writeNextItem() {
    // Those who add to a shared queue from other threads hold this lock too.
    AnyPtrLocked entry = getLockedPortContent("queue");
    const SharedQueue<T> items =
        copy_ ? copy_ : itemsIn(entry ? *entry.get() : getInput<Any>("queue").value_or(Any()));
    if (!items || items->empty()) return false;
    const T item = std::move(items->front());
    items->pop_front();
    entry.unlock();
    setOutput("value", item);
    return true;
  }

  SharedQueue<T> itemsIn(const Any& source) {
    if (source.empty()) return nullptr;
    if (source.isString())
      return copy_ = convertFromString<SharedQueue<T>>(source.cast<std::string>());
    if (!source.isType<std::vector<T>>()) return source.cast<SharedQueue<T>>();
    const auto items = source.cast<std::vector<T>>();
    return copy_ = std::make_shared<std::deque<T>>(items.begin(), items.end());
  }

  SharedQueue<T> copy_;
};

}  // namespace BT
