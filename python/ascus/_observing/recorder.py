"""The failure recorder, which keeps the latest graphs, and writes them if the program ends in an error."""

import atexit
import os
import sys
import traceback
from collections import deque
from typing import Any

from ascus import _arguments, _core, log
from ascus._compile import _files
from ascus._observing.files import file_safe
from ascus._text_files import read_json
from ascus.communication import _launch, _world

_graphs: deque[tuple[str, _core.CapturedFunction]] = deque(maxlen=16)
_folder: str | None = None


def folder_for(file: str) -> str | None:
    """Where to record, if at all: by the environment and, ahead of that, the file of `env_config_path`."""
    owner = f"the configuration {file!r}"
    tree: dict[str, Any] = _arguments.of_type(
        owner, "its contents", read_json(file, "the configuration") if file else {}, dict
    )
    given = _arguments.of_type(owner, "rdr", tree.get("rdr", {}), dict)
    is_on = _arguments.flag(owner, "enable", given.get("enable", os.environ.get("MS_RDR_ENABLE") == "1"))
    path = _arguments.of_type(owner, "path", given.get("path", os.environ.get("MS_RDR_PATH", ".")), str)
    return os.path.abspath(path) if is_on else None


def configure(file: str = "") -> None:
    """Turns the recorder on or off, as `folder_for` says."""
    global _folder
    _folder = folder_for(file)
    _files.on_compiled["recorder"] = _keep


def _keep(name: str, graph: _core.CapturedFunction, seconds: float) -> None:
    if _folder is not None:
        _graphs.append((name, graph))


@atexit.register
def _record() -> None:
    error, graphs = getattr(sys, "last_value", None), list(_graphs)
    _graphs.clear()
    if _folder is None or error is None:
        return
    from ascus import runtime

    rank = _world.membership.rank if _world.membership else _launch.described().rank or 0
    texts = {"error.txt": "".join(traceback.format_exception(error)), "memory.txt": runtime.memory_summary()}
    for number, (name, graph) in enumerate(graphs):
        for step, report in enumerate(graph.report_passes()):
            texts[f"{number:02}_{file_safe(name)}_{step}_{report.name}.ir"] = report.text
    os.makedirs(folder := os.path.join(_folder, f"rank_{rank}", "rdr"), exist_ok=True)
    for name, text in texts.items():
        with open(os.path.join(folder, name), "w", errors="backslashreplace") as file:
            file.write(text)
    log.error(f"The run failed. Its latest graphs are in {folder}")
