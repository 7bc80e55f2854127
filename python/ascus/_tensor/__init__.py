"""The Tensor class. Its operators, indexing and hottest methods are inherited from C++."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

import ascus
from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import _printing
from ascus._tensor._spellings import Spelling, converting_to, extreme, in_place

__all__ = ["Tensor", "tensor"]

_DYNAMIC_SIZE = -1
_DYNAMIC_RANK = (-2,)


class Tensor(_core.TensorBase):
    """An array of elements of one dtype.

    `input_data` is a number, a NumPy array or nested sequences, which are copied, or a Tensor, whose memory
    is shared. Without it, `shape` and `dtype` describe a tensor that `init` (or zero) fills when first read,
    or, where the shape holds None, a placeholder for inputs of any size.
    """

    __slots__ = ()
    __module__ = "ascus"
    # Between NumPy's scalars and its arrays: `np.sqrt(2) * tensor` is a Tensor, `array * tensor` an array.
    __array_priority__ = -1.0
    const_arg = False
    _hooks: tuple[Any, ...] = ()

    def __init__(
        self,
        input_data: Any = None,
        dtype: dtypes.Type | None = None,
        shape: Sequence[int | None] | int | None = None,
        init: Any = None,
        const_arg: bool = False,
        device: str | None = None,
    ) -> None:
        if dtype is not None:
            dtypes._checked("Tensor", dtype)
        if device not in (None, "CPU"):
            raise ValueError(f"Tensor: the only device is 'CPU', but got {device!r}")
        if input_data is None:
            self._describe(dtype, shape, init)
        elif shape is not None or init is not None:
            raise ValueError("Tensor: give either input_data, or shape and init, but not both")
        elif isinstance(input_data, Tensor):
            self._become_alias(input_data if dtype in (None, input_data.dtype) else input_data.astype(dtype))
        else:
            self._become_data(input_data, dtype)
        if const_arg:
            self.const_arg = True

    def _describe(
        self, dtype: dtypes.Type | None, shape: Sequence[int | None] | int | None, init: Any
    ) -> None:
        if dtype is None:
            raise TypeError("Tensor: give input_data, or else a dtype and a shape")
        sizes: tuple[int, ...] = _DYNAMIC_RANK
        if shape is not None:
            listed = [shape] if isinstance(shape, int) else shape
            symbols = {axis: size for axis, size in enumerate(listed) if hasattr(size, "_admits")}
            sizes = tuple(
                _DYNAMIC_SIZE if size is None or axis in symbols else size for axis, size in enumerate(listed)
            )
            if symbols:
                self._symbols = symbols
        if sizes != _DYNAMIC_RANK and any(size < _DYNAMIC_SIZE for size in sizes):
            raise ValueError(f"Tensor: sizes cannot be negative, but the shape is {shape}")
        is_dynamic = any(size < 0 for size in sizes)
        if init is None:
            self._become_placeholder(
                sizes, dtype, None if is_dynamic else partial(_core.full, sizes, dtype, 0)
            )
        elif not hasattr(init, "_generate"):
            raise TypeError(f"Tensor: init must be an Initializer, but got {type(init).__name__}")
        elif is_dynamic:
            raise ValueError(f"Tensor: an initializer needs every size, but the shape is {shape}")
        else:
            self._become_placeholder(sizes, dtype, partial(init._generate, sizes, dtype, init._draw_seed()))

    @property
    def has_init(self) -> bool:
        """Whether the elements are still to be generated."""
        return self._is_lazy()

    def init_data(self) -> Self:
        """Generates the elements now rather than at the first read."""
        self._is_concrete()
        return self

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> Any:
        """Has backward passes call `hook(gradient)`; a result replaces the gradient. Returns a handle."""
        from ascus._autodiff._tensor_hooks import register_hook

        return register_hook(self, hook)

    # Exchange with Python and NumPy.

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> Tensor:
        """A tensor that shares the array's memory; a read-only array is copied."""
        return _core.from_numpy(array)

    def numpy(self) -> NDArray[Any]:
        """Another name for `asnumpy`."""
        return self.asnumpy()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = self._copy_to_numpy() if copy else self.asnumpy()
        return array if dtype is None else array.astype(dtype, copy=False)

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self._copy_to_numpy().tolist()

    def __complex__(self) -> complex:
        return complex(self.item())

    def __iter__(self) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 cannot be iterated over")
        return iter(_core.unstack(self, 0) if len(self) else ())

    def __contains__(self, value: object) -> bool:
        matches = self == value
        return isinstance(matches, Tensor) and bool(matches.any())

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (None, self.dtype, self.shape) if self.size < 0 else (self._copy_to_numpy(),)
        return _restore, (type(self), *arguments), vars(self) or None

    def __str__(self) -> str:
        return repr(self) if self.size < 0 else str(self._copy_to_numpy())

    def __repr__(self) -> str:
        if self.size < 0:
            return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value= )"
        return _printing.describe(self._copy_to_numpy(), self.dtype)

    # Questions about the type and the layout.

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return dtypes.type_size_in_bytes(self.dtype)

    @property
    def nbytes(self) -> int:
        """The bytes in all elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes between neighbours along each axis, were the tensor row-major."""
        return tuple(math.prod(self.shape[axis + 1 :]) * self.itemsize for axis in range(self.ndim))

    def stride(self, dim: int | None = None) -> list[int] | int:
        """The elements between neighbours in memory, along one axis or each."""
        strides = self._element_strides()
        return list(strides) if dim is None else strides[dim]

    def is_contiguous(self) -> bool:
        """Whether the elements lie in row-major order with no gaps. A traced tensor has no layout yet."""
        if self.size == 0 or not self._is_concrete():
            return True
        layout = zip(self.shape, self._element_strides(), self.strides, strict=True)
        return all(size == 1 or actual * self.itemsize == packed for size, actual, packed in layout)

    def contiguous(self) -> Tensor:
        """This tensor if it is row-major, else a row-major copy."""
        return self if self.is_contiguous() else _core.reshape(_core.copy(self.ravel()), self.shape)

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    def is_floating_point(self) -> bool:
        """Whether the dtype is a real floating one."""
        return self.dtype in dtypes.float_type

    def is_complex(self) -> bool:
        """Whether the dtype is complex."""
        return self.dtype in dtypes.complex_type

    # Methods whose arguments differ from those of the function.

    @property
    def T(self) -> Tensor:
        """The axes in reverse order."""
        return self.transpose()

    def t(self) -> Tensor:
        """A matrix transposed; a vector or a scalar as it is."""
        if self.ndim > 2:
            raise ValueError(f"Tensor.t: expected at most two axes, but the shape is {self.shape}")
        return self.transpose()

    def flatten(self, start_dim: int | str = 0, end_dim: int = -1, *, order: str = "C") -> Tensor:
        """The axes from `start_dim` to `end_dim` merged into one. An order may come first instead."""
        if isinstance(start_dim, str):
            order, start_dim = start_dim, 0
        return ascus.ops.flatten(self, order, start_dim=start_dim, end_dim=end_dim)

    def squeeze(self, *axes: Any, axis: Any = None) -> Tensor:
        """Without those of the given axes that have size one; by default, without all such axes."""
        return ascus.ops.squeeze(self, _listed(axes) if axis is None else axis)

    def broadcast_to(self, *shape: Any) -> Tensor:
        """A view that repeats the elements to fill `shape`, where -1 keeps a size."""
        return ascus.ops.broadcast_to(self, _listed(shape))

    def expand_as(self, other: Tensor) -> Tensor:
        """Broadcast to the shape of `other`."""
        return _core.broadcast_to(self, other.shape)

    def reshape_as(self, other: Tensor) -> Tensor:
        """Reshaped to the shape of `other`."""
        return _core.reshape(self, other.shape)

    def repeat(self, *repeats: Any) -> Tensor:
        """The whole tensor tiled so many times along each axis."""
        if len(counts := _listed(repeats)) < self.ndim:
            raise ValueError(
                f"Tensor.repeat: a tensor of shape {self.shape} needs a count per axis: {counts}"
            )
        return ascus.ops.tile(self, counts)

    def sum(
        self,
        axis: Any = None,
        dtype: Any = None,
        keepdims: bool = False,
        initial: float | None = None,
        *,
        dim: Any = None,
        keepdim: bool = False,
    ) -> Tensor:
        """The sum over some axes or all. It also takes the arguments `(dim, keepdim)`."""
        if isinstance(dtype, bool):
            dtype, keepdim = None, dtype
        dtype = None if dtype is None else dtypes._as_dtype(dtype)
        total = ascus.ops.sum(self, axis if dim is None else dim, keepdims or keepdim, dtype=dtype)
        return total if initial is None else total + initial

    def mean(
        self,
        axis: Any = None,
        keep_dims: bool = False,
        *,
        dim: Any = None,
        keepdim: bool = False,
        dtype: dtypes.Type | None = None,
    ) -> Tensor:
        """The mean over some axes or all. It also takes the keywords `dim` and `keepdim`."""
        x = self if dtype is None else _core.cast(self, dtype)
        return ascus.ops.mean(x, axis if dim is None else dim, keep_dims or keepdim)

    def gather(self, first: Any, second: Any = None, batch_dims: int = 0, **keywords: Any) -> Tensor:
        """`gather(indices, axis)` as `ops.gather`, or `gather(dim, index)` as `ops.gather_elements`."""
        given = (first,) if second is None else (first, second)
        if isinstance(first, Tensor):
            keywords["batch_dims"] = batch_dims
            return ascus.ops.gather(self, *given, **keywords)
        if batch_dims:
            raise TypeError("Tensor.gather: batch_dims goes with (indices, axis), not with (dim, index)")
        return ascus.ops.gather_elements(self, *given, **keywords)

    def where(self, condition: Tensor, y: Tensor | float) -> Tensor:
        """These elements where `condition` holds, and those of `y` elsewhere."""
        return _core.where(condition, self, y)

    def to(self, dtype: dtypes.Type) -> Tensor:
        """The elements in another dtype."""
        return _core.cast(self, dtype)

    def type_as(self, other: Tensor) -> Tensor:
        """The elements in the dtype of `other`."""
        return _core.cast(self, other.dtype)

    def new_zeros(self, size: int | Sequence[int], dtype: dtypes.Type | None = None) -> Tensor:
        """Zeros, by default of this tensor's dtype."""
        return ascus.ops.zeros(size, dtype or self.dtype)

    def new_ones(self, size: int | Sequence[int], dtype: dtypes.Type | None = None) -> Tensor:
        """Ones, by default of this tensor's dtype."""
        return ascus.ops.ones(size, dtype or self.dtype)

    def fill(self, value: Tensor | float) -> Tensor:
        """A tensor like this one that holds `value` everywhere."""
        return ascus.ops.full_like(self, value)

    def value(self) -> Tensor:
        """The tensor itself."""
        return self

    def clone(self) -> Tensor:
        """The same elements in memory of their own."""
        return _core.copy(self)

    def __round__(self, ndigits: int = 0) -> Tensor:
        return ascus.ops.round(self, decimals=ndigits)

    def round(self, decimals: int = 0) -> Tensor:
        """Each element rounded to so many decimal places; halves go to the even neighbour."""
        return self.__round__(decimals)

    # Writes.

    def assign_value(self, value: Tensor) -> Self:
        """Holds a copy of `value` from now on, whatever its shape and dtype."""
        self._replace(_core.copy(value))
        return self

    def copy_(self, src: Tensor, non_blocking: bool = False) -> Self:
        """Overwrites the elements with those of `src`, broadcast and cast to fit."""
        self._write(src)
        return self

    def zero_(self) -> Tensor:
        """Sets every element to zero."""
        return self.fill_(0)

    add_ = in_place("add")
    sub_ = in_place("sub")
    mul_ = in_place("mul")
    div_ = in_place("div")
    exp_ = in_place("exp")
    fill_ = in_place("fill")
    clamp_ = in_place("clamp")
    masked_fill_ = in_place("masked_fill")

    # Other spellings of methods and of functions in `ops`.

    expand = broadcast_to
    view_as = reshape_as
    ndimension = dim
    absolute = Spelling("abs")
    add = Spelling()
    all = Spelling(dim="axis", keepdim="keep_dims")
    amax = Spelling()
    amin = Spelling()
    any = Spelling(dim="axis", keepdim="keep_dims")
    argmax = Spelling(axis="dim", keepdims="keepdim")
    argmin = Spelling(dim="axis", keepdim="keepdims")
    argsort = Spelling(dim="axis")
    argwhere = Spelling()
    bmm = Spelling()
    chunk = Spelling(dim="axis")
    clamp = Spelling()
    clip = Spelling()
    cummax = Spelling()
    cummin = Spelling()
    cumprod = Spelling()
    cumsum = Spelling(dim="axis")
    div = Spelling()
    dot = Spelling()
    eq = Spelling()
    equal = Spelling()
    flip = Spelling()
    gather_elements = Spelling()
    ge = Spelling()
    gt = Spelling()
    index_select = Spelling(dim="axis")
    le = Spelling()
    log2 = Spelling()
    log10 = Spelling()
    logical_and = Spelling()
    logical_or = Spelling()
    logsumexp = Spelling()
    lt = Spelling()
    masked_fill = Spelling()
    masked_select = Spelling()
    matmul = Spelling(tensor2="other")
    max = extreme("max")
    maximum = Spelling()
    min = extreme("min")
    minimum = Spelling()
    mm = Spelling()
    moveaxis = Spelling()
    mul = Spelling()
    narrow = Spelling(dim="axis")
    ne = Spelling()
    neg = Spelling()
    nonzero = Spelling()
    norm = Spelling()
    numel = Spelling()
    pow = Spelling()
    prod = Spelling(dim="axis", keepdim="keep_dims")
    ravel = Spelling()
    repeat_interleave = Spelling(dim="axis")
    roll = Spelling()
    softmax = Spelling()
    sort = Spelling(dim="axis")
    split = Spelling(split_size="split_size_or_sections", dim="axis")
    std = Spelling()
    sub = Spelling()
    tile = Spelling(reps="dims")
    topk = Spelling()
    tril = Spelling()
    triu = Spelling()
    unbind = Spelling()
    var = Spelling()

    # These come last, as they hide Python's types from the annotations after them.
    half = converting_to(dtypes.float16)
    bfloat16 = converting_to(dtypes.bfloat16)
    double = converting_to(dtypes.float64)
    long = converting_to(dtypes.int64)
    float = converting_to(dtypes.float32)
    int = converting_to(dtypes.int32)
    bool = converting_to(dtypes.bool_)


def _listed(args: tuple[Any, ...]) -> tuple[int, ...]:
    """Integers given one by one, or as one sequence."""
    if len(args) == 1 and (args[0] is None or np.iterable(args[0])):
        return () if args[0] is None else tuple(map(int, args[0]))
    return args


def _restore(cls: type[Tensor], *arguments: Any) -> Tensor:
    # A subclass's constructor may take other arguments.
    restored = cls.__new__(cls)
    Tensor.__init__(restored, *arguments)
    return restored


def tensor(
    input_data: Any = None,
    dtype: dtypes.Type | None = None,
    shape: Sequence[int | None] | None = None,
    init: Any = None,
    const_arg: bool = False,
) -> Tensor:
    """Another way to write `Tensor(...)`."""
    return Tensor(input_data, dtype, shape, init, const_arg)
