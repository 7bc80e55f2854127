"""The JSON file that `MINDSPORE_DUMP_CONFIG` names."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ascus import _arguments, _core
from ascus._observing.files import stored
from ascus._tensor import Tensor
from ascus._text_files import read_json

ALL, LISTED, MARKED = range(3)
NORMAL, OVERFLOWS, FAILURES = 0, 3, 4


def _count(condition: Callable[[Tensor], Tensor]) -> Callable[[Tensor], int]:
    return lambda x: int(condition(x).sum())


def _is_zero(x: Tensor, is_negative: bool) -> Tensor:
    return _core.logical_and(x == 0, (1 / x < 0) == is_negative)


#: Each one's column, and its value for Float64 elements, of which there are some. The digest is of the
#: originals.
STATISTICS: dict[str, tuple[str, Callable[[Tensor], Any]]] = {
    "max": ("Max Value", lambda x: float(x.max())),
    "min": ("Min Value", lambda x: float(x.min())),
    "avg": ("Avg Value", lambda x: float(x.mean())),
    "l2norm": ("L2Norm Value", lambda x: float(_core.sqrt((x * x).sum()))),
    "count": ("Count", lambda x: x.size),
    "nan count": ("Nan Count", _count(lambda x: x != x)),
    "zero count": ("Zero Count", _count(lambda x: x == 0)),
    "negative zero count": ("Negative Zero Count", _count(lambda x: _is_zero(x, True))),
    "positive zero count": ("Positive Zero Count", _count(lambda x: _is_zero(x, False))),
    "negative inf count": ("Negative Inf Count", _count(lambda x: x == -float("inf"))),
    "positive inf count": ("Positive Inf Count", _count(lambda x: x == float("inf"))),
    "md5": ("MD5", lambda x: hashlib.md5(stored(x).tobytes(), usedforsecurity=False).hexdigest()),
    "sha1": ("SHA1", lambda x: hashlib.sha1(stored(x).tobytes(), usedforsecurity=False).hexdigest()),
}
DIGESTS = ("md5", "sha1")
_DEFAULTS: dict[str, Any] = {
    "dump_mode": ALL,
    "path": "",
    "net_name": "Net",
    "iteration": "all",
    "saved_data": "tensor",
    "input_output": 0,
    "kernels": [],
    "support_device": [],
    "op_debug_mode": NORMAL,
    "statistic_category": ["max", "min", "l2norm"],
    "file_format": "npy",
    "overflow_number": 0,
    "initial_iteration": 0,
}


class Settings(NamedTuple):
    mode: int
    path: str
    net_name: str
    #: None for all.
    iterations: list[range] | None
    first_iteration: int
    saves_tensors: bool
    statistics: list[str]
    sides: tuple[str, ...]
    kernels: list[Callable[[str, str], bool]]
    devices: list[int]
    debug_mode: int
    #: How many overflowing ops are dumped; 0 for all.
    most_overflows: int

    def wants(self, iteration: int) -> bool:
        return self.iterations is None or any(iteration in each for each in self.iterations)


def read(path: str) -> Settings:
    owner, tree = f"the dump configuration {path!r}", read_json(path, "the dump configuration")
    if not (isinstance(tree, dict) and isinstance(common := tree.get("common_dump_settings"), dict)):
        raise ValueError(f"{owner} needs an object named common_dump_settings")
    for key, value in common.items():
        _arguments.one_of(owner, "each key of common_dump_settings", key, *_DEFAULTS)
        _arguments.of_type(owner, key, value, type(_DEFAULTS[key]))
    given = _DEFAULTS | common
    end_to_end = _arguments.of_type(owner, "e2e_dump_settings", tree.get("e2e_dump_settings", {}), dict)
    # The first two choose between waiting and not, and between layouts that only Ascend has.
    harmless = {"enable": (True, False), "trans_flag": (True, False), "stat_calc_mode": ("host", "device")}
    for key, value in end_to_end.items():
        usual = {**harmless, "sample_mode": (0,), "sample_num": (value,), "save_kernel_args": (False,)}
        _arguments.one_of(owner, key, value, *usual[_arguments.one_of(owner, "each key", key, *usual)])

    def choice(key: str, *choices: object) -> Any:
        return _arguments.one_of(owner, key, given[key], *choices)

    choice("file_format", "npy")
    if not re.fullmatch(r"[\w\-][\w\-.]{0,99}", given["net_name"]):
        raise ValueError(f"{owner}: net_name must be a plain name for a folder, but is {given['net_name']!r}")
    saved = choice("saved_data", "tensor", "statistic", "full")
    statistics = [
        _arguments.one_of(owner, "each statistic", each, *STATISTICS) for each in given["statistic_category"]
    ]
    # MindSpore's 1 and 2 are the overflows of two kinds of Ascend core.
    debug_mode = choice("op_debug_mode", NORMAL, 1, 2, OVERFLOWS, FAILURES)
    return Settings(
        choice("dump_mode", ALL, LISTED, MARKED),
        _folder(owner, given["path"]),
        given["net_name"],
        _iterations(owner, given["iteration"]),
        _arguments.integer(owner, "initial_iteration", given["initial_iteration"], at_least=0),
        saved != "statistic",
        [] if saved == "tensor" else statistics or _DEFAULTS["statistic_category"],
        (("input", "output"), ("input",), ("output",))[choice("input_output", 0, 1, 2)],
        [
            _matcher(owner, _arguments.of_type(owner, "each of kernels", each, str))
            for each in given["kernels"]
        ],
        [_arguments.integer(owner, "each of support_device", each) for each in given["support_device"]],
        OVERFLOWS if debug_mode in (1, 2) else debug_mode,
        _arguments.integer(owner, "overflow_number", given["overflow_number"], at_least=0),
    )


def _folder(owner: str, path: str) -> str:
    if not path and (diagnostics := os.environ.get("MS_DIAGNOSTIC_DATA_PATH")):
        return os.path.abspath(os.path.join(diagnostics, "debug_dump"))
    if not os.path.isabs(path):
        raise ValueError(
            f"{owner}: path must be absolute, or empty with MS_DIAGNOSTIC_DATA_PATH set, but is {path!r}"
        )
    return path


def _iterations(owner: str, text: str) -> list[range] | None:
    if text.strip() == "all":
        return None
    spans = []
    for part in text.split("|"):
        ends = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", part)
        if ends is None or not (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise ValueError(f'{owner}: iteration must be "all" or like "0|5-8", but is {text!r}')
        spans.append(span)
    return spans


def _matcher(owner: str, entry: str) -> Callable[[str, str], bool]:
    """Of an op's type and its full name."""
    if not (inner := re.fullmatch(r"name-regex\((.*)\)", entry)):
        return lambda kind, name: name == entry or ("/" not in entry and entry.lower() in kind.lower())
    try:
        pattern = re.compile(inner[1])
    except re.error as error:
        raise ValueError(f"{owner}: {entry!r} is not a regular expression: {error}") from None
    return lambda kind, name: pattern.fullmatch(name) is not None
