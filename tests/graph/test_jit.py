"""What a compiled function takes, returns, changes and depends on."""

import copy
import dataclasses
import gc
import pickle
import threading
import time
import weakref
from collections import namedtuple

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn, ops
from tests.graph.helpers import assert_same, compile_count, tensor

Pair = namedtuple("Pair", "left right")


@dataclasses.dataclass
class Batch:
    data: Tensor
    scale: float


def test_any_nesting_of_arguments_and_results():
    def function(x, pair, nothing=None, *rest, named, **others):
        total = x + pair.left * pair.right[0] + named["batch"].data * named["batch"].scale
        return (
            {"total": total, "kept": (nothing, "text", 3, [rest, others]), "batch": Batch(total * 2, 0.5)}[
                "total"
            ],
            nothing,
            [rest, others],
        )

    def arguments(k):
        args = tensor(k, 1.0), Pair(tensor(2.0, k), [tensor(k)]), None, tensor(k), "word"
        return args, {"named": {"batch": Batch(tensor(k, k), 2.0)}, "flag": True}

    compiled = ascus.jit(function)
    for k in (1.0, 5.0):
        args, kwargs = arguments(k)
        assert_same(compiled(*args, **kwargs), function(*args, **kwargs))
    assert len(ascus.explain(compiled, *args, **kwargs).graphs[0].compiles) == 1


def test_a_dataclass_comes_back_as_one():
    result = ascus.jit(lambda x: Batch(x * 2, 0.5))(tensor(3.0))
    assert (result.data.item(), result.scale) == (6, 0.5)


def test_each_recompile_has_its_reason():
    compiled = ascus.jit(lambda x, k: x * k)
    for args in [
        (tensor(1.0), 2),
        (tensor(5.0), 2),
        (tensor(1.0, 2.0), 2),
        (tensor(1.0, 2.0), 3),
        (tensor(1.0, 2.0), 3.0),
    ]:
        report = ascus.explain(compiled, *args)
    assert report.graphs[0].compiles == [
        "first call",
        "the shapes changed from [()] to [(2,)]",
        "argument 1 changed from 2 to 3",
        "argument 1 changed from 3 to 3.0",
    ]


def test_mutable_numbers_need_no_new_graph_and_have_gradients():
    compiled = ascus.jit(lambda x, k, n: (x * k if n > 2 else x, n + 1))
    for k, n in [(0.5, 3), (4.0, 7), (2.0, 1)]:
        got = compiled(tensor(2.0, dtype=np.float16), *ascus.mutable((k, n)))
        assert_same(got, (tensor(2.0 * k if n > 2 else 2.0, dtype=np.float16), n + 1))
    assert compile_count(compiled, tensor(2.0, dtype=np.float16), *ascus.mutable((1.5, 9))) == 1
    for wrap in (lambda f: f, ascus.jit):
        assert_same(wrap(ascus.grad(lambda k: k * k))(ascus.mutable(3.0)), tensor(6.0))


@pytest.mark.parametrize(
    ("value", "dynamic_len", "error"),
    [("a", False, TypeError), (1, True, TypeError), ([1, 2.0], True, ValueError)],
)
def test_mutable_refuses(value, dynamic_len, error):
    with pytest.raises(error, match="mutable"):
        ascus.mutable(value, dynamic_len)


def test_a_constant_argument_can_be_read_on_the_host():
    compiled = ascus.jit(lambda x, k: x * int(k.asnumpy()), fullgraph=True)
    assert [compiled(tensor(2.0), Tensor(k, const_arg=True)).item() for k in (3, 4)] == [6, 8]


def test_writes_reach_the_callers_tensors_and_containers():
    @ascus.jit
    def function(x, items, named):
        x[0] = 9
        items.append(x * 2)
        named["sum"] = x.sum()
        return x

    for _ in range(2):
        x, items, named = tensor(1.0, 2.0), [7], {}
        assert function(x, items, named) is x
        assert_same((x, items, named), (tensor(9.0, 2.0), [7, tensor(18.0, 4.0)], {"sum": tensor(11.0)}))


def test_a_write_to_an_argument_is_seen_through_another_that_shares_its_memory():
    @ascus.jit
    def function(x, y):
        x[0] = 5
        return y * 1

    x = tensor(1.0, 2.0)
    assert function(x, tensor(1.0, 2.0)).tolist() == [1, 2]
    assert function(x, x[:]).tolist() == [5, 2]


