"""What the rows of rows_variants.py cannot say: writes, files, MindSpore's own numbers, and errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ascus
from ascus import Parameter, Tensor, mint, ops

IMAGE, UNUSED = Tensor(np.arange(9, dtype=np.float32).reshape(1, 3, 3, 1) ** 2 % 11), Tensor([0.0])
FIRST, BOX = Tensor([0], ascus.int32), Tensor([[0.1, 0.2, 0.7, 0.9]])
both_modes = pytest.mark.parametrize(
    "mode", [lambda function: function, ascus.jit], ids=["eager", "compiled"]
)


@both_modes
def test_a_gradient_is_dumped_at_each_backward_pass(mode, tmp_path):
    path = tmp_path / "dumps" / "gradient.npy"

    def product(x, y):
        return (ops.DumpGradient()(str(path), x, "out") * y).sum()

    assert mode(product)(Tensor([1.0, 2]), Tensor([3.0, 4])) == 11
    assert not path.exists()
    gradient = mode(ascus.grad(product))
    for dtype, y in [(ascus.float32, [3, 4]), (ascus.float32, [5, 6]), (ascus.bfloat16, [7, 8])]:
        assert gradient(Tensor([1, 2], dtype), Tensor(y, dtype)).tolist() == np.load(path).tolist() == y


@both_modes
def test_the_statistics_of_parts_join_to_those_of_the_batch(mode):
    x = np.random.default_rng(0).normal(3, 2, (7, 2, 3))
    mean, variance = Parameter(Tensor(np.zeros(2)), "mean"), Parameter(Tensor(np.ones(2)), "variance")

    def normalized(batch):
        parts = [mint.batch_norm_stats(part, 0.1) for part in (batch[:2], batch[2:2], batch[2:])]
        means, scales = mint.stack([part[0] for part in parts]), mint.stack([part[1] for part in parts])
        joined = mint.batch_norm_gather_stats_with_counts(
            batch, means, scales, mean, variance, 0.25, 0.1, Tensor([6.0, 0, 15])
        )
        return mint.batch_norm_elemt(batch, None, None, *joined, 0.1)

    expected = (x - x.mean((0, 2), keepdims=True)) / np.sqrt(x.var((0, 2), keepdims=True) + 0.1)
    assert_allclose(mode(normalized)(Tensor(x)), expected)
    assert_allclose(mean, x.mean((0, 2)) / 4)
    assert_allclose(variance, 0.75 + x.var((0, 2), ddof=1) / 4)


def test_instance_norm_moves_each_images_statistics():
    x = Tensor([[[[0.0, 1, 4]], [[9, 5, 3]]]])
    gamma, beta, mean, variance = (
        Tensor(pair, ascus.float32).reshape(1, 2, 1, 1) for pair in ([2, 3], [1, -1], [5, 6], [4, 9])
    )
    ops.InstanceNormV2()(x, gamma, beta, mean, variance)
    assert_allclose([mean.flatten(), variance.flatten()], [[4.66667, 5.96667], [4.03333, 9.03333]], 1e-5)


@pytest.mark.parametrize(("box", "expected"), [(BOX, [0, -12.8, 57.6, 11.2]), ([[0, 0.5, 1, 1]], [0] * 4)])
def test_the_gradient_of_a_box_is_mindspores(box, expected):
    grads = Tensor([0.0, 1, 4, 9]).reshape(1, 2, 2, 1)
    direct = ops.CropAndResizeGradBoxes()(grads, IMAGE, Tensor(box), FIRST)
    derived = ascus.grad(lambda b: (ops.crop_and_resize(IMAGE, b, FIRST, (2, 2)) * grads).sum())(Tensor(box))
    assert_allclose([direct[0], derived[0]], [expected] * 2, atol=1e-4)


def test_position_sensitive_pooling_rounds_as_mindspore_does():
    rows = Tensor(np.indices((1, 4, 20, 20))[2], ascus.float32)
    pooled = ops.PSROIPooling(0.5, 2, 1)(rows, Tensor([0.0, 2, 4, 9, 13]).reshape(1, 5, 1))
    assert pooled.tolist() == [[[[3, 3], [5, 5]]]]


def test_position_sensitive_pooling_leaves_out_the_last_row_as_mindspore_does():
    rows = Tensor(np.indices((1, 1, 4, 4))[2], ascus.float32)
    assert ops.PSROIPooling(1.0, 1, 1)(rows, Tensor([0.0, 0, 0, 9, 9]).reshape(1, 5, 1)).item() == 1


def test_seeds_make_uniform_repeat():
    first, again, offset = (ops.Uniform(seed=3, offset=n)(IMAGE).tolist() for n in (0, 0, 4))
    assert first == again != offset


def pooled(*roi):
    return ops.PSROIPooling(1.0, 1, 3)(IMAGE, Tensor(roi, ascus.float32).reshape(1, 5, 1))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ops.AddV2()(BOX, UNUSED), ValueError, "must have shape"),
        (lambda: ops.ConcatOffsetV1()(Tensor(0), [Tensor([1, 2]), Tensor([1, 3])]), ValueError, "differ"),
        (lambda: ops.ConcatOffsetV1()(Tensor(1), [FIRST, FIRST]), ValueError, "no such axis"),
        (lambda: ops.CropAndResizeGradBoxes("nearest"), ValueError, "method"),
        (lambda: ops.CropAndResizeGradBoxes()(IMAGE, IMAGE.tile((2,)), BOX, FIRST), ValueError, "grads"),
        (lambda: ops.CropAndResizeGradImage(ascus.int32), TypeError, "floating"),
        (lambda: ops.DumpGradient()("unwritten", BOX, "all"), ValueError, "input_output"),
        (lambda: pooled(1, 0, 0, 1, 1), ValueError, "batch lacks"),
        (lambda: pooled(0, 0, 0, np.nan, 1), ValueError, "finite"),
        (lambda: ops.ResizeV2("align_corners"), ValueError, "half_pixel"),
        (lambda: ops.ResizeV2()(IMAGE, UNUSED, UNUSED, Tensor([1, 3, 2, 2])), ValueError, "must be 1"),
        (lambda: ops.ResizeV2()(IMAGE, UNUSED, UNUSED, Tensor([2, 3, 1, 2])), ValueError, "batch"),
        (lambda: ops.ScaleGrad()([BOX], BOX), ValueError, "one number"),
        (lambda: ops.Uniform(2.0, 1.0), ValueError, "above maxval"),
        (lambda: ops.Uniform()(FIRST), TypeError, "floating"),
        (lambda: ops.UpsampleNearest1D()(IMAGE, (2, 2)), ValueError, "rank 3"),
        (lambda: mint.batch_norm_elemt(BOX), ValueError, "mean and invstd"),
    ],
)
def test_errors_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
