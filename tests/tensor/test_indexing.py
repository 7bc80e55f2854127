"""Subscripts against NumPy's, read and written, eagerly and compiled."""

import numpy as np
import pytest

import ascus
from ascus import Tensor

SHAPE = (3, 4, 2, 5)
VALUES = np.arange(120.0, dtype=np.float32).reshape(SHAPE)


def random_key(random):
    """A subscript that NumPy may well refuse."""
    items, axis = [], 0
    for _ in range(random.integers(6)):
        size = SHAPE[axis % 4]
        bounds = [None, *range(-7, 7)]
        choices = [
            int(random.integers(-size, size + 1)),
            slice(random.choice(bounds), random.choice(bounds), random.choice([None, 1, 2, -1, -3])),
            slice(None),
            random.integers(-size, size, [(2,), (3, 1), ()][random.integers(3)]),
            random.integers(0, size, 2).tolist(),
            random.random(SHAPE[axis % 4 : axis % 4 + random.integers(1, 3)]) < 0.6,
            None,
            ...,
            bool(random.random() < 0.8),
        ]
        choice = random.choice(len(choices), p=np.array([3, 4, 2, 3, 1, 1.5, 1, 1, 0.5]) / 17)
        items.append(choices[choice])
        axis += choices[choice].ndim if choice == 5 else choice < 5
    return tuple(items)


def with_tensors(key):
    return tuple(Tensor(item) if isinstance(item, np.ndarray) else item for item in key)


def assigned(x, key, value):
    x = x.copy()
    x[key] = value
    return x


@pytest.mark.parametrize("seed", range(10))
def test_random_subscripts_match_numpy(seed):
    random = np.random.default_rng(seed)
    for trial in range(100):
        key = random_key(random)
        x, ours = Tensor(VALUES), with_tensors(key) if trial % 2 else key
        try:
            expected = VALUES[key]
        except IndexError:
            with pytest.raises(IndexError):
                x[ours]
            continue
        value = np.asarray(-1 - random.random(expected.shape[random.integers(3) :]), np.float32)

        def read_and_write(x, value, key=ours):
            return x[key], assigned(x, key, value), assigned(x, key, -7)

        results = (ascus.jit(read_and_write) if trial % 5 == 0 else read_and_write)(x, Tensor(value))
        for result, wanted in zip(results, read_and_write(VALUES, value, key), strict=True):
            np.testing.assert_array_equal(result.asnumpy(), wanted, str(key), strict=True)


@pytest.mark.parametrize(
    "key", [[], range(1, 3), np.int8(-1), ([[0], [2]], (1, 3)), slice(None, None, 2**70)]
)
def test_other_spellings(key):
    np.testing.assert_array_equal(Tensor(VALUES)[key].asnumpy(), VALUES[key], strict=True)


@pytest.mark.parametrize(
    "items", [[slice(None), 0], [None, 1, ..., None, None], [[0, 1], [1, 3]], [np.array([2, 0]), np.array(1)]]
)
def test_a_list_of_anything_but_numbers_is_a_tuple(items):
    key = list(with_tensors(items))
    assert Tensor(VALUES)[key].tolist() == VALUES[tuple(items)].tolist()
    assert assigned(Tensor(VALUES), key, -1).tolist() == assigned(VALUES, tuple(items), -1).tolist()


def test_tensors_serve_as_bounds_and_list_items():
    x = Tensor([5, 6, 7])
    assert x[Tensor(1) : Tensor(3)].tolist() == [6, 7]
    assert [y.item() for y in reversed(x)] == [7, 6, 5]
    assert x[[Tensor(2), Tensor(0)]].tolist() == [7, 5]


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (3, IndexError, "index 3 is out of bounds for axis 0, of size 3"),
        (2**70, IndexError, "index-sized"),
        ((0,) * 5, IndexError, "too many indices"),
        ((..., ...), IndexError, "one ellipsis"),
        (1.0, IndexError, "integers or bools"),
        ("a", IndexError, "but got str"),
        ([True, False], IndexError, r"mask of shape \(2,?\)"),
        (([0, 1], [0, 1, 2]), IndexError, "do not broadcast"),
        (([0], [4]), IndexError, "4"),
        (([1], [-5]), IndexError, "-5"),
        (slice(None, None, 0), ValueError, "zero"),
    ],
)
def test_bad_subscript_is_refused_and_writes_nothing(key, error, message):
    x = Tensor(VALUES)
    with pytest.raises(error, match=message):
        x[key]
    with pytest.raises(error, match=message):
        x[key] = 0
    np.testing.assert_array_equal(x.asnumpy(), VALUES)


def test_assigned_value_is_cast_and_must_fit():
    x = Tensor([[1, 2], [3, 4]], ascus.int8)
    x[0] = [[5.9, -6.9]]
    x[1, 1] = Tensor(2.5)
    assert (x.dtype, x.tolist()) == (ascus.int8, [[5, -6], [3, 2]])
    for key in (0, [0]):
        with pytest.raises(ValueError, match=r"value of shape \(3,?\)"):
            x[key] = [1, 2, 3]
    with pytest.raises(TypeError, match="deleted"):
        del x[0]


def test_overlapping_assignment_reads_before_it_writes():
    x = Tensor(np.arange(100_000))
    x[1:] = x[:-1]
    x[:] = x[::-1]
    assert x.tolist() == [*range(99_998, -1, -1), 0]


def test_strings_can_be_sliced():
    words = Tensor(np.array([["a", "bc"], ["d", "é"]]))
    assert words[::-1, 1].tolist() == ["é", "bc"]
    assert words[0, 1].item() == "bc"
