"""`jit`, and the decorators and settings that go with it."""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ascus import _arguments, _core
from ascus._compile import _state
from ascus._compile._dynamic import Declaration
from ascus._compile._function import Compiled, Options
from ascus._compile._signals import user_frame
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.nn import Cell

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = ("disable_format_transform", "exec_order", "ge_options", "infer_boost")
#: What `jit` and `ms_function` took in earlier releases.
_OLD_OPTIONS = ("fn", "mode", "input_signature", "hash_args", "jit_config", "compile_once")
_serials = itertools.count()


def _line_of(function: Any) -> tuple[str, int]:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    if (code := getattr(function, "__code__", None)) is not None:
        return code.co_filename, code.co_firstlineno
    frame = user_frame()
    return frame.f_code.co_filename, frame.f_lineno


def compiled_cell(cell: Cell) -> Compiled:
    """The graphs of calls to `cell`."""
    compiled: Compiled | None = vars(cell).get("_compiled")
    if compiled is None:
        options = cell._jit_options or Options(
            fullgraph=cell.jit_config_dict.get("jit_syntax_level") == "STRICT"
        )
        compiled = Compiled(cell.cls_name, _line_of(cell.construct), options)
        compiled.declaration = cell._declaration
        vars(cell)["_compiled"] = compiled
    return compiled


class _ForCell(Compiled):
    """The graphs of a function for one Cell as its first argument. The Cell owns them."""

    def __init__(self, shared: Compiled) -> None:
        super().__init__(shared.name, shared._line, shared._options)
        self.shared = weakref.ref(shared)


def _give_graphs(cell: Cell, attribute: str, shared: Compiled) -> Compiled:
    """It drops those of functions that are gone, so that a Cell does not gather them."""
    own = vars(cell)
    for name, graphs in own.copy().items():
        if type(graphs) is _ForCell and graphs.shared() is None:
            own.pop(name, None)
    compiled: Compiled = own.setdefault(attribute, _ForCell(shared))
    return compiled


def _compiling(function: Callable[..., Any], options: Options, input_signature: Any) -> Callable[..., Any]:
    name = getattr(function, "__qualname__", type(function).__name__)
    shared = Compiled(name, _line_of(function), options)
    # Not by its id, which a later function may get while the Cell still has these graphs.
    attribute = f"_compiled {name} {next(_serials)}"
    is_construct = getattr(function, "__name__", None) == "construct"

    def tracing(*args: Any, **kwargs: Any) -> Any:
        if args and _state.is_cell(args[0]) and _state.thread.attempt is not None:
            _state.thread.attempt.cells[id(args[0])] = args[0]
        return function(*args, **kwargs)

    tracing.__wrapped__ = function  # type: ignore[attr-defined]

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        thread = _state.thread
        if thread.attempt is not None or thread.compiles_nothing:
            return tracing(*args, **kwargs)
        if not args or type(cell := args[0]) is Tensor or not _state.is_cell(cell):
            shared.declaration = declared.get("_declaration")
            return shared(tracing, args, kwargs)
        # A method's graphs belong to its Cell, and go when it does.
        compiled = vars(cell).get(attribute) or _give_graphs(cell, attribute, shared)
        compiled.declaration = declared.get("_declaration")
        if cell._declaration is not None and is_construct:
            compiled.declaration = cell._declaration.for_method()
        return compiled(tracing, args, kwargs)

    declared = vars(wrapper)
    declared["_is_jit"] = True
    is_bound = isinstance(function, MethodType)
    if is_bound and "_declaration" in declared:
        declared["_declaration"] = declared["_declaration"].for_bound_method()
    if input_signature is not None:
        placeholders = input_signature if isinstance(input_signature, tuple | list) else (input_signature,)
        code = getattr(function, "__code__", None)
        takes_self = code is not None and code.co_varnames[:1] == ("self",) and not is_bound
        declared["_declaration"] = Declaration(
            "jit", function, (None, *placeholders) if takes_self else placeholders, {}
        )
    return wrapper


