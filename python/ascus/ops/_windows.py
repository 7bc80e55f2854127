"""How windows slide: the settings and padding that convolutions and pools share, here and in `nn`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor


class Sliding(NamedTuple):
    """The engine's four arguments, each with one entry per spatial axis."""

    strides: Sequence[int]
    dilations: Sequence[int]
    pad_before: Sequence[int]
    pad_after: Sequence[int]

    def positions(self, op: str, spatial: Sequence[int], window: Sequence[int]) -> tuple[int, ...]:
        """How many windows fit along each axis."""
        axes = zip(spatial, window, *self, strict=True)
        counts = tuple((n + a + b - (k - 1) * gap - 1) // step + 1 for n, k, step, gap, a, b in axes)
        if min(counts) < 1:
            raise ValueError(
                f"{op}: a window {tuple(window)} with dilation {tuple(self.dilations)} does not fit in "
                f"{tuple(spatial)}, padding included"
            )
        return counts


def per_axis(op: str, name: str, value: Ints, rank: int, at_least: int = 1) -> tuple[int, ...]:
    """A setting for each of `rank` spatial axes, from one for all, one each, or (1, 1, one each)."""
    if type(value) is int and value >= at_least:
        return (value,) * rank
    if isinstance(value, (bool, float, str, type(None))):
        raise TypeError(f"{op}: {name} must be an int or a tuple of them, but got {type(value).__name__}")
    values = as_ints(value)
    if len(values) == rank + 2 and values[:2] == (1, 1):
        values = values[2:]
    if len(values) not in (1, rank) or min(values) < at_least:
        wanted = "a positive int" if at_least else "an int that is not negative"
        raise ValueError(f"{op}: {name} must be {wanted}, or {rank} of them, but got {value}")
    return values * (rank // len(values))


def height_and_width(op: str, name: str, size: Ints) -> tuple[int, ...]:
    """Two positive sizes, from a sequence or a vector."""
    if getattr(size, "ndim", 1) != 1 or len(sizes := as_ints(size)) != 2 or min(sizes) < 1:
        raise ValueError(f"{op}: {name} must be a height and a width, both positive, but got {size}")
    return sizes


def checked_padding(
    op: str, pad_mode: str, padding: Ints, rank: int
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The widths before and after each axis, from one for all, one each, or (top, bottom, left, right)."""
    mode = _arguments.of_type(op, "pad_mode", pad_mode, str).lower()
    _arguments.one_of(op, "pad_mode", mode, "same", "valid", "pad")
    widths = as_ints(padding)
    if len(widths) not in (1, rank, 2 * rank) or min(widths) < 0:
        raise ValueError(
            f"{op}: padding must be 1, {rank} or {2 * rank} widths, none negative, but got {padding}"
        )
    if mode != "pad" and any(widths):
        raise ValueError(f"{op}: padding {padding} needs pad_mode='pad', but the mode is {pad_mode!r}")
    if len(widths) == 2 * rank:
        return widths[::2], widths[1::2]
    return (widths * (rank // len(widths)),) * 2


def side_widths(op: str, pad_mode: str, padding: Ints, rank: int) -> tuple[int, ...]:
    """A width for each side, (top, bottom, left, right) or the like, from just that or one for all."""
    if isinstance(padding, Sequence) and not isinstance(padding, str) and len(padding) != 2 * rank:
        raise ValueError(f"{op}: padding must be an int or {2 * rank} of them, but got {padding}")
    sides = zip(*checked_padding(op, pad_mode, padding, rank), strict=True)
    return tuple(width for pair in sides for width in pair)


def sliding(
    op: str,
    x: Tensor,
    window: Sequence[int],
    stride: Ints,
    pad_mode: str,
    padding: Ints = 0,
    dilation: Ints = 1,
    ceil_mode: bool = False,
) -> Sliding:
    """How `window` slides over `x` [batch, channels, spatial...].

    "same" pads so that the result has ceil(size / stride) positions, with the odd element at the end.
    `ceil_mode` pads the end further, for a last window that would hang over it.
    """
    shape = checked_tensor(op, x).shape
    # Working it out takes longer than a small convolution. Symbolic sizes, lists and tensors are no keys.
    is_plain = (
        x._is_concrete()
        and {type(window), type(stride), type(pad_mode), type(padding), type(dilation)} <= _KEYS
    )
    return (_remembered if is_plain else _sliding)(
        op, shape, window, stride, pad_mode, padding, dilation, ceil_mode
    )


def _sliding(
    op: str,
    shape: Sequence[int],
    window: Sequence[int],
    stride: Ints,
    pad_mode: str,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
) -> Sliding:
    rank = len(window)
    if len(shape) != rank + 2:
        raise ValueError(
            f"{op}: expected [batch, channels] and {rank} spatial axes, but the shape is {shape}"
        )
    strides, dilations = per_axis(op, "stride", stride, rank), per_axis(op, "dilation", dilation, rank)
    before, after = map(list, checked_padding(op, pad_mode, padding, rank))
    for axis, (size, step) in enumerate(zip(shape[2:], strides, strict=True)):
        span = (window[axis] - 1) * dilations[axis] + 1
        if pad_mode.lower() == "same":
            total = max((size - 1) // step * step + span - size, 0)
            before[axis], after[axis] = total // 2, total - total // 2
        elif ceil_mode:
            room = before[axis] + size + after[axis] - span
            overhang = -room % step
            # A window must start before the padding at the end does.
            if room + overhang < before[axis] + size:
                after[axis] += overhang
    return Sliding(strides, dilations, tuple(before), tuple(after))


_KEYS = {int, str, tuple}
_remembered: Callable[..., Sliding] = lru_cache(1024)(_sliding)
