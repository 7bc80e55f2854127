"""Base classes for operators that declare their results, or check their operands, apart from computing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascus import _tree
from ascus._tensor import Tensor
from ascus.ops._custom._host import call_python, declared_results, without_derivative
from ascus.ops._primitive import Primitive

#: An operand's or a result's "shape", "dtype" and "value". That of a tensor is None: it is not known yet.
Description = dict[str, Any]


def describe(arg: Any) -> Description:
    """What is known of an operand before the operator runs."""
    if isinstance(arg, Tensor):
        return {"shape": list(arg.shape), "dtype": arg.dtype, "value": None}
    if isinstance(arg, tuple | list):
        items = [describe(item) for item in arg]
        shapes, dtypes = (type(arg)(item[key] for item in items) for key in ("shape", "dtype"))
        return {"shape": shapes, "dtype": dtypes, "value": None if _tree.tensors(arg) else arg}
    return {"shape": [], "dtype": Tensor(arg).dtype if isinstance(arg, int | float) else None, "value": arg}


def each(key: str, descriptions: Sequence[Description]) -> list[Any]:
    """One entry of every description."""
    return [description[key] for description in descriptions]


class PrimitiveWithInfer(Primitive):
    """An operator that declares its results in `infer_shape` and `infer_dtype`, or in `__infer__`.

    Unless it defines `__call__` or has a built-in operator's name, `infer_value` is its kernel.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)

    def infer_shape(self, *args: Any) -> Any:
        """The result's shape, or a tuple of shapes, from the operands'."""

    def infer_dtype(self, *args: Any) -> Any:
        """The result's dtype, or a tuple of dtypes, from the operands'."""

    def infer_value(self, *args: Any) -> Any:
        """The result from the operands, or None if this class cannot compute it."""

    def __infer__(self, *args: Description) -> Description:
        """Describes the result, from a dict of "shape", "dtype" and "value" for each operand."""
        shape, dtype = self.infer_shape(*each("shape", args)), self.infer_dtype(*each("dtype", args))
        return {"shape": shape, "dtype": dtype, "value": None}

    def __call__(self, *args: Any) -> Any:
        inferred = self.__infer__(*map(describe, args))
        if inferred.get("value") is not None:
            return inferred["value"]
        if type(self).infer_value is PrimitiveWithInfer.infer_value or self._built_in() is not None:
            return super().__call__(*args)
        if inferred.get("dtype") is None or not _tree.tensors(args):
            result = self._value(*args)
        else:
            like = declared_results(self.name, inferred.get("shape"), inferred["dtype"])
            result = call_python(self.name, self._value, args, like, is_ordered=False)
        return without_derivative(self.name, args, result)

    def _value(self, *args: Any) -> Any:
        value = self.infer_value(*args)
        return super().__call__(*args) if value is None else value


class PrimitiveWithCheck(Primitive):
    """An operator that checks its operands, and is then the built-in operator of its name."""

    def __init__(self, name: str) -> None:
        super().__init__(name)

    def check_shape(self, *args: Any) -> None:
        """Raises an error unless the operands may have these shapes."""

    def check_dtype(self, *args: Any) -> None:
        """Raises an error unless the operands may have these dtypes."""

    def __check__(self, *args: Description) -> None:
        """Checks the operands, given a dict of "shape", "dtype" and "value" for each."""
        self.check_dtype(*each("dtype", args))
        self.check_shape(*each("shape", args))

    def __call__(self, *args: Any) -> Any:
        self.__check__(*map(describe, args))
        return super().__call__(*args)
