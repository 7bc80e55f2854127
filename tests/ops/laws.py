"""What must hold for every op. Each law takes a row of the table."""

import math

import numpy as np

import ascus
from ascus import Tensor
from tests.ops.row import DTYPES, N, kind_of, widened

TOLERANCES = {
    "float16": 2e-3,
    "bfloat16": 1.6e-2,
    "float32": 3e-6,
    "complex64": 3e-6,
    "float64": 1e-12,
    "complex128": 1e-12,
}
EDGES = np.array([0.0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-30, 200, -200, 1e30, -1e30, np.inf, -np.inf, np.nan])
STEP = 1e-6
LAWS = []


def law(applies=lambda op: True):
    def register(check):
        LAWS.append((check, applies))
        return check

    return register


def tensors(arrays):
    return [Tensor(array) for array in arrays]


def assert_close(actual, expected, slack=1, relative=False, note=""):
    """Errors count against the largest finite element; with `relative`, against each element itself."""
    assert len(actual) == len(expected), note
    for got, wanted in zip(map(np.asarray, actual), map(np.asarray, expected), strict=True):
        assert (got.shape, kind_of(got)) == (wanted.shape, kind_of(wanted)), note
        if kind_of(got) in "bi":
            np.testing.assert_array_equal(got, wanted.astype(got.dtype), note)
            continue
        tolerance = TOLERANCES[got.dtype.name] * slack
        with np.errstate(over="ignore"):
            rounded = widened(wanted.astype(got.dtype))
        scale = 1e-30 if relative else np.abs(rounded[np.isfinite(rounded)]).max(initial=1e-2)
        np.testing.assert_allclose(widened(got), rounded, tolerance, tolerance * scale, err_msg=note)


def usual_dtype(op):
    if op.kinds == "c":
        return ascus.complex64
    return ascus.float32 if "f" in op.kinds else ascus.int32


def large_batch(op):
    """An odd size at which threads, vector tails and blocked kernels come into play."""
    return 50_000 * N // max(math.prod(spec.shape) for spec in op.batched) | 1


def is_differentiable(op):
    return (
        op.varying and "f" in op.kinds and any(kind_of(y) == "f" for y in op.expected(op.draw(ascus.float64)))
    )


def weights_like(x, seed):
    return np.asarray(np.random.default_rng(seed).uniform(0.5, 1.5, x.shape))


def projected(function):
    """One number that depends on every floating result, each element in its own way."""

    def scalar(*inputs):
        results = [y for y in function(*inputs) if y.is_floating_point()]
        return sum((y * Tensor(weights_like(y, 100 + i), y.dtype)).sum() for i, y in enumerate(results))

    return scalar


def gradients_of(function, positions):
    gradient = ascus.grad(projected(function), tuple(positions))
    return gradient if len(positions) > 1 else lambda *inputs: (gradient(*inputs),)


def assert_gradients_match_differences(function, op):
    arrays = op.draw(ascus.float64)
    gradients = gradients_of(function, op.varying)(*tensors(arrays))
    for position, gradient in zip(op.varying, gradients, strict=True):
        assert (gradient.shape, gradient.dtype) == (arrays[position].shape, ascus.float64)
        direction = np.random.default_rng(7).normal(size=gradient.shape)
        ahead, behind = (
            float(
                projected(function)(
                    *tensors(x + step * direction if i == position else x for i, x in enumerate(arrays))
                )
            )
            for step in (STEP, -STEP)
        )
        noise = 1e-7 * max(abs(ahead), 1)
        slope = (gradient.asnumpy() * direction).sum()
        np.testing.assert_allclose(
            slope, (ahead - behind) / (2 * STEP), 1e-6, noise, err_msg=f"input {position}"
        )


@law()
def matches_reference_in_every_dtype(op):
    for dtype in (dtype for kind in op.kinds for dtype in DTYPES[kind]) if op.varying else [ascus.float32]:
        arrays = op.draw(dtype)
        inputs = tensors(arrays)
        results = op(*inputs)
        assert_close(results, op.expected(arrays), op.slack, note=str(dtype))
        assert_close(inputs, arrays, 0, note="the op changed its input")
        if op.varying and dtype in DTYPES["f"]:
            assert results[-1 if results[0].dtype is ascus.int64 else 0].dtype in (
                dtype,
                ascus.bool_,
                ascus.int32,
                ascus.int64,
            )


@law(lambda op: op.batched)
def matches_reference_when_large(op):
    arrays = op.draw(usual_dtype(op), large_batch(op))
    assert_close(op(*tensors(arrays)), op.expected(arrays), 4 * op.slack)


@law(lambda op: op.batched)
def matches_reference_when_empty(op):
    arrays = op.draw(usual_dtype(op), 0)
    for function in (op, ascus.jit(lambda *inputs: op(*inputs))):
        assert_close(function(*tensors(arrays)), op.expected(arrays), op.slack)
    if is_differentiable(op):
        gradients = gradients_of(op, op.varying)(*tensors(arrays))
        assert [gradient.shape for gradient in gradients] == [arrays[i].shape for i in op.varying]


