#!/usr/bin/env bash
# Every relative link in the docs leads to a file and a heading.
set -euo pipefail
python3 tests/docs/links.py
