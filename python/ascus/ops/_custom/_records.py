"""Records that describe a kernel: its inputs, outputs, attributes and dtypes.

`Custom` reads those of `CustomRegOp`. The others describe kernels for other devices, and only let the modules
that define such kernels be imported.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar

from ascus import _arguments

Record = dict[str, Any]
_F = TypeVar("_F", bound=Callable[..., Any])

_DTYPES = {
    "None": "", "BOOL": "bool", "BF16": "bfloat16", "C64": "complex64", "C128": "complex128",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
}  # fmt: skip
_FORMATS = {
    "None": "", "Default": "DefaultFormat", "5HD": "NC1HWC0", "FracZ": "FRACTAL_Z", "FracNZ": "FRACTAL_NZ",
    "FracZNLSTM": "FRACTAL_ZN_LSTM", "FracZNRNN": "FRACTAL_ZN_RNN", "ND_RNNBIAS": "ND_RNN_BIAS",
    **{name: name for name in (
        "C1HWNCoC0", "ChannelLast", "DHWCN", "FRACTAL_Z_3D", "HWCN", "NC1HWC0", "NCDHW", "NCHW", "NDC1HWC0",
        "NDHWC", "NHWC",
    )},
}  # fmt: skip


class DataType:
    """Pairs of a dtype and a memory format, named like `F32_Default`."""


for _short, _dtype in _DTYPES.items():
    for _suffix, _format in _FORMATS.items():
        setattr(DataType, f"{_short}_{_suffix}", (_dtype, _format))
    for _kind in ("Tuple", "List"):
        setattr(DataType, f"{_short}_Default_{_kind}", (_dtype, _FORMATS["Default"], _kind.lower()))


class RegOp:
    """Builds a record: each method adds to it and returns the builder, and `get_op_info` gives the dict."""

    _FIXED: ClassVar[Record] = {}

    def __init__(self, op_name: str = "") -> None:
        self.op_name = _arguments.of_type(type(self).__name__, "op_name", op_name, str)
        self._record: Record = {
            "op_name": op_name, "inputs": [], "outputs": [], "attr": [], "fusion_type": "",
            "dtype_format": [], **self._FIXED,
        }  # fmt: skip

    def _set(self, key: str, value: Any, *types: type) -> Self:
        self._record[key] = _arguments.of_type(type(self).__name__, key, value, *types)
        return self

    def _add(self, kind: str, **fields: Any) -> Self:
        entry = {key: value for key, value in fields.items() if value is not None}
        for key, wanted in (("index", int), ("name", str), ("paramType", str), ("type", str)):
            if key in entry:
                _arguments.of_type(type(self).__name__, key, entry[key], wanted)
        self._record[kind].append(entry)
        return self

    def fusion_type(self, fusion_type: str) -> Self:
        """Sets the kind of fusion that the kernel allows."""
        return self._set("fusion_type", fusion_type, str)

    def dtype_format(self, *args: tuple[str, ...]) -> Self:
        """Adds a combination that the kernel takes: a `DataType` for each input, then for each output."""
        count = len(self._record["inputs"]) + len(self._record["outputs"])
        if len(args) != count:
            raise ValueError(
                f"dtype_format: there are {count} inputs and outputs, but it got {len(args)} types"
            )
        self._record["dtype_format"].append(
            tuple(_arguments.of_type("dtype_format", "each type", x, tuple) for x in args)
        )
        return self

    def get_op_info(self) -> Record:
        """The record."""
        return copy.deepcopy(self._record)


class CustomRegOp(RegOp):
    """Builds the `reg_info` of a `Custom` operator."""

    def __init__(self, op_name: str = "Custom") -> None:
        super().__init__(op_name)

    def input(
        self, index: int | None = None, name: str | None = None, param_type: str = "required", **kwargs: Any
    ) -> Self:
        """Adds an input."""
        return self._add("inputs", index=index, name=name, paramType=param_type, **kwargs)

    def output(
        self, index: int | None = None, name: str | None = None, param_type: str = "required", **kwargs: Any
    ) -> Self:
        """Adds an output."""
        return self._add("outputs", index=index, name=name, paramType=param_type, **kwargs)

    def attr(
        self,
        name: str | None = None,
        param_type: str | None = None,
        value_type: str | None = None,
        default_value: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Adds an attribute. Its value is the keyword `value`, or else `default_value`, which is text."""
        return self._add(
            "attr", name=name, paramType=param_type, type=value_type, defaultValue=default_value, **kwargs
        )

    def target(self, target: str | None = None) -> Self:
        """Names the device that the record is for."""
        return self if target is None else self._set("target", target, str)


