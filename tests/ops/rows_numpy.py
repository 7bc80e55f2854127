"""`ascus.numpy`. Most rows call the function of the same name in NumPy, with the same arguments."""

import numpy as np

import ascus
from ascus import Tensor
from ascus import numpy as mnp
from tests.ops.row import DRAWN_SHAPE, Input, N, Op, chances, flags, indices, positive, real, substitute

NUMPY = {
    "trapz": getattr(np, "trapezoid" if hasattr(np, "trapezoid") else "trapz"),
    "sometrue": np.any,
    "in1d": lambda a, b, invert=False: np.isin(a, b, invert=invert).ravel(),
}
NUMPY |= {name: getattr(np.linalg, name) for name in ("matrix_power", "multi_dot", "norm")}


def same(name, *arguments, kinds="f", edges=False, slack=1, **keywords):
    def like(*arrays):
        supply = iter(arrays)
        positional, named = substitute([list(arguments), keywords], lambda _: next(supply))
        return (NUMPY.get(name) or getattr(np, name))(*positional, **named)

    return Op(getattr(mnp, name), like, *arguments, kinds=kinds, edges=edges, slack=slack, **keywords)


def each(names, *arguments, **keywords):
    return [same(name, *arguments, **keywords) for name in names.split()]


def whole(*shape):
    return Input(shape, 1, 12)


def planar_cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


ROW, MATRIX, VOLUME = real(4), real(3, 4), real(2, 3, 4)
KNOTS = [-1.5, -0.25, 0.5, 1.75]

# The engine's own functions have rows for large, empty and extreme inputs, which these spellings need not repeat.
ELEMENTWISE = [
    *each("absolute sign square negative positive isnan isinf isfinite logical_not signbit", ROW, kinds="if"),
    *each(
        "exp exp2 expm1 sin cos sinh cosh tanh arctan arcsinh deg2rad rad2deg floor ceil trunc fix rint isposinf isneginf",
        ROW,
    ),
    *each("sqrt log log2 log10 log1p", positive(4), kinds="if"),
    *each("tan arcsin arccos arctanh", chances(4)),
    same("arccosh", real(4, low=1.5, high=3)),
    same("cbrt", real(N), edges=True),
    same("reciprocal", positive(4), kinds="if"),
    same("around", real(4, low=-90, high=90), -1),
    *each(
        "add subtract multiply maximum minimum equal not_equal less less_equal greater greater_equal",
        MATRIX,
        ROW,
        kinds="if",
    ),
    *each("logical_and logical_or logical_xor", MATRIX, ROW, kinds="bi"),
    *each("divide floor_divide remainder fmod divmod", MATRIX, positive(4), kinds="if"),
    same("power", positive(4), real(4, low=0, high=3), kinds="if"),
    same("float_power", positive(4), ROW, kinds="i"),
    *each("hypot arctan2 logaddexp logaddexp2 heaviside isclose", MATRIX, ROW),
    same("copysign", real(N), real(N), edges=True),
    *each("gcd lcm", whole(3, 4), whole(4), kinds="i"),
    *each("bitwise_and bitwise_or bitwise_xor", whole(3, 4), whole(4), kinds="biu"),
    same("invert", whole(4), kinds="bi"),
    same("subtract", 3, ROW, kinds="if"),
    same("clip", MATRIX, -1, positive(4), kinds="f"),
    same("array_equal", ROW, ROW, kinds="bif"),
    Op(mnp.array_equiv, lambda x: np.array_equiv(x, np.ones(1)), real(4), [1], kinds="bif"),
]

REDUCTIONS = [
    *each(
        "sum mean amax amin ptp var std nansum nanmean nanmax nanmin nanvar nanstd count_nonzero sometrue",
        real(N, 3, 4),
        axis=(1, -1),
        keepdims=True,
        kinds="if",
        slack=2,
    ),
    *each("argmax argmin", MATRIX, kinds="if"),
    *each("cumsum nancumsum", real(N, 4), 1, kinds="bif"),
    same("cumprod", real(2, 2), kinds="if"),
    same("sum", MATRIX, 0, initial=2),
    same("amax", MATRIX, 1, initial=-1, where=flags(4), kinds="if"),
    same("nanvar", MATRIX, 1, ddof=1, kinds="fc"),
    same("average", real(N, 4), 1, positive(4), True, kinds="if"),
    same("average", MATRIX, returned=True),
    same("norm", MATRIX, 1, (1, 0), True, kinds="if"),
]

