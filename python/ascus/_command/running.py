"""`ascus bench`."""

import re
import statistics
import time
from argparse import Namespace
from typing import Any

import ascus
from ascus import _core, _tree
from ascus._command.sources import model_of

_FEWEST_CALLS = 5


def bench(options: Namespace) -> None:
    """Prints how long the model takes on made-up inputs."""
    ascus.set_device(options.device)
    if options.threads is not None:
        ascus.device_context.cpu.threads_num(options.threads)
    graph = model_of(options)
    declared = graph._model.inputs()
    shapes = options.shape or [None] * len(declared)
    if len(shapes) != len(declared):
        raise ValueError(f"the model has {len(declared)} input(s), but --shape gives {len(shapes)}")
    inputs = [_made_up(*described, shape) for described, shape in zip(declared, shapes, strict=True)]
    cell = ascus.nn.GraphCell(graph)

    def timed() -> float:
        start = time.perf_counter()
        for result in _tree.tensors(cell(*inputs)):
            result.asnumpy()
        return (time.perf_counter() - start) * 1e3

    first, times, end = timed(), list[float](), time.monotonic() + options.seconds
    while len(times) < _FEWEST_CALLS or time.monotonic() < end:
        times.append(timed())
    print(f"Inputs: {', '.join(f'{x.dtype}{list(x.shape)}' for x in inputs)}")
    print(f"On the {options.device}, with {_core.thread_count()} thread(s). First call: {first:.1f} ms")
    median, slow = statistics.median(times), statistics.quantiles(times, n=10)[-1]
    print(f"{len(times)} calls: median {median:.3f} ms, fastest {min(times):.3f}, 90% under {slow:.3f}")


def _made_up(name: str, dtype: Any, declared: Any, shape: str | None) -> ascus.Tensor:
    if dtype is None or (declared == (-2,) and shape is None):
        raise ValueError(f"the input {name!r} is not a tensor of a known rank")
    if shape is not None and not re.fullmatch(r"\d+([x,]\d+)*|", shape):
        raise ValueError(f"a shape is written like 1x3x224x224, but got {shape!r}")
    sizes = tuple(map(abs, declared)) if shape is None else tuple(map(int, re.findall(r"\d+", shape)))
    # Integers may be indices, of which zero is the safest.
    zeros = ascus.ops.zeros(sizes, dtype)
    return ascus.ops.rand(sizes).astype(dtype) if zeros.is_floating_point() else zeros