def _parsed(text: str, kind: str) -> Any:
    if kind.startswith("list"):
        return [
            _parsed(item.strip(), kind[4:].lower()) for item in text.strip("[]()").split(",") if item.strip()
        ]
    parsers: dict[str, Callable[[str], Any]] = {
        "int": int,
        "float": float,
        "bool": lambda word: word.lower() == "true",
    }
    return parsers.get(kind, str)(text)


def attribute_defaults(record: Record) -> dict[str, Any]:
    """The attributes that a record gives values for."""
    values = {}
    for attribute in record.get("attr", ()):
        if "value" in attribute:
            values[attribute["name"]] = attribute["value"]
        elif "defaultValue" in attribute:
            values[attribute["name"]] = _parsed(str(attribute["defaultValue"]), attribute.get("type", "str"))
    return values


class CpuRegOp(RegOp):
    """Builds the record of one of MindSpore's own CPU kernels."""

    _FIXED: ClassVar[Record] = {"imply_type": "CPU"}

    def __init__(self, op_name: str) -> None:
        super().__init__(op_name)

    def input(
        self, index: int | None = None, name: str | None = None, param_type: str | None = None, **kwargs: Any
    ) -> Self:
        """Adds an input."""
        return self._add("inputs", index=index, name=name, paramType=param_type, **kwargs)

    def output(
        self, index: int | None = None, name: str | None = None, param_type: str | None = None, **kwargs: Any
    ) -> Self:
        """Adds an output."""
        return self._add("outputs", index=index, name=name, paramType=param_type, **kwargs)

    def attr(
        self, name: str | None = None, value_type: str | None = None, value: Any = None, **kwargs: Any
    ) -> Self:
        """Adds an attribute."""
        return self._add("attr", name=name, type=value_type, value=value, **kwargs)


class AiCPURegOp(CpuRegOp):
    """Builds the record of a kernel for an Ascend's own CPU."""

    _FIXED: ClassVar[Record] = {"imply_type": "AiCPU"}


class AkgGpuRegOp(CpuRegOp):
    """Builds the record of a kernel that AKG generates for CUDA."""

    _FIXED: ClassVar[Record] = {"imply_type": "AKG", "processor": "CUDA"}


class AkgAscendRegOp(CpuRegOp):
    """Builds the record of a kernel that AKG generates for Ascend."""

    _FIXED: ClassVar[Record] = {"imply_type": "AKG", "processor": "AiCore"}