def test_attributes_that_construct_assigns_change_at_every_call(mode):
    class Running(nn.Cell):
        def __init__(self):
            super().__init__()
            self.calls, self.total, self.last = 0, tensor(0.0), None

        def construct(self, x):
            self.calls += 1
            self.total = self.total + x
            self.last = (x, self.calls)
            return self.total / self.calls

    net = Running()
    assert [net(tensor(float(k))).item() for k in range(1, 41)][-1] == 20.5
    assert_same((net.calls, net.total, net.last), (40, tensor(820.0), (tensor(40.0), 40)))
    assert compile_count(net, tensor(1.0)) <= 4


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense, self.norm = nn.Dense(2, 2, "ones", "zeros"), nn.BatchNorm1d(2)

    def construct(self, x):
        return self.norm(self.dense(x))


CHANGES = {
    "set_train": lambda net: net.set_train(),
    "set_data": lambda net: net.dense.weight.set_data(tensor([[1, 2], [3, 4]])),
    "load": lambda net: ascus.load_param_into_net(
        net, {**net.parameters_dict(), "dense.bias": Parameter(tensor(4, 5))}
    ),
    "swap": lambda net: setattr(net, "norm", nn.Tanh()),
    "freeze": lambda net: setattr(net.dense.weight, "requires_grad", False),
    "to_float": lambda net: net.to_float(ascus.float16),
    "hook": lambda net: net.dense.register_forward_hook(lambda cell, args, output: output * 3),
}


@pytest.mark.parametrize("change", CHANGES)
def test_results_follow_changes_to_a_cell(change):
    net, x = Net(), tensor([[1, 2], [3, 5]])

    def step(x):
        return ascus.value_and_grad(net, None, net.trainable_params())(x)

    compiled = ascus.jit(step)
    before = repr(compiled(x))
    CHANGES[change](net)
    assert_same(compiled(x), step(x))
    assert repr(compiled(x)) != before
    assert compile_count(compiled, x) == (1 if change in ("set_data", "load") else 2)


def test_switching_between_training_and_inference_compiles_each_once():
    net, x = ascus.jit(Net()), tensor([[1, 2], [3, 5]])
    for training in (True, False) * 3:
        net.set_train(training)(x)
    assert compile_count(net, x) == 2


def test_a_method_has_graphs_for_each_instance():
    class Scaled(nn.Cell):
        def __init__(self, factor):
            super().__init__()
            self.factor = factor

        @ascus.jit
        def construct(self, x):
            return x * self.factor if self.training else x

    class Plain:
        def __init__(self, factor):
            self.factor = factor

        @ascus.jit
        def apply(self, x):
            return x * self.factor

    nets, plain = [Scaled(2).set_train(), Scaled(3).set_train()], Plain(4)
    assert [net(tensor(1.0)).item() for net in nets] == [2, 3]
    assert nets[0].set_train(False)(tensor(1.0)).item() == 1
    assert plain.apply(tensor(1.0)).item() == 4
    plain.factor = 5
    assert plain.apply(tensor(1.0)).item() == 5


def test_a_compiled_cell_copies_pickles_and_is_collected():
    net, x = ascus.jit(Net()), tensor([[1, 2], [3, 5]])
    net.dense.register_backward_hook(print)
    expected = net(x)
    for clone in (copy.deepcopy(net), pickle.loads(pickle.dumps(net))):
        assert_same(clone(x), expected)
        assert compile_count(clone, x) == 1
    reference = weakref.ref(net)
    del net
    gc.collect()
    assert reference() is None


def test_prints_happen_at_every_call_in_program_order(capsys):
    @ascus.jit
    def function(x):
        print("start", x)
        while x[0] < 3:
            x = x + 1
            ops.print_(x[0])
        print("end")
        return x.sum()

    scalar = "Tensor(shape=[], dtype=Int32, value= {})"
    for call in (function, function, ascus.grad(function), ascus.jit(ascus.grad(function))):
        call(tensor(1, 2, dtype=np.int32))
        lines = [
            "start",
            "Tensor(shape=[2], dtype=Int32, value=[1, 2])",
            scalar.format(2),
            scalar.format(3),
            "end",
        ]
        assert capsys.readouterr().out.splitlines() == lines


def test_constexpr_runs_on_the_host_whatever_its_size():
    @ascus.constexpr
    def table(count):
        return Tensor(ops.arange(count).asnumpy()[::-1].copy())

    assert ascus.jit(lambda x: x + table(10_000)[0], fullgraph=True)(tensor(1.0)).item() == 10_000
    assert ops.constexpr(get_instance=False)(lambda a: a + 1)()(2) == 3


