#!/bin/bash
# Builds the wheel and tests it as a user without Rust gets it. Then installs from the git URL.
set -euo pipefail
repository=$PWD
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1

runs_the_example() {
  "$1/bin/tickwood" run "$out/examples/relay" --fast >"$out/summary"
  [ "$(grep -c arrived "$out/summary")" = 12 ]
}

ruff format --check python
maturin build --quiet --release --out "$out"
python -m venv "$out/wheel"
"$out/wheel/bin/pip" install -q "$out"/tickwood-*-cp310-abi3-*.whl -r .ci/requirements/python.txt
mkdir "$out/python"
cp -r README.md docs examples "$out"
cp -r python/tests python/benches "$out/python"
(
  cd "$out"
  mkdir tools
  ln -s "$(command -v unshare)" "$(command -v sh)" "$(PATH=$PATH:/usr/sbin:/sbin command -v ip)" tools
  export PATH=$out/wheel/bin:$out/tools
  if command -v cargo; then exit 1; fi
  "$repository/.ci/netns.sh" pytest -q -p no:cacheprovider python/tests examples/relay/scenarios/*.yaml
  mypy --strict --python-version 3.10 -p tickwood
  python -m mypy.stubtest tickwood._native
  python python/benches/benchmark.py
)
runs_the_example "$out/wheel"

# It shares the dependencies of the debug build. Without debug info, the clone's own crates get other
# file names than the checkout's, so that neither build can take the other's for fresh.
python -m venv "$out/git"
CARGO_TARGET_DIR=$repository/target CARGO_PROFILE_DEV_DEBUG=false MATURIN_PEP517_ARGS='--profile dev' \
  "$out/git/bin/pip" install -q "git+file://$repository"
runs_the_example "$out/git"
