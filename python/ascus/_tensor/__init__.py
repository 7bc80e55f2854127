"""The Tensor class. Its operators, indexing and hottest methods are inherited from C++, and each other
family of methods from a module of this package.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._observing import scopes
from ascus._tensor import _printing
from ascus._tensor._conversions import Conversions
from ascus._tensor._elementwise import Elementwise
from ascus._tensor._exchange import Exchange, from_dlpack, from_numpy, to_dlpack
from ascus._tensor._indexed import Indexed
from ascus._tensor._linalg import LinearAlgebra
from ascus._tensor._memory import Memory
from ascus._tensor._random import Random
from ascus._tensor._reductions import Reductions
from ascus._tensor._shapes import Shapes

__all__ = ["Tensor", "from_dlpack", "from_numpy", "is_tensor", "tensor", "to_dlpack"]

_DYNAMIC_SIZE = -1
_DYNAMIC_RANK = (-2,)


class Generation(NamedTuple):
    """An initializer's run that has yet to be made. Calling it makes it."""

    init: Any
    shape: tuple[int, ...]
    dtype: dtypes.Type
    seed: int

    def __call__(self) -> Tensor:
        values: Tensor = scopes.outside_cells(self.init._generate, self.shape, self.dtype, self.seed)
        return values


class Tensor(
    Conversions,
    Elementwise,
    Exchange,
    Indexed,
    LinearAlgebra,
    Memory,
    Random,
    Reductions,
    Shapes,
    _core.TensorBase,
):
    """An array of elements of one dtype.

    `input_data` is a number, a NumPy array or nested sequences, which are copied, or a Tensor, whose memory
    is shared. Without it, `shape` and `dtype` describe a tensor that `init` (or zero) fills when first read,
    or, where the shape holds None, a placeholder for inputs of any size.
    """

    __slots__ = ()
    __module__ = "ascus"
    const_arg = False
    _hooks: tuple[Any, ...] = ()
    #: For a Parameter of which this process has only some, a `Part`.
    _part: Any = None
    #: A `Collector` of its gradients, and its position there.
    _collector: tuple[Any, int] | None = None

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
            raise ValueError(
                f"Tensor: device must be 'CPU', but got {device!r}. Ops take it to a GPU by themselves."
            )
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
            self._become_placeholder(sizes, dtype, Generation(init, sizes, dtype, init._draw_seed()))

    @property
    def has_init(self) -> bool:
        """Whether the elements are still to be generated."""
        return self._is_lazy()

    def init_data(
        self,
        slice_index: int | None = None,
        shape: Sequence[int] | None = None,
        opt_shard_group: str | None = None,
    ) -> Self:
        """Generates the elements now rather than at the first read.

        Slices are made by compiling, not here.
        """
        if slice_index is not None or opt_shard_group or (shape is not None and tuple(shape) != self.shape):
            raise NotImplementedError(
                "Tensor.init_data: a tensor is sharded by compiling the network that it is in"
            )
        self._is_concrete()
        return self

    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> Any:
        """Has backward passes call `hook(gradient)`; a result replaces the gradient. Returns a handle."""
        from ascus._autodiff._tensor_hooks import register_hook

        return register_hook(self, hook)

    def set_const_arg(self, const_arg: bool = True) -> Self:
        """Sets whether a compiled function takes this tensor, as an argument, for a constant."""
        self.const_arg = _arguments.flag("Tensor.set_const_arg", "const_arg", const_arg)
        return self

    # Python's protocols.

    def __complex__(self) -> complex:
        return complex(self.item())

    def __iter__(self) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 cannot be iterated over")
        return iter(_core.unstack(self, 0) if len(self) else ())

    def __reversed__(self) -> Iterator[Tensor]:
        return reversed(tuple(self))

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

    # Questions about the type.

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    def numel(self) -> int:
        """The number of elements."""
        return self.size

    ndimension = dim
    nelement = numel

    def is_floating_point(self) -> bool:
        """Whether the dtype is a real floating one."""
        return self.dtype in dtypes.float_type

    def is_complex(self) -> bool:
        """Whether the dtype is complex."""
        return self.dtype in dtypes.complex_type

    def is_signed(self) -> bool:
        """Whether the dtype has negative values."""
        return self.dtype in dtypes.signed_type

    # The value as a whole.

    @property
    def data(self) -> Tensor:
        """A view through which no gradient passes."""
        return _core.stop_gradient(self)

    def value(self) -> Tensor:
        """The tensor itself."""
        return self

    def clone(self) -> Tensor:
        """The same elements in memory of their own."""
        return _core.copy(self)

    def assign_value(self, value: Tensor) -> Self:
        """Holds a copy of `value` from now on, whatever its shape and dtype."""
        self._replace(_core.copy(value))
        return self

    def set_dtype(self, dtype: dtypes.Type) -> dtypes.Type:
        """Holds the elements in `dtype` from now on."""
        return self.assign_value(self.astype(dtype)).dtype

    def copy_(self, src: Tensor, non_blocking: bool = False) -> Self:
        """Overwrites the elements with those of `src`, broadcast and cast to fit. It always blocks."""
        self._write(src)
        return self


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


# `mindspore.common.tensor` is this function today, and older programs take it for the module.
vars(tensor)["Tensor"] = Tensor


def is_tensor(obj: object) -> bool:
    """Whether `obj` is a Tensor."""
    return isinstance(obj, Tensor)
