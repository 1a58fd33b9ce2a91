"""Checks that each relative link in the repository's Markdown leads to a file and a heading."""

import re
import subprocess
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page: Path, link: str) -> bool:
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return not target.exists() or (anchor != "" and anchor not in anchors(target))


if __name__ == "__main__":
    pages = subprocess.check_output(["git", "ls-files", "*.md"], text=True).splitlines()
    links = [
        (page, link)
        for page in map(Path, pages)
        for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))
    ]
    broken = [f"{page}: {link}" for page, link in links if is_broken(page, link)]
    print(*broken, f"{len(broken)} of {len(links)} links are broken", sep="\n")
    sys.exit(bool(broken) or not links)
