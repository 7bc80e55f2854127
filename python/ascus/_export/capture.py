"""Tracing a network into the program that is exported or quantized."""

import contextlib
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ascus import _core, _parameter, _tree, ops
from ascus._compile._function import Compiled, Options
from ascus._compile._jit import _line_of
from ascus._compile._numbers import MUTABLE, TracedNumber, as_scalar
from ascus._size import Size
from ascus._tensor import Tensor
from ascus.nn._cell import Cell

T = TypeVar("T")
Network = Callable[..., Any]


def checked_inputs(caller: str, inputs: Sequence[Any]) -> tuple[Any, ...]:
    """The inputs, with a Dataset replaced by its first row's images, and arrays by tensors."""
    if len(inputs) == 1 and hasattr(inputs[0], "create_dict_iterator"):
        row: dict[str, Tensor] = next(iter(inputs[0].create_dict_iterator(num_epochs=1)), {})
        if "image" not in row:
            raise ValueError(
                f"{caller}: a Dataset stands for its column 'image', but this one has {list(row)}"
            )
        return (row["image"],)

    def checked(leaf: Any) -> Any:
        if isinstance(leaf, np.ndarray):
            return Tensor(leaf)
        if not isinstance(leaf, Tensor | int | float | str | None):
            raise ValueError(
                f"{caller}: inputs are tensors, numbers and tuples of them, but got {type(leaf).__name__}"
            )
        return as_scalar(leaf) if type(leaf) in MUTABLE else leaf

    return tuple(_tree.map_leaves(checked, tuple(inputs)))


def open_axes(net: Network, inputs: Sequence[Any]) -> list[set[int]]:
    """For each tensor among the inputs, the axes that it or the network's `set_inputs` leaves open."""
    declaration = getattr(net, "_declaration", None)
    tensors = _tree.tensors(inputs)
    declared = _tree.tensors(list(declaration.placeholders.values())) if declaration else tensors
    if len(declared) != len(tensors):
        raise ValueError(f"the network declares {len(declared)} tensor input(s), but got {len(tensors)}")
    if any(x.shape == (-2,) for x in tensors):
        raise NotImplementedError("an exported input needs a known rank; give None for each size that varies")
    return [
        {
            axis
            for axis, size in enumerate(x.shape)
            if size < 0 or like.shape == (-2,) or like.shape[axis : axis + 1] == (-1,)
        }
        for x, like in zip(tensors, declared, strict=True)
    ]


@contextlib.contextmanager
def evaluating(net: Network) -> Iterator[None]:
    """Has a Cell out of training mode for a while."""
    modes = [(cell, cell.training) for _, cell in net.cells_and_names()] if isinstance(net, Cell) else []
    if modes:
        modes[0][0].set_train(False)
    try:
        yield
    finally:
        # A Cell comes before its children, whose modes it sets too.
        for cell, was_training in modes:
            if cell.training != was_training:
                cell.set_train(was_training)


def with_program(
    net: Network, inputs: Sequence[Any], axes: Sequence[Collection[int]], use: Callable[[_core.Program], T]
) -> T:
    """Traces `net` with symbols for the sizes along `axes`, and returns what `use` makes of that.

    A trace needs an example of each size. One that is special, or too small for the network, shows as a
    ValueError, and then the next is tried.
    """
    failures: list[ValueError] = []
    for examples in _examples(_tree.tensors(inputs), axes):
        try:
            return use(_traced(net, inputs, examples, axes))
        except ValueError as failure:
            failures.append(failure)
    raise failures[0]


def _examples(tensors: Sequence[Tensor], axes: Sequence[Collection[int]]) -> Iterator[list[Tensor]]:
    pairs = list(zip(tensors, axes, strict=True))
    if all(x.shape[axis] > 1 for x, chosen in pairs for axis in chosen):
        yield [_core.value_of(x) for x in tensors]
    for attempt in range(len(_core.example_sizes(0)) if any(axes) else 0):
        yield [
            _resized(x, {axis: _core.example_sizes(axis)[attempt] for axis in chosen}) for x, chosen in pairs
        ]


def _resized(x: Tensor, sizes: Mapping[int, int]) -> Tensor:
    """Its elements are repeated, since they may decide other sizes."""
    if min(x.shape, default=1) < 1:
        # A selection from these should be neither empty nor whole, and integers may be indices.
        shape = [sizes.get(axis, size) for axis, size in enumerate(x.shape)]
        count = ops.arange(math.prod(shape)).reshape(shape)
        return (count % 7 - 2 if x.is_floating_point() else count % 2).astype(x.dtype)
    for axis, size in sizes.items():
        x = x.take(Tensor([index % x.shape[axis] for index in range(size)]), axis)
    return _core.value_of(x)


def _traced(
    net: Network, inputs: Sequence[Any], examples: Sequence[Tensor], axes: Sequence[Collection[int]]
) -> _core.Program:
    nesting: list[Any] = []

    def flat(*arguments: Tensor) -> list[Tensor]:
        results: list[Tensor] = []
        nesting[:] = [_nesting_of(net(*_tree.with_tensors(tuple(inputs), arguments)), results)]
        return results

    name = net.cls_name if isinstance(net, Cell) else getattr(net, "__name__", type(net).__name__)
    compiled = Compiled(name, _line_of(net.construct if isinstance(net, Cell) else net), Options())
    trace, fixed = compiled.trace_apart(flat, tuple(examples), [sorted(chosen) for chosen in axes])
    if True not in _tree.leaves(nesting):
        raise ValueError(f"{name} returns no tensor, so there is nothing to export")
    # A function has no list of the Parameters that it uses.
    found = net.get_parameters() if isinstance(net, Cell) else _parameter.living()
    parameters = [(x.name, x) for x in found]
    return _core.Program(trace.graph, parameters, nesting[0], fixed)


def _nesting_of(result: Any, found: list[Tensor]) -> Any:
    """The result as nested tuples, with True for each tensor or number. Those are added to `found`."""
    if (items := _tree.children(result)) is not None:
        return tuple(_nesting_of(item, found) for item in items)
    if result is None or isinstance(result, str):
        return result
    if isinstance(result, Size | TracedNumber):
        result = as_scalar(result)
    if not isinstance(result, Tensor | int | float):
        raise TypeError(
            f"an exported network returns tensors, numbers and tuples, but got {type(result).__name__}"
        )
    found.append(_core.value_of(result if isinstance(result, Tensor) else Tensor(result)))
    return True
