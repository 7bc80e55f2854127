"""Model files: MindIR both ways, and ONNX. The formats themselves are in `src/io`."""

from ascus._export.files import FuncGraph, load, load_mindir, save_mindir
from ascus._export.front import convert_model, export

__all__ = ["FuncGraph", "convert_model", "export", "load", "load_mindir", "save_mindir"]
