"""Exporting a function, and running what was written."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn


def listed(results):
    return list(results) if isinstance(results, (tuple, list)) else [results]


def session_of(path, optimized=True):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    if not optimized:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(path, options)


def as_optimized(path):
    """The graph that ONNX Runtime makes of a file."""
    runtime, onnx = pytest.importorskip("onnxruntime"), pytest.importorskip("onnx")
    options = runtime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, str(path.with_stem("optimized"))
    runtime.InferenceSession(path, options)
    return onnx.load(options.optimized_model_filepath).graph


def run_onnx(path, *arrays, optimized=True):
    session = session_of(path, optimized)
    feed = {spec.name: np.asarray(x) for spec, x in zip(session.get_inputs(), arrays, strict=True)}
    return session.run(None, feed)


def run_mindir(path, *arrays):
    return [y.asnumpy() for y in listed(nn.GraphCell(ascus.load(path))(*map(Tensor, arrays)))]


def exported(folder, file_format, net, *inputs, **options):
    """The path of the file."""
    ascus.export(net, *inputs, file_name=folder / "model", file_format=file_format, **options)
    return folder / f"model.{file_format.lower()}"


def run(path, *arrays):
    return (run_onnx if path.suffix == ".onnx" else run_mindir)(path, *arrays)


def with_open_batch(array):
    return Tensor(shape=(None, *array.shape[1:]), dtype=Tensor(array).dtype)


def assert_same(actual, expected, tolerance=1e-4):
    """Errors count against the largest element."""
    for got, wanted in zip(listed(actual), map(np.asarray, listed(expected)), strict=True):
        assert (np.asarray(got).dtype, got.shape) == (wanted.dtype, wanted.shape)
        np.testing.assert_allclose(np.asarray(got), wanted, 0, tolerance * np.abs(wanted).max(initial=0))
