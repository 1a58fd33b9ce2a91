"""Follows a tutorial page with the binary that TICKWOOD names.

A `sh` block holds commands, which exit 0 unless they end in `# exits N`. A `text` block holds lines
that the last command printed, in order; `…` stands for any text. Any other block is a file, whose
name ends the sentence above it. It is written, unless the sentence ends in "has this:", in which
case the file must hold that text already.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.*?)^(?=```)", re.DOTALL | re.MULTILINE)


def run(command: str, folder: Path) -> str:
    program, *arguments = shlex.split(command, comments=True)
    if program == "tickwood":
        program = os.path.abspath(os.environ["TICKWOOD"])
    done = subprocess.run(
        [program, *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(f"$ {command}\n{done.stdout}", end="")
    status = int(command.partition("# exits ")[2] or 0)
    if done.returncode != status:
        sys.exit(f"it exited {done.returncode}, not {status}")
    return done.stdout


def expect(shown: str, printed: str) -> None:
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("…")))
        if not any(re.fullmatch(pattern, other) for other in lines):
            sys.exit(f"it did not print: {line}")


def follow(page: str, folder: Path) -> None:
    blocks = BLOCK.findall(page)
    if not blocks or 2 * len(blocks) != page.count("```"):
        sys.exit("a block lacks its language, or the blank line above it")
    printed = ""
    for sentence, language, text in blocks:
        if language == "text":
            expect(text, printed)
        elif language == "sh":
            for command in text.splitlines():
                if command.startswith("cd "):
                    folder /= command.removeprefix("cd ")
                else:
                    printed = run(command, folder)
        elif name := re.search(r"`([^`]+)` has this:$", sentence):
            if text not in (folder / name[1]).read_text(encoding="utf-8"):
                sys.exit(f"{name[1]} lacks what the page shows")
        elif name := re.search(r"`([^`]+)`:$", sentence):
            (folder / name[1]).write_text(text, encoding="utf-8")
        else:
            sys.exit(f"no file name ends this sentence: {sentence}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        follow(Path(sys.argv[1]).read_text(encoding="utf-8"), Path(empty))
