#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

namespace BT::detail {

/// The compiler spells the argument into this function's signature, as a cast if it has no name.
template <auto Value>
std::string_view signatureWith() {
  return __PRETTY_FUNCTION__;
}

/// Empty if the value in `signature` has no name.
std::string_view enumeratorIn(std::string_view signature);

/// Calls `visit(name, value)` for each enumerator among `First + Offsets`.
template <typename Enum, int First, typename Visit, int... Offsets>
void visitEnumerators(const Visit& visit, std::integer_sequence<int, Offsets...>) {
  const std::string_view names[] = {
      enumeratorIn(signatureWith<static_cast<Enum>(First + Offsets)>())...};
  int value = First;
  for (const std::string_view name : names) {
    if (!name.empty()) visit(name, value);
    ++value;
  }
}

}  // namespace BT::detail
