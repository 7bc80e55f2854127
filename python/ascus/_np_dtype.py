"""The NumPy dtypes that NumPy itself lacks."""

from ml_dtypes import bfloat16

__all__ = ["bfloat16"]
