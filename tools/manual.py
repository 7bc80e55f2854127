"""Builds the manual as a static site: the README, the pages under docs/, and a reference from docstrings.

    .venv/bin/python tools/manual.py [--output build/site]

The site opens from the disk and fetches nothing. A broken link or anchor fails the build.
"""

import argparse
import html
import inspect
import logging
import os
import re
import shutil
import textwrap
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from public_api import Verbatim, public_modules, public_names, shown_value

ROOT = Path(__file__).resolve().parent.parent
CODE = r"^```.*?^```|`[^`\n]*`"
STYLE = """
.wy-nav-content { max-width: 1000px; }
.rst-content table.docutils td { white-space: normal; }
.rst-content code { white-space: pre-wrap; color: #333; }
.rst-content pre code { white-space: pre; }
.rst-content .signature { background: #e7f2fa; padding: 6px; margin-bottom: 8px; font: 13px/1.5 monospace; }
.rst-content .member { margin-left: 24px; }
.rst-content .member .signature { background: #f0f0f0; }
.rst-content .member p { margin-bottom: 12px; }
"""

Navigation = list[dict[str, Any]]


def as_html(docstring: str) -> str:
    """Docstrings are text with `code` and indented blocks. Markdown would lose <a>, and the stars of *b*."""
    blocks = []
    for paragraph in filter(None, re.split(r"\n\s*\n", html.escape(docstring, quote=False))):
        if paragraph.startswith(("  ", "&gt;&gt;&gt;")):
            blocks.append(f"<pre><code>{textwrap.dedent(paragraph)}</code></pre>")
        else:
            text = re.sub(r"`([^`]+)`", r"<code>\1</code>", paragraph)
            blocks.append("<p>" + re.sub(r"\n(?=- )", "<br>", text) + "</p>")
    return "\n".join(blocks)


def shown_annotation(annotation: Any) -> Any:
    if annotation is inspect.Parameter.empty:
        return annotation
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return Verbatim(re.sub(r"\b(?:[a-z_]\w*\.)+", "", text))


