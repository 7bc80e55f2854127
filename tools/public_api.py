"""Lists the public API. `make api` adds what is new to the snapshot, to which a test holds later versions.

A line is a path, and for a callable its parameters. Additions break no program, so they fail no test.
"""

import ast
import inspect
import re
import subprocess
import sys
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import ascus

SNAPSHOT = Path(__file__).resolve().parent.parent / "tests/project/public_api.txt"
# Their names have no underscore, but they are plumbing.
INTERNAL_MODULES = ("ascus.compat", "ascus.version")
COMMANDS = {"ascus": "ascus", "msrun": "ascus._launcher", "dataset-cache": "ascus.dataset._cache_admin"}


def public_modules() -> list[ModuleType]:
    package = Path(ascus.__file__).parent
    paths = (path.relative_to(package.parent).with_suffix("") for path in package.rglob("*.py"))
    names = sorted(".".join(path.parts).removesuffix(".__init__") for path in paths)
    return [import_module(name) for name in names if "._" not in name and name not in INTERNAL_MODULES]


def public_names(module: ModuleType) -> dict[str, Any]:
    names = sorted(getattr(module, "__all__", None) or dir(module), key=lambda name: (name.lower(), name))
    values = {name: getattr(module, name) for name in names if not name.startswith("_")}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}


class Verbatim(str):
    """Text that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def shown_value(value: Any) -> Any:
    if value is inspect.Parameter.empty:
        return value
    if isinstance(value, Enum):
        return Verbatim(f"{type(value).__name__}.{value.name}")
    if inspect.isroutine(value) or inspect.isclass(value):
        return Verbatim(value.__name__)
    return Verbatim("..." if " at 0x" in repr(value) else repr(value))


def parameters_of(value: Any) -> str:
    """As in a `def`, without annotations; nothing for what is not called, or does not tell."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Enum | BaseException)):
        return ""
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""
    plain = [each.replace(annotation=each.empty, default=as_expression(each.default)) for each in parameters]
    return str(inspect.Signature(plain))


def as_expression(default: Any) -> Any:
    if default is inspect.Parameter.empty:
        return default
    try:
        return Verbatim(ast.unparse(ast.parse(repr(shown_value(default)), mode="eval")))
    except SyntaxError:
        return Verbatim("...")


def members_of(cls: type) -> Iterator[str]:
    if issubclass(cls, Enum):
        return iter(cls.__members__)
    ours = [base for base in cls.__mro__ if base.__module__.startswith("ascus")]
    return (name for base in ours for name in vars(base) if not name.startswith("_") or name == "__call__")


def python_entries() -> dict[str, str]:
    """A class's members stand under its first name, unless a public base has the same."""
    entries, classes = {}, dict[type, str]()
    for module in public_modules():
        for name, value in public_names(module).items():
            entries[f"{module.__name__}.{name}"] = parameters_of(value)
            if inspect.isclass(value):
                classes.setdefault(value, f"{module.__name__}.{name}")
    for cls, path in classes.items():
        bases = [base for base in cls.__mro__[1:] if base in classes]
        for name in members_of(cls):
            member = inspect.getattr_static(cls, name)
            if not any(inspect.getattr_static(base, name, None) is member for base in bases):
                entries[f"{path}.{name}"] = parameters_of(getattr(cls, name, None))
    return entries


def flags(command: str, *words: str) -> Iterator[str]:
    usage = subprocess.check_output([sys.executable, "-m", COMMANDS[command], *words, "--help"], text=True)
    yield from (" ".join([command, *words, flag]) for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage))
    if not words:
        for word in re.findall(r"(?m)^    ([a-z]+) ", usage):
            yield from flags(command, word)


def resolve(path: str) -> Any:
    """What a program gets for a dotted path. Raises AttributeError or ImportError."""
    first, *rest = path.split(".")
    value: Any = import_module(first)
    for name in rest:
        is_missing_module = inspect.ismodule(value) and not hasattr(value, name)
        value = import_module(f"{value.__name__}.{name}") if is_missing_module else getattr(value, name)
    return value


def accepts_the_calls_of(new: str, old: str) -> bool:
    """Whether each call that the parameters `old` took means the same to `new`."""

    def parsed(parameters: str) -> tuple[list[str], dict[str, str | None], set[str], ast.arguments]:
        function = ast.parse(f"def f{parameters}: ...").body[0]
        assert isinstance(function, ast.FunctionDef)
        given = function.args
        positional = [each.arg for each in given.posonlyargs + given.args]
        values = [None] * (len(positional) - len(given.defaults)) + given.defaults + given.kw_defaults
        names = positional + [each.arg for each in given.kwonlyargs]
        defaults = {
            name: ast.unparse(value) if value else None for name, value in zip(names, values, strict=True)
        }
        return positional, defaults, set(names[len(given.posonlyargs) :]), given

    if not old or not new:
        return not old
    order, defaults, keywords, given = parsed(new)
    old_order, old_defaults, old_keywords, old_given = parsed(old)
    return (
        (order == old_order if old_given.vararg else order[: len(old_order)] == old_order)
        and old_keywords <= keywords
        and all(value in (None, defaults[name]) for name, value in old_defaults.items())
        and all(value is not None or name in old_defaults for name, value in defaults.items())
        and bool(given.vararg or not old_given.vararg)
        and bool(given.kwarg or not old_given.kwarg)
    )


def breaks(lines: list[str]) -> Iterator[str]:
    """What a program that was written against these lines would find changed."""
    offered = {flag for command in COMMANDS for flag in flags(command)}
    for line in lines:
        path, _, parameters = line.replace("(", " (", 1).partition(" ")
        if "." not in path:
            if line not in offered:
                yield f"{line} is gone"
            continue
        try:
            now = parameters_of(resolve(path))
        except (AttributeError, ImportError):
            yield f"{path} is gone"
        else:
            if not accepts_the_calls_of(now, parameters):
                yield f"{line} is now {path}{now}"


def main() -> None:
    if SNAPSHOT.exists() and (broken := list(breaks(SNAPSHOT.read_text().splitlines()))):
        sys.exit("\n".join(["The snapshot stays as it is, because programs would break:", *broken]))
    lines = {path + parameters for path, parameters in python_entries().items()}
    lines.update(flag for command in COMMANDS for flag in flags(command))
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
