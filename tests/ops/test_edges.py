"""Values and gradients at points that random inputs never reach."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops

INF, NAN = np.inf, np.nan


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nan_sorts_last_and_the_zeros_are_equal(dtype):
    x = Tensor(np.array([NAN, 0.0, INF, -0.0, -NAN, -INF, -1], dtype))
    assert ops.argsort(x).tolist() == [5, 6, 1, 3, 2, 0, 4]
    assert ops.topk(x, 5)[1].tolist() == [0, 4, 2, 1, 3]


def test_the_widest_integers_sort():
    for dtype in (np.int64, np.uint64):
        limits = np.iinfo(dtype)
        x = np.array([limits.max, 1, limits.min, limits.max - 1], dtype)
        assert ops.argsort(Tensor(x)).tolist() == [2, 1, 3, 0]
        assert ops.cummin(Tensor(x), 0)[1].tolist() == [0, 1, 2, 2]


def test_logcumsumexp_of_infinities():
    x = np.array([-INF, -INF, 1, -INF, 1e30, INF, INF, 2], np.float32)
    np.testing.assert_allclose(ops.logcumsumexp(Tensor(x), 0).asnumpy(), np.logaddexp.accumulate(x))


def test_long_running_sums_do_not_stall():
    assert ops.cumsum(ops.ones(10_000, ascus.float16), 0)[-1].item() == 10_000
    assert ops.cumsum(Tensor([2.0**24, 1, 1, 1, 1]), 0)[-1].item() == 2**24 + 4


def test_scattered_products_have_gradients_at_zeros():
    indices = Tensor([[0], [0], [1], [1], [1]])
    gradients = ascus.grad(ops.tensor_scatter_mul, (0, 2))(
        Tensor([2.0, 3]), indices, Tensor([0.0, 5, 0, 0, 7])
    )
    assert [x.tolist() for x in gradients] == [[0, 0], [10, 0, 0, 0, 0]]


def test_tied_scattered_maxima_share_the_gradient():
    gradients = ascus.grad(ops.tensor_scatter_max, (0, 2))(
        Tensor([2.0, 3]), Tensor([[0], [1]]), Tensor([2.0, 1])
    )
    assert [x.tolist() for x in gradients] == [[0.5, 1], [0.5, 0]]


def test_an_empty_segment_holds_the_end_of_the_dtypes_range():
    ids = Tensor([0])
    assert ops.unsorted_segment_max(Tensor([1], ascus.float16), ids, 2).tolist() == [1, -65504]
    assert ops.unsorted_segment_min(Tensor([1], ascus.int8), ids, 2).tolist() == [1, 127]


def test_selected_elements_have_gradients():
    x = Tensor([3.0, -1, 3, 2])
    for wrap in (lambda f: f, ascus.jit):
        assert wrap(ascus.grad(lambda x: ops.masked_select(x, x > 0) ** 2))(x).tolist() == [6, 0, 6, 4]
        assert wrap(ascus.grad(lambda x: ops.unique(x)[0] ** 2))(x).tolist() == [6, -2, 0, 4]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ops.topk(x, 4), ValueError, "cannot take 4 elements"),
        (lambda x: ops.sort(x.astype(ascus.complex64)), TypeError, "no order"),
        (lambda x: ops.cumprod(x, 2), ValueError, "no axis 2"),
        (lambda x: ops.median(x[:, :0]), ValueError, "no elements"),
        (lambda x: ops.searchsorted(x, x[:1]), ValueError, "must agree"),
        (lambda x: ops.scatter(x, 1, Tensor([[3]]), 1.0), IndexError, "out of range"),
        (lambda x: ops.unsorted_segment_max(x, Tensor([0, 2]), 2), IndexError, "out of range"),
        (lambda x: ops.conv_transpose2d(x[None, None], x[:, None, None]), ValueError, "the weight must be"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(ops.ones((2, 3)))


ROW = Tensor([[[[0.0, 1, 4, 9, 16]]]])


@pytest.mark.parametrize(
    ("resize", "from_mindspore"),
    [
        (ops.ResizeNearestNeighbor((1, 8)), [0, 0, 1, 1, 4, 9, 9, 16]),
        (ops.ResizeNearestNeighbor((1, 8), True), [0, 1, 1, 4, 4, 9, 9, 16]),
        (ops.ResizeBilinear((1, 8)), [0, 0.625, 1.75, 3.625, 6.5, 9.875, 14.25, 16]),
        (lambda x: ops.interpolate(x, (1, 8), mode="bicubic")[..., :4], [-0.072, 0.2437, 1.1289, 2.8477]),
        (lambda x: ops.interpolate(x, (1, 9), None, "bicubic", True)[..., :4], [0, 0.21875, 1, 2.125]),
        (lambda x: ops.interpolate(x, (1, 8), mode="area"), [0, 0.5, 1, 2.5, 6.5, 9, 12.5, 16]),
        (lambda x: ops.interpolate(x, (1, 8), mode="nearest-exact"), [0, 0, 1, 4, 4, 9, 16, 16]),
        (lambda x: ops.interpolate(x, scale_factor=1.7), [0, 0, 1, 1, 4, 4, 9, 16]),
        (lambda x: ops.interpolate(x[None], None, 1.7, "trilinear")[..., :4], [0, 0.3824, 0.9706, 2.6765]),
    ],
)
def test_samples_lie_where_mindspore_puts_them(resize, from_mindspore):
    np.testing.assert_allclose(resize(ROW).asnumpy().ravel(), from_mindspore, atol=1e-4)
