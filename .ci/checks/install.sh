#!/bin/bash
# Installs from the checkout's path and from its git URL, and runs a copy of the example elsewhere.
set -euo pipefail
repository=$PWD
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

check() {
  local name=$1
  shift
  mkdir "$out/$name"
  cargo install --quiet --locked --root "$out/$name" "$@"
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
# It shares the dependencies of the debug build. With other debug info, the clone's own crates get
# other file names, so that cargo cannot take the checkout's build for theirs.
CARGO_PROFILE_DEV_DEBUG=false check git --git "file://$repository" --debug \
  --target-dir "$repository/target"
