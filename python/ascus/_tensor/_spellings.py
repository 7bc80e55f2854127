"""Tensor methods that are other spellings of functions in `ascus.ops`, which imports this package."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import ascus
from ascus import _core
from ascus import dtype as dtypes

if TYPE_CHECKING:
    from ascus._tensor import Tensor


class Spelling:
    """The function `ops.<name>` as a method, looked up at first use.

    MindSpore's methods take both NumPy's and PyTorch's keywords; `renamed` maps those the function lacks.
    """

    def __init__(self, name: str | None = None, **renamed: str) -> None:
        self._function_name = name
        self._renamed = renamed

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner = owner
        self._name = name

    def __get__(self, tensor: object, owner: type | None = None) -> Callable[..., Any]:
        function = getattr(ascus.ops, self._function_name or self._name)
        setattr(self._owner, self._name, self._renaming(function) if self._renamed else function)
        method: Callable[..., Any] = vars(self._owner)[self._name].__get__(tensor, owner)
        return method

    def _renaming(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def method(*args: Any, **keywords: Any) -> Any:
            translated = {self._renamed.get(name, name): value for name, value in keywords.items()}
            if len(translated) != len(keywords):
                raise TypeError(f"Tensor.{self._name}: an argument is given twice, among {list(keywords)}")
            return function(*args, **translated)

        method.__name__, method.__doc__ = self._name, function.__doc__
        return method


def converting_to(dtype: dtypes.Type) -> Callable[[Tensor], Tensor]:
    """A method that casts."""

    def method(self: Tensor) -> Tensor:
        return _core.cast(self, dtype)

    method.__doc__ = f"The elements as {dtype}."
    return method


def in_place(name: str) -> Callable[..., Tensor]:
    """The method `name`, with its result written back into the tensor."""

    def method(self: Tensor, /, *args: Any, **keywords: Any) -> Tensor:
        result = getattr(self, name)(*args, **keywords)
        if result.dtype in dtypes.float_type + dtypes.complex_type and not (
            self.is_complex() or (self.is_floating_point() and result.is_floating_point())
        ):
            raise TypeError(f"Tensor.{name}_: the result is {result.dtype}, which {self.dtype} cannot hold")
        self._write(result)
        return self

    method.__name__, method.__doc__ = f"{name}_", f"`{name}`, in place."
    return method


def extreme(name: str) -> Callable[..., Any]:
    """`max` or `min`, whose result depends on how the axis is passed."""

    def method(self: Tensor, /, *args: Any, return_indices: bool = False, **keywords: Any) -> Any:
        if "dim" in keywords or (args and isinstance(args[0], int) and keywords.keys() <= {"keepdim"}):
            return_indices = True
        for pytorch_name, numpy_name in (("dim", "axis"), ("keepdim", "keepdims")):
            if pytorch_name in keywords:
                keywords[numpy_name] = keywords.pop(pytorch_name)
        if keywords.get("where") is True:
            del keywords["where"]
        return getattr(ascus.ops, name if return_indices else f"a{name}")(self, *args, **keywords)

    method.__name__ = name
    method.__doc__ = f"""The {name}imum over `axis=`, or over everything.

    With `dim=`, a positional axis or `return_indices=True`, gives the values and their positions.
    """
    return method
