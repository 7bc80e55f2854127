"""What the compiler writes when asked to: its graphs, and the compile cache."""

from __future__ import annotations

import itertools
import os
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from ascus import _core, context
from ascus._compile._attempt import Lessons, Site

_graph_numbers = itertools.count()
#: By the tool that it serves, what hears of each new trace: its name, its graph, and the seconds that it
#: took.
on_compiled: dict[str, Callable[[str, _core.CapturedFunction, float], object]] = {}


def _setting(key: str, variable: str) -> str:
    """A setting of the context or, where that is not set, an environment variable."""
    value = context.get_context(key)
    return (
        str(int(value) if value is True else value)
        if value and value != "."
        else os.environ.get(variable, "")
    )


def save_graphs(name: str, graph: _core.CapturedFunction) -> None:
    """Writes the graph after each pass, as `save_graphs` asks: text, and from level 3 Graphviz too."""
    level = _setting("save_graphs", "MS_DEV_SAVE_GRAPHS")
    if level in ("", "0"):
        return
    folder = _setting("save_graphs_path", "MS_DEV_SAVE_GRAPHS_PATH") or "."
    os.makedirs(folder, exist_ok=True)
    stem = f"{next(_graph_numbers):04}_{re.sub(r'[^A-Za-z0-9_.]', '', name)}"
    for step, report in enumerate(graph.report_passes()):
        forms = {"ir": report.text, "dot": report.dot} if level == "3" else {"ir": report.text}
        for suffix, text in forms.items():
            with open(os.path.join(folder, f"{stem}_{step:02}_{report.name}.{suffix}"), "w") as file:
                file.write(text)


def _cache_file(line: tuple[str, int]) -> str | None:
    enabled = context.get_context("enable_compile_cache")
    if not (os.environ.get("MS_COMPILER_CACHE_ENABLE") == "1" if enabled is None else enabled):
        return None
    import hashlib

    folder = _setting("compile_cache_path", "MS_COMPILER_CACHE_PATH") or "."
    name = hashlib.sha256(repr(line).encode()).hexdigest()[:16]
    return os.path.join(folder, "rank_0", "graph_cache", f"{name}.json")


def _digests(files: Iterable[str]) -> dict[str, str]:
    import hashlib
    import linecache

    return {
        file: hashlib.sha256("".join(linecache.getlines(file)).encode()).hexdigest()
        for file in sorted(set(files))
    }


def save_lessons(lessons: Lessons, line: tuple[str, int]) -> None:
    """Caches what took restarts to find out about the function at `line`: which code has control flow."""
    if (path := _cache_file(line)) is None:
        return
    import json

    rewritten = sorted(lessons.rewritten)
    sources = _digests(
        [line[0], *(file for file, _, _ in rewritten), *(site.file for site in lessons.decided)]
    )
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(unfinished := f"{path}.{os.getpid()}.{threading.get_ident()}", "w") as file:
        json.dump({"sources": sources, "rewritten": rewritten, "decided": sorted(lessons.decided)}, file)
    os.replace(unfinished, path)


def load_lessons(lessons: Lessons, line: tuple[str, int]) -> None:
    """Takes what an earlier run found, unless the source has changed. A damaged entry costs only time."""
    if lessons.rewritten or (path := _cache_file(line)) is None:
        return
    import json

    with suppress(OSError, ValueError, LookupError, TypeError), open(path) as file:
        entry = json.load(file)
        if entry["sources"] == _digests(entry["sources"]):
            lessons.decided |= {Site(*site) for site in entry["decided"]}
            lessons.rewritten |= {
                (str(path), int(first), str(name)) for path, first, name in entry["rewritten"]
            }
