"""Operators that users write. docs/custom-operators.md describes them."""

from ascus.ops._custom._builder import CustomOpBuilder
from ascus.ops._custom._declared import PrimitiveWithCheck, PrimitiveWithInfer
from ascus.ops._custom._kernels import Custom
from ascus.ops._custom._records import (
    AiCPURegOp,
    AkgAscendRegOp,
    AkgGpuRegOp,
    CpuRegOp,
    CustomRegOp,
    DataType,
    TBERegOp,
    custom_info_register,
    op_info_register,
)

__all__ = [
    "AiCPURegOp", "AkgAscendRegOp", "AkgGpuRegOp", "CpuRegOp", "Custom", "CustomOpBuilder", "CustomRegOp",
    "DataType", "PrimitiveWithCheck", "PrimitiveWithInfer", "TBERegOp", "custom_info_register",
    "op_info_register",
]  # fmt: skip
