import copy
import inspect
import pickle
import weakref

import pytest

import ascus
from ascus import Parameter, ParameterTuple, Tensor, nn
from tests.nn.helpers import assert_close, holder, names, normal, parameter, scale, value


def test_a_parameter_takes_the_attribute_name_unless_it_has_one():
    assert names(holder(a=parameter(1), b=parameter(1, name="mine"))) == ["a", "mine"]


def test_attaching_a_child_renames_to_paths():
    assert names(nn.BatchNorm2d(1)) == ["mean", "variance", "gamma", "beta"]
    assert names(holder(top=holder(bn=nn.BatchNorm2d(1))))[:2] == [
        "top.bn.moving_mean",
        "top.bn.moving_variance",
    ]
    assert names(holder(False, fc=scale())) == ["weight"]


def test_own_parameters_come_before_those_of_children():
    cell = holder(late=None, fc=scale(), early=parameter(1))
    cell.late = parameter(1)
    assert names(cell) == ["early", "late", "fc.weight"]
    assert [p.name for p in cell.trainable_params(recurse=False)] == ["early", "late"]


def test_a_shared_member_appears_once_with_its_first_path_and_last_name():
    shared = scale()
    cell = holder(a=shared, b=shared)
    assert [(path, p.name) for path, p in cell.parameters_and_names()] == [("a.weight", "b.weight")]
    assert [path for path, _ in cell.cells_and_names()] == ["", "a"]
    assert list(cell.name_cells()) == ["a"]


def test_only_parameter_tuples_register_their_members():
    members = ParameterTuple([parameter(1), parameter(1, name="x"), parameter(1)])
    cell = holder(k=holder(members=members, plain=[parameter(1)], cells=[scale()]))
    assert names(cell) == ["k.Parameter$1", "k.x", "k.Parameter$2"]
    assert names(holder(top=cell))[1] == "top.k.x"


def test_repeated_names_become_paths_at_the_first_call(mode):
    class Twice(nn.Cell):
        def __init__(self):
            super().__init__(auto_prefix=False)
            self.a, self.b = scale(2), scale(3)

        def construct(self, x):
            return self.b(self.a(x))

    net = Twice()
    with pytest.raises(ValueError, match="named 'weight'"):
        net.check_names()
    assert_close(net(Tensor([1.0])), [6])
    assert list(net.parameters_dict()) == ["a.weight", "b.weight"]


def test_members_can_be_removed():
    cell = holder(p=parameter(1), fc=scale(), members=ParameterTuple([parameter(1)]))
    cell.p = None
    del cell.fc, cell.members
    assert names(cell) == list(cell.cells()) == []


def test_apply_visits_children_first():
    cell, visited = holder(a=holder(b=scale()), c=scale()), []
    assert cell.apply(visited.append) is cell
    assert visited == [cell.a.b, cell.a, cell.c, cell]


def test_editing_the_table_of_children_takes_effect(mode):
    net, x = nn.SequentialCell(scale(2), scale(3)), Tensor([1.0])
    assert_close(net(x), [6])
    net._cells["1"] = scale(5)
    net.cell_list = list(net._cells.values())
    assert_close(net(x), [10])