def described(value: Any) -> tuple[str, str]:
    """The arguments and result of `value`, where it is callable, and its docstring."""
    # A class does not borrow its base's docstring; a method that overrides another does.
    docstring = (
        inspect.cleandoc(value.__doc__ or "") if inspect.isclass(value) else inspect.getdoc(value) or ""
    )
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Enum)):
        return "", docstring
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        # nanobind puts the signature at the head of the docstring.
        head = re.match(r"\w+\((?:self(?:, )?)?(.*)\s*", docstring)
        return (f"({shown_annotation(head[1])}", docstring[head.end() :]) if head else ("(...)", docstring)
    parameters = [
        each.replace(annotation=shown_annotation(each.annotation), default=shown_value(each.default))
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    result = signature.empty if inspect.isclass(value) else shown_annotation(signature.return_annotation)
    return str(signature.replace(parameters=parameters, return_annotation=result)), docstring


class Reference:
    """The pages of the API, one for each public module."""

    def __init__(self) -> None:
        self.modules = {module: public_names(module) for module in public_modules()}
        self.undocumented: list[str] = []
        self.homes: dict[type, tuple[str, str]] = {}
        for module, names in self.modules.items():
            for name, value in names.items():
                if inspect.isclass(value):
                    self.homes.setdefault(value, (module.__name__, name))

    def write(self, folder: Path) -> Navigation:
        folder.mkdir()
        for module in self.modules:
            (folder / f"{module.__name__}.md").write_text("\n\n".join(self.page(module)) + "\n")
        return [{module.__name__: f"{folder.name}/{module.__name__}.md"} for module in self.modules]

    def page(self, module: ModuleType) -> Iterator[str]:
        yield f"# `{module.__name__}`"
        yield as_html(inspect.getdoc(module) or "")
        below = [
            each.__name__ for each in self.modules if each.__name__.rpartition(".")[0] == module.__name__
        ]
        if below:
            yield "Modules: " + ", ".join(f"[`{name}`]({name}.md)" for name in below)
        names = self.modules[module]
        entries = {name: value for name, value in names.items() if callable(value)}
        if constants := [name for name in names if name not in entries]:
            yield "Constants: " + ", ".join(f"`{name}`" for name in constants)
        for name, value in entries.items():
            # The default anchors ignore case, and `ops` has both `Add` and `add`.
            yield f"## `{name}` {{: #{name} }}"
            yield self.entry(module.__name__, name, value)
            if inspect.isclass(value):
                yield from self.members(f"{module.__name__}.{name}", value)

    def entry(self, owner: str, name: str, value: Any) -> str:
        arguments, docstring = described(value)
        if not docstring:
            self.undocumented.append(f"{owner}.{name}")
        kind = "class " if inspect.isclass(value) else ""
        signature = f'<div class="signature">{kind}<b>{name}</b>{html.escape(arguments, quote=False)}</div>'
        return f"{signature}\n{as_html(docstring)}"

    def members(self, path: str, cls: type) -> Iterator[str]:
        """What a public base has is left to that base's entry; what a private base has is shown here."""
        if issubclass(cls, Enum):
            yield "Values: " + ", ".join(f"`{name}`" for name in cls.__members__)
            return
        bases = [base for base in cls.__mro__[1:] if base in self.homes]
        if bases:
            links = ("[`{1}`]({0}.md#{1})".format(*self.homes[base]) for base in bases)
            yield "It also has the methods of " + ", ".join(links) + "."
        elsewhere = {ancestor for base in bases for ancestor in base.__mro__}
        own = [each for each in cls.__mro__ if each not in elsewhere and each.__module__.startswith("ascus")]
        if calls := [vars(each)["__call__"] for each in own if "__call__" in vars(each)]:
            arguments = html.escape(described(calls[0])[0], quote=False)
            yield f"<p>An instance is called with <code>{arguments}</code>.</p>"
        for name in sorted({name for each in own for name in vars(each) if not name.startswith("_")}):
            member = getattr(cls, name)
            if inspect.isroutine(member) or inspect.isdatadescriptor(member):
                anchor = f"{path.rpartition('.')[2]}.{name}"
                yield f'<div class="member" id="{anchor}">{self.entry(path, name, member)}</div>'


class Guide:
    """The written pages, and a page for each source file that they link to."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder

    def write(self) -> Navigation:
        readme, docs = self.root / "README.md", self.root / "docs"
        shutil.copytree(docs, self.folder, dirs_exist_ok=True)
        pages = sorted({*docs.glob("*.md"), *self.root.glob("*.md")} - {readme})
        for page in (readme, *pages):
            (self.folder / self.place_of(page)).write_text(self.relinked(page))
        listed = re.findall(r"(?m)^\| \[(.+?)\]\(docs/([^)#]+)\)", readme.read_text())
        titles = {name: title for title, name in listed}
        for page in pages:
            titles.setdefault(page.name, page.read_text().partition("\n")[0].lstrip("# "))
        return [{title: name} for name, title in titles.items()]

    def place_of(self, path: Path) -> str:
        if path == self.root / "README.md":
            return "index.md"
        if path.parent == self.root and path.suffix == ".md":
            return path.name
        if path.is_relative_to(self.root / "docs"):
            return str(path.relative_to(self.root / "docs"))
        return f"source/{path.relative_to(self.root)}.md"

    def relinked(self, page: Path) -> str:
        def replace(match: re.Match[str]) -> str:
            if match["target"] is None:
                return "" if match["comment"] else match[0]
            target = (page.parent / match["target"]).resolve()
            if not target.exists() or not target.is_relative_to(self.root):
                raise SystemExit(f"{page.name} links to {match['target']}, which is not in the project")
            if self.place_of(target).startswith("source/"):
                self.write_source(target)
            return f"]({self.place_of(target)}"

        link = r"\]\((?!\w+:)(?P<target>[^)#\s]+)"
        return re.sub(rf"(?ms)(?P<comment><!--.*?-->)|{CODE}|{link}", replace, page.read_text())

    def write_source(self, path: Path) -> None:
        page = self.folder / self.place_of(path)
        page.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            files = [
                each for each in sorted(path.iterdir()) if not each.name.startswith((".", "__pycache__"))
            ]
            for file in files:
                self.write_source(file)
            body = "\n".join(f"- [`{file.name}`]({path.name}/{file.name}.md)" for file in files)
        else:
            language = {".h": "cpp", "": "text"}.get(path.suffix, path.suffix[1:])
            body = f"``````{language}\n{path.read_text(errors='replace')}\n``````"
        page.write_text(f"# `{path.relative_to(self.root)}`\n\n{body}\n")


def build_site(folder: Path, navigation: Navigation, output: Path) -> None:
    # mkdocs empties the folder that it builds into.
    if output.exists() and any(output.iterdir()) and not (output / "manual.css").exists():
        raise SystemExit(f"{output} holds something other than the manual, which a build would delete")
    (folder / "manual.css").write_text(STYLE)
    settings = folder.with_name("mkdocs.yml")
    settings.write_text("site_name: Ascus\n")
    config = load_config(
        os.fspath(settings),
        docs_dir=os.fspath(folder),
        site_dir=os.fspath(output.resolve()),
        nav=navigation,
        not_in_nav="/source/",
        strict=True,
        validation={"anchors": "warn", "omitted_files": "warn", "unrecognized_links": "warn"},
        # Each of these serves reading from the disk: links name files, highlight.js would come from a CDN,
        # and browsers do not let the search plug-in load its index.
        use_directory_urls=False,
        theme={"name": "readthedocs", "highlightjs": False, "navigation_depth": 2},
        plugins=[],
        extra_css=["manual.css"],
        markdown_extensions=["attr_list", {"codehilite": {"noclasses": True, "guess_lang": False}}],
    )
    try:
        build(config)
    except Abort as error:
        raise SystemExit(error.message) from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--output", type=Path, default=ROOT / "build/site", help="the folder of the site")
    parser.add_argument("--undocumented", action="store_true", help="list the names without a docstring")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(levelname)s: %(message)s")

    reference = Reference()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "pages")
        navigation: Navigation = [
            {"Ascus": "index.md"},
            {"Guide": Guide(ROOT, folder).write()},
            {"API reference": reference.write(folder / "api")},
        ]
        build_site(folder, navigation, arguments.output)
    if arguments.undocumented:
        print(*reference.undocumented, sep="\n")
    print(f"{len(reference.undocumented)} public names and methods have no docstring")
    print(f"The manual is at {arguments.output / 'index.html'}")


if __name__ == "__main__":
    main()
