/// C++ values and types, as they cross the C interface.
#pragma once

#include <tickwood.h>

#include "behaviortree_cpp/blackboard.h"

namespace BT::detail {

/// Throws the engine's error for a result that is false, zero or null.
template <typename Error = RuntimeError, typename T>
T checked(T result) {
  if (!result) throw Error(tickwood_error());
  return result;
}

/// The message of the exception that is being handled.
std::string currentMessage();

uint64_t steadyNanoseconds();

struct KnownType {
  const tickwood_type* handle = nullptr;
  TypeInfo info;
  /// That of the latest port, which sees a converter that only its own library has.
  StringConverter converter;
};

struct Values {
  /// Numbers get the type `as`, if there is one.
  static void read(const tickwood_value& value, const KnownType* as, Any& any);
  static bool areSame(const Any& a, const Any& b);
  static bool isObject(const Any& any) { return any.box_ != nullptr; }
  /// Ends the use of a pointer from castPtr(), so that copies share the object again.
  static void seal(Any& any) { any.exposed_ = false; }

  /// An Any as the engine takes it. It is valid while both exist.
  struct Lent {
    explicit Lent(const Any& any);
    Lent(const Lent&) = delete;
    Lent& operator=(const Lent&) = delete;
    ~Lent();

    tickwood_value value{};
  };
};

/// As knownType(), and its converter replaces an earlier one.
const KnownType* portType(const TypeInfo& info);
/// For a type of which nothing else is known.
const KnownType* objectType(std::type_index type);

/// A tickwood_reader for a Reading.
void readEntry(void* reading, const tickwood_entry* entry) noexcept;

/// What the rest of the library needs of a blackboard.
struct Boards {
  static tickwood_board* handle(const Blackboard& board) { return board.board(); }
  /// Null in the `tickwood` command.
  static tickwood_board* handleOrNull(const Blackboard& board) { return board.board_; }
  static Blackboard::Ptr adopt(tickwood_board* handle, Blackboard::Ptr parent) {
    return Blackboard::Ptr(new Blackboard(handle, std::move(parent)));
  }
  static uint32_t resolve(const Blackboard& board, const std::string& key) {
    return board.resolve(key);
  }
  static void load(const Blackboard& board, Key key, Reading& reading) { board.load(key, reading); }
  static void store(const Blackboard& board, Key key, const Any& value, const KnownType* type) {
    board.store(key, value, type, nullptr);
  }
};

}  // namespace BT::detail
