/// What a client of a Groot2Publisher needs of the protocol.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>

#include "behaviortree_cpp/basic_types.h"
#include "behaviortree_cpp/contrib/json.hpp"

namespace BT::Monitor {

enum RequestType : uint8_t {
  UNDEFINED = 0,
  BLACKBOARD = 'B',
  BREAKPOINT_REACHED = 'N',
  BREAKPOINT_UNLOCK = 'U',
  DISABLE_ALL_HOOKS = 'X',
  FULLTREE = 'T',
  GET_TRANSITIONS = 't',
  HOOKS_DUMP = 'D',
  HOOK_INSERT = 'I',
  HOOK_REMOVE = 'R',
  REMOVE_ALL_HOOKS = 'A',
  STATUS = 'S',
  TOGGLE_RECORDING = 'r',
};

constexpr uint8_t kProtocolID = 2;

struct RequestHeader {
  RequestHeader() = default;
  RequestHeader(RequestType request) : unique_id(std::random_device()()), type(request) {}
  static size_t size() { return 6; }

  uint32_t unique_id = 0;
  uint8_t protocol = kProtocolID;
  RequestType type = UNDEFINED;
};

struct ReplyHeader {
  static size_t size() { return 22; }

  RequestHeader request;
  std::array<char, 16> tree_id{};
};

inline std::string SerializeHeader(const RequestHeader& header) {
  std::string bytes{static_cast<char>(header.protocol), static_cast<char>(header.type)};
  for (const unsigned shift : {0, 8, 16, 24}) bytes += static_cast<char>(header.unique_id >> shift);
  return bytes;
}

struct Hook {
  enum class Position { PRE = 0, POST = 1 };
  enum class Mode { BREAKPOINT = 0, REPLACE = 1 };
};

}  // namespace BT::Monitor
