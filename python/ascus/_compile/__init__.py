"""Compiling Python functions and Cells, by running them once on tensors that record.

docs/graph-mode.md describes the behaviour, and docs/architecture.md how the modules here fit together.
"""

from ascus._compile._dynamic import Symbol, enable_dynamic
from ascus._compile._explain import explain
from ascus._compile._jit import JitConfig, constexpr, jit, jit_class, lazy_inline, no_inline
from ascus._compile._numbers import mutable
from ascus._compile._signals import FallbackWarning
from ascus._compile._state import is_tracing, note_change

__all__ = [
    "FallbackWarning", "JitConfig", "Symbol", "constexpr", "enable_dynamic", "explain", "is_tracing", "jit",
    "jit_class", "lazy_inline", "mutable", "no_inline", "note_change",
]  # fmt: skip
