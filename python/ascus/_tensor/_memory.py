"""The methods that tell how the elements lie in memory."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Self

from ascus import _arguments, _core
from ascus import dtype as dtypes

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class UntypedStorage:
    """The bytes that a tensor shares with its views."""

    def __init__(self, tensor: Tensor) -> None:
        self._bytes = _core.storage_bytes(tensor)

    def nbytes(self) -> int:
        """The number of bytes."""
        return self._bytes.size

    size = __len__ = nbytes

    def element_size(self) -> int:
        """One, as each element is a byte."""
        return self._bytes.itemsize

    def data_ptr(self) -> int:
        """The address of the first byte."""
        return self._bytes.data_ptr()

    def __getitem__(self, position: int) -> int:
        return int(self._bytes[_arguments.integer("UntypedStorage", "a position", position)])

    def __setitem__(self, position: int, value: int) -> None:
        self._bytes[_arguments.integer("UntypedStorage", "a position", position)] = value

    def copy_(self, src: UntypedStorage, non_blocking: bool = False) -> Self:
        """Overwrites the bytes with as many of another storage."""
        if len(_arguments.of_type("UntypedStorage.copy_", "src", src, UntypedStorage)) != len(self):
            raise ValueError(f"UntypedStorage.copy_: expected {len(self)} bytes, but got {len(src)}")
        self._bytes.copy_(src._bytes, non_blocking)
        return self

    def resize_(self, size: int) -> Self:
        """Refuses any other size, which would leave the tensors over it pointing at freed memory."""
        if size != len(self):
            raise NotImplementedError("UntypedStorage.resize_: memory is freed by dropping its tensors")
        return self


class Memory:
    __slots__ = ()

    @property
    def device(self: Tensor) -> str:
        """Where the elements are. Those of a new tensor go to the GPU when an op first uses them."""
        return "GPU" if _core.is_on_device(self) else "CPU"

    @property
    def itemsize(self: Tensor) -> int:
        """The bytes in one element."""
        return dtypes.type_size_in_bytes(self.dtype)

    @property
    def nbytes(self: Tensor) -> int:
        """The bytes in all elements."""
        return self.size * self.itemsize

    @property
    def strides(self: Tensor) -> tuple[int, ...]:
        """The bytes between neighbours along each axis, were the tensor row-major."""
        return tuple(math.prod(self.shape[axis + 1 :]) * self.itemsize for axis in range(self.ndim))

    def stride(self: Tensor, dim: int | None = None) -> list[int] | int:
        """The elements between neighbours in memory, along one axis or each."""
        strides = self._element_strides()
        if dim is None:
            return list(strides)
        if not -self.ndim <= _arguments.integer("Tensor.stride", "dim", dim) < self.ndim:
            raise IndexError(f"Tensor.stride: a tensor of shape {self.shape} has no axis {dim}")
        return strides[dim]

    def is_contiguous(self: Tensor) -> bool:
        """Whether the elements lie in row-major order with no gaps. A traced tensor has no layout yet."""
        if self.size == 0 or not self._is_concrete():
            return True
        layout = zip(self.shape, self._element_strides(), self.strides, strict=True)
        return all(size == 1 or actual * self.itemsize == packed for size, actual, packed in layout)

    def contiguous(self: Tensor) -> Tensor:
        """This tensor if it is row-major, else a row-major copy."""
        return self if self.is_contiguous() else _core.reshape(_core.copy(self.ravel()), self.shape)

    def data_ptr(self: Tensor) -> int:
        """The address of the first element on the host. Ask again before each write through it."""
        return _core.address_of(self)

    def storage_offset(self: Tensor) -> int:
        """How many elements of the storage come before this tensor's first."""
        return _core.storage_offset(self)

    def untyped_storage(self: Tensor) -> UntypedStorage:
        """The bytes that this tensor shares with its views."""
        return UntypedStorage(self)

    storage = untyped_storage

    def flush_from_cache(self) -> None:
        """Has nothing to do: the elements reach the host whenever it reads them."""
