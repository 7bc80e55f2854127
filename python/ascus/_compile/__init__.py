"""Compiling Python functions and Cells, by running them once on tensors that record."""

from ascus._compile._cells import call_cell, set_graph_mode, write_graph
from ascus._compile._jit import jit
from ascus._compile._state import is_tracing, note_change

__all__ = ["call_cell", "is_tracing", "jit", "note_change", "set_graph_mode", "write_graph"]
