"""Ways to make an argument wrong. Each gives the wrong value with a description of it."""

import numpy as np

import ascus
from ascus import Tensor
from tests.ops.row import DTYPES

# As an axis, a size, a count or a position. The large ones fit no memory, and their products wrap around.
BAD_INTEGERS = (0, -1, 17, -17, 2**45 + 1, 2**62, 2**63 - 1, -(2**63), 2**64)
# As a coordinate, a scale or a rate.
BAD_FLOATS = (0.0, -1e30, 1e30, np.inf, np.nan)
ALL_DTYPES = [dtype for dtypes in DTYPES.values() for dtype in dtypes]
ODD_SHAPES = [(), (0,), (1,), (2, 0), (0, 2**45), (2**45, 0, 2), (1, 1, 1, 1, 1, 1, 2), (1,) * 32]


def spoiled_arrays(array):
    if array.dtype.kind == "i":
        limits = np.iinfo(array.dtype)
        for value in (0, -1, 99, -99, limits.max, limits.min):
            yield f"full of {value}", np.full_like(array, value)
    if array.dtype.kind == "f":
        yield from ((f"full of {value}", np.full_like(array, value)) for value in BAD_FLOATS)
    if array.size:
        yield "of rank 0", array.ravel()[0]
    yield "with another axis", np.stack([array, array])
    for axis in {0, array.ndim - 1} if array.ndim else ():
        yield f"empty along {axis}", array.take([], axis)
        yield f"longer along {axis}", np.concatenate([array, array], axis)


def like(original, tensor):
    return ascus.Parameter(tensor) if isinstance(original, ascus.Parameter) else tensor


def each_spoiled(value):
    """Each way to put a wrong size, position or number in one place inside `value`."""
    if isinstance(value, Tensor):
        yield from ((note, like(value, Tensor(array))) for note, array in spoiled_arrays(value.asnumpy()))
    elif isinstance(value, int) and not isinstance(value, bool):
        yield from ((f"= {bad}", bad) for bad in BAD_INTEGERS)
    elif isinstance(value, float):
        yield from ((f"= {bad}", bad) for bad in BAD_FLOATS)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from ((f"[{name!r}]{note}", value | {name: bad}) for note, bad in each_spoiled(item))
    elif isinstance(value, (tuple, list)):
        for i, item in enumerate(value):
            for note, bad in each_spoiled(item):
                yield f"[{i}]{note}", type(value)([*value[:i], bad, *value[i + 1 :]])


def any_integer(random):
    return random.choice(BAD_INTEGERS) if random.random() < 0.5 else random.randint(-4, 5)


def any_tensor(random, dtype=None):
    is_odd = random.random() < 0.4
    shape = (
        random.choice(ODD_SHAPES) if is_odd else [random.randint(1, 4) for _ in range(random.randint(1, 5))]
    )
    values = np.random.default_rng(random.getrandbits(32)).integers(-2, 5, shape, np.int8)
    return Tensor(values).astype(
        dtype or random.choice([ascus.float32, ascus.int32, random.choice(ALL_DTYPES)])
    )


def anything(random):
    return random.choice(
        [
            lambda: None,
            lambda: any_tensor(random),
            lambda: any_integer(random),
            lambda: tuple(any_integer(random) for _ in range(random.choice([0, 1, 2, 3, 4, 70]))),
            lambda: random.choice([*BAD_FLOATS, 1.5, True, "", "wrong", random.choice(ALL_DTYPES)]),
        ]
    )()


def spoiled_at_random(value, random):
    """Mostly something of the same kind, which gets further than a value of another would."""
    if value is None or random.random() < 0.3:
        return anything(random)
    if isinstance(value, Tensor):
        choices = [lambda: value.astype(random.choice(ALL_DTYPES)), lambda: any_tensor(random, value.dtype)]
        return like(value, random.choice(choices)())
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return any_integer(random)
    if isinstance(value, float):
        return random.choice(BAD_FLOATS)
    if isinstance(value, (tuple, list)) and value:
        i = random.randrange(len(value))
        middle = random.choice([[], [value[i]] * 2, *[[spoiled_at_random(value[i], random)]] * 3])
        return (list if isinstance(value, list) else tuple)([*value[:i], *middle, *value[i + 1 :]])
    return random.choice(ALL_DTYPES) if any(value is dtype for dtype in ALL_DTYPES) else anything(random)


def described(value):
    if isinstance(value, Tensor):
        return f"{value.dtype}{list(value.shape)}"
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(described, value[:6]))}{f', ... of {len(value)}' * (len(value) > 6)})"
    return f"{value!r:.40}"
