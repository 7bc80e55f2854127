"""Elementwise functions where random inputs never go: limits, poles, corners, and bad arguments."""

import itertools
import math
import pickle

import numpy as np
import pytest

import ascus
from ascus import Tensor, mint, ops
from ascus.mint.nn import functional

INF, NAN = np.inf, np.nan
FLOATS = [np.float16, np.float32, np.float64]
MODES = pytest.mark.parametrize("wrap", [lambda function: function, ascus.jit], ids=["eager", "compiled"])


def doubles(*values):
    return Tensor(np.array(values, np.float64))


def assert_values(x, expected, rtol=1e-12):
    np.testing.assert_allclose(x.asnumpy(), expected, rtol)


@MODES
@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_passes_through_rectifiers_and_bounds(wrap, dtype):
    def results(x, nan):
        bounded = ops.clamp(nan, 0, 1), ops.clamp(x, nan), ops.clamp(x, x, nan), mint.clamp(nan, max=1)
        extremes = ops.maximum(x, nan), ops.maximum(nan, x), ops.minimum(x, nan), ops.minimum(nan, x)
        return (*bounded, *extremes, ops.relu(nan), ops.relu6(nan), ops.gelu(nan), ops.gelu(nan, "tanh"))

    for result in wrap(results)(Tensor(np.ones(33, dtype)), Tensor(np.full(33, NAN, dtype))):
        assert np.isnan(result.asnumpy()).all()


def test_nothing_overflows_on_the_way_to_a_finite_result():
    assert_values(ops.logsigmoid(Tensor([-1e38, 1e38])), [-1e38, 0], 1e-7)
    assert_values(ops.logaddexp(Tensor([1e38, -1e38]), Tensor(0.0)), [1e38, 0], 1e-7)
    assert_values(ops.hypot(*[doubles(1e200, 1e-200)] * 2), np.array([1e200, 1e-200]) * math.sqrt(2))
    assert_values(ops.ldexp(doubles(2.0**-1070, 0), Tensor([2000, 1500])), [2.0**930, 0])
    assert_values(ops.round(Tensor([3e38, 1.25]), decimals=400), [3e38, 1.25], 1e-7)
    assert_values(ops.round(Tensor([3e38, 1.25]), decimals=-400), [0, 0])
    assert_values(ops.abs(Tensor(np.complex128(3e200 + 4e200j))), 5e200)


@MODES
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("op", "left", "right"),
    [
        *((op, 0, 1) for op in (ops.relu, ops.elu, ops.celu, ops.silu, ops.mish, ops.gelu, ops.GeLU())),
        *((op, 0, 1) for op in (ops.fast_gelu, ops.hardswish, ops.softplus, ops.Softplus())),
        *((op, 0, 0) for op in (ops.tanh, ops.sigmoid, ops.erf, ops.erfc, ops.atan, ops.asinh, ops.sinc)),
        *((op, 0, 0) for op in (ops.softsign, ops.relu6, ops.hardsigmoid, ops.hardtanh, ops.bessel_i0e)),
        (ops.logsigmoid, 1, 0),
        (ops.tanhshrink, 1, 1),
        (lambda x: ops.hypot(x, 1), -1, 1),
        (lambda x: ops.atan2(x, 1) + ops.atan2(1, x), 0, 0),
        (lambda x: ops.logaddexp(x, 1), 0, 1),
        (lambda x: ops.logaddexp2(x, x), 1, 1),
    ],
)
def test_slopes_take_their_limits_far_out(wrap, dtype, op, left, right):
    largest = np.finfo(dtype).max
    slopes = wrap(ascus.grad(op))(Tensor(np.array([-INF, -largest, largest, INF], dtype)))
    np.testing.assert_allclose(slopes.asnumpy(), [left, left, right, right], atol=1e-4)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu_takes_its_limits(dtype, approximate):
    assert ops.gelu(Tensor(np.array([-INF, INF], dtype)), approximate).tolist() == [0, INF]


