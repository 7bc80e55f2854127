"""`vmap`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._autodiff._ensemble import Ensemble
from ascus._compile import is_tracing, jit
from ascus._tensor import Tensor

Axes = Any  # An int or None, or tuples and lists of those, nested like the values that they are for.


def _check_axes(name: str, axes: Axes) -> None:
    for axis in _tree.leaves(axes):
        if axis is not None and (not isinstance(axis, int) or isinstance(axis, bool)):
            raise RuntimeError(f"vmap: {name} must hold only ints and None, but has a {type(axis).__name__}")


def _with_axes(name: str, function: Callable[[Any, int | None], Any], value: Any, axes: Axes) -> Any:
    """`value` with `function(leaf, its axis)` for each leaf. One axis may stand for a whole container."""
    if not isinstance(axes, tuple | list):
        return _tree.map_leaves(lambda leaf: function(leaf, axes), value)
    items = _tree.children(value)
    if items is None and len(axes) == 1:
        return _with_axes(name, function, value, axes[0])
    if items is None or len(items := list(items)) != len(axes):
        count = 1 if items is None else len(items)
        raise RuntimeError(f"vmap: {name} has {len(axes)} entries, but there are {count} values for them")
    return _tree.with_children(
        value, [_with_axes(name, function, *pair) for pair in zip(items, axes, strict=True)]
    )


def _checked_axis(name: str, axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise RuntimeError(f"vmap: the axis {axis} in {name} is out of range for a tensor of rank {rank}")
    return axis


def _batch_size(args: tuple[Any, ...], in_axes: Axes, cell_count: int | None) -> int:
    sizes: set[int] = set()

    def note(leaf: Any, axis: int | None) -> None:
        if axis is None:
            return
        if not isinstance(leaf, Tensor):
            raise RuntimeError(f"vmap: a {type(leaf).__name__} cannot be mapped; give it None in in_axes")
        sizes.add(leaf.shape[_checked_axis("in_axes", axis, leaf.ndim)])

    _with_axes("in_axes", note, args, in_axes)
    if cell_count is not None:
        if sizes - {cell_count}:
            raise ValueError(
                f"vmap: there are {cell_count} Cells, but the mapped axes have the sizes {sorted(sizes)}"
            )
        return cell_count
    if len(sizes) != 1:
        raise RuntimeError(
            f"vmap: the mapped axes must have one size, but have {sorted(sizes)}"
            if sizes
            else "vmap: in_axes must map at least one argument"
        )
    return sizes.pop()


def vmap(fn: Callable[..., Any], in_axes: Axes = 0, out_axes: Axes = 0) -> Callable[..., Any]:
    """A function that applies `fn` to each slice of its arguments along `in_axes`, all at once.

    The results are stacked along `out_axes`. An axis of None marks a value that is the same for every slice.
    If `fn` is a CellList of like Cells, each slice has its own.
    """
    _check_axes("in_axes", in_axes)
    _check_axes("out_axes", out_axes)
    _arguments.function("vmap", "fn", fn)
    from ascus.nn import CellList

    if not isinstance(fn, CellList):
        return _mapped(fn, in_axes, out_axes)

    def over_cells(*args: Any, **kwargs: Any) -> Any:
        cells = Ensemble(fn)
        mapped = _mapped(cells.of_slice, (0, in_axes), out_axes, len(cells))
        return cells.with_stacks(lambda stacks: mapped(stacks, args, **kwargs))

    return over_cells


def _mapped(
    fn: Callable[..., Any], in_axes: Axes, out_axes: Axes, cell_count: int | None = None
) -> Callable[..., Any]:
    compiled = jit(lambda *args, **kwargs: fn(*args, **kwargs), fullgraph=True)

    def run(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        mapper = _core.Mapper(_batch_size(args, in_axes, cell_count))
        entered: list[tuple[Tensor, int, Tensor, tuple[int, int]]] = []

        def enter(x: Any, axis: int | None) -> Any:
            if axis is None:
                return x
            item = mapper.item_of(_core.moveaxis(x, axis, 0))
            entered.append((x, axis, item, _core.stamp(item)))
            return item

        def leave(y: Any, axis: int | None) -> Any:
            if not isinstance(y, Tensor):
                return y
            if axis is None:
                if mapper.maps(y):
                    raise RuntimeError("vmap: out_axes is None for a result that differs from slice to slice")
                return y
            return _core.moveaxis(mapper.batch_of(y), 0, _checked_axis("out_axes", axis, y.ndim + 1))

        items = _with_axes("in_axes", enter, args, in_axes)
        try:
            result = mapper.run(lambda: _tree.map_tensors(_core.value_of, function(*items, **kwargs)))
        except RuntimeError:
            if not mapper.was_value_needed or is_tracing() or function is compiled:
                raise
        else:
            for batch, axis, item, stamp in entered:
                if _core.stamp(item) != stamp:
                    batch._write(_core.moveaxis(mapper.batch_of(item), 0, axis))
            return _with_axes("out_axes", leave, result, out_axes)
        # Only a graph can take another course for each slice.
        return run(compiled, args, kwargs)

    def mapped(*args: Any, **kwargs: Any) -> Any:
        return run(fn, args, kwargs)

    return mapped
