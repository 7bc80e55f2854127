"""The names under which MindSpore's `ops` holds other modules' functions, such as `ops.cumsum_ext`."""

from contextlib import suppress
from importlib import import_module
from operator import attrgetter
from typing import Any


def _paths_in_mint(name: str) -> list[str]:
    """What `name` may stand for, the likeliest first."""
    if name.endswith(("_ext", "_ext_view")):
        plain = name.rpartition("_ext")[0]
        return [f"nn.functional.{plain}", plain, f"linalg.{plain}"]
    if name.startswith("inplace_"):
        return [f"nn.functional.{name.removeprefix('inplace_')}_"]
    return [name.replace("_", ".", 1)] if name.startswith("linalg_") else []


def look_up(name: str) -> Any:
    """What `ops` answers for a name that it does not define. `mint` is imported only when it is needed."""
    if name in (collectives := import_module("ascus.ops.communication")).__all__:
        return getattr(collectives, name)
    if name == "reshard":
        return import_module("ascus.parallel.function").reshard
    for path in () if name.startswith("_") else _paths_in_mint(name):
        with suppress(AttributeError):
            if callable(function := attrgetter(path)(import_module("ascus.mint"))):
                return function
    raise AttributeError(f"module 'ascus.ops' has no attribute {name!r}")
