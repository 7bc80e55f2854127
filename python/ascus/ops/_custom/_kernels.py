"""`Custom`: an operator from a NumPy function, or from a function in a shared library."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._autodiff._custom import with_bprop
from ascus._tensor import Tensor
from ascus.ops._custom._declared import describe, each
from ascus.ops._custom._host import call_python, declared_results, without_derivative
from ascus.ops._custom._hybrid import HybridKernel
from ascus.ops._custom._records import Record, attribute_defaults
from ascus.ops._primitive import Primitive

#: MindSpore's other kinds of kernel, each of which needs a compiler or a language at run time.
_ABSENT_TYPES = ("akg", "tbe", "aicpu", "julia")


def _located(func: Any) -> tuple[str, str]:
    """The library and the function that "path:name" stands for."""
    path, _, name = _arguments.of_type("Custom", "the func of an aot operator", func, str).rpartition(":")
    if not path or not name:
        raise ValueError(f"Custom: func must look like 'path/library.so:Function', but got {func!r}")
    path = os.path.realpath(path)
    if allowed := os.environ.get("MS_CUSTOM_AOT_WHITE_LIST"):
        folders = [os.path.realpath(folder) for folder in allowed.split(os.pathsep) if folder]
        if not any(os.path.commonpath([folder, path]) == folder for folder in folders):
            raise ValueError(f"Custom: {path} lies outside MS_CUSTOM_AOT_WHITE_LIST, which is {allowed}")
    return path, name


def _record_for_cpu(func: Any, reg_info: Any) -> Record:
    given = getattr(func, "reg_info", ()) if reg_info is None else reg_info
    listed = [
        json.loads(record)
        if isinstance(record, str)
        else _arguments.of_type("Custom", "reg_info", record, dict)
        for record in (given if isinstance(given, tuple | list) else [given])
    ]
    return next((record for record in listed if record.get("target") == "CPU"), listed[0] if listed else {})


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether an `AotExtra` can hold it."""
    if isinstance(value, tuple | list):
        return depth < 2 and all(_is_plain(item, depth + 1) for item in value)
    return isinstance(value, int | float) or (isinstance(value, str) and depth == 0)


