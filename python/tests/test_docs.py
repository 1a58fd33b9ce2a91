import re
import shutil
from pathlib import Path

from test_ros import pytestmark  # noqa: F401

ROOT = Path(__file__).parents[2]


def examples(page):
    """Elsewhere than on the package's page, a block that does not use it is a part of a launch file."""
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [it for it in blocks if page.name == "python.md" or re.search(r"\b(tw|registry)\.|import tickwood", it)]


def test_the_examples_of_each_page_run_as_one_program(start, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    pages = [page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if examples(page)]
    assert {ROOT / "README.md", ROOT / "docs/python.md"} <= set(pages)
    for page in pages:
        # A lone leaf, as in the README, may leave out these two lines.
        program = "\n".join(["import tickwood as tw", "registry = tw.Registry()", *examples(page)])
        process = start("page.py", page_py=program)
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == 0, f"{page.name}: {errors}"
