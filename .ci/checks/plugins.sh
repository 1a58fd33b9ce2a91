#!/bin/bash
# Loads the example plugins into the real binary, by path and by name.
set -euo pipefail

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
for name in battery parents; do
  cc -std=c99 -Wall -Wextra -Werror -pedantic -shared -fPIC -I crates/plugin/include \
    "examples/plugins/c/$name.c" -o "$out/lib$name.so"
done
g++ -std=c++11 -Wall -Wextra -Werror -pedantic -fsyntax-only -x c++ crates/plugin/include/tickwood_plugin.h
# Cargo builds the Rust example beside the binary.
cp "$(dirname "$TICKWOOD")/libgripper.so" "$out"

"$TICKWOOD" run examples/plugins/c/recharge.xml --plugin "$out/libbattery.so"
export LD_LIBRARY_PATH=/nowhere:$out
"$TICKWOOD" run examples/plugins/rust/grip.xml --plugin gripper

cat >"$out/halts.xml" <<'XML'
<root BTCPP_format="4"><BehaviorTree ID="Main"><Sequence>
  <Inverter><Timeout msec="100"><Grip object="wheel" holding="{held}"/></Timeout></Inverter>
  <Inverter><Timeout msec="100"><Recharge/></Timeout></Inverter>
  <Race><Sleep msec="9000"/><Stable><ScriptCondition code="held == 'nothing'"/></Stable></Race>
  <ScriptCondition code="held == 'nothing'"/>
</Sequence></BehaviorTree></root>
XML
"$TICKWOOD" run "$out/halts.xml" --fast --plugin gripper --plugin battery --plugin parents 2>"$out/log"
grep 'Recharge: unplugged early' "$out/log"

refused() {
  local status=0
  "$TICKWOOD" run "$out/halts.xml" --plugin "$1" 2>"$out/log" || status=$?
  [ "$status" = 2 ] && grep "$2" "$out/log"
}
echo 'extern "C" void BT_RegisterNodesFromPlugin() {}' | g++ -shared -fPIC -x c++ - -o "$out/libcpp.so"
refused cpp 'is a C++ plugin for BehaviorTree.CPP; recompile it'
refused absent 'not found in LD_LIBRARY_PATH'
