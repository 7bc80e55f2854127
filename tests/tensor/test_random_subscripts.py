"""Random subscripts against NumPy's: any rank, empty axes, every dtype and spelling, and under transforms.

`ASCUS_FUZZ=100 pytest tests/tensor/test_random_subscripts.py` runs a hundred times as many.
"""

import os

import numpy as np
import pytest

import ascus
from ascus import Tensor

pytestmark = pytest.mark.filterwarnings("ignore:overflow")
SEEDS = range(4 * int(os.environ.get("ASCUS_FUZZ", "1")))
INDEX_TYPES = (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64)
ELEMENT_TYPES = [ascus.dtype_to_nptype(dtype) for dtype in ascus.dtype.all_types]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_item(random, sizes):
    """One item for the leading axes of `sizes`, now and then out of range; and how many axes it takes."""
    size = sizes[0] if sizes else 1
    reach = size + (random.random() < 0.1) or 1
    bounds = [None, None, *range(-6, 7)]
    match random.choice(6, p=[0.15, 0.3, 0.25, 0.13, 0.1, 0.07]):
        case 0:
            return pick(random, (int, np.int16, np.array))(random.integers(-reach, reach)), 1
        case 1:
            return slice(pick(random, bounds), pick(random, bounds), pick(random, (None, 1, 2, -1, -3))), 1
        case 2:
            dtype = pick(random, INDEX_TYPES)
            shape = pick(random, ((2,), (2,), (1,), (3, 1), (1, 1, 2), (0, 1)))
            positions = random.integers(-reach if np.iinfo(dtype).min else 0, reach, shape).astype(dtype)
            return pick(random, (positions, positions, positions.tolist())), 1
        case 3:
            # NumPy takes an empty mask for axes of any size.
            mask = np.asarray(random.random([size or 1 for size in sizes[: random.integers(3)]]) < 0.6)
            return pick(random, (mask, mask.tolist())), mask.ndim
        case 4:
            return None, 0
    return ..., random.integers(len(sizes) + 1)


def random_case(random, dtypes):
    """An array, a subscript that NumPy may well refuse, and the same with tensors for some of its arrays."""
    shape = tuple(random.choice(5, random.integers(5), p=[0.04, 0.16, 0.3, 0.3, 0.2]).tolist())
    items, axis = [], 0
    for _ in range(random.integers(len(shape) + 2)):
        item, axes = random_item(random, shape[axis:])
        items.append(item)
        axis += axes
    ours = [
        Tensor(item) if isinstance(item, np.ndarray) and random.random() < 0.7 else item for item in items
    ]
    # A bare list of lists would stand for a tuple.
    is_bare = len(items) == 1 and not isinstance(items[0], list) and random.random() < 0.5
    pack = (lambda one: one[0]) if is_bare else tuple
    return np.asarray(random.integers(100, size=shape)).astype(pick(random, dtypes)), pack(items), pack(ours)


def check_each_position(array, key):
    """Unlike NumPy, we refuse a position out of range even if an empty index beside it leaves it unused."""
    items = [
        np.asarray(item, None if item else int) if isinstance(item, list) else item
        for item in np.index_exp[key]
    ]
    for kept, positions in enumerate(items):
        if isinstance(positions, np.ndarray) and positions.dtype != bool:
            alone = []
            for i, item in enumerate(items):
                if i == kept or not isinstance(item, (np.ndarray, bool)):
                    alone.append(item)
                else:
                    alone += [slice(None)] * (np.ndim(item) if np.result_type(item).kind == "b" else 1)
            array[tuple(alone)]


def accepted_cases(seed, count, dtypes):
    """Those that NumPy takes, each with a value to assign; the others must be refused."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        array, key, ours = random_case(random, dtypes)
        try:
            shape = np.shape(array[key])
            check_each_position(array, key)
        except IndexError:
            with pytest.raises(IndexError):
                Tensor(array)[ours]
            continue
        value_shape = [pick(random, (size, size, 1)) for size in shape[random.integers(len(shape) + 1) :]]
        yield array, key, ours, np.asarray(random.integers(100, size=value_shape)).astype(array.dtype)


def read_and_write(x, value, key):
    assigned, filled, doubled = x.copy(), x.copy(), x.copy()
    assigned[key] = value
    filled[key] = 7
    doubled[key] += x[key]
    return x[key], assigned, filled, doubled


def assert_equal(results, expected, key):
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result.asnumpy(), wanted, str(key), strict=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_reads_and_writes_match(seed):
    for trial, (array, key, ours, value) in enumerate(accepted_cases(seed, 300, ELEMENT_TYPES)):
        expected = read_and_write(array, value, key)
        column_major = Tensor(array.T.copy()).T
        assert_equal(read_and_write(Tensor(array), value, ours), expected, key)
        assert_equal(read_and_write(column_major, Tensor(value), ours), expected, key)
        if trial % 4 == 0:
            compiled = ascus.jit(read_and_write, fullgraph=True)
            assert_equal(compiled(Tensor(array), Tensor(value), ours), expected, key)


@pytest.mark.parametrize("seed", SEEDS)
def test_gradients_count_each_use(seed):
    for like, key, ours, like_value in accepted_cases(seed, 100, [np.float64]):
        # Distinct numbers show which elements each result is made of.
        array = np.arange(like.size, dtype=np.float64).reshape(like.shape)
        value = np.arange(like_value.size, dtype=np.float64).reshape(like_value.shape) + array.size
        used = np.concatenate([np.ravel(y) for y in read_and_write(array, value, key)[:2]]).astype(int)
        uses = np.bincount(used, minlength=array.size + value.size).astype(np.float64)
        gradient = ascus.grad(lambda x, y, ours=ours: read_and_write(x, y, ours)[:2], (0, 1))
        expected = uses[: array.size].reshape(array.shape), uses[array.size :].reshape(value.shape)
        assert_equal(gradient(Tensor(array), Tensor(value)), expected, key)


@pytest.mark.parametrize("seed", SEEDS)
def test_vmap_matches_a_loop(seed):
    for array, key, ours, value in accepted_cases(seed, 100, [np.float32]):
        batch = np.stack([array, array + 1])
        expected = map(np.stack, zip(*(read_and_write(x[...], value, key) for x in batch), strict=True))
        mapped = ascus.vmap(lambda x, y, ours=ours: read_and_write(x, y, ours), (0, None))
        assert_equal(mapped(Tensor(batch), Tensor(value)), expected, key)
