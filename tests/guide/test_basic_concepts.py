"""The guide's pages on dtypes, tensors, operators, cells, `numpy` and the context."""

import json
import operator
from collections import OrderedDict

import mindspore.numpy as mnp
import numpy as np
import pytest
from mindspore import RowTensor, SparseTensor, Tensor, context, ms_function, nn, ops
from mindspore import dtype as mstype
from mindspore.ops import PrimitiveWithCheck, PrimitiveWithInfer, prim_attr_register
from mindspore.ops import composite as C
from mindspore.ops import functional as F
from mindspore.ops import operations as P
from mindspore.ops._grad.grad_base import bprop_getters

from tests.guide.helpers import assert_close, drawn, floats


def test_dtype():
    assert mstype.dtype_to_nptype(mstype.int32) is np.int32
    assert mstype.dtype_to_pytype(mstype.float64) is float
    assert [mstype.pytype_to_dtype(kind) for kind in (int, float, bool)] == [
        mstype.int64,
        mstype.float64,
        mstype.bool_,
    ]


def test_tensor(mode):
    values = np.array([[1, 2], [3, 4]], np.int32)
    x = Tensor(values)
    for source in ([[1, 2], [3, 4]], ((1, 2), (3, 4)), x):
        assert Tensor(source, mstype.int32).tolist() == values.tolist()
    assert [Tensor(scalar).item() for scalar in (2, 0.5, True)] == [2, 0.5, True]
    assert (x.shape, x.dtype, x.ndim, x.size) == ((2, 2), mstype.int32, 2, 4)
    assert (x.itemsize, x.nbytes, x.strides, x.T.tolist()) == (4, 16, (8, 4), [[1, 3], [2, 4]])
    for name in (
        "add",
        "sub",
        "mul",
        "truediv",
        "mod",
        "pow",
        "floordiv",
        "lt",
        "le",
        "gt",
        "ge",
        "eq",
        "ne",
    ):
        apply = getattr(operator, name)
        assert_close(apply(floats(values), floats(values.T)), apply(values, values.T))
    assert (x > 1).all(axis=1, keep_dims=True).tolist() == [[False], [True]]
    assert (x > 3).any(axis=0, keep_dims=False).tolist() == [False, True]
    total = x.sum(axis=0, dtype=mstype.float32, keepdims=True, initial=10)
    assert (total.tolist(), total.dtype) == ([[14, 16]], mstype.float32)

    class Parts(nn.Cell):
        def __init__(self, kind):
            super().__init__()
            self.kind = kind

        def construct(self, indices, values):
            sparse = self.kind(indices, values, (3, 2))
            return sparse.indices, sparse.values, sparse.dense_shape

    for kind, *parts in [(RowTensor, [2], [[1, 2]]), (SparseTensor, [[0, 1], [2, 0]], [1, 2])]:
        indices, stored, shape = Parts(kind)(Tensor(parts[0], mstype.int32), floats(parts[1]))
        assert [indices.tolist(), stored.tolist(), shape] == [*parts, (3, 2)]


def test_operators_usage():
    x = floats([1, 2, 4])
    assert P.Pow()(x, 3.0).tolist() == F.tensor_pow(x, 3.0).tolist() == [1, 8, 64]
    sample = C.normal((100, 100), floats(1), floats(0.5), seed=5).asnumpy()
    assert (sample.mean(), sample.std()) == pytest.approx((1, 0.5), abs=0.02)
    assert (ops.Pow, ops.tensor_pow, ops.normal) == (P.Pow, F.tensor_pow, C.normal)


