"""Parts of SciPy's interface, on tensors."""

from ascus.scipy import fft, linalg, ops, optimize, sparse

__all__ = ["fft", "linalg", "ops", "optimize", "sparse"]
