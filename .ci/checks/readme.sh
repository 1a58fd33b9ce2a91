#!/usr/bin/env bash
# The README's C++ leaf compiles.
set -euo pipefail
leaf=$(sed -n '/^```cpp/,/^```$/{/^```/!p}' README.md)
[ -n "$leaf" ]
c++ -std=c++17 -Wall -Werror -fsyntax-only -I cpp/include -I crates/plugin/include -x c++ - <<END
#include <behaviortree_cpp/bt_factory.h>
void add(BT::BehaviorTreeFactory& factory) {
$leaf
}
END
