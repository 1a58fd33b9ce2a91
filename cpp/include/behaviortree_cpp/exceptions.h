#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "behaviortree_cpp/utils/strcat.hpp"

namespace BT {

/// Its message is the given texts, joined.
class BehaviorTreeException : public std::exception {
 public:
  template <typename... Texts>
  BehaviorTreeException(const Texts&... texts) : message_(StrCat(texts...)) {}

  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

/// A fault in the program.
class LogicError : public BehaviorTreeException {
 public:
  template <typename... Texts>
  LogicError(const Texts&... texts) : BehaviorTreeException(texts...) {}
};

/// A fault in a tree or in its data.
class RuntimeError : public BehaviorTreeException {
 public:
  template <typename... Texts>
  RuntimeError(const Texts&... texts) : BehaviorTreeException(texts...) {}
};

struct TickBacktraceEntry {
  std::string node_name;
  std::string node_path;
  std::string registration_name;
};

/// What a tick throws when a node has thrown. The tree is halted by then.
class NodeExecutionError : public RuntimeError {
 public:
  NodeExecutionError(TickBacktraceEntry node, const std::string& message)
      : RuntimeError("Exception in node '", node.node_path, "' [", node.registration_name,
                     "]: ", message),
        node_(std::move(node)),
        cause_(message) {}

  const TickBacktraceEntry& failedNode() const { return node_; }
  const std::string& originalMessage() const { return cause_; }

 private:
  TickBacktraceEntry node_;
  std::string cause_;
};

}  // namespace BT
