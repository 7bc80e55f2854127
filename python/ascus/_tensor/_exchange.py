"""Exchange with NumPy, and with other libraries by DLPack."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ascus import _arguments, _core

if TYPE_CHECKING:
    from ascus._tensor import Tensor

_DLPACK_CPU = (1, 0)
# NumPy would hand these to the method of the same name, which has other arguments or another meaning.
_NOT_FOR_METHODS = {
    "all", "amax", "amin", "any", "max", "mean", "min", "nonzero", "prod", "ptp", "repeat", "std", "sum",
    "var",
}  # fmt: skip


def from_numpy(array: NDArray[Any]) -> Tensor:
    """A tensor that shares the array's memory; a read-only array is copied."""
    return _core.from_numpy(array)


def from_dlpack(dlpack: Any) -> Tensor:
    """A tensor that shares the memory of a DLPack capsule, or of an object with `__dlpack__`.

    Read-only memory is copied.
    """
    if not hasattr(dlpack, "__dlpack__") and type(dlpack).__name__ != "PyCapsule":
        raise TypeError(f"from_dlpack: expected a capsule or an array, but got {type(dlpack).__name__}")
    return _core.from_dlpack(dlpack)


def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule over the tensor's memory, for one other library to take."""
    return _arguments.of_type("to_dlpack", "tensor", tensor, _core.TensorBase).__dlpack__()


def _as_array(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Exchange) else value


class Exchange:
    __slots__ = ()
    # Between NumPy's scalars and its arrays: `np.sqrt(2) * tensor` is a Tensor, `array * tensor` an array.
    __array_priority__ = -1.0

    from_numpy = staticmethod(from_numpy)
    from_dlpack = staticmethod(from_dlpack)
    to_dlpack = to_dlpack

    def numpy(self: Tensor) -> NDArray[Any]:
        """Another name for `asnumpy`."""
        return self.asnumpy()

    def tolist(self: Tensor) -> Any:
        """The elements as nested lists of Python numbers."""
        array = self._copy_to_numpy()
        try:
            return array.tolist()
        except MemoryError:
            raise MemoryError(f"tolist: there is no room for lists of the shape {self.shape}") from None

    def get_bytes(self: Tensor) -> bytes:
        """The elements' bytes, in row-major order."""
        return self._copy_to_numpy().tobytes()

    def __array__(self: Tensor, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = self._copy_to_numpy() if copy else self.asnumpy()
        if dtype is None:
            return array
        if copy is False and array.dtype != dtype:
            raise ValueError(f"a {self.dtype} tensor cannot become an array of {dtype} without a copy")
        return array.astype(dtype, copy=False)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: Any, keywords: Any
    ) -> Any:
        if not all(issubclass(kind, (Exchange, np.ndarray)) for kind in types):
            return NotImplemented
        if function.__name__ in _NOT_FOR_METHODS:
            args = [_as_array(value) for value in args]
            keywords = {name: _as_array(value) for name, value in keywords.items()}
        return getattr(function, "_implementation", function)(*args, **keywords)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __dlpack__(
        self: Tensor,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if stream is not None or dl_device not in (None, _DLPACK_CPU):
            raise BufferError("a tensor can be lent only on the CPU, which has no streams")
        # Some libraries abort on a negative stride, and none expects its writes to a broadcast to repeat.
        layout = zip(self.shape, self._element_strides(), strict=True)
        is_awkward = any(stride < 0 or (stride == 0 and size > 1) for size, stride in layout)
        if is_awkward and copy is False:
            raise BufferError("a reversed or broadcast tensor cannot be lent without a copy")
        lent = _core.reshape(_core.copy(self.ravel()), self.shape) if copy or is_awkward else self
        return _core.lend_by_dlpack(lent).__dlpack__(max_version=max_version)