@overload
def jit(function: F, **settings: Any) -> F: ...
@overload
def jit(function: None = None, **settings: Any) -> Callable[[F], F]: ...
def jit(
    function: Any = None,
    *,
    capture_mode: str = "ast",
    jit_level: str = "O0",
    dynamic: int = 0,
    fullgraph: bool = False,
    backend: str = "",
    **options: Any,
) -> Any:
    """Compiles a function, a method or a Cell: it gives the same results, sooner.

    With `dynamic=1`, sizes that are seen to change share one graph. Code that cannot be a graph runs eagerly
    with a warning or, with `fullgraph`, raises. Every capture mode, level and back end gets the same
    compiler, which always fuses.
    """
    _arguments.one_of("jit", "capture_mode", capture_mode, "ast", "bytecode", "trace")
    _arguments.one_of("jit", "jit_level", jit_level, "O0", "O1")
    _arguments.one_of("jit", "dynamic", dynamic, 0, 1)
    _arguments.one_of("jit", "backend", backend, "", "ms_backend", "GE")
    for option in options:
        _arguments.one_of("jit", "an option", option, *_OPTIONS, *_OLD_OPTIONS)
    chosen = Options(_arguments.flag("jit", "fullgraph", fullgraph), dynamic == 1)

    def decorate(target: Any) -> Any:
        if options.get("input_signature") is not None and (
            _state.is_cell_class(target) or _state.is_cell(target)
        ):
            raise TypeError("jit: input_signature is for a function or a method. A Cell has set_inputs.")
        if _state.is_cell_class(target):
            target._jit_options = chosen
            return target
        if _state.is_cell(target):
            vars(target).update(_jit_options=chosen, _compiled=None)
            return target
        if not callable(target):
            raise TypeError(f"jit: takes a function, a method or a Cell, but got {type(target).__name__}")
        return _compiling(target, chosen, options.get("input_signature"))

    function = options.get("fn", function)
    return decorate if function is None else decorate(function)


class JitConfig:
    """For `Cell.set_jit_config`. `jit_syntax_level="STRICT"` acts as `fullgraph`; the rest only advise."""

    def __init__(
        self,
        jit_level: str = "",
        exc_mode: str = "auto",
        jit_syntax_level: str = "",
        debug_level: str = "RELEASE",
        infer_boost: str = "off",
        **kwargs: Any,
    ) -> None:
        self.jit_config_dict = {
            **kwargs,
            "jit_level": _arguments.one_of("JitConfig", "jit_level", jit_level, "", "O0", "O1", "O2"),
            "exc_mode": _arguments.one_of("JitConfig", "exc_mode", exc_mode, "auto", "sink", "no_sink"),
            "jit_syntax_level": _arguments.one_of(
                "JitConfig", "jit_syntax_level", jit_syntax_level, "", "STRICT", "COMPATIBLE", "LAX"
            ),
            "debug_level": _arguments.one_of("JitConfig", "debug_level", debug_level, "RELEASE", "DEBUG"),
            "infer_boost": _arguments.one_of("JitConfig", "infer_boost", infer_boost, "on", "off"),
        }


def jit_class(cls: type) -> type:
    """Returns the class: compiled code can use any, so none needs marking."""
    if not isinstance(cls, type) or _state.is_cell_class(cls):
        raise TypeError(f"jit_class: decorates a class that is not a Cell, but got {cls!r}")
    return cls


def lazy_inline(fn: Any = None, attrs: Any = None, policy: str | None = None) -> Any:
    """Returns the function: sharing a subgraph between like Cells would save only milliseconds here."""
    _arguments.one_of("lazy_inline", "policy", policy, None, "front")
    return (lambda function: function) if fn is None else fn


def no_inline(fn: Any = None) -> Any:
    """Returns the function, as `lazy_inline` does."""
    return lazy_inline(fn)


def constexpr(
    fn: Any = None,
    get_instance: bool = True,
    name: str | None = None,
    reuse_result: bool = True,
    check: bool = True,
) -> Any:
    """Decorates a function of constants, which then runs eagerly even while its caller is being compiled.

    Without `get_instance` the result is a class, whose instances are that function.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        if not callable(function):
            raise TypeError(f"constexpr: expected a function, but got {type(function).__name__}")

        @functools.wraps(function)
        def evaluate(*args: Any, **kwargs: Any) -> Any:
            from ascus import _tree

            # Reading them is also what tells a trace that Parameters are among its inputs.
            if not _state.is_tracing() or not all(x._is_concrete() for x in _tree.tensors((args, kwargs))):
                return function(*args, **kwargs)
            return _core.suspended(lambda: _state.call_with({"attempt": None}, function, *args, **kwargs))

        if get_instance:
            return evaluate
        return type(
            name or function.__name__, (), {"__call__": staticmethod(evaluate), "__doc__": function.__doc__}
        )

    return decorate if fn is None else decorate(fn)
