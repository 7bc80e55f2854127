"""The base of the operator classes, which are built with their settings and then called."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial, wraps
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ascus import _arguments
from ascus._autodiff._custom import recompute, with_bprop
from ascus._compile._state import sharding_session
from ascus._observing import scopes
from ascus._sharding.layouts import checked_wishes
from ascus._sharding.session import Wishes

__all__ = ["Primitive", "prim_attr_register"]

Function = Callable[..., Any]
_F = TypeVar("_F", bound=Function)


class Primitive:
    """An operator. Its settings are attributes, and are listed in `attrs`.

    A subclass computes in `__call__`, or else is the built-in operator of its `name`. A method `get_bprop`
    may return its derivative, `bprop(*inputs, out, dout)`.
    """

    instance_name = ""

    def __init__(self, name: str, **attrs: Any) -> None:
        self.name = name
        self.attrs: dict[str, Any] = attrs
        vars(self).update(attrs)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Built-in operators have no derivative to look for, and are spared the time.
        if not _is_built_in(cls) and not hasattr(cls.__call__, "_finds_bprop"):
            cls.__call__ = _finding_bprop(cls)  # type: ignore[method-assign]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if (operator := self._built_in()) is None:
            raise NotImplementedError(
                f"the primitive {self.name!r} has no kernel: define its __call__, or use ops.Custom"
            )
        return operator(*args, **keywords)

    def _built_in(self) -> Primitive | None:
        """The operator that has this one's name, with those of this one's settings that it takes."""
        import inspect

        from ascus import ops

        kind = getattr(ops, self.name, None)
        if not (isinstance(kind, type) and issubclass(kind, Primitive)) or isinstance(self, kind):
            return None
        taken = inspect.signature(kind).parameters
        return kind(**{name: value for name, value in self.attrs.items() if name in taken})

    if TYPE_CHECKING:

        def __getattr__(self, setting: str) -> Any: ...

    @property
    def update_parameter(self) -> bool:
        """Whether it is marked, by the attribute `side_effect_mem`, as writing to an operand."""
        return bool(self.attrs.get("side_effect_mem"))

    def add_prim_attr(self, name: str, value: Any) -> Self:
        """Adds or changes a setting."""
        self.attrs[name] = value
        setattr(self, name, value)
        return self

    def del_prim_attr(self, name: str) -> Self:
        """Removes a setting, if there is one of that name."""
        if name in self.attrs:
            del self.attrs[name]
            vars(self).pop(name, None)
        return self

    def init_prim_io_names(self, inputs: list[str], outputs: list[str]) -> None:
        """Records the names of the operands and results."""
        self.add_prim_attr("input_names", inputs).add_prim_attr("output_names", outputs)

    def set_prim_instance_name(self, instance_name: str) -> Self:
        """Names this instance."""
        self.instance_name = instance_name
        return self

    def set_device(self, device_target: str) -> Self:
        """Records the device that it would rather run on. Results do not depend on that."""
        _arguments.one_of("set_device", "device_target", device_target, "CPU", "GPU", "Ascend")
        return self.add_prim_attr("primitive_target", device_target)

    def set_stage(self, stage: int) -> Self:
        """Puts it in a stage of a pipeline."""
        return self.add_prim_attr(
            "stage", _arguments.integer("set_stage", "stage", stage, at_least=0)
        )._adorned()

    def place(self, role: str, rank_id: int) -> None:
        """Records the process that it would rather run on. Every worker that calls it runs it."""
        self.add_prim_attr("ms_role", _arguments.one_of("place", "role", role, "MS_WORKER"))
        self.add_prim_attr("rank_id", _arguments.integer("place", "rank_id", rank_id, at_least=0))

    def shard(self, in_strategy: Any = None, out_strategy: Any = None) -> Self:
        """Says how each operand and result is cut among ranks: a Layout, or the parts along each axis."""
        for name, strategy in {"in_strategy": in_strategy, "out_strategy": out_strategy}.items():
            if strategy is not None:
                self.add_prim_attr(name, checked_wishes(f"{self.name}.shard", name, strategy))
        return self._adorned()

    def recompute(self, mode: bool = True) -> Self:
        """Makes gradients keep only this operator's inputs, and compute the rest again."""
        self.attrs["recompute"] = _arguments.flag("recompute", "mode", mode)
        return self._adorned()

    def _adorned(self) -> Self:
        # Python looks `__call__` up on the class, and the other instances should pay nothing for this one.
        plain = vars(type(self)).get("_plain", type(self))
        is_special = self.attrs.get("recompute") or self.attrs.keys() & {
            "dump",
            "stage",
            "in_strategy",
            "out_strategy",
        }
        self.__class__ = _adorning(plain) if is_special else plain
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.attrs.items())
        return f"Prim[{self.name}]<{settings}>" if settings else f"Prim[{self.name}]"


def _is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("ascus.ops")


@cache
def _adorning(plain: Any) -> Any:
    class Adorned(plain):  # type: ignore[misc]
        _plain = plain

        def __call__(self, *args: Any, **keywords: Any) -> Any:
            call = partial(recompute, super().__call__) if self.attrs.get("recompute") else super().__call__
            with scopes.marked(self.attrs["dump"]) if "dump" in self.attrs else nullcontext():
                if (session := sharding_session()) is None:
                    return call(*args, **keywords)
                wishes = Wishes(self.attrs.get("in_strategy"), self.attrs.get("out_strategy"))
                with session.in_stage(self.name, self.attrs.get("stage")):
                    return session.call(self.name, call, wishes, args, keywords)

        def __reduce__(self) -> tuple[Any, ...]:
            return _new_adorning, (plain,), self.__getstate__()

    Adorned.__name__ = plain.__name__
    return Adorned


def _new_adorning(plain: Any) -> Any:
    return object.__new__(_adorning(plain))


class _BpropGetters(dict[type | str, Function]):
    """For a subclass of Primitive, or its name, the function from an instance to its `bprop`."""

    def register(self, prim: type | str) -> Callable[[_F], _F]:
        """Decorates that function."""
        if isinstance(_arguments.of_type("register", "prim", prim, type, str), type) and _is_built_in(prim):  # type: ignore[arg-type]
            raise ValueError(f"register: the derivative of the built-in {prim} is fixed; register a subclass")
        return partial(self._add, prim)

    def _add(self, prim: type | str, getter: _F) -> _F:
        self[prim] = getter
        return getter

    def bprop_of(self, operator: Primitive) -> Function | None:
        """The derivative that was written for `operator`, if any."""
        keys = [key for key in (*type(operator).__mro__, getattr(operator, "name", "")) if key in self]
        getter = getattr(type(operator), "get_bprop", self[keys[0]] if keys else None)
        return None if getter is None else getter(operator)


bprop_getters = _BpropGetters()


def _finding_bprop(kind: type[Primitive]) -> Function:
    """The `__call__` of `kind`, differentiated by the operator's own `bprop` where it has one."""
    call = next(vars(base)["__call__"] for base in kind.__mro__ if "__call__" in vars(base))

    @wraps(call)
    def differentiable(self: Primitive, *args: Any, **keywords: Any) -> Any:
        function = call.__get__(self, type(self))
        if (bprop := bprop_getters.bprop_of(self)) is not None:
            function = with_bprop(f"the bprop of {type(self).__name__}", function, bprop)
        return function(*args, **keywords)

    vars(differentiable)["_finds_bprop"] = True
    return differentiable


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
