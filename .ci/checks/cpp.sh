#!/bin/bash
# Lints the C++ package, tests it under the sanitizers, installs it, and loads its plugins into the
# real binary.
set -euo pipefail

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
# Cargo builds it beside the binary.
engine=$(dirname "$TICKWOOD")/libtickwood_c.so

configure() {
  cmake -S cpp -B "$out/$1" -DCMAKE_BUILD_TYPE=None -DTICKWOOD_C_LIBRARY="$engine" "${@:2}" >/dev/null
}

find cpp -name '*.h' -o -name '*.hpp' -o -name '*.cpp' | xargs clang-format --dry-run -Werror
cc -std=c99 -Wall -Wextra -Werror -pedantic -fsyntax-only -x c crates/plugin/include/tickwood.h

sanitized() {
  configure sanitized -DTICKWOOD_TESTS=ON \
    -DCMAKE_CXX_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'
  cmake --build "$out/sanitized"
  ctest --test-dir "$out/sanitized" --output-on-failure --no-tests=error
}

installed() {
  configure plain -DCMAKE_CXX_FLAGS=-Werror -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  cmake --build "$out/plain"
  cmake --install "$out/plain" --prefix "$out/prefix" >/dev/null
  cmake -S cpp/tests/user -B "$out/user" -DCMAKE_PREFIX_PATH="$out/prefix" >/dev/null
  cmake --build "$out/user"

  bash cpp/tests/user/commands.sh "$TICKWOOD" "$out/user"

  clang-tidy --quiet --config-file=cpp/.clang-tidy -p "$out/plain" \
    "$out"/plain/CMakeFiles/behaviortree_cpp.dir/Unity/*.cxx
  # As one unit, because the headers take most of the time.
  printf '#define main main_%s\n#include "%s.cpp"\n#undef main\n' \
    nodes examples/tutorial_nodes tutorial examples/tutorial leaves bench/leaves >"$out/samples.cpp"
  clang-tidy --quiet --config-file=cpp/.clang-tidy --header-filter='/cpp/(examples|bench)/' \
    "$out/samples.cpp" -- -std=c++17 -I"$PWD/cpp" -I"$out/prefix/include"
}

sanitized >"$out/sanitized.log" 2>&1 &
first=$!
installed >"$out/installed.log" 2>&1 &
status=0
wait $! || status=1
wait $first || status=1
cat "$out/installed.log" "$out/sanitized.log"
exit $status