def test_operators_classification():
    x = floats([[0.5, -0.25], [1, 0]])
    values = x.asnumpy()
    assert_close(ops.Mul()(x, x), values * values)
    assert_close(ops.ACos()(x), np.arccos(values))
    assert_close(ops.MatMul()(x, x), values @ values)
    assert_close(ops.Softmax()(x), np.exp(values) / np.exp(values).sum(1, keepdims=True))
    assert ops.Shape()(ops.Squeeze(2)(drawn(1, 2, 1))) == (1, 2)
    assert ops.BroadcastTo((2, 3))(floats([1, 2, 3])).tolist() == [[1, 2, 3]] * 2
    assert ops.DType()(ops.Cast()(x, mstype.float16)) == mstype.float16
    assert ops.SmoothL1Loss()(floats([1, 2, 3]), floats([1, 1, 0])).tolist() == [0, 0.5, 2.5]

    weight = ops.ones((4, 2, 2, 2))
    out = ops.Conv2D(out_channel=4, kernel_size=2)(ops.ones((1, 2, 3, 3)), weight)
    assert out.tolist() == np.full((1, 4, 2, 2), 8).tolist()
    back = ops.Conv2DBackpropInput(out_channel=4, kernel_size=2)(out / 32, weight, (1, 2, 3, 3))
    assert back.tolist() == [[[[1, 2, 1], [2, 4, 2], [1, 2, 1]]] * 2]
    stepped = ops.SGD()(
        floats([2, 4]), floats([1, -1]), floats(0.5), floats([0, 0]), floats(0.1), floats([1, 1])
    )
    assert stepped.tolist() == [1.5, 4.5]

    image = floats(np.arange(9).reshape(1, 3, 3, 1))
    crops = ops.CropAndResize()(image, floats([[0, 0, 1, 1]]), Tensor([0], mstype.int32), (2, 2))
    assert crops.tolist() == [[[[0], [2]], [[6], [8]]]]
    assert_close(ops.IOU()(floats([[0, 0, 3, 3]]), floats([[2, 0, 5, 3]])), [[1 / 3]])
    anchor, box = floats([[2, 2, 2, 3]]), floats([[1, 2, 1, 4]])
    scales = {"means": (0.0,) * 4, "stds": (1.0,) * 4}
    assert_close(ops.BoundingBoxEncode(**scales)(anchor, box), [[-1, 0.25, 0, 0.405465]])
    decode = ops.BoundingBoxDecode(**scales, max_shape=(768, 1280), wh_ratio_clip=0.016)
    assert_close(decode(anchor, box), [[2.14086, 0, 3.85914, 60.59815]])

    seen = []
    hook = ops.HookBackward(seen.append)
    assert ops.GradOperation()(lambda x: hook(x * x) * 3)(floats(2)).item() == 12
    assert [grads[0].item() for grads in seen] == [3]


def test_frame_operators(mode):
    add = ops.MultitypeFuncGraph("add")

    @add.register("Number", "Number")
    def add_numbers(x, y):
        return ops.scalar_add(x, y)

    @add.register("Tensor", "Tensor")
    def add_tensors(x, y):
        return ops.tensor_add(x, y)

    @ms_function
    def sums(x):
        return ops.HyperMap(add)((x, 1), (x, 2)), ops.HyperMap()(ops.partial(add, x), (x, 2 * x))

    assert (add(1, 2), add(floats(1), floats(2)).item()) == (3, 3)
    assert sums(floats(2)) == ((4, 3), (4, 6))

    class Product(nn.Cell):
        def construct(self, x, y):
            return x * x * y

    class Grad(nn.Cell):
        def __init__(self, net, sens_param):
            super().__init__()
            self.net, self.grad = net, ops.GradOperation(get_all=True, sens_param=sens_param)

        def construct(self, *inputs):
            return self.grad(self.net)(*inputs)

    second = Grad(Grad(Product(), False), True)
    rows = [second(floats(4), floats(5), (floats(a), floats(b))) for a, b in [(1, 0), (0, 1)]]
    assert [x.item() for row in rows for x in row] == [10, 8, 8, 0]