@pytest.mark.parametrize(
    ("op", "at", "slopes"),
    [
        (ops.hypot, (0, 0), (0, 0)),
        (ops.atan2, (0, 0), (0, 0)),
        (ops.xlogy, (0, 0), (0, 0)),
        (ops.xdivy, (0, 0), (1, 0)),
        (ops.DivNoNan(), (1, 0), (0, 0)),
        (ops.MulNoNan(), (INF, 0), (0, 0)),
        (ops.logaddexp, (-INF, -INF), (0.5, 0.5)),
        (ops.fmax, (NAN, 2), (0, 1)),
        (ops.nextafter, (1, 2), (1, 0)),
        (ops.clamp, (1, 1, 2), (1, 0, 0)),
        (ops.clamp, (0, 3, 2), (0, 0, 1)),
        (lambda x, y: ops.bessel_j1(x) + ops.bessel_i1e(y), (0, 0), (0.5, 0.5)),
        (lambda x, y: ops.sinc(x) + functional.hardtanh(y), (0, 1), (0, 0)),
    ],
)
def test_slopes_at_corners(op, at, slopes):
    assert tuple(x.item() for x in ascus.grad(op, tuple(range(len(at))))(*map(doubles, at))) == slopes


@MODES
@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64])
def test_integer_division_never_traps(wrap, dtype):
    lowest = np.iinfo(dtype).min
    x, y = Tensor(np.array([7, lowest, lowest], dtype)), Tensor(np.array([0, 0, -1], dtype))
    for divide in (ops.floor_divide, ops.truncate_div, ops.RealDiv()):
        assert wrap(lambda x, y, op=divide: op(x, y))(x, y).tolist() == [0, 0, lowest]
    for rest in (ops.remainder, ops.fmod):
        assert wrap(lambda x, y, op=rest: op(x, y))(x, y).tolist() == [0, 0, 0]
    assert wrap(ops.inv)(y).tolist() == [0, 0, -1]
    assert wrap(ops.gcd)(x, y).tolist() == [7, lowest, 1]
    assert wrap(ops.lcm)(x, y).tolist() == [0, 0, lowest]


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.uint8, np.uint64])
def test_bits_at_the_ends_of_the_range(dtype):
    limits = np.iinfo(dtype)
    x = np.array([[limits.min], [limits.max], [1]], dtype)
    counts = np.array([0, limits.bits - 1, limits.bits, 100, -1]).astype(dtype)
    np.testing.assert_array_equal(ops.bitwise_left_shift(Tensor(x), Tensor(counts)).asnumpy(), x << counts)
    np.testing.assert_array_equal(ops.bitwise_right_shift(Tensor(x), Tensor(counts)).asnumpy(), x >> counts)
    assert ops.population_count(ops.invert(Tensor(np.zeros((), dtype)))).item() == limits.bits


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nextafter(dtype):
    limits = np.finfo(dtype)
    points = np.array([0, 1, -1, limits.tiny, limits.max, INF, -INF, NAN], dtype)
    x, towards = np.meshgrid(points, points)
    with np.errstate(all="ignore"):
        expected = np.nextafter(x, towards)
    np.testing.assert_array_equal(ops.nextafter(Tensor(x), Tensor(towards)).asnumpy(), expected)


def test_signs_of_zeros():
    zeros = np.array([0.0, -0.0])
    for op in (ops.asin, ops.atan, ops.sinh, ops.asinh, ops.atanh, ops.log1p, ops.erfinv):
        assert np.signbit(op(Tensor(zeros, ascus.float32)).asnumpy()).tolist() == [False, True], op
    assert ops.copysign(Tensor(2.0), Tensor(zeros)).tolist() == [2, -2]


def test_bounds_that_the_dtype_cannot_hold():
    x = Tensor([0, 3, 255], ascus.uint8)
    for result in (ops.clamp(x, -1, 300), ops.clamp(x, -INF, INF), mint.clamp(x, -1, 300)):
        assert (result.dtype, result.tolist()) == (ascus.uint8, [0, 3, 255])
    assert ops.clamp(Tensor([2**60 + 1, -1]), 0.0).tolist() == [2**60 + 1, 0]
    assert ops.clamp(x, 0.5, 4.5).tolist() == [0, 3, 4]
    assert mint.clamp(x, 0.5, 4.5).tolist() == [0.5, 3, 4.5]


@MODES
@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.int32, np.uint32, np.int64, np.uint64])
def test_bounds_of_every_kind_saturate(wrap, kind):
    least, most = np.iinfo(kind).min, np.iinfo(kind).max
    x = Tensor(np.array([least, 3, most], kind))

    def clamped(x, low, high):
        return (
            ops.clamp(x, low, high),
            ops.clamp(x, least - 1, most + 1),
            ops.clamp(x, high),
            ops.clamp(x, most + 45),
            ops.clamp(x, max=least - 1),
            ops.clamp(x, Tensor(2, ascus.int16), Tensor(4.5)),
        )

    results = wrap(clamped)(x, Tensor(-INF), Tensor(INF))
    assert {result.dtype for result in results} == {x.dtype}
    wanted = [[least, 3, most]] * 2 + [[most] * 3] * 2 + [[least] * 3, [2, 3, 4]]
    assert [result.tolist() for result in results] == wanted
    assert ops.clamp(Tensor([5, 200], ascus.uint8), Tensor(-1), Tensor(300)).tolist() == [5, 200]


