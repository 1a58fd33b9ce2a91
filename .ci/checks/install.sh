#!/bin/bash
# Installs from the checkout's path and from its git URL, and runs a copy of the example elsewhere.
set -euo pipefail
repository=$PWD
out=$(mktemp -d)
# The installs share the release build's folder, for its dependencies, and so replace its binary.
cp -p "$TICKWOOD" "$out/release-binary"
trap 'cp -p --remove-destination "$out/release-binary" "$TICKWOOD"; rm -rf "$out"' EXIT

check() {
  local name=$1
  shift
  mkdir "$out/$name"
  cargo install --quiet --locked --root "$out/$name" --target-dir "$repository/target" "$@"
  cp -r "$repository/examples/relay" "$out/$name/copy"
  (
    cd "$out/$name"
    bin/tickwood run copy --fast --plot copy.svg >summary
    [ "$(grep -c arrived summary)" = 12 ]
    grep -q '</svg>' copy.svg
    echo "installed from $name: $(tail -n 1 summary)"
  )
}

check path --path "$repository"
check git --git "file://$repository"