CREATION = [
    *each("array asarray copy zeros_like ones_like", MATRIX, kinds="bifc"),
    same("array", [[real(), 1], [real(), real()]], ndmin=3, kinds="if"),
    Op(mnp.asfarray, lambda x: x * 1.0, ROW, kinds="bi"),
    Op(mnp.empty_like, np.zeros_like, MATRIX, kinds="bif"),
    Op(mnp.empty, lambda: np.zeros((2, 3)), (2, 3)),
    *each("zeros ones", (2, 0, 3)),
    same("full", (2, 4), ROW, kinds="if"),
    same("full_like", MATRIX, 1, shape=(5,), kinds="bif"),
    same("arange", 7, -2, -3),
    same("arange", 0.5, 2.1, 0.25),
    same("linspace", real(N, 1), ROW, 5, False, True, axis=-1, kinds="if"),
    same("logspace", ROW, 2, 3, base=3.0, axis=1),
    same("geomspace", [[1], [2]], positive(N), 4, kinds="if"),
    same("meshgrid", real(2), real(3), ROW, kinds="if"),
    same("meshgrid", real(2), real(3), sparse=True, indexing="ij"),
    Op(mnp.indices, lambda: list(np.indices((2, 3))), (2, 3)),
    same("ix_", indices(2, below=4), indices(3, below=4)),
    *each("bartlett blackman hamming hanning", 7),
    *each("eye tri", 3, 5, -1),
    *each("identity diag_indices", 3),
    *each("tril_indices triu_indices", 3, 1, 5),
    *each("tril_indices_from triu_indices_from", indices(3, 4, below=2), -1),
    *each("tril triu diag diagflat", ROW, 1, kinds="bif"),
    same("diag", MATRIX, -1, kinds="if"),
    *each("diagonal trace", VOLUME, 1, 2, 1, kinds="if"),
]

SHAPES = [
    *each("ravel transpose flip fliplr flipud atleast_1d", MATRIX, kinds="bf"),
    *each("atleast_2d atleast_3d", real(), ROW, MATRIX),
    same("reshape", MATRIX, (2, -1)),
    same("expand_dims", MATRIX, (-1, 1)),
    same("squeeze", real(1, 3, 1)),
    *each("swapaxes rollaxis", VOLUME, -1, 1),
    same("moveaxis", VOLUME, (0, 1), (-1, 0)),
    same("broadcast_to", ROW, (2, 4)),
    same("broadcast_arrays", ROW, real(3, 1)),
    same("rot90", VOLUME, -1, (2, 0)),
    same("roll", VOLUME, (1, -2, 5), (0, 2, 2)),
    same("roll", real(N, 2), 3),
    *each("concatenate stack hstack vstack dstack column_stack", [ROW, ROW], kinds="if"),
    same("concatenate", VOLUME, 1),
    same("append", MATRIX, ROW),
    *each("split vsplit hsplit dsplit", real(2, 4, 6), 2),
    same("array_split", real(5, 2), 3),
    same("array_split", real(2, 5), [-4, 3, 2, 9], 1),
    same("tile", MATRIX, 2),
    same("repeat", MATRIX, [2, 0, 1], 0, kinds="if"),
    same("repeat", real(N, 2), 2),
]

PADDING = [
    same("pad", MATRIX, ((1, 2), (3, 0)), constant_values=((1, 2), (3, 4)), kinds="if"),
    same("pad", real(N, 2), 1),
    *[
        same("pad", MATRIX, ((7, 2), (1, 9)), mode, kinds="if")
        for mode in ("edge", "wrap", "reflect", "symmetric")
    ],
    *[
        same("pad", MATRIX, ((7, 2), (1, 9)), mode, reflect_type="odd", slack=4)
        for mode in ("reflect", "symmetric")
    ],
    *[
        same("pad", MATRIX, (1, 2), mode, stat_length=(2, 3), kinds="if", slack=2)
        for mode in ("maximum", "minimum", "mean", "median")
    ],
    same("pad", MATRIX, (4, 2), "linear_ramp", end_values=(1, 3), kinds="if"),
]

INDEXING = [
    same("take", MATRIX, indices(N, 2, below=9, low=-9), 1, mode="clip", kinds="bif"),
    same("take", MATRIX, indices(5, below=30, low=-30), mode="wrap"),
    same("take", MATRIX, indices(5, below=3, low=-3), 0, mode="raise"),
    same("take_along_axis", real(1, 3, 4), indices(2, 1, 5, below=4, low=-4), 2),
    same("choose", indices(3, 4, below=5, low=-2), [MATRIX, ROW, 1], mode="clip", kinds="if"),
    same("where", flags(N, 1), ROW, 1, kinds="if"),
    same("select", [flags(3, 4), flags(4)], [ROW, MATRIX], 2, kinds="if"),
    same("piecewise", ROW, [flags(4), flags(4)], [1, 2, 3], kinds="if"),
    same("unravel_index", indices(N, below=24), (2, 3, 4), "F"),
    same("ravel_multi_index", [indices(N, below=9, low=-3), indices(1, below=9)], (4, 5), mode="wrap"),
    same("searchsorted", KNOTS, real(N, 2), "right", kinds="if"),
    same("digitize", real(N, 2), KNOTS[::-1], True, kinds="if"),
    *each("isin in1d", whole(N, 2), whole(2, 3), invert=True, kinds="iu"),
    same("apply_along_axis", lambda line, scale: line[:2, None] * line * scale, 1, real(2, 3, 2), 3),
    same("apply_over_axes", lambda x, axis: x.sum(axis), VOLUME, (0, -1)),
]