def test_decorators_that_only_advise_change_nothing():
    @ascus.jit_class
    class Settings:
        factor = 3

    class Block(nn.Cell):
        @ascus.lazy_inline(policy="front")
        def __init__(self):
            super().__init__()
            self.settings = Settings()

        @ascus.no_inline
        def construct(self, x):
            return x * self.settings.factor

    assert Block().compile_and_run(tensor(2.0)).item() == 6
    with pytest.raises(TypeError, match="jit_class"):
        ascus.jit_class(Block)


@pytest.mark.parametrize("capture_mode", ["ast", "bytecode", "trace"])
def test_every_capture_mode(capture_mode):
    compiled = ascus.jit(capture_mode=capture_mode, jit_level="O1", backend="ms_backend", fullgraph=True)(
        lambda x: x if x > 0 else -x
    )
    assert [compiled(tensor(value)).item() for value in (2.0, -3.0)] == [2, 3]


@pytest.mark.parametrize(
    "setting", [{"capture_mode": "x"}, {"jit_level": "O3"}, {"dynamic": 2}, {"backend": "x"}, {"fast": True}]
)
def test_unknown_settings_are_refused(setting):
    with pytest.raises(ValueError, match="jit"):
        ascus.jit(**setting)


def test_the_environment_turns_compiling_off(monkeypatch):
    monkeypatch.setenv("MS_JIT", "0")
    assert ascus.explain(lambda x: x.asnumpy(), tensor(1.0)) == ([], [])


def test_precompile_only_finds_mistakes_and_runs_nothing():
    count = Parameter(tensor(0.0))
    ascus.set_context(precompile_only=True)
    try:
        assert ascus.jit(lambda x: ops.assign_add(count, x))(tensor(1.0)) is None
        with pytest.raises(ValueError, match="reshape"):
            ascus.jit(lambda x: x.reshape(5))(tensor(1.0))
    finally:
        ascus.set_context(precompile_only=False)
    assert count.item() == 0


def test_threads_trace_and_call_at_once():
    factor = Parameter(tensor(2.0))

    @ascus.jit
    def function(x):
        time.sleep(0.002)
        while x.sum() < 1000:
            x = x * factor
        return x.sum()

    results = {}

    def work(size):
        results[size] = [function(ops.ones(size)).item() for _ in range(20)][-1]

    threads = [threading.Thread(target=work, args=(size,)) for size in (1, 2, 3, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {1: 1024, 2: 1024, 3: 1536, 5: 1280}


def test_a_very_long_graph_needs_no_deep_stack():
    def chain(x):
        for _ in range(25_000):
            x = ops.sin(x) + x * 0.001
        return x

    x = tensor(0.5, 1.0, dtype=np.float64)
    assert_same(ascus.jit(ascus.value_and_grad(chain))(x), ascus.value_and_grad(chain)(x))


def test_a_run_of_like_calls_does_not_hide_another_kind():
    total = ascus.jit(lambda *xs, scale=1: sum(x[x > 0].sum() for x in xs) * scale)
    twice = ascus.jit(lambda x: x * 2)
    x = tensor(1, 2)
    for args, kwargs, wanted in [
        ((x,), {}, 3),
        ((x, x), {}, 6),
        ((tensor(1, 2, 3),), {}, 6),
        ((x,), {"scale": 2}, 6),
    ]:
        assert [total(*args, **kwargs).item() for _ in range(3)] == [wanted] * 3
    for y in (x, x.astype(ascus.int8), x.reshape(2, 1), x):
        for _ in range(3):
            assert_same(twice(y), y * 2)


def test_a_cell_neither_confuses_nor_gathers_the_functions_that_it_is_passed_to():
    net = nn.ReLU()

    def scaled(factor):
        return ascus.jit(lambda cell, x: cell(x) * factor)(net, tensor(1.0)).item()

    scaled(0)
    attributes = len(vars(net))
    assert [scaled(factor) for factor in range(40)] == list(range(40))
    assert len(vars(net)) == attributes


def test_a_number_that_the_graph_computes_is_rounded_as_in_python():
    def function(x):
        return x * round(float(x)), round(float(x)), round(int(x))

    compiled = ascus.jit(function, fullgraph=True)
    for value in (2.5, 3.5, -0.75):
        assert_same(compiled(tensor(value)), function(tensor(value)))
    with pytest.raises(ValueError, match="NaN"):
        compiled(tensor(np.nan))
    with pytest.warns(ascus.FallbackWarning):
        assert_same(ascus.jit(lambda k: round(k, 2))(ascus.mutable(2.675)), 2.67)
