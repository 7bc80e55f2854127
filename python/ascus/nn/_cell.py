"""The base class of layers, networks, losses and optimizers."""

from __future__ import annotations

import inspect
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, ValuesView
from types import MethodType
from typing import Any, Self, TypeVar

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile import JitConfig, is_tracing, note_change
from ascus._compile._dynamic import Declaration
from ascus._compile._function import Options
from ascus._compile._jit import compiled_cell
from ascus._compile._state import thread
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn._calling import body_of, call_cell
from ascus.nn._hooks import Hook, HookHandle
from ascus.nn._members import Members
from ascus.nn._placing import Placed
from ascus.ops._structure import mixed_precision_cast

T = TypeVar("T")

#: Attributes that say what a Cell is made of, which a traced call changes once and for good.
_BOOKKEEPING = (
    "_child_cells",
    "_names_checked",
    "_tuple_names",
    "_buffer_names",
    "_forward_pre_hooks",
    "_forward_hooks",
    "_backward_pre_hooks",
    "_backward_hooks",
)
#: Attributes that `_fingerprint` reads.
_FINGERPRINTED = ("training", "phase", "_added_flags", "_compute_dtype")
_FLOAT_FLAGS = {"fp16": dtypes.float16, "fp32": dtypes.float32, "bf16": dtypes.bfloat16}


class _ConstructorSignature:
    """Shows `inspect` a class's `__init__`. One that is inherited would lose to `Cell.__new__`."""

    def __get__(self, cell: Cell | None, kind: type[Cell]) -> inspect.Signature | None:
        if cell is not None or kind.__new__ is not Cell.__new__:
            return None
        return inspect.signature(MethodType(kind.__init__, kind))


