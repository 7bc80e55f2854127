"""`ascus convert` and `ascus quantize`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import ascus
from ascus._command.sources import is_model, model_of, values_of
from ascus._export import files
from ascus.compression.quant import PostTrainingQuantization
from ascus.nn import GraphCell

_CALIBRATION_BATCH = 16


def convert(options: Namespace) -> None:
    """Writes the source in the target's format."""
    if (suffix := options.target.suffix) in (".ckpt", ".safetensors"):
        values = values_of(options)
        ascus.save_checkpoint(values, files.target_path("convert", options.target, suffix), format=suffix[1:])
        print(f"Wrote {options.target}")
        return
    _check_model_target(options.target)
    if not is_model(options):
        raise ValueError(f"'{options.source}' holds only weights; a model comes from export()")
    _write_model(GraphCell(model_of(options)), options.target)


def quantize(options: Namespace) -> None:
    """Writes the model with integer weights."""
    _check_model_target(options.target)
    graph = model_of(options)
    batches = None if options.calibration is None else _batches(options.calibration, graph._model.inputs())
    _write_model(
        PostTrainingQuantization(options.weight_bits).quantize(graph, calibration=batches), options.target
    )


def _check_model_target(target: Path) -> None:
    if target.suffix not in (".mindir", ".onnx"):
        raise ValueError(f"the suffix of '{target}' names no format that this can write")


def _write_model(cell: GraphCell, target: Path) -> None:
    path = files.target_path("convert", target, target.suffix)
    if target.suffix == ".onnx":
        files.write_converted(cell, path)
    else:
        path = files.write_mindir(cell.graph, path)
    print(f"Wrote {target.with_name(path.name)}")


def _batches(paths: Sequence[Path], inputs: Sequence[tuple[str, Any, Any]]) -> Iterator[list[ascus.Tensor]]:
    if len(paths) != len(inputs):
        raise ValueError(
            f"the model has {len(inputs)} input(s), but --calibration names {len(paths)} file(s)"
        )
    arrays = [_samples(path) for path in paths]
    declared = inputs[0][2][0] if inputs[0][2] else -1
    count = min(map(len, arrays))
    size = declared if declared > 0 else _CALIBRATION_BATCH
    # The last batch overlaps the one before, so that every sample is seen even if the batch size is fixed.
    last = max(count - size, 0)
    for start in (*range(0, last, size), last) if count >= max(declared, 1) else ():
        yield [
            ascus.Tensor(np.array(array[start : min(start + size, count)]), dtype)
            for array, (_, dtype, _) in zip(arrays, inputs, strict=True)
        ]


def _samples(path: Path) -> Any:
    try:
        samples = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"'{path}' is not a whole .npy file of numbers: {error}") from None
    if samples.ndim == 0:
        raise ValueError(f"'{path}' holds one number, not samples along an axis")
    return samples