def test_defaults_and_short_forms():
    assert ops.nan_to_num(Tensor([NAN, INF, -INF], ascus.float16)).tolist() == [0, 65504, -65504]
    assert [x.tolist() for x in mint.where(Tensor([[True, False], [False, True]]))] == [[0, 1], [0, 1]]
    assert ops.sign(Tensor([-INF, NAN])).tolist() == [-1, 0]
    assert_values(ops.sign(doubles(INF, NAN)), [1, NAN])
    start, end = Tensor([1e8, 0.1]), Tensor([0.1, 1e8])
    for weight in (1.0, Tensor(1.0)):
        assert ops.lerp(start, end, weight).tolist() == end.tolist()


def test_in_place_functions_return_their_operand():
    x = Tensor([-1.0, 2])
    for op in (functional.relu_, functional.hardtanh_, functional.elu_, functional.sigmoid_, ops.tanh_):
        assert op(x) is x
    assert_values(x, np.tanh(1 / (1 + np.exp([0, -1]))), 1e-6)


def test_special_functions_at_poles_and_on_the_left():
    assert_values(ops.lgamma(doubles(0, -1, -0.5)), [INF, INF, math.log(2 * math.sqrt(math.pi))])
    assert_values(ops.digamma(doubles(0, -2, -0.5)), [-INF, NAN, 2 - np.euler_gamma - 2 * math.log(2)])
    trigamma = ops.polygamma(Tensor(1), doubles(-3, -0.5, -1e15 - 0.5))
    assert_values(trigamma, [INF, math.pi**2 / 2 + 4, math.pi**2])
    assert_values(
        ops.zeta(doubles(1, 0.5, 2, 2.5, 4), doubles(1, 1, 0, -1.5, 1)), [INF, NAN, INF, NAN, math.pi**4 / 90]
    )
    assert_values(ops.erfinv(doubles(-1, 1, 2)), [-INF, INF, NAN])
    assert_values(
        ops.igamma(doubles(0, 0, 1, 1, -1, 1e30), doubles(0, 1, 0, INF, 1, 1e30)), [NAN, 1, 0, 1, NAN, 0.5]
    )
    assert_values(ops.bessel_k0(doubles(0, -1, INF)), [INF, NAN, 0])


@pytest.mark.parametrize("op", [ops.bessel_i0, ops.bessel_i1e, ops.bessel_k0e, ops.bessel_k1])
def test_bessel_functions_join_their_expansions_at_infinity(op):
    assert_values(op(doubles(500)), op(doubles(np.nextafter(500, 0))).asnumpy())


def test_incomplete_functions_join_their_normal_approximations():
    deviations = np.array([-2, -0.3, 0, 1.5])
    below, above = (doubles(*[a] * 4) for a in (1e10, np.nextafter(1e10, INF)))
    x = Tensor(1e10 + 1e5 * deviations)
    assert_values(ops.igammac(above, x), ops.igammac(below, x).asnumpy(), 1e-8)
    x = Tensor(0.25 + 2e-6 * deviations)
    assert_values(ops.Betainc()(above, 3 * above, x), ops.Betainc()(below, 3 * above, x).asnumpy(), 1e-5)


def test_incomplete_functions_are_probabilities_for_all_parameters():
    sizes = [5e-324, 1e-300, 1e-10, 0.5, 3, 200, 1e5, 1e10, 1e17, 1e30, 1e300]
    a, b, x = map(Tensor, np.array(list(itertools.product(sizes, sizes, [1e-300, 1e-10, 0.5, 1 - 1e-10]))).T)
    for chances in (ops.igamma(a, b), ops.igammac(a, b), ops.Betainc()(a, b, x)):
        assert ((chances >= 0) & (chances <= 1 + 1e-12)).asnumpy().all()


