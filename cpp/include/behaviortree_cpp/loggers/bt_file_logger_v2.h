#pragma once

#include "behaviortree_cpp/loggers/abstract_logger.h"

namespace BT {

/// Writes a `.btlog`, which Groot2 and `tickwood view` replay.
class FileLogger2 : public detail::Monitor {
 public:
  FileLogger2(const Tree& tree, const std::filesystem::path& file) {
    attachLog(tree, file, ".btlog");
  }
};

}  // namespace BT