class Custom(Primitive):
    """An operator whose kernel is a function of NumPy arrays ("pyfunc"), or "library.so:Name" ("aot").

    `out_shape` and `out_dtype` are values, or functions of the inputs' shapes and dtypes; tuples of them
    declare several outputs. `bprop(*inputs, out, dout)` returns the inputs' gradients.
    """

    def __init__(
        self,
        func: Callable[..., Any] | str,
        out_shape: Any = None,
        out_dtype: Any = None,
        func_type: str = "pyfunc",
        bprop: Callable[..., Any] | None = None,
        reg_info: Any = None,
    ) -> None:
        if func_type in _ABSENT_TYPES:
            raise NotImplementedError(f"Custom: there are no {func_type!r} kernels; use 'pyfunc' or 'aot'")
        super().__init__(
            "Custom", func_type=_arguments.one_of("Custom", "func_type", func_type, "pyfunc", "aot", "hybrid")
        )
        if func_type == "hybrid" and not isinstance(func, HybridKernel):
            raise TypeError("Custom: a 'hybrid' function must be decorated with ops.kernel")
        self.func, self.out_shape, self.out_dtype = func, out_shape, out_dtype
        self.bprop = None if bprop is None else _arguments.function("Custom", "bprop", bprop)
        if func_type == "aot":
            self._path, self.func_name = _located(func)
        else:
            self.func_name = getattr(_arguments.function("Custom", "func", func), "__name__", "Custom")
        self._record = _record_for_cpu(func, reg_info)
        self.attrs.update(attribute_defaults(self._record))
        self._loaded: tuple[str, _core.AotKernel] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def get_bprop(self) -> Callable[..., Any] | None:
        """The derivative that it was given."""
        return self.bprop

    def __call__(self, *args: Any) -> Any:
        run = self._run_aot if self.func_type == "aot" else self._run_python
        if self.bprop is None:
            return without_derivative(self.func_name, args, run(*args))
        return with_bprop(f"the bprop of {self.func_name}", run, self.bprop)(*args)

    def _results(self, args: Sequence[Any], shape: Any = None, dtype: Any = None) -> Any:
        """Stand-ins for the results. A library's own `shape` and `dtype` serve where none was given."""
        described = [describe(arg) for arg in args]
        shape = shape if self.out_shape is None else self.out_shape
        dtype = dtype if self.out_dtype is None else self.out_dtype
        like = declared_results(
            self.func_name,
            shape(*each("shape", described)) if callable(shape) else shape,
            dtype(*each("dtype", described)) if callable(dtype) else dtype,
        )
        self._check_dtypes(_tree.tensors((tuple(args), like)))
        return like

    def _check_dtypes(self, tensors: Sequence[Tensor]) -> None:
        """A kernel that reads memory as the registered dtypes must not be given others."""
        given = [str(x.dtype).lower() for x in tensors]
        rows = [[entry[0] for entry in row] for row in self._record.get("dtype_format", ())]
        rows = [row for row in rows if len(row) == len(given)]
        if rows and not any(
            all(name in ("", got) for name, got in zip(row, given, strict=True)) for row in rows
        ):
            raise TypeError(f"{self.func_name}: is registered for the dtypes {rows}, but got {given}")

    def _run_python(self, *args: Any) -> Any:
        def on_arrays(*values: Any) -> Any:
            return self.func(*_tree.map_tensors(Tensor.asnumpy, values))  # type: ignore[operator]

        is_declared = self.out_shape is not None and self.out_dtype is not None
        found = self.func.results_for(args) if isinstance(self.func, HybridKernel) and not is_declared else ()
        result = call_python(self.func_name, on_arrays, args, self._results(args, *found), is_ordered=True)
        return None if isinstance(result, tuple) and not result else result

    def _run_aot(self, *args: Any) -> Any:
        # Arguments past the registered inputs are the registered attributes.
        count = len(self._record.get("inputs") or args)
        names = [attribute["name"] for attribute in self._record.get("attr", ())]
        if len(args) > count + len(names):
            raise TypeError(
                f"{self.func_name}: takes {count} input(s) and {len(names)} attribute(s), but got {len(args)}"
            )
        settings = dict(zip(names, args[count:], strict=False))
        for name, value in settings.items():
            if not _is_plain(value):
                raise TypeError(f"{self.func_name}: the attribute {name} cannot be a {type(value).__name__}")
        kernel = self._kernel({**self.attrs, **settings})
        inputs = [x if isinstance(x, Tensor) else Tensor(x) for x in _tree.leaves(args[:count])]
        like = self._results(args[:count], *self._inferred(kernel, inputs))
        outputs = _tree.tensors(like)
        is_ordered = not outputs or bool(self.attrs.get("side_effect_io"))
        results = kernel.apply(inputs, outputs, is_ordered)
        return _tree.with_tensors(like, results) if outputs else None

    def _inferred(self, kernel: _core.AotKernel, inputs: Sequence[Tensor]) -> tuple[Any, Any]:
        """What the library says of a result that was not declared; else it is like the first input."""
        shape = kernel.infer_shape(inputs) if self.out_shape is None else None
        dtype = kernel.infer_dtype(inputs) if self.out_dtype is None else None
        if not inputs:
            return shape, dtype
        return inputs[0].shape if shape is None else shape, inputs[0].dtype if dtype is None else dtype

    def _kernel(self, attributes: dict[str, Any]) -> _core.AotKernel:
        plain = {name: value for name, value in attributes.items() if _is_plain(value)}
        loaded = self._loaded
        if loaded is None or loaded[0] != repr(plain):
            loaded = self._loaded = repr(plain), _core.AotKernel(self._path, self.func_name, plain)
        return loaded[1]
