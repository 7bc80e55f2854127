"""Code that no graph can hold, and errors: both end as they would eagerly."""

import signal
import traceback

import numpy as np
import pytest

import ascus
from ascus import Parameter, nn, ops
from tests.graph.helpers import assert_same, tensor


class Host(nn.Cell):
    def __init__(self):
        super().__init__()
        self.inner, self.steps = nn.Tanh(), Parameter(tensor(0.0))

    def construct(self, x):
        self.steps += 1
        return self.inner(x) * float(np.median(x.asnumpy()))


class Outer(nn.Cell):
    def __init__(self):
        super().__init__()
        self.host, self.after = Host(), nn.ReLU()

    def construct(self, x):
        return self.after(self.host(x))


def test_a_host_value_runs_its_function_eagerly_with_one_warning_and_compiled_sub_cells():
    net, eager = ascus.jit(Outer()), Outer()
    with pytest.warns(ascus.FallbackWarning, match=r"runs eagerly: asnumpy\(\) needs") as caught:
        for x in (tensor(1.0, 2.0), tensor(3.0, 4.0), tensor(1.0, 2.0, 6.0)):
            assert_same(net(x), eager(x))
    assert [(warning.filename, warning.lineno) for warning in caught] == [
        (__file__, Host.construct.__code__.co_firstlineno + 2)
    ]
    assert net.host.steps.item() == 3
    report = ascus.explain(net, x)
    assert [graph.name for graph in report.graphs] == ["Tanh", "ReLU"]
    assert [line.split()[0] for line in report.fallbacks] == ["Outer", "Host"]


def test_fullgraph_and_strict_raise_instead():
    strict = Host()
    strict.set_jit_config(ascus.JitConfig(jit_syntax_level="STRICT"))
    for call in (ascus.jit(Host(), fullgraph=True), strict.compile_and_run):
        with pytest.raises(RuntimeError, match=r"test_fallback.py:\d+: Host cannot be compiled as one graph"):
            call(tensor(1.0))
    assert strict.steps.item() == 0


def test_a_handler_cannot_hide_that_a_value_was_needed():
    def function(x):
        try:
            return x * x.item()
        except BaseException:
            return x

    with pytest.warns(ascus.FallbackWarning):
        assert ascus.jit(function)(tensor(3.0)).item() == 9


def test_a_function_without_source_runs_eagerly():
    with pytest.warns(ascus.FallbackWarning, match=r"bool\(\)"):
        assert ascus.jit(eval("lambda x: x if x > 0 else -x"))(tensor(-2.0)).item() == 2


def test_tensors_kept_outside_get_their_values_at_every_call():
    kept = []

    @ascus.jit
    def function(x):
        kept.append(x * 2)
        return x if x > 1 else -x

    with pytest.warns(ascus.FallbackWarning, match="keeps a tensor") as caught:
        assert [function(tensor(value)).item() for value in (1.0, 2.0, 3.0)] == [-1, 2, 3]
    assert [x.item() for x in kept] == [2, 4, 6]
    assert len(caught) == 1


def test_what_the_first_call_builds_is_kept_and_needs_no_fallback():
    class Lazy(nn.Cell):
        def __init__(self):
            super().__init__()
            self.cache, self.scale, self.dropout = {}, None, nn.Dropout(p=0.5)

        def construct(self, x):
            if self.scale is None:
                self.scale = Parameter(x * 2)
                self.cache["ones"] = ops.ones(10_000)
            return x * self.scale + self.cache["ones"].sum() + 0 * self.dropout(x)

    net = ascus.jit(Lazy().set_train(), fullgraph=True)
    assert [net(tensor(value)).item() for value in (3.0, 4.0, 5.0)] == [10_018, 10_024, 10_030]
    assert net.trainable_params() == [net.scale]


def shapes_differ(x):
    return ops.matmul(x, ops.ones((3, 3)))


def index_is_out_of_range(x):
    return x[x[1].astype(ascus.int32)]


def raises_in_a_branch(x):
    if x[1] > 1:
        raise KeyError(f"{x[1]} is too large")
    return x


def asserts(x):
    while x[0] < 4:
        x = x + 1
        assert x[1] < 7, "too large"
    return x


def raises_in_both_branches(x):
    if x[1] < 1:
        raise KeyError("small")
    raise OverflowError("large")


def has_a_mistake_in_a_branch(x):
    return x.reshape(5) if x[1] > 1 else x


def divides_by_zero(x):
    return 1 / (int(x[1]) - 5)


@pytest.mark.parametrize(
    "function",
    [
        shapes_differ,
        index_is_out_of_range,
        raises_in_a_branch,
        asserts,
        raises_in_both_branches,
        has_a_mistake_in_a_branch,
        divides_by_zero,
    ],
)
def test_an_error_is_the_eager_one_from_the_users_line(function):
    def failure(call):
        with pytest.raises(Exception) as caught:
            call(tensor(1.0, 5.0))
        lines = [frame.lineno for frame in traceback.extract_tb(caught.tb) if frame.name == function.__name__]
        return caught.type, str(caught.value), lines, caught.value.__context__

    compiled = ascus.jit(function, fullgraph=True)
    assert failure(compiled) == failure(compiled) == failure(function)


@pytest.mark.parametrize(
    "function", [index_is_out_of_range, raises_in_a_branch, asserts, has_a_mistake_in_a_branch]
)
def test_an_error_that_is_not_reached_is_not_raised(function):
    assert_same(ascus.jit(function, fullgraph=True)(tensor(1.0, 0.0)), function(tensor(1.0, 0.0)))


def test_a_failed_call_has_just_the_effects_that_came_before_the_error(capsys):
    before, after = Parameter(tensor(0.0), "before"), Parameter(tensor(0.0), "after")

    @ascus.jit
    def function(x):
        ops.assign_add(before, 1.0)
        print("once")
        y = index_is_out_of_range(x)
        ops.assign_add(after, 1.0)
        return y

    with pytest.raises(IndexError):
        function(tensor(1.0, 5.0))
    assert (before.item(), after.item(), capsys.readouterr().out) == (1, 0, "once\n")


def test_a_signal_stops_an_endless_loop():
    @ascus.jit(fullgraph=True)
    def endless(x):
        while x > 0:
            x = x * 1
        return x

    def interrupt(*_):
        raise KeyboardInterrupt

    assert endless(tensor(0.0)).item() == 0
    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            endless(tensor(1.0))
    finally:
        signal.signal(signal.SIGALRM, previous)