@pytest.mark.parametrize(
    "name",
    [
        *("asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "sinc"),
        *("expm1", "log1p", "log2", "exp2", "sgn", "angle", "silu", "conj"),
    ],
)
def test_complex_gradients_match_differences(name):
    def function(x, y):
        result = getattr(ops, name)(ops.Complex()(x, y) * ops.polar(y, x))
        return (ops.real(result) + 2 * ops.imag(result)).sum()

    x, y, step = doubles(0.3), doubles(-0.7), 1e-6
    slopes = [
        (function(x + dx, y + dy) - function(x - dx, y - dy)).item() / (2 * step)
        for dx, dy in ((step, 0), (0, step))
    ]
    assert [g.item() for g in ascus.grad(function, (0, 1))(x, y)] == pytest.approx(slopes, 1e-6)


def test_complex_numbers_keep_their_parts():
    assert ops.Complex()(Tensor([1.0]), Tensor([INF])).tolist() == [complex(1, INF)]
    tiny = np.array([1e-20 + 2e-20j])
    assert_values(ops.expm1(Tensor(tiny)), tiny)
    assert_values(ops.log1p(Tensor(tiny)), tiny)


def test_the_functions_of_mint_have_names_in_ops():
    assert ops.atan2_ext is ops.auto_generate.atan2_ext is mint.atan2
    assert ops.function.nn_func.softmax_ext is functional.softmax
    assert ops.auto_generate.inplace_hardtanh is functional.hardtanh_
    assert not any(hasattr(ops, name) for name in ("nn_ext", "nothing_ext", "inplace_nothing", "_ext"))


def test_functions_pickle_by_name():
    for op in (
        ops.add,
        ops.sqrt,
        ops.floor_mod,
        ops.bessel_k0,
        mint.sqrt,
        mint.special.round,
        functional.mish,
    ):
        assert pickle.loads(pickle.dumps(op)) is op


def whole(x):
    return x.astype(ascus.int32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ops.clamp(x), ValueError, "at least one"),
        (lambda x: ops.clamp(x, "0"), TypeError, "cannot combine"),
        (lambda x: ops.clamp(x.astype(ascus.complex64), 0), TypeError, "not defined"),
        (lambda x: ops.clip_by_value(1.0, 0), TypeError, "expected a Tensor"),
        (lambda x: ops.addn([]), ValueError, "at least one"),
        (lambda x: ops.addn([x, x[0]]), ValueError, "one shape"),
        (lambda x: ops.addn([x, whole(x)]), TypeError, "one dtype"),
        (lambda x: ops.masked_fill(x, x > 0, x), ValueError, "one number"),
        (lambda x: ops.isclose(x, x, -1), ValueError, "negative"),
        (lambda x: ops.gcd(x, x), TypeError, "needs integers"),
        (lambda x: ops.igamma(x, x.T), ValueError, "cannot broadcast"),
        (lambda x: ops.erfc(x.astype(ascus.complex64)), TypeError, "not defined"),
        (lambda x: ops.nextafter(x.half(), x.half()), TypeError, "Float32 or Float64"),
        (lambda x: ops.Complex()(x, x.astype(ascus.float64)), TypeError, "one dtype"),
        (lambda x: ops.angle(x), TypeError, "needs a complex"),
        (lambda x: ops.bessel_j0(whole(x)), TypeError, "needs a floating"),
        (lambda x: ops.polygamma(Tensor(1.0), x), TypeError, "must be an integer"),
        (lambda x: ops.mvlgamma(x, 3), ValueError, "above 1"),
        (lambda x: ops.CompareAndBitpack()(x, x[0, 0]), ValueError, "multiple of 8"),
        (lambda x: ops.tanh_(whole(x)), TypeError, "cannot hold"),
        (lambda x: ops.elu(x, 0.5), ValueError, "must be 1.0"),
        (lambda x: ops.CeLU(0.0), ValueError, "not be zero"),
        (lambda x: ops.leaky_relu(x, "0.1"), TypeError, "must be a number"),
        (lambda x: ops.prelu(x, x), ValueError, "scalar or a vector"),
        (lambda x: ops.prelu(x, x[:, 0]), ValueError, "each channel"),
        (lambda x: ops.softshrink(x, -1), ValueError, "negative"),
        (lambda x: ops.softmax(x, 0.0), TypeError, "must be int"),
        (lambda x: ops.softmin(x, ()), ValueError, "one axis"),
        (lambda x: ops.log_softmax(x, 2), ValueError, "axis"),
        (lambda x: ops.glu(x), ValueError, "cannot halve"),
        (lambda x: ops.swiglu(x), RuntimeError, "cannot halve"),
        (lambda x: functional.glu(x, 2), IndexError, "no axis 2"),
        (lambda x: mint.add(whole(x), 1, alpha=0.5), TypeError, "alpha cannot be a float"),
        (lambda x: mint.pow(whole(x), -1), TypeError, "negative power"),
        (lambda x: mint.where(x > 0, x), TypeError, "both"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(ops.ones((2, 3)))
