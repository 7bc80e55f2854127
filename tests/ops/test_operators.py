"""What the laws of the op table leave out: state, refusals, and the operator classes as objects."""

import copy
import pickle
from collections import defaultdict

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, _core, ops

X = Tensor(np.arange(6, dtype=np.float32).reshape(2, 3))
IMAGES = Tensor(np.ones((1, 2, 4, 4), np.float32))
WEIGHT = Tensor(np.ones((3, 2, 3, 3), np.float32))


@pytest.mark.parametrize("compiled", [False, True], ids=["eager", "compiled"])
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x + x.T, ValueError, r"add.*2, 3.*3, 2"),
        (lambda x: ops.matmul(x, x), ValueError, r"matmul.*2, 3"),
        (lambda x: ops.matmul(x, x.T.double()), TypeError, "Float32.*Float64"),
        (lambda x: ops.reshape(x, (4, -1)), ValueError, "reshape"),
        (lambda x: ops.reshape(x, (-1, -1)), ValueError, "reshape"),
        (lambda x: ops.transpose(x, (0, 0)), ValueError, "transpose"),
        (lambda x: ops.transpose(x, (0,)), ValueError, "transpose"),
        (lambda x: ops.broadcast_to(x, (3, 3)), ValueError, "broadcast"),
        (lambda x: ops.sum(x, 2), ValueError, "sum"),
        (lambda x: ops.sum(x, (1, -1)), ValueError, "sum"),
        (lambda x: ops.amax(x[:0], 0), ValueError, "max"),
        (lambda x: ops.amax(x, where=x > 0), ValueError, "initial"),
        (lambda x: ops.cat([x, x.T]), ValueError, "concat"),
        (lambda x: ops.cat([]), ValueError, "concat"),
        (lambda x: ops.stack([x, x.T]), ValueError, "stack"),
        (lambda x: ops.split(x, [1, 1], 1), ValueError, "split"),
        (lambda x: ops.split(x, [4, -1], 1), ValueError, "split"),
        (lambda x: ops.Split(1, 2)(x), ValueError, "does not divide"),
        (lambda x: ops.narrow(x, 1, 2, 2), (ValueError, IndexError), "narrow|slice"),
        (lambda x: ops.slice(x, (0, 2), (1, 2)), (ValueError, IndexError), "slice"),
        (lambda x: ops.Pad(((1, 1),))(x), ValueError, "pad"),
        (lambda x: ops.pad(x, (3, 0), "reflect"), ValueError, "too short"),
        (lambda x: ops.gather(x, Tensor([3]), 1), IndexError, "3"),
        (lambda x: ops.gather(x, Tensor([1.0]), 1), TypeError, "Float32"),
        (lambda x: ops.gather_nd(x, Tensor([[0, 3]])), IndexError, "3"),
        (lambda x: ops.scatter_nd(Tensor([[2]]), x[:1], (2, 3)), IndexError, "2"),
        (lambda x: ops.cross_entropy(x, Tensor([0, 3])), IndexError, "3"),
        (lambda x: ops.cross_entropy(x, Tensor([0, -1])), IndexError, "3"),
        (lambda x: ops.cross_entropy(x, Tensor([0])), ValueError, "targets of shape"),
        (lambda x: _core.softmax_cross_entropy(x, Tensor([0, -1]), True), IndexError, "-1"),
        (lambda x: ops.where(x, x, x), TypeError, "Bool"),
        (lambda x: ops.bitwise_and(x, x), TypeError, "Float32"),
        (lambda x: ops.softmax(x, 2), ValueError, "softmax"),
        (lambda x: ops.exp(1.0), TypeError, "float"),
        (lambda x: ops.exp(Tensor(np.array(["a"]))), TypeError, "String"),
        (lambda x: ops.mean([1.0]), TypeError, "mean.*list"),
        (lambda x: ops.zeros((2, -1)), ValueError, "-1"),
        (lambda x: ops.zeros((2**40, 2**40)), (ValueError, MemoryError), "1099511627776"),
        (lambda x: ops.arange(0, 1, 0), ValueError, "steps of 0"),
        (lambda x: ops.assign(x.copy(), x[0]), ValueError, r"\(2, 3\).*\(3,\)"),
        (lambda x: ops.conv2d(x, WEIGHT), ValueError, "spatial axes"),
        (lambda x: ops.conv2d(IMAGES[:, :1], WEIGHT), ValueError, "channel"),
        (lambda x: ops.conv2d(IMAGES, WEIGHT, dilation=2), ValueError, "conv"),
        (lambda x: ops.conv2d(IMAGES, WEIGHT, groups=0), ValueError, "group"),
        (lambda x: ops.conv2d(IMAGES, WEIGHT, padding=1), ValueError, "pad_mode='pad'"),
        (lambda x: ops.conv2d(IMAGES, WEIGHT.half()), TypeError, "Float16"),
        (lambda x: ops.max_pool2d(IMAGES, 5), ValueError, "pool"),
        (lambda x: ops.max_pool2d(IMAGES, 2, 0), ValueError, "stride"),
        (lambda x: ops.layer_norm(x, (2,)), ValueError, "normalized_shape"),
        (lambda x: ops.norm(x, 3), ValueError, "ord must be one of"),
        (lambda x: ops.dropout(x, 1.5), ValueError, r"\[0, 1\]"),
    ],
)
def test_refusal_names_the_cause(call, error, message, compiled):
    with pytest.raises(error, match=f"(?s){message}"):
        (ascus.jit(call) if compiled else call)(X)


