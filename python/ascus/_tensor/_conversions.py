"""The methods that give the same elements in another dtype or format, or new ones of the same dtype."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import ascus
from ascus import _arguments, _core, _devices
from ascus import dtype as dtypes
from ascus._tensor._spellings import InPlace, Spelling

if TYPE_CHECKING:
    from ascus._tensor import Tensor


def _converting_to(dtype: dtypes.Type) -> Callable[[Tensor], Tensor]:
    def method(self: Tensor) -> Tensor:
        return _core.cast(self, dtype)

    method.__doc__ = f"The elements as {dtype}."
    return method


def placed(owner: str, x: Tensor, device: str | None) -> Tensor:
    """`x` if it is on `device` already, or that is None; else a copy there."""
    _arguments.one_of(owner, "device", device, None, *_devices.TARGETS, "cpu")
    target = "CPU" if device == "cpu" else device
    return x if target is None or target == x.device else ascus.ops.move_to(x, target)


def _to_dtype(
    x: Tensor, dtype: dtypes.Type | None = None, non_blocking: bool = False, copy: bool = False
) -> Tensor:
    # Whatever reads the result waits for the conversion, which is all that either setting promises.
    _arguments.flag("Tensor.to", "non_blocking", non_blocking)
    converted = _core.cast(x, x.dtype if dtype is None else dtypes._checked("Tensor.to", dtype))
    is_shared = converted.dtype is x.dtype
    return _core.copy(converted) if _arguments.flag("Tensor.to", "copy", copy) and is_shared else converted


class Conversions:
    __slots__ = ()

    def astype(self: Tensor, dtype: Any, copy: bool = True) -> Tensor:
        """The elements in another dtype, which may be named as NumPy does.

        As in MindSpore, the tensor's own dtype gives a view whatever `copy` says.
        """
        return _core.cast(self, dtype if isinstance(dtype, dtypes.Type) else dtypes._as_dtype(dtype))

    def to(self: Tensor, *args: Any, **keywords: Any) -> Tensor:
        """The elements for a `(dtype)`, a `(device, dtype)` or an `(other)` tensor's dtype.

        Each form goes on with `non_blocking=False, copy=False`. Without `copy`, the same dtype gives a view.
        """
        if len(args) == 1 and not keywords and isinstance(args[0], dtypes.Number):
            return _core.cast(self, args[0])
        if "other" in keywords:
            args = (keywords.pop("other"), *args)
        if "device" in keywords or (args and isinstance(args[0], str)):
            device, *rest = (keywords.pop("device"), *args) if "device" in keywords else args
            return placed("Tensor.to", _to_dtype(self, *rest, **keywords), device)
        if args and isinstance(args[0], _core.TensorBase):
            args = (args[0].dtype, *args[1:])
        return _to_dtype(self, *args, **keywords)

    def new_zeros(self: Tensor, size: int | Sequence[int], dtype: dtypes.Type | None = None) -> Tensor:
        """Zeros, by default of this tensor's dtype."""
        return ascus.ops.zeros(size, dtype or self.dtype)

    def new_ones(self: Tensor, size: int | Sequence[int], dtype: dtypes.Type | None = None) -> Tensor:
        """Ones, by default of this tensor's dtype."""
        return ascus.ops.ones(size, dtype or self.dtype)

    def new_empty(
        self: Tensor,
        size: int | Sequence[int],
        *,
        dtype: dtypes.Type | None = None,
        device: str | None = None,
    ) -> Tensor:
        """Elements that are meant to be overwritten, by default of this tensor's dtype."""
        return placed("Tensor.new_empty", self.new_zeros(size, dtype), device)

    def new_full(
        self: Tensor, size: Sequence[int], fill_value: Tensor | float, *, dtype: dtypes.Type | None = None
    ) -> Tensor:
        """One value throughout, by default in this tensor's dtype."""
        return ascus.ops.full(size, fill_value, dtype=dtype or self.dtype)

    def fill(self: Tensor, value: Tensor | float) -> Tensor:
        """A tensor like this one that holds `value` everywhere."""
        return ascus.ops.full_like(self, value)

    def zero_(self: Tensor) -> Tensor:
        """Sets every element to zero."""
        return self.copy_(_core.constant((), self.dtype, 0))

    def type(self: Tensor, dtype: dtypes.Type | None = None) -> Any:
        """The elements in `dtype`; without one, the name of this tensor's."""
        return str(self.dtype) if dtype is None else self.astype(dtype)

    fills = fill
    fill_ = InPlace()
    move_to = Spelling()
    to_coo = Spelling("dense_to_sparse_coo")
    to_csr = Spelling("dense_to_sparse_csr")
    type_as = Spelling()

    # These come last, as they hide Python's types from the annotations after them.
    byte = _converting_to(dtypes.uint8)
    short = _converting_to(dtypes.int16)
    long = _converting_to(dtypes.int64)
    half = _converting_to(dtypes.float16)
    bfloat16 = _converting_to(dtypes.bfloat16)
    double = _converting_to(dtypes.float64)
    float = _converting_to(dtypes.float32)
    int = _converting_to(dtypes.int32)
    bool = _converting_to(dtypes.bool_)