def test_custom_operator(mode):
    """A primitive that has no kernel of its own takes the built-in one of its name."""

    class Square(PrimitiveWithInfer):
        @prim_attr_register
        def __init__(self, slope=2.0):
            self.init_prim_io_names(inputs=["x"], outputs=["y"])

        def infer_shape(self, shape):
            return shape

        def infer_dtype(self, dtype):
            return dtype

        def get_bprop(self):
            return lambda x, out, dout: (self.slope * x * dout,)

    class Neg(PrimitiveWithCheck):
        @prim_attr_register
        def __init__(self):
            self.init_prim_io_names(inputs=["x"], outputs=["y"])

        def check_shape(self, shape):
            if len(shape) != 1:
                raise ValueError("vectors only")

        def check_dtype(self, dtype):
            assert dtype is not None

    @bprop_getters.register(Neg)
    def get_bprop_neg(self):
        return lambda x, out, dout: (out * dout,)

    x, square = floats([1, 4, 9]), Square(slope=3.0)
    assert square.attrs["slope"] == 3
    for op, result, slope in [(square, [1, 16, 81], [3, 12, 27]), (Neg(), [-1, -4, -9], [-1, -4, -9])]:
        net = nn.SequentialCell(Applying(op))
        assert (net(x).tolist(), ops.GradOperation()(net)(x).tolist()) == (result, slope)
    with pytest.raises(ValueError, match="vectors only"):
        Neg()(x[None])


class Applying(nn.Cell):
    def __init__(self, op):
        super().__init__()
        self.op = op

    def construct(self, x):
        return self.op(x)


def test_cell():
    net = Applying(nn.Conv2d(3, 4, 3, has_bias=True))
    parameters = net.parameters_dict()
    assert isinstance(parameters, OrderedDict)
    assert {name: x.shape for name, x in parameters.items()} == {"op.weight": (4, 3, 3, 3), "op.bias": (4,)}
    assert list(net.cells_and_names()) == [("", net), ("op", net.op)]
    assert net.set_grad() is net
    assert net.requires_grad


def test_numpy(mode):
    assert (mnp.arange(5).dtype, mnp.ones((2, 2)).dtype) == (mstype.int32, mstype.float32)
    assert mnp.full((2, 3), [1, 2, 3]).tolist() == [[1, 2, 3]] * 2
    x = mnp.arange(6).reshape(2, 3).astype("float32")
    assert str(ops.typeof(x)) == "Tensor[Float32]"

    def forward(x, np=mnp):
        joined = np.concatenate([np.transpose(x), np.eye(3)], axis=1)
        return np.sum(np.where(np.greater(joined, 2), np.exp(joined), np.maximum(joined, -1)))

    for function in (forward, ms_function(forward), Applying(forward)):
        assert isinstance(function(x), Tensor)
        assert_close(function(x), forward(x.asnumpy(), np))
        assert_close(ops.GradOperation()(function)(x), [[1, 1, 1], np.exp([3, 4, 5])])


def test_context(set_context, tmp_path):
    calls = []
    net = Applying(lambda x: calls.append(context.get_context("mode")) or x * 2)
    set_context(save_graphs=True, save_graphs_path=str(tmp_path))
    for mode in (context.PYNATIVE_MODE, context.GRAPH_MODE, context.PYNATIVE_MODE):
        set_context(mode=mode)
        assert net(floats([1, 2])).tolist() == [2, 4]
        assert calls[-1] == mode
    assert list(tmp_path.glob("*.ir"))
    # Since MindSpore 2, drawings are a level of their own.
    set_context(mode=context.GRAPH_MODE, save_graphs=3)
    net(floats([1, 2, 3]))
    assert list(tmp_path.glob("*.dot"))

    set_context(device_id=4095)
    assert context.get_context("device_id") == 4095
    for number in (-1, 4096):
        with pytest.raises(ValueError, match="device_id"):
            set_context(device_id=number)


def test_context_profiling_options(set_context, tmp_path):
    options = {"result_path": str(tmp_path), "training_trace": "on", "ai_core_metrics": "PipeUtilization"}
    set_context(enable_profiling=True, profiling_options=json.dumps(options))
    ops.MatMul()(drawn(4, 4), drawn(4, 4)).asnumpy()
    set_context(enable_profiling=False)
    (kernels,) = tmp_path.rglob("kernel_details.csv")
    assert "Float32[4, 4]; Float32[4, 4]" in kernels.read_text()
    for wrong, cause in [("{", "not JSON"), ('{"path": "out"}', "result_path")]:
        with pytest.raises(ValueError, match=cause):
            set_context(profiling_options=wrong)
