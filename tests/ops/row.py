"""What a row of the op table says: how to call an op, on which inputs, and what NumPy gives for them."""

import math
from dataclasses import dataclass

import numpy as np

import ascus


class Batch(int):
    """A size that laws may change, to zero or to something large."""


N = Batch(3)

# Of every random op's result: enough elements to estimate its mean and variance.
DRAWN_SHAPE = (200, 301)

# The letters of `Op.kinds`. The wide unsigned dtypes stand apart, as they combine with no other.
DTYPES = {
    "b": [ascus.bool_],
    "i": [ascus.int8, ascus.int16, ascus.int32, ascus.int64, ascus.uint8],
    "u": [ascus.uint16, ascus.uint32, ascus.uint64],
    "f": [ascus.float16, ascus.bfloat16, ascus.float32, ascus.float64],
    "c": [ascus.complex64, ascus.complex128],
}
EVERY = "biufc"


@dataclass(frozen=True)
class Input:
    """A random tensor in [low, high]. With no `dtype` it takes the one under test, and is differentiated."""

    shape: tuple
    low: float
    high: float
    dtype: object = None

    def draw(self, random, dtype, batch):
        shape = [batch if isinstance(size, Batch) else size for size in self.shape]
        numpy_type = np.dtype(ascus.dtype_to_nptype(self.dtype or dtype))
        if numpy_type.kind == "b":
            return np.asarray(random.random(shape) < 0.5)
        if numpy_type.kind in "iu":
            low = max(math.ceil(self.low), 0) if numpy_type.kind == "u" else math.ceil(self.low)
            return np.asarray(random.integers(low, math.floor(self.high), shape, endpoint=True), numpy_type)
        values = random.uniform(self.low, self.high, shape)
        if numpy_type.kind == "c":
            values = values + 1j * random.uniform(-1, 1, shape)
        return np.asarray(values).astype(numpy_type)


def real(*shape, low=-2.0, high=2.0):
    return Input(shape, low, high)


def positive(*shape):
    return Input(shape, 0.5, 3.0)


def chances(*shape):
    return Input(shape, 0.05, 0.95)


def indices(*shape, below, low=0, dtype=ascus.int32):
    return Input(shape, low, below - 1, dtype)


def flags(*shape):
    return Input(shape, 0, 1, ascus.bool_)


def substitute(arguments, replace):
    """Nested lists and dicts, with `replace(input)` for each Input."""
    if isinstance(arguments, Input):
        return replace(arguments)
    if isinstance(arguments, list):
        return [substitute(item, replace) for item in arguments]
    if isinstance(arguments, dict):
        return {name: substitute(item, replace) for name, item in arguments.items()}
    return arguments


def covering(*ops):
    """Decorates a function that adapts `ops` to the laws, so that a row of it counts as theirs."""

    def mark(function):
        function.covers = ops
        return function

    return mark


class Op:
    """`op(*arguments, **keywords)` equals `like` of just the Inputs among them, as 64-bit arrays.

    `kinds` are the dtypes to try. `edges` adds infinities, zeros and extremes to the tests of an op whose
    inputs broadcast. `writes` counts the leading inputs that the op overwrites. `slack` scales tolerances
    for ops that round several times, or amplify rounding.
    """

    def __init__(self, op, like, *arguments, kinds="f", edges=False, writes=0, slack=1, **keywords):
        self.op, self.like, self.kinds, self.edges, self.writes, self.slack = (
            op,
            like,
            kinds,
            edges,
            writes,
            slack,
        )
        self.prepare = None
        self.arguments = [list(arguments), keywords]
        self.inputs = []
        substitute(self.arguments, self.inputs.append)
        self.varying = [i for i, spec in enumerate(self.inputs) if spec.dtype is None]
        self.batched = [spec for spec in self.inputs if any(isinstance(size, Batch) for size in spec.shape)]

    def after(self, prepare):
        """The same row, with its first input passed through `prepare`: for what random values never are."""
        self.prepare = prepare
        return self

    def __str__(self):
        return getattr(self.op, "__name__", type(self.op).__name__)

    def __call__(self, *tensors):
        """The op's results, always as a tuple."""
        tensors = (self.prepare(tensors[0]), *tensors[1:]) if self.prepare else tensors
        supply = iter([x.copy() if i < self.writes else x for i, x in enumerate(tensors)])
        arguments, keywords = substitute(self.arguments, lambda _: next(supply))
        results = self.op(*arguments, **keywords)
        return tuple(results) if isinstance(results, (tuple, list)) else (results,)

    def draw(self, dtype, batch=N, seed=0):
        random = np.random.default_rng(seed)
        return [spec.draw(random, dtype, int(batch)) for spec in self.inputs]

    def expected(self, arrays):
        with np.errstate(all="ignore"):
            results = self.like(*map(widened, arrays))
        return [
            np.asarray(result) for result in (results if isinstance(results, (tuple, list)) else [results])
        ]


def kind_of(array):
    """One of b, i, f and c. NumPy calls bfloat16 a void."""
    return {"u": "i", "V": "f"}.get(array.dtype.kind, array.dtype.kind)


def widened(array):
    return array.astype({"b": bool, "i": np.int64, "f": np.float64, "c": np.complex128}[kind_of(array)])
