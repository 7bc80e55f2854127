"""Operators that users write. docs/custom-operators.md describes them."""

from ascus.ops._custom._builder import CustomOpBuilder
from ascus.ops._custom._declared import PrimitiveWithCheck, PrimitiveWithInfer
from ascus.ops._custom._hybrid import kernel
from ascus.ops._custom._kernels import Custom
from ascus.ops._custom._python import Assert, PyFunc, get_vm_impl_fn, vm_impl_registry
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
    "AiCPURegOp",
    "AkgAscendRegOp",
    "AkgGpuRegOp",
    "Assert",
    "CpuRegOp",
    "Custom",
    "CustomOpBuilder",
    "CustomRegOp",
    "DataType",
    "PrimitiveWithCheck",
    "PrimitiveWithInfer",
    "PyFunc",
    "TBERegOp",
    "custom_info_register",
    "get_vm_impl_fn",
    "kernel",
    "op_info_register",
    "vm_impl_registry",
]  # fmt: skip
