"""Several tensors in one block of memory, so that one op or one transfer serves them all."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ascus import _arguments, ops
from ascus._tensor import Tensor

__all__ = ["ContiguousTensorsHandle", "combine_tensor_list_contiguous"]


class ContiguousTensorsHandle:
    """Moves tensors of one dtype into one vector, in order. Indexing it gives views of that vector."""

    def __init__(self, tensor_list: Sequence[Tensor], enable_mem_align: bool = True) -> None:
        owner = type(self).__name__
        self.enable_mem_align = _arguments.one_of(owner, "enable_mem_align", enable_mem_align, True)
        self.tensor_list = list(_arguments.of_type(owner, "tensor_list", tensor_list, list, tuple))
        dtypes = {_arguments.of_type(owner, "each item", tensor, Tensor).dtype for tensor in self.tensor_list}
        if len(dtypes) != 1:
            raise ValueError(
                f"{owner}: needs one or more tensors of one dtype, but got {sorted(map(str, dtypes))}"
            )
        self._whole = ops.cat([tensor.ravel() for tensor in self.tensor_list]).copy()
        self._starts = [0, *itertools.accumulate(tensor.size for tensor in self.tensor_list)]
        for position, tensor in enumerate(self.tensor_list):
            tensor._replace(self.slice_by_tensor_index(position, position + 1).reshape(tensor.shape))

    def slice_by_tensor_index(self, start: int | None = None, end: int | None = None) -> Tensor:
        """The part that holds the tensors from `start` up to `end`."""
        count = len(self.tensor_list)
        first, last = 0 if start is None else start, count if end is None else end
        if not 0 <= first < last <= count:
            raise ValueError(f"slice_by_tensor_index: {start} to {end} is not a range of {count} tensors")
        return self._whole[self._starts[first] : self._starts[last]]

    def __getitem__(self, index: int | slice) -> Tensor:
        return self._whole[index] if isinstance(index, slice) else self._whole[index][None]

    def __setitem__(self, index: int | slice, value: Tensor) -> None:
        self[index].copy_(Tensor(value))

    def __str__(self) -> str:
        listed = "".join(
            f"Tensor[{position}]: {tensor}\n" for position, tensor in enumerate(self.tensor_list)
        )
        return f"Handle total size: {self._whole.nbytes}\n{listed}"


def combine_tensor_list_contiguous(
    tensor_list: Sequence[Tensor], enable_mem_align: bool = True
) -> ContiguousTensorsHandle:
    """The handle of these tensors."""
    return ContiguousTensorsHandle(tensor_list, enable_mem_align)
