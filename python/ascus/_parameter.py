"""The tensors that a network learns or keeps between calls."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from ascus import _arguments, _core
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.initializer import Init

_UNNAMED = "Parameter#"
_serials = itertools.count()
_living: weakref.WeakValueDictionary[int, Parameter] = weakref.WeakValueDictionary()
#: Whether any Parameter has ever had a Part, or a Collector. Until then, no step looks for one.
has_parts = has_collectors = False


class Part(Protocol):
    """How a Parameter's own value relates to the whole, of which other processes have some or all."""

    def accepts(self, shape: tuple[int, ...]) -> bool:
        """Whether `take` takes a value of this shape."""

    def take(self, parameter: Parameter, value: Tensor) -> Tensor:
        """What the Parameter is to hold, once it is given `value`."""

    def saved(self, parameter: Parameter, is_integrated: bool) -> Tensor | None:
        """Its entry in this process's checkpoint, if it has one."""


class Collector(Protocol):
    """Replaces the gradients of some Parameters, which it knows by their positions, in each backward pass."""

    def begin(self) -> None:
        """A pass starts."""

    def offer(self, position: int, gradient: Tensor) -> None:
        """One gradient is complete, while the pass goes on."""

    def finish(self, gradients: Mapping[int, Tensor]) -> Mapping[int, Tensor]:
        """Those that the pass is to return."""


def living() -> list[Parameter]:
    """Every Parameter that there is."""
    # `values()` fails if another thread makes a Parameter meanwhile.
    return [parameter for reference in _living.valuerefs() if (parameter := reference()) is not None]


def _note_change() -> None:
    # The compiler imports this module.
    from ascus._compile import note_change

    note_change()