class Cell(Placed):
    """A function with Parameters. Subclasses build their parts in `__init__` and define `construct`.

    Attributes that are Cells, Parameters or ParameterTuples are the Cell's members. With `auto_prefix`,
    attaching a child renames its Parameters to their paths from this Cell.
    """

    # Members are ordinary instance attributes, so reading one costs nothing extra, and the rest of a Cell's
    # state stays in these class-level defaults until it changes. Subclasses share this namespace, so private
    # names avoid the plain words that they would choose too.
    training = False
    requires_grad = False
    phase = "train"
    param_prefix = ""
    cell_type: str | None = None
    #: Asks that a `bprop` run as plain Python, so that it can be stepped through. Eagerly, it always does.
    bprop_debug = False
    _scope: str | None = None
    _auto_prefix = True
    _change_count = 0
    _names_checked = False
    _is_recomputed = False
    _is_dumped = False
    _is_optimizer = False
    _compiles_itself = False
    _jit_options: Options | None = None
    _declaration: Declaration | None = None
    jit_config_dict: Mapping[str, Any] = {}
    _compute_dtype: dtypes.Type | None = None
    _child_cells: Mapping[str, Cell] = {}
    _tuple_names: Mapping[str, tuple[str, ...]] = {}
    _added_flags: Mapping[str, Any] = {}
    _forward_pre_hooks: tuple[Hook, ...] = ()
    _forward_hooks: tuple[Hook, ...] = ()
    _backward_pre_hooks: tuple[Hook, ...] = ()
    _backward_hooks: tuple[Hook, ...] = ()

    __signature__ = _ConstructorSignature()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        cell = super().__new__(cls)
        if thread.attempt is not None:
            thread.attempt.new_cells[id(cell)] = cell
        return cell

    def __init__(self, auto_prefix: bool = True, flags: dict[str, Any] | None = None) -> None:
        self._auto_prefix = auto_prefix
        if flags:
            self.add_flags(**flags)

    # Calling

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        """The computation. Call the Cell rather than this method, so that modes and hooks apply."""
        raise AttributeError(f"{self.cls_name} does not define construct")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call_cell(self, args, kwargs)

    def set_inputs(self, *inputs: Any, **kwargs: Any) -> None:
        """Declares the arguments of `construct`, by position or by name. A size of None may be any."""
        if inputs and kwargs:
            raise ValueError(
                f"{self.cls_name}.set_inputs: give the inputs by position or by name, but not both"
            )
        declaration = Declaration(f"{self.cls_name}.set_inputs", self.construct, inputs, kwargs)
        vars(self).update(_declaration=declaration, _compiled=None)

    def get_inputs(self) -> tuple[Any, ...] | None:
        """The placeholders given to `set_inputs`."""
        return None if self._declaration is None else tuple(self._declaration.placeholders.values())

    def set_jit_config(self, jit_config: JitConfig) -> None:
        """Sets how this Cell is compiled."""
        _arguments.of_type(self.cls_name, "jit_config", jit_config, JitConfig)
        vars(self).update(jit_config_dict=jit_config.jit_config_dict, _compiled=None)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Traces the graph for such arguments, and runs nothing."""
        compiled_cell(self).prepare(body_of(self), args, kwargs)

    def compile_and_run(self, *args: Any, **kwargs: Any) -> Any:
        """Calls this Cell compiled, whatever the mode."""
        return compiled_cell(self)(body_of(self), args, kwargs)

    def get_func_graph_proto(self) -> bytes:
        """The graphs compiled for this Cell, as readable text."""
        kept = compiled_cell(self).cache.variants.values()
        return "".join(str(trace.graph) for variants in kept for trace in variants.traces).encode()

    def recompute(self, **kwargs: bool) -> None:
        """Makes gradients compute this Cell's activations again, rather than keep them.

        `mp_comm_recompute` and `parallel_optimizer_comm_recompute` concern only communication.
        """
        for name, value in kwargs.items():
            _arguments.one_of(
                "Cell.recompute", "an option", name, "mp_comm_recompute", "parallel_optimizer_comm_recompute"
            )
            _arguments.flag("Cell.recompute", name, value)
        vars(self)["_is_recomputed"] = True
        self._note_change()

    def offload(self, backward_prefetch: str | int = "Auto") -> None:
        """Keeps this Cell's activations in host memory until the backward pass. On the CPU they are there."""
        if isinstance(backward_prefetch, str):
            _arguments.one_of(
                "Cell.offload", "backward_prefetch, if not a number,", backward_prefetch, "Auto"
            )
        else:
            _arguments.integer("Cell.offload", "backward_prefetch", backward_prefetch, at_least=1)

    def run_construct(self, cast_inputs: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """`construct` with this Cell's hooks, given a tuple and a dict of arguments. It compiles nothing."""
        return body_of(self)(*cast_inputs, **kwargs)

    def cast_inputs(self, inputs: Sequence[Any], dst_type: dtypes.Type) -> tuple[Any, ...]:
        """`inputs`, with their floating tensors in `dst_type`."""
        return tuple(mixed_precision_cast(dst_type, tuple(inputs)))

    def _cast(self, value: T) -> T:
        """A layer's own weights, in the dtype that `to_float` chose."""
        return value if self._compute_dtype is None else mixed_precision_cast(self._compute_dtype, value)

    def _fingerprint(self) -> Hashable:
        """What a graph that ran this Cell depends on, children aside."""
        trainable = tuple(parameter.requires_grad for _, parameter in self._own_parameters())
        return (
            self._change_count,
            self.training,
            self.phase,
            self._added_flags,
            self._compute_dtype,
            trainable,
        )

    def _note_change(self) -> None:
        vars(self)["_change_count"] = self._change_count + 1
        note_change()

    # Members

    def __setattr__(self, name: str, value: Any) -> None:
        old = vars(self).get(name)
        if isinstance(old, Parameter) and _is_written(name, old, value):
            old._write(value if isinstance(value, Tensor) else _core.full((), old.dtype, value))
        elif isinstance(old, Cell) and not (value is None or isinstance(value, Cell)):
            raise TypeError(f"{name!r} is a Cell, and cannot become a {type(value).__name__}")
        elif isinstance(value, _MEMBERS) or isinstance(old, _MEMBERS):
            self._name_member(name, value)
            self._attach_member(name, value)
        else:
            if name in _FINGERPRINTED and value != getattr(self, name):
                note_change()
            if thread.attempt is not None and name not in _BOOKKEEPING:
                thread.attempt.before_assignment(self, name)
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        was_member = isinstance(vars(self).get(name), _MEMBERS)
        object.__delattr__(self, name)
        if was_member:
            self._members_changed()

    def _name_member(self, name: str, member: object) -> None:
        if isinstance(member, Parameter) and member._is_unnamed():
            member.name = name
        elif isinstance(member, Cell) and self._auto_prefix:
            member.update_parameters_name(f"{name}.")
        elif isinstance(member, ParameterTuple):
            taken = {parameter.name for _, parameter in self._own_parameters()}
            free = (f"Parameter${n}" for n in range(1, len(taken) + len(member) + 1))
            fresh = (candidate for candidate in free if candidate not in taken)
            for parameter in member:
                if parameter._is_unnamed():
                    parameter.name = next(fresh)

    def _attach_member(self, name: str, member: object) -> None:
        attributes = vars(self)
        if name in attributes and not isinstance(attributes[name], _MEMBERS):
            # Members are listed in the order in which they became members.
            del attributes[name]
        if isinstance(member, ParameterTuple):
            # The names that they have now are their paths from now on.
            self._tuple_names = {**self._tuple_names, name: tuple(parameter.name for parameter in member)}
        object.__setattr__(self, name, member)
        self._members_changed()

    def _members_changed(self) -> None:
        self._child_cells = {name: value for name, value in vars(self).items() if isinstance(value, Cell)}
        self._note_change()

    def _own_parameters(self) -> Iterator[tuple[str, Parameter]]:
        for name, value in tuple(vars(self).items()):
            if isinstance(value, Parameter):
                yield name, value
            elif isinstance(value, ParameterTuple):
                yield from zip(self._tuple_names[name], value, strict=True)

    @property
    def _cells(self) -> Members[Cell]:
        return Members(self, Cell)

    @property
    def _params(self) -> Members[Parameter]:
        return Members(self, Parameter)

    def _check_new_member(self, name: str, member: object, kind: type) -> None:
        owner = self.cls_name
        _arguments.of_type(owner, "a member's name", name, str)
        _arguments.of_type(owner, f"member {name!r}", member, kind, type(None))
        if not name or "." in name:
            raise KeyError(f"{owner}: a member's name cannot be empty or contain '.', but got {name!r}")
        if not isinstance(getattr(self, name, None), kind | None):
            raise KeyError(f"{owner}: {name!r} is already an attribute of another kind")

    def insert_child_to_cell(self, child_name: str, child_cell: Cell | None) -> None:
        """Attaches a child, and leaves its Parameters their names."""
        self._check_new_member(child_name, child_cell, Cell)
        self._attach_member(child_name, child_cell)

    def insert_param_to_cell(
        self, param_name: str, param: Parameter | None, check_name_contain_dot: bool = True
    ) -> None:
        """Attaches a Parameter."""
        undotted = param_name if check_name_contain_dot else param_name.replace(".", "_")
        self._check_new_member(undotted, param, Parameter)
        self._name_member(param_name, param)
        self._attach_member(param_name, param)

    # Traversal

    def name_cells(self) -> OrderedDict[str, Cell]:
        """The children by attribute name; one that has several names appears under the first."""
        first = {id(child): name for name, child in reversed(list(self._child_cells.items()))}
        return OrderedDict(item for item in self._child_cells.items() if first[id(item[1])] == item[0])

    def cells(self) -> ValuesView[Cell]:
        """The children."""
        return self.name_cells().values()

    def cells_and_names(
        self, cells: set[Cell] | None = None, name_prefix: str = ""
    ) -> Iterator[tuple[str, Cell]]:
        """This Cell and all below it, each once, with their paths. Those in `cells` are left out."""
        seen = {id(cell) for cell in cells or ()}
        pending = [(name_prefix, self)]
        while pending:
            path, cell = pending.pop()
            if id(cell) not in seen:
                seen.add(id(cell))
                yield path, cell
                pending += [(_join(path, name), child) for name, child in cell._child_cells.items()][::-1]

    def parameters_and_names(
        self, name_prefix: str = "", expand: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each Parameter once, with its path; with `expand`, those of the Cells below too."""
        seen = set()
        for path, cell in self.cells_and_names(name_prefix=name_prefix) if expand else [(name_prefix, self)]:
            for name, parameter in cell._own_parameters():
                if id(parameter) not in seen:
                    seen.add(id(parameter))
                    yield _join(path, name), parameter

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        """Each Parameter once; with `expand`, those of the Cells below too."""
        return (parameter for _, parameter in self.parameters_and_names(expand=expand))

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The Parameters that require gradients."""
        return [parameter for parameter in self.get_parameters(recurse) if parameter.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The Parameters that do not require gradients."""
        return [parameter for parameter in self.get_parameters(recurse) if not parameter.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        """The Parameters by their `name`."""
        return OrderedDict((parameter.name, parameter) for parameter in self.get_parameters(recurse))

    def parameters_broadcast_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        """`parameters_dict` without those that are `layerwise_parallel`, of which each rank has its own."""
        return OrderedDict(
            item for item in self.parameters_dict(recurse).items() if not item[1].layerwise_parallel
        )

    def init_parameters_data(self, auto_parallel_mode: bool = False) -> dict[Parameter, Parameter]:
        """Runs every pending initializer. Each Parameter maps to its filled form, which is itself."""
        return {parameter: parameter.init_data() for parameter in self.get_parameters()}

    def apply(self, fn: Callable[[Cell], object]) -> Self:
        """Calls `fn` on every Cell below this one and then on this one, children before parents."""
        for child in self.cells():
            child.apply(fn)
        fn(self)
        return self

    # Names

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        """Renames each Parameter to `prefix` followed by its path."""
        _arguments.of_type(self.cls_name, "prefix", prefix, str)
        for path, parameter in self.parameters_and_names(expand=recurse):
            parameter.name = prefix + path

    def update_cell_prefix(self) -> None:
        """Sets `param_prefix` of each Cell below this one to its path."""
        for path, cell in self.cells_and_names():
            cell.param_prefix = path

    def update_cell_type(self, cell_type: str) -> None:
        """Sets the label `cell_type`, by which tools can recognise this Cell."""
        self.cell_type = cell_type

    def generate_scope(self) -> None:
        """Gives each Cell below this one a scope such as "Default/body-SequentialCell/0-Dense"."""
        for name, child in self.name_cells().items():
            child._scope = f"{self._scope or 'Default'}/{name}-{child.cls_name}"
            child.generate_scope()

    def get_scope(self) -> str | None:
        """The scope that `generate_scope` gave this Cell."""
        return self._scope

    def _repeated_name(self) -> str | None:
        names = set()
        for parameter in self.get_parameters():
            if parameter.name in names:
                return parameter.name
            names.add(parameter.name)
        return None

    def check_names(self) -> None:
        """Raises ValueError if two Parameters have the same name."""
        if name := self._repeated_name():
            raise ValueError(f"{self.cls_name}: two Parameters are named {name!r}")

    def check_names_and_refresh_name(self) -> None:
        """Renames all Parameters to their paths if two have the same name. The first call does this."""
        if self._repeated_name():
            self.update_parameters_name()
        self._names_checked = True

    # Flags

    def add_flags(self, **flags: Any) -> Self:
        """Sets attributes that `get_flags` reports. `fp16`, `bf16` and `fp32` act as `to_float` does."""
        self._added_flags = {**self._added_flags, **flags}
        for name, value in flags.items():
            setattr(self, name, value)
        if flags.keys() & _FLOAT_FLAGS:
            chosen = [
                name
                for name in (*flags, *self._added_flags)
                if name in _FLOAT_FLAGS and self._added_flags[name]
            ]
            self._compute_dtype = _FLOAT_FLAGS[chosen[0]] if chosen else None
        return self

    def add_flags_recursive(self, **flags: Any) -> Self:
        """`add_flags` on this Cell and all below it."""
        for _, cell in self.cells_and_names():
            cell.add_flags(**flags)
        return self

    def get_flags(self) -> dict[str, Any]:
        """The flags that have been set on this Cell."""
        return dict(self._added_flags)

    def set_train(self, mode: bool = True) -> Self:
        """Switches this Cell and all below it to training or to inference, which is how Cells start."""
        self.phase = "train" if mode else "predict"
        # Training loops call this at every step, so it touches only the Cells that need it.
        for _, cell in self.cells_and_names():
            if cell.training != mode:
                cell.add_flags(training=mode)
        return self

    def set_broadcast_flag(self, mode: bool = True) -> Self:
        """Sets the flag `broadcast_flag` on this Cell and all below it."""
        return self.add_flags_recursive(broadcast_flag=mode)

    def set_boost(self, boost_type: str) -> Self:
        """With "less_bn", leaves each residual block one BatchNorm2d. See `boost.LessBN`."""
        from ascus.boost._fewer_norms import bypass_inner_norms

        _arguments.one_of("set_boost", "boost_type", boost_type, "less_bn")
        bypass_inner_norms(self)
        return self.add_flags(less_bn=True)

    def set_grad(self, requires_grad: bool = True) -> Self:
        """Makes an eager call keep its forward pass for a gradient that follows it."""
        self.requires_grad = requires_grad
        return self

    def to_float(self, dst_type: dtypes.Type) -> Self:
        """Makes this Cell and all below it compute in `dst_type`. Stored weights keep their dtype."""
        _arguments.one_of("to_float", "dst_type", dst_type, *_FLOAT_FLAGS.values())
        return self.add_flags_recursive(**{flag: dtype == dst_type for flag, dtype in _FLOAT_FLAGS.items()})

    # Hooks

    def _set_hooks(self, kind: str, hooks: tuple[Hook, ...]) -> None:
        setattr(self, kind, hooks)
        self._note_change()

    def _append_hook(self, kind: str, hook: Hook) -> HookHandle:
        self._set_hooks(kind, (*getattr(self, kind), hook))
        return HookHandle(self, kind, hook)

    def register_forward_pre_hook(self, hook_fn: Callable[..., Any], with_kwargs: bool = False) -> HookHandle:
        """Calls `hook_fn(cell, args[, kwargs])` before `construct`. A result replaces the arguments."""
        return self._append_hook("_forward_pre_hooks", Hook(hook_fn, with_kwargs))

    def register_forward_hook(self, hook_fn: Callable[..., Any], with_kwargs: bool = False) -> HookHandle:
        """Calls `hook_fn(cell, args[, kwargs], output)` after `construct`. A result replaces the output."""
        return self._append_hook("_forward_hooks", Hook(hook_fn, with_kwargs))

    def register_backward_pre_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """Calls `hook_fn(cell, grad_output)` before the backward pass. A result replaces `grad_output`."""
        return self._append_hook("_backward_pre_hooks", Hook(hook_fn))

    def register_backward_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        """Calls `hook_fn(cell, grad_input, grad_output)` after it. A result replaces `grad_input`."""
        return self._append_hook("_backward_hooks", Hook(hook_fn))

    # Printing and copying

    @property
    def cls_name(self) -> str:
        """The name of the Cell's class."""
        return type(self).__name__

    def extend_repr(self) -> str:
        """The settings that `repr` shows. Subclasses override it."""
        return ""

    def _show_settings(self, *names: str) -> str:
        return ", ".join(f"{name}={getattr(self, name)}" for name in names)

    def __repr__(self) -> str:
        settings = self.extend_repr()
        if not self._child_cells:
            return f"{self.cls_name}({settings})"
        lines = [settings] if settings else []
        lines += [f"({name}): {child!r}" for name, child in self._child_cells.items()]
        return "\n".join([f"{self.cls_name}(", *lines]).replace("\n", "\n  ") + "\n)"

    def __bool__(self) -> bool:
        # Even an empty container is true.
        return True

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_compiled")}


_MEMBERS = (Cell, Parameter, ParameterTuple)


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _is_written(name: str, parameter: Parameter, value: object) -> bool:
    """Whether assigning `value` to a Parameter attribute writes into it, rather than replacing it."""
    if value is None:
        return False
    if isinstance(value, Tensor):
        return not isinstance(value, Parameter) or is_tracing()
    if isinstance(value, int | float) and parameter.ndim == 0 and is_tracing():
        return True
    raise TypeError(f"{name!r} is a Parameter: assign it a Tensor, not a {type(value).__name__}")
