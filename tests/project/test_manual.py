"""The site that `make docs` builds."""

import html
import re
import runpy
import subprocess
import sys
from functools import cache
from types import ModuleType

import pytest

from ascus import nn, ops
from tests.conftest import ROOT

TOOL = ROOT / "tools/manual.py"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, TOOL, "--output", folder]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def tool():
    return runpy.run_path(str(TOOL))


@cache
def text_of(page):
    """What a reader sees."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.read_text())).split())


def test_the_index_is_the_readme(site):
    assert "Ascus is a deep-learning framework" in text_of(site / "index.html")
    assert 'href="building.html"' in (site / "index.html").read_text()


def test_the_navigation_follows_the_readme_and_has_every_page(site):
    menu = re.search(r'(?s)<nav data-toggle="wy-nav-shift".*?</nav>', (site / "index.html").read_text())[0]
    shown = [name for name in re.findall(r'href="([\w-]+)\.html"', menu) if name != "index"]
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/([\w-]+)\.md\)", (ROOT / "README.md").read_text())
    assert shown[: len(listed)] == listed
    pages = {*ROOT.glob("docs/*.md"), *ROOT.glob("*.md")} - {ROOT / "README.md"}
    assert sorted(shown) == sorted(page.stem for page in pages)


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("ascus", "Compiles a function, a method or a Cell"),
        ("ascus", "abs() -> Tensor The magnitude of each element."),
        ("ascus.nn", "class Conv2d(in_channels: int, out_channels: int,"),
        ("ascus.ops", "An instance is called with (x: Tensor, weight: Tensor) -> Tensor"),
        ("ascus.mint", "add(input: Operand, other: Operand, *, alpha: float = 1) -> Tensor"),
        ("ascus.dataset.vision", "interpolation: Inter = Inter.BILINEAR"),
        ("ascus.train", "<prefix>-<epoch>_<step>.ckpt"),
    ],
)
def test_the_reference_has_signatures_and_docstrings(site, module, expected):
    assert expected in text_of(site / f"api/{module}.html")


@pytest.mark.parametrize("module", [nn, ops], ids=lambda module: module.__name__)
def test_every_class_and_function_has_one_anchor(site, module):
    anchors = re.findall(r'<h2 id="(\w+)"', (site / f"api/{module.__name__}.html").read_text())
    assert sorted(anchors) == sorted({name for name in module.__all__ if callable(getattr(module, name))})


def test_a_method_is_shown_under_the_first_public_class_that_has_it(site):
    page = (site / "api/ascus.nn.html").read_text()
    assert 'id="Cell.state_dict"' in page  # From a private base.
    assert 'id="Dense.state_dict"' not in page
    assert 'href="#Cell"' in page


def test_a_docstring_is_not_markup(tool):
    assert tool["as_html"]("<a>-<b> is x * y * z & `<c>`") == (
        "<p>&lt;a&gt;-&lt;b&gt; is x * y * z &amp; <code>&lt;c&gt;</code></p>"
    )


def test_names_without_a_docstring_are_counted(tool):
    class Bare(nn.Cell):
        def construct(self):
            pass

    module = ModuleType("mock")
    reference = tool["Reference"]()
    reference.modules[module] = {"Bare": Bare, "bare": lambda: None, "relu": ops.relu}
    list(reference.page(module))
    assert reference.undocumented == ["mock.Bare", "mock.bare"]


def test_linked_sources_are_pages(site):
    assert 'href="source/examples/lenet.py.html"' in (site / "training.html").read_text()
    assert "def main(" in text_of(site / "source/examples/lenet.py.html")


def test_readers_do_not_get_hidden_code(site):
    assert "atexit" in (ROOT / "docs/data-cache.md").read_text()
    assert "atexit" not in (site / "data-cache.html").read_text()


def test_all_that_a_page_loads_or_links_to_is_in_the_site(site):
    # Only a server shows 404.html, whose paths begin at its root.
    for page in set(site.rglob("*.html")) - {site / "404.html"}:
        for tag, target in set(re.findall(r'<(\w+) [^>]*?(?:href|src)="([^"#]+)', page.read_text())):
            assert (tag == "a" and "://" in target) or (page.parent / target).is_file(), (page, target)
    for sheet in site.rglob("*.css"):
        assert not re.search(r"""@import|url\(["']?(https?:)?//""", sheet.read_text()), sheet


@pytest.mark.parametrize(("link", "complaint"), [("absent.py", "absent.py"), ("page.md#absent", "strict")])
def test_a_broken_link_fails_the_build(tool, tmp_path, link, complaint):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("# Project\n")
    (tmp_path / "docs/page.md").write_text(f"# Page\n\n[A link]({link})\n")
    pages = tmp_path / "pages"
    with pytest.raises(SystemExit, match=complaint):
        navigation = [{"Home": "index.md"}, *tool["Guide"](tmp_path, pages).write()]
        tool["build_site"](pages, navigation, tmp_path / "site")


def test_a_folder_of_other_files_is_not_emptied(tool, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SystemExit, match="other than the manual"):
        tool["build_site"](tmp_path / "pages", [], tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
