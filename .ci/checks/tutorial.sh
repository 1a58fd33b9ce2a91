#!/usr/bin/env bash
# Follows docs/tutorial.md in an empty folder, with the files, commands and output on the page.
set -euo pipefail
python3 tests/docs/tutorial.py docs/tutorial.md
