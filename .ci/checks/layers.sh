#!/usr/bin/env bash
# Dependencies point down: these crates build without the layers above them.
set -euo pipefail

# usage: lacks CRATE 'NAME|…' [CARGO OPTION…]
lacks() {
    local names
    names=$(cargo tree --locked --edges normal --prefix none --package "$1" "${@:3}" | cut -d' ' -f1 | sort -u)
    if grep -xE "$2" <<<"$names"; then
        echo "$1 must not depend on the above" >&2
        exit 1
    fi
    echo "$1 builds without $2"
}

lacks tickwood-scenario 'tickwood-motion|tickwood-transport'
lacks tickwood-transport 'tickwood'
lacks tickwood-plan 'rusqlite|libsqlite3-sys|axum|tokio|libloading' --no-default-features
