"""The README and the pages under docs/."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def output_of_first_program(page):
    program = re.search(r"(?s)```python\n(.*?)```", (ROOT / page).read_text())[1]
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_readmes_program_finds_its_line():
    printed = re.findall(r"[\d.]+", output_of_first_program("README.md"))
    np.testing.assert_allclose([float(number) for number in printed], [2, 3], atol=0.01)


def test_the_networks_program_prints_a_loss():
    assert 0 < float(output_of_first_program("docs/networks.md")) < 10


@pytest.mark.usefixtures("fashion_mnist")
def test_the_datasets_program_prints_what_it_says():
    assert output_of_first_program("docs/datasets.md") == "156 (64, 1, 32, 32) (64,)\n"


@pytest.mark.parametrize(
    "page",
    [
        "docs/operators.md",
        "docs/transforms.md",
        "docs/vision.md",
        "docs/custom-operators.md",
        "docs/data-transforms.md",
        "docs/probability.md",
        "docs/random.md",
        "docs/data-workers.md",
        "docs/records.md",
        "docs/export.md",
        "docs/debugging.md",
        "docs/profiling.md",
        "docs/distributed.md",
        "docs/sharding.md",
    ],
)
def test_a_program_prints_what_its_comment_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert f"  # {output_of_first_program(page)}```" in (ROOT / page).read_text()


def test_the_coverage_table_is_current_and_each_missing_name_has_a_reason(mindspore_python, capsys):
    tool = runpy.run_path(str(ROOT / "tools/api_coverage.py"))
    rows = [tool["row_of"](*entry) for entry in tool["ask_mindspore"](mindspore_python).items()]
    assert capsys.readouterr().out == ""
    assert "".join(rows) in tool["PAGE"].read_text()
