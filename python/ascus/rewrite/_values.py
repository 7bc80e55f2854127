"""The arguments and targets of statements, and the names by which generated code reaches objects."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from keyword import iskeyword
from typing import Any

from ascus import _arguments


class ValueType(Enum):
    """What a `ScopedValue` holds."""

    ConstantValue = 0
    TupleValue = 20
    ListValue = 21
    DictValue = 22
    NamingValue = 40
    CustomObjValue = 41
    UnsupportedValue = 50


_CONTAINERS: dict[type, ValueType] = {
    tuple: ValueType.TupleValue,
    list: ValueType.ListValue,
    dict: ValueType.DictValue,
}


class ScopedValue:
    """A constant, an object, or the name `scope.value` of a variable."""

    def __init__(self, arg_type: ValueType, scope: str = "", value: Any = None) -> None:
        self.type = _arguments.of_type("ScopedValue", "arg_type", arg_type, ValueType)
        self.scope = _arguments.of_type("ScopedValue", "scope", scope, str)
        self.value = value

    @classmethod
    def create_variable_value(cls, value: Any) -> ScopedValue:
        """`value` itself, rather than a variable of that name."""
        if value is None or type(value) in (bool, int, float, str):
            return cls(ValueType.ConstantValue, "", value)
        return cls(_CONTAINERS.get(type(value), ValueType.CustomObjValue), "", value)

    @classmethod
    def create_naming_value(cls, name: str, scope: str = "") -> ScopedValue:
        """The variable `name`, or the attribute `scope.name`."""
        return cls(ValueType.NamingValue, scope, _arguments.of_type("ScopedValue", "name", name, str))

    @staticmethod
    def create_name_values(names: Sequence[str], scopes: Sequence[str] | None = None) -> list[ScopedValue]:
        """`create_naming_value` for each name, with the scope in the same place."""
        _arguments.of_type("ScopedValue", "names", names, list, tuple)
        scopes = [""] * len(names) if scopes is None else scopes
        if len(_arguments.of_type("ScopedValue", "scopes", scopes, list, tuple)) != len(names):
            raise ValueError(f"ScopedValue: got {len(names)} names, but {len(scopes)} scopes")
        return [ScopedValue.create_naming_value(*pair) for pair in zip(names, scopes, strict=True)]

    def __repr__(self) -> str:
        return f"{self.scope}.{self.value}" if self.scope else str(self.value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ScopedValue) or (self.type, self.scope) != (other.type, other.scope):
            return False
        return self.value is other.value or (
            self.type != ValueType.CustomObjValue and self.value == other.value
        )

    def __hash__(self) -> int:
        return hash((self.type, self.scope, self.value if isinstance(self.value, str) else None))


def scoped(owner: str, name: str, value: ScopedValue | str) -> ScopedValue:
    """`value`, where a string stands for the variable of that name."""
    _arguments.of_type(owner, name, value, ScopedValue, str)
    result = ScopedValue.create_naming_value(value) if isinstance(value, str) else value
    if result.type == ValueType.NamingValue and not all(map(is_name, str(result).split("."))):
        raise ValueError(f"{owner}: {name} must name a variable, but got {str(result)!r}")
    return result


def is_name(text: str) -> bool:
    """Whether Python takes `text` as a name."""
    return text.isidentifier() and not iskeyword(text)


def variables(values: Iterable[Any]) -> Iterator[str]:
    """The variables that `values` read."""
    for value in values:
        if isinstance(value, ScopedValue):
            if value.type == ValueType.NamingValue:
                yield str(value).partition(".")[0]
            else:
                yield from variables([value.value])
        elif type(value) in _CONTAINERS:
            yield from variables(value.values() if isinstance(value, dict) else value)


class Names:
    """Hands out names that differ from each other."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def fresh(self, stem: str) -> str:
        """`stem`, with a number after it if it is taken."""
        name, count = stem, 0
        while name in self.taken:
            count += 1
            name = f"{stem}_{count}"
        self.taken.add(name)
        return name


class Scope(Names):
    """The names in a function, and the objects that generated code finds among its globals."""

    def __init__(self, taken: Iterable[str]) -> None:
        super().__init__(taken)
        self.objects: dict[str, Any] = {}

    def name_of(self, value: Any) -> str:
        """The global that holds `value`."""
        for name, held in self.objects.items():
            if held is value:
                return name
        stem = getattr(value, "__name__", None)
        name = self.fresh(stem if isinstance(stem, str) and is_name(stem) else "constant")
        self.objects[name] = value
        return name

    def expression(self, value: Any) -> ast.expr:
        """Code that gives `value`, which may be or contain ScopedValues."""
        if not isinstance(value, ScopedValue):
            value = ScopedValue.create_variable_value(value)
        held = value.value
        match value.type:
            case ValueType.NamingValue:
                return ast.parse(str(value), mode="eval").body
            case ValueType.ConstantValue if isinstance(held, int | float) and held < 0:
                return ast.UnaryOp(ast.USub(), ast.Constant(-held))
            case ValueType.ConstantValue:
                return ast.Constant(held)
            case ValueType.TupleValue:
                return ast.Tuple([self.expression(item) for item in held], ast.Load())
            case ValueType.ListValue:
                return ast.List([self.expression(item) for item in held], ast.Load())
            case ValueType.DictValue:
                return ast.Dict(
                    [self.expression(key) for key in held], [*map(self.expression, held.values())]
                )
        return ast.Name(self.name_of(held), ast.Load())
