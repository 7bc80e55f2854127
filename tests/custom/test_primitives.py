"""Users' subclasses of Primitive, and the records that describe kernels."""

import numpy as np
import pytest
from mindspore.ops._grad.grad_base import bprop_getters

import ascus
from ascus import Tensor, ops
from tests.transforms.helpers import NESTINGS, X, check_nesting, close, either_way, of_doubled_exp, of_sine

x = Tensor(X)


class OwnCall(ops.Primitive):
    @ops.prim_attr_register
    def __init__(self, factor=2):
        pass

    def __call__(self, x):
        return ops.exp(x)

    def get_bprop(self):
        return lambda x, out, dout: (self.factor * out * dout,)


class Underived(ops.PrimitiveWithInfer):
    @ops.prim_attr_register
    def __init__(self):
        self.init_prim_io_names(inputs=["x"], outputs=["y"])

    def infer_shape(self, shape):
        if len(shape) != 1:
            raise ValueError("needs a vector")
        return shape

    def infer_dtype(self, dtype):
        return dtype

    def infer_value(self, x):
        return Tensor(np.exp(x.asnumpy()))


class Registered(Underived):
    pass


class OfBuiltIn(ops.Exp):
    pass


@bprop_getters.register(Registered)
@bprop_getters.register("OfBuiltIn")
def get_doubled(self):
    return lambda x, out, dout: (2 * out * dout,)


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("kind", [OwnCall, Registered, OfBuiltIn])
def test_its_own_derivative_is_used(kind, nesting):
    check_nesting(nesting, kind(), of_doubled_exp)


@pytest.mark.parametrize("nesting", ["", "jit", "grad", "vmap grad jit"])
def test_a_built_in_name_gives_that_operator(nesting):
    class Sin(ops.PrimitiveWithCheck):
        @ops.prim_attr_register
        def __init__(self):
            pass

        def check_dtype(self, dtype):
            if dtype != ascus.float64:
                raise TypeError("needs float64")

    check_nesting(nesting, Sin(), of_sine)
    check_nesting(nesting, ops.Primitive("Sin"), of_sine)
    with pytest.raises(TypeError, match="needs float64"):
        Sin()(Tensor(1.0))


def test_a_built_in_name_takes_the_settings():
    close(ops.Primitive("Softmax").add_prim_attr("axis", 0)(x[None]), np.ones((1, 3)))


@either_way
def test_infer_may_give_the_value_from_the_shapes(staged):
    class Count(ops.PrimitiveWithInfer):
        def __infer__(self, x, extra):
            assert x == {"shape": [3], "dtype": ascus.float64, "value": None}
            assert extra == {"shape": ([], []), "dtype": (ascus.int64, ascus.int64), "value": (1, 2)}
            return {"shape": None, "dtype": None, "value": x["shape"][0] + sum(extra["value"])}

    close(staged(lambda x: x * Count("Count")(x, (1, 2)))(x), 6 * X)


@either_way
def test_mistakes(staged):
    with pytest.raises(ValueError, match="needs a vector"):
        staged(Underived())(x[0])
    with pytest.raises(RuntimeError, match="no bprop"):
        staged(ascus.grad(Underived()))(x)
    with pytest.raises(RuntimeError, match="no kernel"):
        staged(ops.PrimitiveWithInfer("Unheard"))(x)
    with pytest.raises(ValueError, match="subclass"):
        bprop_getters.register(ops.Exp)


def test_settings_are_recorded():
    op = OwnCall(3).set_device("CPU").set_stage(1).shard(((1,),)).set_prim_instance_name("first")
    assert op.attrs == {"factor": 3, "primitive_target": "CPU", "stage": 1, "in_strategy": ((1,),)}
    assert op.instance_name == "first"


def test_a_custom_record_is_mindspores():
    pair = ops.DataType.F32_Default
    builder = ops.CustomRegOp().input(0, "x").output(0, "y").attr("a", "required", "int", "1")
    assert builder.dtype_format(pair, pair).target("CPU").get_op_info() == {
        "op_name": "Custom",
        "inputs": [{"index": 0, "name": "x", "paramType": "required"}],
        "outputs": [{"index": 0, "name": "y", "paramType": "required"}],
        "attr": [{"name": "a", "paramType": "required", "type": "int", "defaultValue": "1"}],
        "fusion_type": "",
        "dtype_format": [(("float32", "DefaultFormat"),) * 2],
        "target": "CPU",
    }
    with pytest.raises(ValueError, match="2 inputs and outputs"):
        builder.dtype_format(pair)


def test_a_module_with_an_ascend_kernel_can_be_imported():
    builder = ops.TBERegOp("Cube").fusion_type("OPAQUE").kernel_name("cube").partial_flag(True)
    record = builder.input(0, "x", False, "required", "all").dtype_format(ops.DataType.F16_5HD).get_op_info()
    assert (record["imply_type"], record["kernel"], record["partial_flag"]) == ("TBE", "cube", True)
    assert record["dtype_format"] == [(("float16", "NC1HWC0"),)]
    assert ops.op_info_register(record)(lambda n: n**3)(2) == 8