class TBERegOp(RegOp):
    """Builds the record of an Ascend kernel written with TBE."""

    _FIXED: ClassVar[Record] = {
        "imply_type": "TBE", "async_flag": False, "binfile": "", "compute_cost": 10, "kernel": "",
        "partial_flag": False, "reshape_type": "", "dynamicRankSupport": False, "dynamicShapeSupport": False,
        "dynamicCompileStatic": False, "needCheckSupport": False, "dynamicFormat": False, "op_pattern": "",
        "real_input_index": [], "input_to_attr_index": [], "unknown_shape_formats": [],
    }  # fmt: skip

    def __init__(self, op_name: str) -> None:
        super().__init__(op_name)

    def input(
        self,
        index: int | None = None,
        name: str | None = None,
        need_compile: bool | None = None,
        param_type: str | None = None,
        shape: str | None = None,
        value_depend: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Adds an input."""
        fields = {
            "needCompile": need_compile,
            "paramType": param_type,
            "shape": shape,
            "valueDepend": value_depend,
        }
        return self._add("inputs", index=index, name=name, **fields, **kwargs)

    def output(
        self,
        index: int | None = None,
        name: str | None = None,
        need_compile: bool | None = None,
        param_type: str | None = None,
        shape: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Adds an output."""
        fields = {"need_compile": need_compile, "paramType": param_type, "shape": shape}
        return self._add("outputs", index=index, name=name, **fields, **kwargs)

    def attr(
        self,
        name: str | None = None,
        param_type: str | None = None,
        value_type: str | None = None,
        value: str | None = None,
        default_value: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Adds an attribute."""
        fields = {"paramType": param_type, "type": value_type, "value": value, "defaultValue": default_value}
        return self._add("attr", name=name, **fields, **kwargs)

    def async_flag(self, async_flag: bool = False) -> Self:
        """Says whether the kernel runs asynchronously."""
        return self._set("async_flag", async_flag, bool)

    def binfile_name(self, binfile_name: str) -> Self:
        """Names the file of the compiled kernel."""
        return self._set("binfile", binfile_name, str)

    def compute_cost(self, compute_cost: int = 10) -> Self:
        """Rates how costly the kernel is."""
        return self._set("compute_cost", compute_cost, int)

    def kernel_name(self, kernel_name: str) -> Self:
        """Names the kernel's function."""
        return self._set("kernel", kernel_name, str)

    def partial_flag(self, partial_flag: bool = True) -> Self:
        """Sets the flag of that name."""
        return self._set("partial_flag", partial_flag, bool)

    def reshape_type(self, reshape_type: str) -> Self:
        """Says which axes to add to an operand that has too few."""
        return self._set("reshape_type", reshape_type, str)

    def dynamic_shape(self, dynamic_shape: bool = False) -> Self:
        """Says whether sizes may vary."""
        return self._set("dynamicShapeSupport", dynamic_shape, bool)

    def dynamic_rank_support(self, dynamic_rank_support: bool) -> Self:
        """Says whether ranks may vary."""
        return self._set("dynamicRankSupport", dynamic_rank_support, bool)

    def dynamic_compile_static(self, dynamic_compile_static: bool = False) -> Self:
        """Says whether fixed sizes use the kernel for varying ones."""
        return self._set("dynamicCompileStatic", dynamic_compile_static, bool)

    def need_check_supported(self, need_check_supported: bool = False) -> Self:
        """Says whether the kernel must be asked before each use."""
        return self._set("needCheckSupport", need_check_supported, bool)

    def is_dynamic_format(self, is_dynamic_format: bool = False) -> Self:
        """Says whether the kernel chooses its own formats."""
        return self._set("dynamicFormat", is_dynamic_format, bool)

    def op_pattern(self, pattern: str | None = None) -> Self:
        """Names the family of the operator, such as a broadcast."""
        return self._set("op_pattern", pattern, str, type(None))

    def real_input_index(self, real_input_index: list[int]) -> Self:
        """Gives the order in which the kernel takes the inputs."""
        return self._set("real_input_index", real_input_index, list)

    def input_to_attr_index(self, input_to_attr_index: list[int]) -> Self:
        """Lists the inputs that the kernel takes as attributes."""
        return self._set("input_to_attr_index", input_to_attr_index, list)

    def unknown_shape_formats(self, unknown_shape_formats: list[Any]) -> Self:
        """Lists the formats to use while sizes are unknown."""
        return self._set("unknown_shape_formats", unknown_shape_formats, list)


def custom_info_register(*reg_info: Record | str) -> Callable[[_F], _F]:
    """Decorates a function with the records that a `Custom` made from it uses, unless it is given others."""

    def decorate(function: _F) -> _F:
        vars(function)["reg_info"] = reg_info
        return function

    return decorate


def op_info_register(op_info: Record | str) -> Callable[[_F], _F]:
    """Decorates a kernel's function with its record."""
    return custom_info_register(_arguments.of_type("op_info_register", "op_info", op_info, dict, str))