@law(lambda op: op.varying and "f" in op.kinds)
def matches_reference_with_a_nan(op):
    arrays = op.draw(ascus.float32)
    spoiled = arrays[op.varying[0]]
    spoiled.flat[spoiled.size // 3] = np.nan
    assert_close(op(*tensors(arrays)), op.expected(arrays), op.slack)


@law(lambda op: op.edges)
def matches_reference_at_the_edges(op):
    for dtype in (np.float32, np.float64):
        arrays = [grid.astype(dtype) for grid in np.meshgrid(*[EDGES] * len(op.inputs))]
        assert_close(op(*tensors(arrays)), op.expected(arrays), op.slack, relative=True, note=str(dtype))


def scattered_in_memory(array):
    """Views of the same values: column-major, and running backwards with gaps."""
    backwards = (slice(None, None, -2),) * array.ndim
    room = np.zeros([2 * size for size in array.shape], array.dtype)
    room[backwards] = array
    return Tensor(array.T.copy()).T, Tensor(room)[backwards]


@law(lambda op: op.inputs)
def ignores_strides(op):
    arrays = op.draw(usual_dtype(op))
    functions = [op, gradients_of(op, op.varying)] if is_differentiable(op) else [op]
    for function in functions:
        expected = function(*tensors(arrays))
        for views in zip(*map(scattered_in_memory, arrays), strict=True):
            assert_close(function(*views), expected, 4 * op.slack)
    if arrays[0].ndim:
        repeated = Tensor(arrays[0][:1]).broadcast_to(arrays[0].shape)
        rest = tensors(arrays[1:])
        assert_close(op(repeated, *rest), op(Tensor(repeated.asnumpy()), *rest), 4 * op.slack)


@law(is_differentiable)
def gradient_matches_differences(op):
    assert_gradients_match_differences(op, op)


@law(is_differentiable)
def second_derivative_matches_differences(op):
    assert_gradients_match_differences(gradients_of(op, op.varying), op)


@law(is_differentiable)
def single_precision_gradient_matches_double(op):
    """Float32 has kernels of its own, which differences are too coarse to check."""
    arrays = op.draw(ascus.float32, large_batch(op) if op.batched else N)
    doubled = [x.astype(np.float64) if i in op.varying else x for i, x in enumerate(arrays)]
    gradients = gradients_of(op, op.varying)
    for function in (gradients, ascus.jit(gradients)):
        assert_close(function(*tensors(arrays)), gradients(*tensors(doubled)), 10 * op.slack)


@law(is_differentiable)
def jvp_matches_vjp(op):
    inputs = tensors(op.draw(ascus.float64))

    def scalar(*varying):
        replaced = dict(zip(op.varying, varying, strict=True))
        return projected(op)(*[replaced.get(i, x) for i, x in enumerate(inputs)])

    primals = tuple(inputs[i] for i in op.varying)
    tangents = tuple(Tensor(weights_like(x, 200 + i)) for i, x in enumerate(primals))
    gradients = ascus.vjp(scalar, *primals)[1](Tensor(1.0, ascus.float64))
    backward = sum(
        float((gradient * tangent).sum()) for gradient, tangent in zip(gradients, tangents, strict=True)
    )
    np.testing.assert_allclose(float(ascus.jvp(scalar, primals, tangents)[1]), backward, 1e-9, 1e-10)


@law(lambda op: op.inputs)
def vmap_matches_loop(op):
    samples = [op.draw(usual_dtype(op), seed=seed) for seed in range(2)]
    count = len(op.inputs)
    choices = {(0,) * count, (-1,) + (None,) * (count - 1), (None,) * (count - 1) + (0,)}
    for axes in choices:
        calls = [
            [samples[0][i] if axis is None else sample[i] for i, axis in enumerate(axes)]
            for sample in samples
        ]
        looped = [np.stack(results) for results in zip(*(op(*tensors(call)) for call in calls), strict=True)]
        stacked = [
            calls[0][i] if axis is None else np.stack([call[i] for call in calls], axis)
            for i, axis in enumerate(axes)
        ]
        mapped = ascus.vmap(lambda *inputs: op(*inputs), axes)(*tensors(stacked))
        assert_close(mapped, looped, 4 * op.slack, note=f"in_axes={axes}")


@law()
def compiled_matches_eager(op):
    compiled = ascus.jit(lambda *inputs: op(*inputs))
    # The second seed runs the cached executable on other values.
    for dtype, seed in [
        (usual_dtype(op), 0),
        (usual_dtype(op), 1),
        *((DTYPES[kind][0], 0) for kind in op.kinds),
    ]:
        inputs = tensors(op.draw(dtype, seed=seed))
        results, expected = compiled(*inputs), op(*inputs)
        assert [y.dtype for y in results] == [y.dtype for y in expected]
        assert_close(results, expected, 2 * op.slack, note=str(dtype))
    inputs = [scattered_in_memory(array)[1] for array in op.draw(usual_dtype(op))]
    assert_close(compiled(*inputs), op(*inputs), 4 * op.slack, note="strided")
