"""Functions that put a border round a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_ints, checked_tensor
from ascus.ops._guards import integers, of_rank_at_least
from ascus.ops._primitive import Primitive

__all__ = ["MirrorPad", "Pad", "PadV3", "Padding", "mirror_pad", "pad", "padding"]


def _border(x: Tensor, axis: int, width: int, at_end: bool, mode: str) -> Tensor:
    """The part of `x` that continues it by `width` beyond one end."""
    size = x.shape[axis]
    if mode == "replicate":
        edge = _core.narrow(x, axis, size - 1 if at_end else 0, 1)
        return _core.broadcast_to(edge, (*x.shape[:axis], width, *x.shape[axis + 1 :]))
    if mode == "circular":
        return _core.narrow(x, axis, 0 if at_end else size - width, width)
    skipped = int(mode == "reflect")
    return _core.flip(_core.narrow(x, axis, size - width - skipped if at_end else skipped, width), (axis,))


def _continued(op: str, x: Tensor, before: Sequence[int], after: Sequence[int], mode: str) -> Tensor:
    result = x
    for axis, (start, end) in enumerate(zip(before, after, strict=True)):
        if start == end == 0:
            continue
        size = x.shape[axis]
        if size == 0 or (mode != "replicate" and max(start, end) > size - (mode == "reflect")):
            raise ValueError(f"{op}: an axis of size {size} is too short for {mode!r} by {start} and {end}")
        parts = [_border(result, axis, start, False, mode), result, _border(result, axis, end, True, mode)]
        result = _core.concatenate(parts, axis)
    return _core.copy(x) if result is x else result


def _cropped(op: str, x: Tensor, before: Sequence[int], after: Sequence[int]) -> Tensor:
    """Without what the negative widths take off."""
    for axis, widths in enumerate(zip(before, after, strict=True)):
        start, end = (max(-width, 0) for width in widths)
        if start + end > x.shape[axis]:
            raise ValueError(f"{op}: cannot crop {start} and {end} off an axis of size {x.shape[axis]}")
        if start or end:
            x = _core.narrow(x, axis, start, x.shape[axis] - start - end)
    return x


def padded(
    op: str, x: Tensor, before: Sequence[int], after: Sequence[int], mode: str, value: Operand | None = None
) -> Tensor:
    """With two widths for every axis, the first axis first. The modes are those of `pad`, and "symmetric"."""
    starts, ends = ([max(width, 0) for width in widths] for widths in (before, after))
    if mode == "circular":
        return _continued(op, _cropped(op, x, before, after), starts, ends, mode)
    if mode != "constant":
        return _cropped(op, _continued(op, x, starts, ends, mode), before, after)
    x = _cropped(op, x, before, after)
    if not isinstance(value, Tensor):
        return _core.pad(x, starts, ends, value or 0)
    if value.size != 1:
        raise ValueError(f"{op}: the value must be one element, but has shape {value.shape}")
    shape = [sum(lengths) for lengths in zip(starts, x.shape, ends, strict=True)]
    ground = _core.broadcast_to(_core.cast(_core.reshape(value, ()), x.dtype), shape)
    return _core.update_slice(ground, starts, x.shape, [1] * x.ndim, x)


def _padded_from_last(
    op: str, x: Tensor, widths: tuple[int, ...], mode: str, value: Operand | None
) -> Tensor:
    if len(widths) > 2 * checked_tensor(op, x).ndim or len(widths) % 2:
        raise ValueError(
            f"{op}: expected two widths for each of the last axes of {x.shape}, but got {widths}"
        )
    if mode != "constant" and (isinstance(value, Tensor) or value):
        raise ValueError(f"{op}: the mode {mode!r} takes no value, but got {value}")
    widths += (0,) * (2 * x.ndim - len(widths))
    return padded(op, x, widths[-2::-2], widths[::-2], mode, value)


def pad(input_x: Tensor, padding: Ints, mode: str = "constant", value: Operand | None = None) -> Tensor:
    """A border round the last axes. `padding` has two widths for each, last axis first; negatives crop.

    The mode is "constant" (`value`, or zero), "reflect", "replicate" or "circular".
    """
    _arguments.one_of("pad", "mode", mode, "constant", "reflect", "replicate", "circular")
    widths = as_ints(_arguments.of_type("pad", "padding", padding, tuple, list, Tensor))
    return _padded_from_last("pad", input_x, widths, mode, value)


def _mirror_mode(op: str, mode: str) -> str:
    return _arguments.one_of(op, "mode", _arguments.of_type(op, "mode", mode, str), "REFLECT", "SYMMETRIC")


def mirror_pad(input_x: Tensor, paddings: Tensor, mode: str) -> Tensor:
    """A border of mirror images, with a row of two widths for every axis. "SYMMETRIC" repeats the edge."""
    op = "mirror_pad"
    if integers(op, "paddings", paddings).shape != (checked_tensor(op, input_x).ndim, 2):
        raise ValueError(f"{op}: paddings must have shape ({input_x.ndim}, 2), but has {paddings.shape}")
    widths = as_ints(_core.reshape(paddings, (paddings.size,)))
    if min(widths, default=0) < 0:
        raise ValueError(f"{op}: the widths cannot be negative, but got {widths}")
    return padded(op, input_x, widths[::2], widths[1::2], _mirror_mode(op, mode).lower())


def padding(x: Tensor, pad_dim_size: int = 8) -> Tensor:
    """The last axis, of size one, extended with zeros to `pad_dim_size`."""
    _arguments.integer("padding", "pad_dim_size", pad_dim_size, at_least=1)
    if of_rank_at_least("padding", "x", x, 2).shape[-1] != 1:
        raise ValueError(f"padding: the last axis must have size 1, but the shape is {x.shape}")
    return pad(x, (0, pad_dim_size - 1))


class Pad(Primitive):
    """Pads with zeros. `paddings` has a (before, after) pair for every axis, the first axis first."""

    def __init__(self, paddings: Sequence[tuple[int, int]]) -> None:
        for pair in _arguments.of_type("Pad", "paddings", paddings, tuple):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ValueError(f"Pad: expected a (before, after) pair for each axis, but got {paddings}")
        super().__init__("Pad", paddings=paddings)

    def __call__(self, input_x: Tensor) -> Tensor:
        return _core.pad(input_x, [pair[0] for pair in self.paddings], [pair[1] for pair in self.paddings])


class PadV3(Primitive):
    """`pad`, with "edge" for "replicate". Without `paddings_contiguous`, all widths before come first."""

    def __init__(self, mode: str = "constant", paddings_contiguous: bool = True) -> None:
        super().__init__(
            "PadV3",
            mode=_arguments.one_of("PadV3", "mode", mode, "constant", "reflect", "edge", "circular"),
            paddings_contiguous=_arguments.flag("PadV3", "paddings_contiguous", paddings_contiguous),
        )

    def __call__(self, x: Tensor, paddings: Ints, constant_value: Operand | None = None) -> Tensor:
        widths = as_ints(paddings)
        half = len(widths) // 2
        if not self.paddings_contiguous and len(widths) % 2 == 0:
            widths = tuple(width for i in range(half) for width in widths[i::half])
        if self.mode != "constant":
            if not 1 <= half <= 3:
                raise ValueError(f"PadV3: the mode {self.mode!r} takes 2, 4 or 6 widths, but got {widths}")
            constant_value = None
        mode = "replicate" if self.mode == "edge" else self.mode
        return _padded_from_last("PadV3", x, widths, mode, constant_value)


class MirrorPad(Primitive):
    """`mirror_pad` in a fixed mode."""

    def __init__(self, mode: str = "REFLECT") -> None:
        super().__init__("MirrorPad", mode=_mirror_mode("MirrorPad", mode))

    def __call__(self, input_x: Tensor, paddings: Tensor) -> Tensor:
        return mirror_pad(input_x, paddings, self.mode)


class Padding(Primitive):
    """`padding` to a fixed size."""

    def __init__(self, pad_dim_size: int = 8) -> None:
        size = _arguments.integer("Padding", "pad_dim_size", pad_dim_size, at_least=1)
        super().__init__("Padding", pad_dim_size=size)

    def __call__(self, x: Tensor) -> Tensor:
        return padding(x, self.pad_dim_size)
