#pragma once

#include "behaviortree_cpp/loggers/abstract_logger.h"

namespace BT {

/// Writes a `.json` trace, which Perfetto shows.
class MinitraceLogger : public detail::Monitor {
 public:
  MinitraceLogger(const Tree& tree, const char* file) { attachLog(tree, file, ".json"); }
};

}  // namespace BT