def test_integer_division_by_zero_and_overflow_do_not_trap():
    lowest = np.iinfo(np.int64).min
    x, y = Tensor([7, lowest]), Tensor([0, -1])
    assert (x // y).tolist() == [0, lowest]
    assert (x % y).tolist() == [0, 0]
    assert ops.RealDiv()(x, y).tolist() == [0, lowest]


def test_integers_divide_as_python_does():
    pairs = [(a, b) for a in (-7, -6, 0, 7, 2**62 + 1) for b in (-2, 3)]
    x, y = (Tensor(list(column)) for column in zip(*pairs, strict=True))
    assert (x // y).tolist() == [a // b for a, b in pairs]
    assert (x % y).tolist() == [a % b for a, b in pairs]


def test_long_sums_do_not_drift():
    tenths = ops.full((3_000_001, 2), 0.1, dtype=ascus.float32)
    for total in (tenths.sum() / 2, tenths.sum(0)[0], tenths.T.sum(1)[1]):
        assert float(total) == pytest.approx(300_000.1, rel=2e-6)
    assert float(ops.ones(5000, ascus.float16).sum()) == 5000


def test_logarithms_of_powers_are_whole():
    assert ops.log10(Tensor([1e-3, 1e3, 1e6])).tolist() == [-3, 3, 6]
    assert ops.log2(Tensor([0.125, 8.0, 2.0**29])).tolist() == [-3, 3, 29]


@pytest.mark.parametrize(
    ("function", "at", "slopes"),
    [
        (ops.relu, [0.0], [0]),
        (ops.abs, [0.0], [0]),
        (ops.norm, [0.0, 0.0], [0, 0]),
        (ops.amax, [1.0, 1.0], [0.5, 0.5]),
        (lambda x: ops.maximum(x, 1.0), [1.0], [0.5]),
        (lambda x: ops.clamp(x, 0, 1), [0.0, 1.0, 2.0], [1, 1, 0]),
        (lambda x: ops.prod(x), [2.0, 0.0, 3.0], [0, 6, 0]),
        (lambda x: x**2, [0.0, -3.0], [0, -6]),
        (lambda x: x ** Tensor(2.0), [0.0, -3.0], [0, -6]),
        (lambda x: Tensor(0.0) ** x, [2.0], [0]),
        (ops.softplus, [-200.0, 0.0, 200.0], [0, 0.5, 1]),
        (ops.elu, [200.0], [1]),
        (ops.sigmoid, [-200.0, 200.0], [0, 0]),
        (lambda x: ops.logsumexp(x, 0), [1000.0, 1000.0], [0.5, 0.5]),
        (lambda x: ops.max_pool2d(x.reshape(1, 1, 2, 2), 2), [0.0, 1.0, 1.0, 1.0], [0, 1, 0, 0]),
        (lambda x: x * ops.stop_gradient((x, 1))[0], [3.0], [3]),
        (lambda x: x * ops.stop_gradient({"a": [x]})["a"][0], [3.0], [3]),
        (lambda x: x * ops.stop_gradient(defaultdict(list, a=x))["a"], [3.0], [3]),
        (lambda x: x * ops.stop_gradient(ascus.RowTensor(Tensor([0]), x, (2,))).values, [3.0], [3]),
    ],
)
def test_gradient_at_ties_kinks_and_extremes(function, at, slopes):
    for gradient in (ascus.grad(function), ascus.jit(ascus.grad(function))):
        np.testing.assert_allclose(gradient(Tensor(at)).asnumpy(), slopes, 1e-6, 1e-30)


def test_softmax_survives_large_and_masked_scores():
    scores = Tensor([[1e4, 1e4, -np.inf]])
    np.testing.assert_allclose(ops.softmax(scores).asnumpy(), [[0.5, 0.5, 0]], 1e-6)
    assert float(ops.cross_entropy(scores, Tensor([0]))) == pytest.approx(np.log(2))
    assert float(_core.softmax_cross_entropy(scores, Tensor([0]), True)) == pytest.approx(np.log(2))


@pytest.mark.parametrize("wrap", [lambda f: f, lambda f: ascus.jit(f)], ids=["eager", "compiled"])
def test_batch_norm_moves_its_running_statistics(wrap):
    mean, variance, one = (Parameter(ops.full(3, value, dtype=ascus.float32)) for value in (0.0, 1.0, 1.0))
    result = wrap(lambda x: ops.batch_norm(x, mean, variance, one, one, True, 0.25, 0))(X)
    np.testing.assert_allclose(result.asnumpy(), [[0] * 3, [2] * 3], atol=1e-6)
    np.testing.assert_allclose(mean.asnumpy(), [0.375, 0.625, 0.875])
    np.testing.assert_allclose(variance.asnumpy(), [0.75 + 4.5 / 4] * 3)


def test_dropout_scales_what_it_keeps_and_so_does_its_gradient():
    ones = ops.ones(1000)
    result, mask = ops.Dropout(0.25)(ones)
    assert result.tolist() == (4 * mask).tolist()
    dropped, pullback = ascus.vjp(ops.dropout, ones)
    assert pullback(ones)[0].tolist() == dropped.tolist()
    assert ops.dropout(ones, 1.0).tolist() == [0] * 1000
    assert ops.dropout(ones, training=False) is ones


def test_seeds():
    def draws(seed):
        ascus.set_seed(seed)
        return [ops.rand(4).tolist(), ops.rand(4, seed=1).tolist(), np.random.rand(4).tolist()]

    assert draws(2**40) == draws(2**40)
    assert ascus.get_seed() == 2**40
    assert len({tuple(values) for values in draws(0) + draws(1)}) == 6
    with pytest.raises(ValueError, match="at least 0"):
        ascus.set_seed(-1)
    with pytest.raises(TypeError, match="must be int"):
        ascus.set_seed(1.0)


def test_draws_do_not_depend_on_the_thread_count():
    key, before = Tensor([1, 2]), _core.thread_count()
    try:
        series = []
        for count in (1, 3):
            _core.set_thread_count(count)
            series.append(_core.random_truncated_normal(key, (100_003,), ascus.float32, -1, 2).asnumpy())
    finally:
        _core.set_thread_count(before)
    np.testing.assert_array_equal(*series)
    assert -1 <= series[0].min() < -0.99
    assert 1.99 < series[0].max() <= 2
    assert series[0].mean() == pytest.approx(0.2296, abs=0.01)


def test_operator_classes_print_copy_and_pickle():
    assert repr(ops.Add()) == "Prim[Add]"
    assert repr(ops.ReduceSum()) == "Prim[ReduceSum]<keep_dims=False, skip_mode=False>"
    for clone in (copy.deepcopy, lambda op: pickle.loads(pickle.dumps(op))):
        assert clone(ops.Add())(X, 1).tolist() == clone(ops.add)(X, 1).tolist() == (X + 1).tolist()
        assert clone(ops.Concat(1))([X, X]).shape == (2, 6)


def test_settings_can_be_registered_and_changed():
    class Scale(ops.Primitive):
        @ops.prim_attr_register
        def __init__(self, factor, offset=1):
            pass

    assert (Scale(2).name, Scale(2).attrs, Scale(2).offset) == ("Scale", {"factor": 2, "offset": 1}, 1)
    assert Scale(2).del_prim_attr("offset").attrs == {"factor": 2}
    assert ops.Concat().add_prim_attr("axis", 1)([X, X]).shape == (2, 6)
    with pytest.raises(NotImplementedError, match="Scale"):
        Scale(2)(X)


def test_multitype_function_dispatches_on_sparse_tensors():
    kind_of = ops.MultitypeFuncGraph("kind_of")
    for name in ("MapTensor", "Tensor", "RowTensor", "COOTensor", "CSRTensor"):
        kind_of.register(name)(lambda x, name=name: name)
    operands = X, ascus.RowTensor(Tensor([0, 2]), X, (4, 3)), X.to_coo(), X.to_csr()
    assert ops.HyperMap(kind_of)(operands) == ("Tensor", "RowTensor", "COOTensor", "CSRTensor")


def test_multitype_function_dispatches_under_hypermap():
    scale = ops.MultitypeFuncGraph("scale")
    scale.register("Number", "Tensor")(lambda factor, x: x * factor)
    scale.register("Number", "String")(lambda factor, text: text[:factor])
    doubled, (cut,) = ops.HyperMap()(ops.Partial()(scale, 2), (X, ["abc"]))
    assert (doubled.tolist(), cut) == ((X + X).tolist(), "ab")
    with pytest.raises(ValueError, match="no body takes"):
        scale(X, X)
    with pytest.raises(ValueError, match="differ in length"):
        ops.HyperMap(scale)((1, 2), (X,))


@pytest.mark.parametrize("op", [ops.exp, lambda x: ops.expand_dims(x, 0)])
def test_an_array_in_place_of_a_tensor_is_told_the_remedy(op):
    with pytest.raises(TypeError, match=r"NumPy array\. Pass Tensor\(array\)"):
        op(np.ones(2))


def test_a_write_to_a_parameter_returns_a_plain_tensor():
    weight = ascus.Parameter(Tensor([1.0, 2.0]), "weight")
    assert str(ops.assign_add(weight, Tensor([1.0, 1.0]))) == "[2. 3.]"
    assert str(ops.scatter_update(weight, Tensor([0]), Tensor([5.0]))) == "[5. 3.]"


@pytest.mark.parametrize("show", [ops.print_, ops.Print()])
def test_a_compiled_print_shows_the_values_of_every_call(show, capfd):
    @ascus.jit
    def report(x):
        show("doubled", x * 2)
        return x

    for number in (21, 35):
        report(Tensor([number]))
        label, value = capfd.readouterr().out.splitlines()
        assert label == "doubled"
        assert f"[{2 * number}]" in value
