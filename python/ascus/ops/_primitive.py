"""The base of the operator classes, which are built with their settings and then called."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, Self

__all__ = ["Primitive", "prim_attr_register"]


class Primitive:
    """An operator. Its settings are attributes, and are listed in `attrs`."""

    def __init__(self, name: str, **attrs: Any) -> None:
        self.name = name
        self.attrs: dict[str, Any] = attrs
        vars(self).update(attrs)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        raise NotImplementedError(f"the primitive {self.name!r} has no implementation: define __call__")

    if TYPE_CHECKING:

        def __getattr__(self, setting: str) -> Any: ...

    def add_prim_attr(self, name: str, value: Any) -> Self:
        """Adds or changes a setting."""
        self.attrs[name] = value
        setattr(self, name, value)
        return self

    def del_prim_attr(self, name: str) -> Self:
        """Removes a setting, if there is one of that name."""
        if name in self.attrs:
            del self.attrs[name]
            delattr(self, name)
        return self

    def init_prim_io_names(self, inputs: list[str], outputs: list[str]) -> None:
        """Records the names of the operands and results."""
        self.add_prim_attr("input_names", inputs).add_prim_attr("output_names", outputs)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.attrs.items())
        return f"Prim[{self.name}]<{settings}>" if settings else f"Prim[{self.name}]"


def prim_attr_register(fn: Callable[..., None]) -> Callable[..., None]:
    """Decorates the `__init__` of a Primitive, so that its arguments become the settings."""

    @wraps(fn)
    def initialize(self: Primitive, *args: Any, **keywords: Any) -> None:
        import inspect

        bound = inspect.signature(fn).bind(self, *args, **keywords)
        bound.apply_defaults()
        Primitive.__init__(self, type(self).__name__)
        for name, value in list(bound.arguments.items())[1:]:
            self.add_prim_attr(name, value)
        fn(self, *args, **keywords)

    return initialize


class PlainPrimitive(Primitive):
    """An operator with no settings."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__)


def class_of(name: str, function: Callable[..., Any]) -> type[PlainPrimitive]:
    """The operator class `ops.<name>`, whose instances call `function`."""
    members = {"__call__": staticmethod(function), "__doc__": function.__doc__, "__module__": "ascus.ops"}
    return type(name, (PlainPrimitive,), members)
