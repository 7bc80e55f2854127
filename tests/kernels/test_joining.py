"""Concatenation, on either side of the sizes and layouts at which it copies row by row."""

import itertools

import numpy as np
import pytest

from ascus import Tensor, ops

ORDERS = list(itertools.permutations(range(3)))


def stored_in(order, array):
    """A tensor of `array`'s values whose axes are nested in memory as in `order`."""
    return Tensor(np.ascontiguousarray(array.transpose(order))).permute(*map(int, np.argsort(order)))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.complex128])
@pytest.mark.parametrize("lengths", [(64, 300, 256), (256, 0, 256), (1,), (1, 1), (3, 70)])
@pytest.mark.parametrize("others", [(17, 40), (1, 300), (300, 1), (0, 64)])
def test_parts_join_in_any_layout(dtype, lengths, others):
    random = np.random.default_rng(0)
    for axis, first, rest in itertools.product(range(3), ORDERS, [None, (0, 1, 2)]):
        arrays = [random.integers(250, size=np.insert(others, axis, size)).astype(dtype) for size in lengths]
        parts = [stored_in(rest if i and rest else first, array) for i, array in enumerate(arrays)]
        np.testing.assert_array_equal(ops.cat(parts, axis).asnumpy(), np.concatenate(arrays, axis))


def test_views_with_gaps_or_repeats_join():
    array = np.arange(40 * 200, dtype=np.float32).reshape(40, 200)
    for cut in (lambda x: x[:, :100], lambda x: x[::-1], lambda x: x[:, ::2]):
        joined = ops.cat((Tensor(array), cut(Tensor(array))), 1)
        np.testing.assert_array_equal(joined.asnumpy(), np.concatenate((array, cut(array)), 1))
    joined = ops.cat((Tensor(array), Tensor(array[0]).broadcast_to((40, 200))), 1)
    np.testing.assert_array_equal(joined.asnumpy(), np.hstack((array, np.tile(array[0], (40, 1)))))
