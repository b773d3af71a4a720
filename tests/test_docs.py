"""The Python blocks of each page run as one script, in a temporary folder."""

import re
import textwrap

import pytest

from tests.support import ROOT, run_script

BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def script_of(page):
    """The page's Python blocks, each on the lines that it has there."""
    script = ""
    for block in BLOCK.finditer(page):
        script += "\n" * (page.count("\n", 0, block.start(2)) - script.count("\n"))
        script += textwrap.dedent(block[2])
    return script


def test_only_python_blocks_are_taken_and_keep_their_lines():
    page = "a\n```python\nx = 1\n```\n```sh\nls\n```\n- b\n  ```python\n  y = x\n  ```\n"
    assert script_of(page) == "\n\nx = 1\n" + "\n" * 6 + "y = x\n"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")],
    ids=lambda page: page.name,
)
def test_the_code_of_a_page_runs(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert len(BLOCK.findall(text)) == text.count("```python"), "a block is not closed"
    script = tmp_path / f"{page.stem}_page.py"
    script.write_text(script_of(text), encoding="utf-8")
    run_script(script, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\(([^)#:]+)[#)]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_equation_points_to_a_function_that_exists():
    page = (ROOT / "docs" / "algorithms.md").read_text(encoding="utf-8")
    pointers = re.findall(r"\| ([^|]*) in `([\w/]+\.hpp)` \|", page)
    assert len(pointers) == page.count(".hpp")
    for names, file in pointers:
        source = (ROOT / "csrc" / "kernels" / file).read_text(encoding="utf-8")
        assert [name for name in re.findall(r"`(\w+)`", names) if name not in source] == []
