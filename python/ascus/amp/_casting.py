"""Chooses the precision of each part of a network."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ascus import _arguments, nn, ops
from ascus import dtype as dtypes
from ascus._compile._state import outdate_every_graph
from ascus._interposing import Handlers, interposed
from ascus.nn._precision import PRECISION, around_products, cast_floats

LEVELS = ("O0", "O1", "O2", "O3", "auto")


def get_white_list() -> list[type]:
    """A new list of the Cells and operators that level O1 runs in low precision."""
    return [
        nn.Conv1d,
        nn.Conv2d,
        nn.Conv3d,
        nn.Conv1dTranspose,
        nn.Conv2dTranspose,
        nn.Conv3dTranspose,
        nn.Dense,
        nn.LSTMCell,
        nn.RNNCell,
        nn.GRUCell,
        ops.Conv2D,
        ops.Conv3D,
        ops.Conv2DTranspose,
        ops.Conv3DTranspose,
        ops.Conv2DBackpropInput,
        ops.MatMul,
        ops.BatchMatMul,
        ops.PReLU,
        ops.ReLU,
        ops.Ger,
    ]


def get_black_list() -> list[type]:
    """A new list of the Cells that level O2 keeps in float32."""
    return [nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.LayerNorm]


def auto_mixed_precision(network: Any, amp_level: str = "O0", dtype: dtypes.Type = dtypes.float16) -> Any:
    """`network`, computing partly in `dtype` and returning float32. Its weights stay as they are stored.

    O1 lowers what `get_white_list` names, O2 all but what `get_black_list` names, and O3 everything.
    `"auto"` lowers every product and convolution, however it is written, and also takes a plain function.
    """
    owner = "auto_mixed_precision"
    if not isinstance(network, nn.Cell) and not (amp_level == "auto" and callable(network)):
        raise TypeError(
            f"{owner}: network must be a Cell, or at the level 'auto' a function, but got {network!r}"
        )
    _arguments.one_of(owner, "amp_level", amp_level, *LEVELS)
    _arguments.one_of(owner, "dtype", dtype, dtypes.float16, dtypes.bfloat16)
    if amp_level == "O0":
        return network
    if amp_level == "O1":
        return lower_only(network, get_white_list(), dtype)
    if amp_level != "auto":
        return lower_all_but(network, get_black_list() if amp_level == "O2" else [], dtype)
    if isinstance(network, nn.Cell):
        return _MixedPrecision(network, dtype, operators=None)
    outdate_every_graph()
    return functools.wraps(network)(interposed(PRECISION, _handlers(None, dtype))(network))


def custom_mixed_precision(
    network: nn.Cell,
    *,
    white_list: list[type] | None = None,
    black_list: list[type] | None = None,
    dtype: dtypes.Type = dtypes.float16,
) -> nn.Cell:
    """Like level O1 with your `white_list` of Cells and operators, or O2 with your `black_list` of Cells."""
    owner = "custom_mixed_precision"
    _arguments.of_type(owner, "network", network, nn.Cell)
    _arguments.one_of(owner, "dtype", dtype, dtypes.float16, dtypes.bfloat16)
    if white_list is not None and black_list is None:
        return lower_only(network, _classes("white_list", white_list, nn.Cell, ops.Primitive), dtype)
    if black_list is not None and white_list is None:
        return lower_all_but(network, _classes("black_list", black_list, nn.Cell), dtype)
    raise ValueError(f"{owner}: give exactly one of white_list and black_list")


def _classes(name: str, given: list[type], *bases: type) -> list[type]:
    for kind in _arguments.of_type("custom_mixed_precision", name, given, list):
        if not (isinstance(kind, type) and issubclass(kind, bases)):
            wanted = " or ".join(base.__name__ for base in bases)
            raise TypeError(f"custom_mixed_precision: {name} takes subclasses of {wanted}, not {kind!r}")
    return given


def lower_only(network: nn.Cell, kinds: Sequence[type], dtype: dtypes.Type) -> nn.Cell:
    """The Cells and operators of these kinds compute in `dtype`, and each returns float32."""
    for cell in _outermost(network, tuple(kinds)):
        _compute_in(cell, dtype, returning=dtypes.float32)
    return _MixedPrecision(network, dtype, tuple(kind for kind in kinds if issubclass(kind, ops.Primitive)))


def lower_all_but(network: nn.Cell, kinds: Sequence[type], dtype: dtypes.Type) -> nn.Cell:
    """As `lower_in_place`, but the outputs are float32."""
    return _MixedPrecision(lower_in_place(network, kinds, dtype), dtype, ())


def lower_in_place(network: nn.Cell, black_list: Sequence[type], dtype: dtypes.Type) -> nn.Cell:
    """`network`, all computing in `dtype` except the Cells of the listed kinds, which compute in float32."""
    network.to_float(dtype)
    for cell in _outermost(network, tuple(black_list)):
        _compute_in(cell, dtypes.float32, returning=None if cell is network else dtype)
    return network


def _outermost(cell: nn.Cell, kinds: tuple[type, ...]) -> Iterator[nn.Cell]:
    if isinstance(cell, kinds):
        yield cell
    else:
        for child in cell.cells():
            yield from _outermost(child, kinds)


def _cast_output(dtype: dtypes.Type, cell: nn.Cell, inputs: Any, output: Any) -> Any:
    return cast_floats(dtype, output)


def _compute_in(cell: nn.Cell, dtype: dtypes.Type, returning: dtypes.Type | None) -> None:
    cell.to_float(dtype)
    # A Cell may be converted twice: it can have two parents, or serve two Models.
    if (earlier := vars(cell).pop("_output_cast", None)) is not None:
        earlier.remove()
    if returning is not None:
        cell._output_cast = cell.register_forward_hook(functools.partial(_cast_output, returning))


def _call_lowered(dtype: dtypes.Type, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return cast_floats(dtypes.float32, function(*cast_floats(dtype, args), **cast_floats(dtype, kwargs)))


@functools.cache
def _handlers(operators: tuple[type, ...] | None, dtype: dtypes.Type) -> Handlers:
    """What lowers these operator classes; for None, every product."""
    lowered = functools.partial(_call_lowered, dtype)
    return (
        around_products(lowered) if operators is None else {(kind, "__call__"): lowered for kind in operators}
    )


class _MixedPrecision(nn.Cell):
    """Runs a network with some operators lowered, and returns float32. It shows the network's attributes."""

    def __init__(self, backbone: nn.Cell, dtype: dtypes.Type, operators: tuple[type, ...] | None) -> None:
        super().__init__(auto_prefix=False)
        self._backbone = backbone
        self._lowered = operators, dtype
        self.training = backbone.training
        # A method under `jit` may hold a graph from before.
        outdate_every_graph()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "bprop":
            raise AttributeError(name)
        return getattr(self._backbone, name)

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        with interposed(PRECISION, _handlers(*self._lowered)):
            return cast_floats(dtypes.float32, self._backbone(*args, **kwargs))
