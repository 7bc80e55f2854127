"""The README and the pages under docs/. "The manual" in docs/building.md says how a page's code is run."""

import ast
import io
import json
import re
import runpy
import subprocess
import sys
import textwrap
import tokenize

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE = re.compile(r"(?ms)^ *(?:```python\n(?P<block>.*?)^ *```|<!-- setup\n(?P<setup>.*?)^ *-->)")
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
# Runs page.py, and notes what each of its lines prints.
RUNNER = """
import io, json, pathlib, runpy, sys

printed = {}

def noting_print(*values, file=None, **options):
    text = io.StringIO()
    print(*values, file=text, **options)
    printed.setdefault(sys._getframe(1).f_lineno, []).append(text.getvalue().removesuffix("\\n"))
    print(*values, file=file, **options)

runpy.run_path("page.py", {"print": noting_print}, "__main__")
pathlib.Path("printed.json").write_text(json.dumps(printed))
"""


def program_of(text):
    """All the code of a page, each line at its own number, so that a traceback points into the page."""
    matches = list(CODE.finditer(text))
    openings = re.findall(r"(?i)(?:```|~~~) *py|<!-- *set-?up", text)
    assert len(matches) == len(openings), "a block is written in a way that this test would pass over"
    program = ""
    for match in matches:
        program += "\n" * (text.count("\n", 0, match.start(match.lastgroup)) - program.count("\n"))
        program += textwrap.dedent(match[match.lastgroup])
    return program


def promises_of(program):
    """The comment after each `print(...)`, by the line where the call begins."""
    tokens = tokenize.generate_tokens(io.StringIO(program).readline)
    comments = {token.start[0]: token.string[2:] for token in tokens if token.type == tokenize.COMMENT}
    return {
        node.lineno: comments[node.end_lineno]
        for node in ast.walk(ast.parse(program))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print" and node.end_lineno in comments
    }


def run_page(text, folder):
    """Runs a page's code and checks its comments. Returns what each line printed."""
    program = program_of(text)
    (folder / "page.py").write_text(program)
    command = [sys.executable, "-c", RUNNER]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, timeout=300)
    assert result.returncode == 0, result.stderr
    printed = json.loads((folder / "printed.json").read_text())
    for line, promise in promises_of(program).items():
        said = ", then ".join(printed.get(str(line), []))
        if promise.startswith("close to "):
            found, promised = ([float(x) for x in re.findall(NUMBER, each)] for each in (said, promise))
            assert found == pytest.approx(promised, abs=0.01), f"line {line}"
        else:
            assert said == promise, f"line {line}"
    return printed


@pytest.mark.parametrize("page", sorted({*PAGES, *ROOT.glob("*.md")}), ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search(r"(?i)(```|~~~) *py", page.read_text())],
    ids=lambda page: page.name,
)
def test_a_pages_code_runs_and_prints_what_it_says(page, tmp_path, request):
    for fixture in re.findall(r"<!-- needs: (\w+) -->", page.read_text()):
        request.getfixturevalue(fixture)
    run_page(page.read_text(), tmp_path)


def test_the_networks_program_prints_a_loss(tmp_path):
    [[loss]] = run_page((ROOT / "docs/networks.md").read_text(), tmp_path).values()
    assert 0 < float(loss) < 10


def test_blocks_and_hidden_code_share_one_program(tmp_path):
    page = "<!-- setup\nx = 1\n-->\n```python\nx += 1\n```\n- A list:\n  ```python\n  print(x)  # 2\n  ```\n"
    assert run_page(page, tmp_path) == {"9": ["2"]}


@pytest.mark.parametrize(
    ("second_block", "complaint"),
    [
        ("```python\nmissing\n```", "NameError"),
        ("```python\nprint(1)  # 2\n```", "line 5"),
        ("```python\nprint(2.1)  # close to 2\n```", "line 5"),
        ("```python\nif False: print(1)  # 1\n```", "line 5"),
        ("```py\nprint(1)\n```", "pass over"),
    ],
)
def test_a_wrong_block_fails_its_page(second_block, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        run_page(f"```python\npass\n```\n{second_block}\n", tmp_path)


def test_the_coverage_table_is_current_and_each_missing_name_has_a_reason(mindspore_python, capsys):
    tool = runpy.run_path(str(ROOT / "tools/api_coverage.py"))
    rows = [tool["row_of"](*entry) for entry in tool["ask_mindspore"](mindspore_python).items()]
    assert capsys.readouterr().out == ""
    assert "".join(rows) in tool["PAGE"].read_text()