PRODUCTS = [
    *each("matmul dot", VOLUME, real(2, 4, 2), kinds="if"),
    *each("inner outer kron", MATRIX, ROW, kinds="if"),
    same("tensordot", VOLUME, real(4, 2, 5), ([2, 0], [0, 1]), kinds="if"),
    same("cross", real(3, 4), real(2, 1, 3), axisa=0, axisc=1, kinds="if"),
    Op(mnp.cross, planar_cross, real(N, 2), real(2)),
    same("matrix_power", real(2, 3, 3), 3, slack=4),
    same("multi_dot", [ROW, real(4, 2), real(2, 6), real(6, 3)], kinds="if", slack=4),
    same("convolve", real(7), ROW, "same", kinds="ifc"),
    same("correlate", ROW, real(7), kinds="fc"),
    same("correlate", real(7), ROW, "same", kinds="fc"),
    same(
        "cov",
        real(5, 2),
        real(5),
        rowvar=False,
        fweights=[1, 2, 0, 3, 1],
        aweights=[1, 0.5, 2, 1, 0.25],
        slack=4,
    ),
    same("corrcoef", real(2, 5), real(5), kinds="if", slack=4),
]

CALCULUS = [
    same("diff", real(N, 4), 2, prepend=1, append=real(N, 2), kinds="if", slack=2),
    same("diff", MATRIX, axis=0, kinds="bif"),
    same("ediff1d", MATRIX, 1, [2, 3], kinds="if"),
    same("gradient", MATRIX, 0.5, 2, kinds="if"),
    same("trapz", real(3, N), real(3), axis=0, slack=2),
    same("trapz", MATRIX, dx=0.5, kinds="if"),
    same("interp", real(N), [-1, 0, 1, 3], ROW, left=5, slack=2),
    same("unwrap", real(N, 6, low=-9, high=9)),
    *each("polyadd polysub polymul", positive(4), positive(2), kinds="if"),
    same("polyval", ROW, real(N, 2)),
    same("polyder", real(5), 2, kinds="if"),
    same("polyint", ROW, 2, [1, 2], kinds="if"),
    same("vander", ROW, 3, kinds="if"),
]

DRAWS = [
    (mnp.rand, DRAWN_SHAPE, 0.5, 1 / 12),
    (mnp.randn, (DRAWN_SHAPE,), 0, 1),
    (mnp.randint, (-2, 3, DRAWN_SHAPE), 0, 2),
]

SOME, OTHERS = Tensor([[5, 1], [5, 0], [3, 1]]), Tensor([3, 9, 5, 3])

SELECTIONS = [
    (mnp.argwhere, (SOME > 1,), [[[0, 0], [1, 0], [2, 0]]]),
    (mnp.unique, (SOME, True), [[5, 1, 0, 3], [0, 1, 0, 2, 3, 1]]),
    (mnp.intersect1d, (SOME, OTHERS, False, True), [[3, 5], [4, 0], [0, 2]]),
    (mnp.setdiff1d, (SOME, OTHERS), [[0, 1]]),
    (mnp.setdiff1d, (Tensor([4, 3, 2]), OTHERS, True), [[4, 2]]),
    (mnp.bincount, (OTHERS,), [[0, 0, 0, 2, 0, 1, 0, 0, 0, 1]]),
    (mnp.piecewise, (OTHERS, [OTHERS > 3], [lambda x: x - x.min(), 7]), [[7, 4, 0, 7]]),
    (mnp.histogram, (OTHERS, 3), [[2, 1, 1], [3, 5, 7, 9]]),
]

QUERIES = [
    (mnp.size, (SOME, -1), 2),
    (mnp.array_str, (OTHERS,), "[3 9 5 3]"),
    (mnp.isscalar, (Tensor(1),), False),
    (mnp.isscalar, (1.5,), True),
    (mnp.promote_types, ("uint32", ascus.int8), ascus.int64),
    (mnp.promote_types, (ascus.uint64, np.float16), ascus.float16),
    (mnp.result_type, (SOME, "i2", 1.5), ascus.float32),
]

# By test_numpy.py.
TESTED_ELSEWHERE = [mnp.histogram2d, mnp.histogram_bin_edges, mnp.histogramdd]
