#!/bin/sh
# Lints and type-checks the viewer's JavaScript, in a copy so that the tools stay out of the tree.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp crates/monitor/web/*.js crates/monitor/web/*.json "$work"
cd "$work"
npm install --silent --no-audit --no-fund --ignore-scripts
npm run --silent check
