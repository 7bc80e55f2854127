"""The methods that view, cut, repeat and rearrange. Tensor inherits the commonest from C++."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import ascus
from ascus import _core
from ascus._tensor._spellings import Spelling, either, listed

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class Shapes:
    __slots__ = ()

    @property
    def T(self: Tensor) -> Tensor:
        """The axes in reverse order."""
        return self.transpose()

    @property
    def mT(self: Tensor) -> Tensor:
        """The last two axes exchanged."""
        return _core.swapaxes(self, -2, -1)

    @property
    def H(self: Tensor) -> Tensor:
        """The conjugate transpose of a matrix."""
        if self.ndim != 2:
            raise ValueError(f"Tensor.H: expected a matrix, but the shape is {self.shape}. Try mH.")
        return self.mH

    @property
    def mH(self: Tensor) -> Tensor:
        """The conjugate transpose of each matrix in the last two axes."""
        return ascus.ops.adjoint(self)

    def t(self: Tensor) -> Tensor:
        """A matrix transposed; a vector or a scalar as it is."""
        if self.ndim > 2:
            raise ValueError(f"Tensor.t: expected at most two axes, but the shape is {self.shape}")
        return self.transpose()

    def flatten(self: Tensor, start_dim: int | str = 0, end_dim: int = -1, *, order: str = "C") -> Tensor:
        """The axes from `start_dim` to `end_dim` merged into one. An order may come first instead."""
        if isinstance(start_dim, str):
            order, start_dim = start_dim, 0
        return ascus.ops.flatten(self, order, start_dim=start_dim, end_dim=end_dim)

    def squeeze(self: Tensor, *axes: Any, axis: Any = None, dim: Any = None) -> Tensor:
        """Without those of the given axes that have size one; by default, without all such axes."""
        return ascus.ops.squeeze(self, listed(_given_once("squeeze", axes, axis, dim)))

    def broadcast_to(self: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
        """A view that repeats the elements to fill a shape, in which -1 keeps a size."""
        return ascus.ops.broadcast_to(self, listed(_given_once("broadcast_to", sizes, shape)))

    def expand(self: Tensor, *sizes: Any, size: Any = None) -> Tensor:
        """Another name for `broadcast_to`."""
        return self.broadcast_to(*sizes, shape=size)

    def tile(self: Tensor, *counts: Any, dims: Any = None, reps: Any = None) -> Tensor:
        """The whole tensor repeated so many times along each of the last axes."""
        return ascus.ops.tile(self, listed(_given_once("tile", counts, dims, reps)))

    def repeat(self: Tensor, *counts: Any, repeats: Any = None, axis: int | None = None) -> Tensor:
        """As `tile`, with a count for every axis. With `axis=` it repeats each element, as NumPy does."""
        given = _given_once("repeat", counts, repeats)
        if axis is not None:
            return ascus.ops.repeat_interleave(self, given[0] if len(given) == 1 else given, axis)
        if len(counts := listed(given)) < self.ndim or any(count < 0 for count in counts):
            raise RuntimeError(
                f"Tensor.repeat: a tensor of shape {self.shape} needs a count of 0 or more for each axis, "
                f"but got {counts}"
            )
        return ascus.ops.tile(self, counts)

    def repeat_interleave(
        self: Tensor,
        repeats: Any,
        dim: int | None = None,
        *,
        output_size: int | None = None,
        axis: Any = None,
    ) -> Tensor:
        """Each slice along `dim`, or each element, so many times in a row."""
        dim = either("repeat_interleave", axis, dim)
        if output_size is None:
            return ascus.ops.repeat_interleave(self, repeats, dim)
        return ascus.mint.repeat_interleave(self, repeats, dim, output_size=output_size)

    def resize(self: Tensor, *new_shape: Any) -> Tensor:
        """A new tensor of another shape, filled with these elements in order, and then with zeros."""
        shape = listed(new_shape) if new_shape else self.shape
        if any(size < 0 for size in shape):
            raise ValueError(f"Tensor.resize: sizes cannot be negative, but the shape is {shape}")
        kept = self.ravel()[: (count := math.prod(shape))]
        return _core.reshape(_core.concatenate((kept, self.new_zeros(count - kept.size)), 0), shape)

    def diag(self: Tensor, diagonal: int | None = None) -> Tensor:
        """As `ops.diag`; given a `diagonal`, as `mint.diag`, which also reads one from a matrix."""
        return ascus.ops.diag(self) if diagonal is None else ascus.mint.diag(self, diagonal)

    def reverse_sequence(self: Tensor, seq_lengths: Tensor, seq_dim: int = 0, batch_dim: int = 0) -> Tensor:
        """The first `seq_lengths[i]` steps of each batch item `i` reversed."""
        return ascus.ops.reverse_sequence(self, seq_lengths, seq_dim, batch_dim)

    chunk = Spelling(dim="axis")
    col2im = Spelling()
    diagflat = Spelling()
    diagonal = Spelling(axis1="dim1", axis2="dim2")
    dsplit = Spelling()
    expand_dims = Spelling()
    expand_as = Spelling(x="other")
    flip = Spelling()
    fliplr = Spelling()
    flipud = Spelling()
    fold = Spelling()
    hsplit = Spelling()
    moveaxis = Spelling()
    movedim = Spelling()
    narrow = Spelling("mint.narrow", axis="dim")
    ravel = Spelling()
    reshape_as = Spelling("view_as")
    reverse = Spelling("flip", axis="dims")
    roll = Spelling()
    rot90 = Spelling()
    split = Spelling(split_size="split_size_or_sections", dim="axis")
    swapaxes = Spelling()
    swapdims = Spelling()
    tensor_split = Spelling()
    tril = Spelling()
    triu = Spelling()
    unbind = Spelling()
    unfold = Spelling()
    view_as = Spelling()
    vsplit = Spelling()


def _given_once(op: str, positional: tuple[Any, ...], *keywords: Any) -> tuple[Any, ...]:
    """The positional arguments, or else the one keyword that stands for them."""
    named = tuple(value for value in keywords if value is not None)
    if len(named) + bool(positional) > 1:
        raise TypeError(f"Tensor.{op}: an argument is given twice, as {positional + named}")
    return named or positional
