#pragma once

#include "behaviortree_cpp/loggers/abstract_logger.h"
#include "behaviortree_cpp/loggers/groot2_protocol.h"

namespace BT {

/// Serves Groot2 on `port` and the next one. It binds loopback, unless the environment variable
/// TICKWOOD_GROOT2_BIND names another IPv4 address.
class Groot2Publisher : public detail::Monitor {
 public:
  Groot2Publisher(const Tree& tree, unsigned port = 1667) { attachGroot2(tree, port); }
};

}  // namespace BT