class Parameter(Tensor):
    """A named Tensor that compiled code reads anew, and may update, on every call.

    It starts as a copy of `default_input`. Checkpoints and optimizers know it by `name`.
    """

    #: Whether each rank has one of its own, whose gradient is not summed.
    layerwise_parallel = False
    #: Whether optimizer parallelism may shard it, and whether it is then gathered anew for each use.
    parallel_optimizer = True
    parallel_optimizer_comm_recompute = False
    #: Only gradients with the same number share a bucket, and those with 0 share none.
    comm_fusion = 1
    sliced = False
    #: A mark for programs to set and read. Ascus needs none, as a value is made at its first read.
    is_init = False
    is_param_ps = False
    cache_enable = False
    cache_shape: Sequence[int] = ()
    key = -1
    #: Always None: `init_data` fills this very Parameter, and makes no other.
    inited_param = None
    #: Whether lazy optimizers are to leave alone the rows whose gradient is zero.
    _is_sparse = False
    #: For a table that is only looked up, how many rows to cache if another process keeps it.
    _cached_rows = 0
    #: Whether it is a table that should stay in the host's memory.
    _prefers_host = False
    #: The `id` of the Parameter that it is a clone of.
    _original_id = 0

    def __init__(
        self,
        default_input: Tensor | np.ndarray[Any, Any] | list[Any] | float,
        name: str | None = None,
        requires_grad: bool = True,
        layerwise_parallel: bool = False,
        parallel_optimizer: bool = True,
        storage_format: str = "",
        device: str | None = None,
    ) -> None:
        _arguments.of_type("Parameter", "default_input", default_input, Tensor, np.ndarray, list, int, float)
        _arguments.one_of("Parameter", "storage_format", storage_format, "")
        _arguments.one_of("Parameter", "device", device, None, "CPU")
        if isinstance(default_input, Tensor) and not default_input.has_init:
            # A Tensor made from another is a view of it, and state must stand alone.
            super().__init__(shape=default_input.shape, dtype=default_input.dtype)
            self._replace(_core.copy(_core.stop_gradient(default_input)))
        else:
            super().__init__(default_input)
        self._mark_as_state()
        _living[id(self)] = self
        self.name = name
        self._trainable = _arguments.flag("Parameter", "requires_grad", requires_grad)
        self.layerwise_parallel = _arguments.flag("Parameter", "layerwise_parallel", layerwise_parallel)
        self.parallel_optimizer = _arguments.flag("Parameter", "parallel_optimizer", parallel_optimizer)

    @classmethod
    def _holding(cls, value: Tensor, name: str, requires_grad: bool = True) -> Self:
        """One that takes over `value`, which nothing else may use, rather than copy it."""
        parameter = cls(0, name, requires_grad)
        parameter._replace(value)
        return parameter

    @property
    def name(self) -> str:
        """The key in checkpoints. A Cell sets it when the Parameter, or a Cell that holds it, is attached."""
        return self._name

    @name.setter
    def name(self, name: str | None) -> None:
        if name is not None and not isinstance(name, str):
            raise ValueError(f"Parameter: name must be a string or None, but got {type(name).__name__}")
        self._name = (name or "").strip() or f"{_UNNAMED}{next(_serials)}"

    def _is_unnamed(self) -> bool:
        return self._name.startswith(_UNNAMED)

    @property
    def requires_grad(self) -> bool:
        """Whether `Cell.trainable_params` lists this Parameter."""
        return self._trainable

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        if _arguments.flag("Parameter", "requires_grad", value) != self._trainable:
            self._trainable = value
            _note_change()

    @property
    def data(self) -> Self:
        """The Parameter itself."""
        return self

    def value(self) -> Tensor:
        """The current value as a plain Tensor."""
        return _core.identity(self)

    def set_data(self, data: Tensor | float, slice_shape: bool = False) -> Self:
        """Takes a copy of `data`, cast to this Parameter's dtype; a number fills it.

        The shape must stay the same, unless `slice_shape` is set. One that is sharded takes its slice or the
        whole.
        """
        _arguments.of_type("Parameter.set_data", "data", data, Tensor, int, float)
        if not isinstance(data, Tensor):
            data = _core.constant(self.shape if self._part is None else self._part.whole, self.dtype, data)
        if self._part is not None and self._part.accepts(data.shape):
            data = self._part.take(self, data)
        reshaped = data.shape != self.shape
        if reshaped and not slice_shape:
            if data.size != 1 or self.size != 1:
                raise ValueError(
                    f"Parameter.set_data: {self.name!r} has shape {self.shape}, but the data has shape "
                    f"{data.shape}. Pass slice_shape=True to change the shape."
                )
            data, reshaped = _core.reshape(data, self.shape), False
        self._replace(_core.copy(_core.cast(_core.stop_gradient(data), self.dtype)))
        if reshaped:
            _note_change()
        return self

    def _hold(self, part: Part) -> None:
        global has_parts
        self._part, has_parts = part, True

    def _collect_by(self, collector: Collector | None, position: int = 0) -> None:
        global has_collectors
        self._collector, has_collectors = None if collector is None else (collector, position), True

    def set_param_ps(self, init_in_server: bool = False) -> None:
        """Moves it to a parameter server, which updates it.

        An initializer that has yet to run does so there.
        """
        from ascus._servers.remote import keep_on_a_server

        _arguments.flag("Parameter.set_param_ps", "init_in_server", init_in_server)
        keep_on_a_server(self)
        self.is_param_ps = True

    def add_pipeline_stage(self, stage: int) -> None:
        """Declares that a stage reads it. The planner sees that for itself, and sends it there."""
        _arguments.integer("Parameter.add_pipeline_stage", "stage", stage, at_least=0)

    def init_data(self, layout: Any = None, set_sliced: bool = False) -> Self:  # type: ignore[override]
        """Runs the initializer now rather than at the first read. A `layout` must be the one that it has."""
        if (layout is not None or set_sliced) and self._part is None:
            raise NotImplementedError(
                "Parameter.init_data: a Parameter is cut by compiling the network that it is in"
            )
        super().init_data()
        return self

    def register_hook(self, hook_fn: Callable[[Tensor], Tensor | None]) -> Any:
        """Has backward passes call `hook_fn(gradient)`; a result replaces the gradient. Returns a handle."""
        return super().register_hook(hook_fn)

    def clone(self, init: Init = "same") -> Parameter:
        """An independent Parameter with the same name and settings, and these values or those of `init`."""
        from ascus.initializer import initializer

        same = isinstance(init, str) and init == "same"
        is_made = not same and self.size > 0 and not hasattr(self._part, "give_clone")
        clone = Parameter(initializer(init, self.shape, self.dtype) if is_made else self)
        vars(clone).update(vars(self), _collector=None, _original_id=id(self))
        if hasattr(self._part, "give_clone"):
            self._part.give_clone(clone, init)
        return clone

    def copy(self) -> Parameter:
        """The same as `clone()`."""
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self.value()), vars(self)

    def __repr__(self) -> str:
        return (
            f"Parameter (name={self.name}, shape={self.shape}, dtype={self.dtype}, "
            f"requires_grad={self.requires_grad})"
        )

    __str__ = __repr__


def _restore(cls: type[Parameter], value: Tensor) -> Parameter:
    # A subclass's constructor may take other arguments.
    parameter = cls.__new__(cls)
    Parameter.__init__(parameter, value)
    return parameter


class ParameterTuple(tuple[Parameter, ...]):
    """A tuple of Parameters with distinct names. A Cell that has one as an attribute owns its members."""

    __slots__ = ()

    def __new__(cls, iterable: Iterable[Parameter]) -> Self:
        members = tuple(iterable)
        named: dict[str, Parameter] = {}
        for member in members:
            _arguments.of_type("ParameterTuple", "each member", member, Parameter)
            if named.setdefault(member.name, member) is not member:
                raise ValueError(
                    f"ParameterTuple: two Parameters are named {member.name!r}. Make their Cells attributes "
                    "of one Cell, or call update_parameters_name(prefix) on one of them."
                )
        return super().__new__(cls, members)

    def clone(self, prefix: str, init: Init = "same") -> ParameterTuple:
        """Clones each member, under the name `prefix.name`."""
        _arguments.of_type("ParameterTuple.clone", "prefix", prefix, str)
        clones = [member.clone(init) for member in self]
        for clone in clones:
            clone.name = f"{prefix}.{clone.name}"
        return ParameterTuple(clones)

    def __reduce__(self) -> tuple[Any, ...]:
        # Members may have been renamed alike since the check in `__new__`.
        return tuple.__new__, (type(self), tuple(self))