class Accumulator(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = Parameter(Tensor([0.0, 0.0]))

    def construct(self, x):
        self.total += x
        return self.total * 1


def test_assigning_a_tensor_writes_into_the_parameter(mode):
    net = Accumulator()
    total = net.total
    net(Tensor([1.0, 2.0]))
    assert_close(net(Tensor([1.0, 2.0])), [2, 4])
    assert net.total is total
    assert_close(total, [2, 4])


def test_a_number_is_written_only_in_compiled_code():
    cell = holder(count=Parameter(0))

    def reset():
        cell.count = 3

    with pytest.raises(TypeError, match="'count' is a Parameter"):
        reset()
    ascus.jit(reset)()
    assert int(cell.count) == 3


def test_set_train_reaches_every_cell_and_the_graph(mode):
    net, x = nn.SequentialCell(nn.SequentialCell(nn.Dropout(p=0.5))), Tensor(normal(100))
    assert not net.training
    assert_close(net(x), normal(100))
    assert net.set_train() is net
    assert (value(net(x)) == 0).any()
    net[0][0].training = False
    assert_close(net(x), normal(100))


@pytest.mark.parametrize("dtype", [ascus.float16, ascus.bfloat16])
def test_to_float_computes_in_that_dtype(mode, dtype):
    ascus.set_seed(0)
    net = nn.SequentialCell(
        nn.Embedding(4, 6, embedding_table="he_normal"), nn.LayerNorm((6,)), nn.Dense(6, 2)
    )
    ids = Tensor([0, 3])
    exact = value(net(ids))
    assert net.to_float(dtype)(ids).dtype == dtype
    assert_close(net(ids), exact, 0.05)
    grads = ascus.grad(net, None, net.trainable_params())(ids)
    assert {t.dtype for t in (*grads, *net.get_parameters())} == {ascus.float32}
    assert_close(net.to_float(ascus.float32)(ids), exact)


def test_flags():
    cell = holder(fc=scale()).add_flags_recursive(defer_inline=True).add_flags(fp16=True)
    assert cell.get_flags() == {"defer_inline": True, "fp16": True}
    assert cell.fc.defer_inline
    assert cell.set_grad() is cell


def test_forward_hooks_replace_values_until_removed(mode):
    net, x = nn.SequentialCell(scale(2)), Tensor([1.0])
    assert_close(net(x), [2])
    before = net[0].register_forward_pre_hook(lambda cell, args: args[0] + 1)
    after = net[0].register_forward_hook(lambda cell, args, output: output * 10 + args[0])
    net[0].register_forward_hook(lambda cell, args, output: None)
    assert_close(net(x), [42])
    before.remove()
    before.remove()
    assert_close(net(x), [21])
    after.remove()
    assert_close(net(x), [2])


def test_hooks_with_keywords(mode):
    net = scale(2)
    net.register_forward_pre_hook(lambda cell, args, kwargs: ((), {"x": kwargs["x"] + 1}), with_kwargs=True)
    net.register_forward_hook(lambda cell, args, kwargs, output: output + kwargs["x"], with_kwargs=True)
    assert_close(net(x=Tensor([1.0])), [6])


def test_backward_hooks_replace_gradients(mode):
    net = scale(2)
    net.register_backward_pre_hook(lambda cell, grad_output: (grad_output[0] * 3,))
    net.register_backward_hook(lambda cell, grad_input, grad_output: (grad_input[0] + 1,))
    assert_close(ascus.grad(net)(Tensor([1.0])), [7])


def test_repr():
    assert str(nn.SequentialCell(nn.Dense(3, 4, activation="relu"), nn.Dropout(p=0.2))) == (
        "SequentialCell(\n"
        "  (0): Dense(\n"
        "    input_channels=3, output_channels=4, has_bias=True, activation=ReLU()\n"
        "    (activation): ReLU()\n"
        "  )\n"
        "  (1): Dropout(p=0.2)\n"
        ")"
    )


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_training_step_trains_by_itself(mode, duplicate):
    net = nn.SequentialCell(scale(1))
    step = nn.TrainOneStepCell(
        nn.WithLossCell(net, nn.MSELoss()), nn.Momentum(net.trainable_params(), 0.1, 0.5)
    )
    batch = Tensor([1.0]), Tensor([0.0])
    step(*batch)
    twin = duplicate(step)
    assert names(twin) == names(step)
    twin(*batch)
    assert_close(net[0].weight, [[0.8]])
    assert_close(twin.network.backbone_network[0].weight, [[0.54]])


def test_a_dropped_network_is_freed_at_once():
    net = nn.SequentialCell(scale())
    net(Tensor([1.0]))
    weight = weakref.ref(net[0].weight)
    del net
    assert weight() is None


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda: nn.Cell()(1), AttributeError, "does not define construct"),
        (lambda: setattr(holder(fc=scale()), "fc", 3), TypeError, "'fc' is a Cell"),
        (lambda: holder().insert_child_to_cell("a.b", scale()), KeyError, "'a.b'"),
        (lambda: holder(a=1).insert_param_to_cell("a", parameter(1)), KeyError, "already"),
        (lambda: scale().to_float(ascus.int32), ValueError, "dst_type"),
        (lambda: scale().register_forward_hook(3), TypeError, "callable"),
    ],
)
def test_errors(act, error, message):
    with pytest.raises(error, match=message):
        act()


def test_the_older_ways_to_call_and_to_cast():
    cell = nn.Dense(2, 1, "ones", "zeros")
    cell.register_forward_hook(lambda cell, args, output: output + 1)
    assert cell.run_construct((Tensor([[1.0, 2.0]]),), {}).tolist() == [[4]]
    cast = cell.cast_inputs([Tensor(1.0), Tensor(1)], ascus.float16)
    assert [x.dtype for x in cast] == [ascus.float16, ascus.int64]
    with pytest.raises(ValueError, match="backward_prefetch"):
        cell.offload(0)


def test_a_class_shows_the_signature_of_the_constructor_that_it_inherits():
    class Mine(nn.Dense):
        pass

    assert list(inspect.signature(nn.Conv2d).parameters)[:3] == ["in_channels", "out_channels", "kernel_size"]
    assert inspect.signature(Mine) == inspect.signature(nn.Dense)
    assert list(inspect.signature(Mine(1, 1)).parameters) == ["args", "kwargs"]


@pytest.mark.parametrize(
    "name", ["_cell", "_cast", "_version", "_flags", "_register", "_children", "_changed", "_attach", "_show"]
)
def test_a_subclass_may_use_common_private_names(mode, name):
    class Wrapper(nn.Cell):
        def __init__(self):
            super().__init__()
            setattr(self, name, "its own")
            self.inner = scale(2.0)

        def construct(self, x):
            return self.inner(x)

    cell = Wrapper().to_float(ascus.float16).set_train()
    cell.register_forward_hook(lambda cell, inputs, output: output + 1)
    output = cell(Tensor([[3.0]]))
    assert (output.item(), output.dtype, getattr(cell, name)) == (7, ascus.float16, "its own")
