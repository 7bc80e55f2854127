"""`ascus inspect`."""

import math
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from typing import Any

import ascus
from ascus._command.sources import is_model, model_of, values_of


def inspect(options: Namespace) -> None:
    """Prints what a checkpoint or a model holds."""
    if is_model(options):
        graph = model_of(options)
        print(f"MindIR model, from {graph.producer_name} {graph.model_version}")
        for name, value in graph.user_info.items():
            print(f"  {name}: {value}")
        _print_table("Inputs", graph._model.inputs())
        counts = Counter(graph._model.operators()).most_common()
        print("Operators:", ", ".join(f"{name} x{count}" for name, count in counts))
        tensors = graph._model.weights()
    else:
        values = values_of(options)
        print("Checkpoint")
        for name, value in values.items():
            if isinstance(value, str):
                print(f"  {name}: {value!r}")
        tensors = [(name, x.dtype, x.shape) for name, x in values.items() if isinstance(x, ascus.Tensor)]
    _print_table("Weights", tensors)
    elements = sum(math.prod(shape) for _, _, shape in tensors)
    size = sum(math.prod(shape) * ascus.ops.zeros((), dtype).itemsize for _, dtype, shape in tensors)
    print(f"{len(tensors)} tensor(s), {elements:,} elements, {size:,} bytes")


def _print_table(title: str, rows: Sequence[tuple[str, Any, Any]]) -> None:
    print(f"{title}:")
    width = max((len(name) for name, _, _ in rows), default=0)
    for name, dtype, shape in rows:
        sizes = ", ".join("?" if size < 0 else str(size) for size in shape or ())
        print(f"  {name:{width}}  {'not a tensor' if dtype is None else f'{dtype}[{sizes}]'}")
