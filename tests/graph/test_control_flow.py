"""Functions whose course depends on their argument, as one graph, against the same functions run eagerly."""

import itertools

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn, ops
from tests.graph.helpers import assert_same, compile_count, tensor

ONE_GRAPH = []
GUARDED = []
INPUTS = [(0.5, 1.25), (-1.5, 0.75), (3.25, 2.0), (7.5, -0.25), (-4.0, -3.5), (1.75, 9.0)]


def listed_in(cases):
    return lambda function: cases.append(function) or function


one_graph, guarded = listed_in(ONE_GRAPH), listed_in(GUARDED)


@one_graph
def if_else(x):
    if x.sum() > 2:
        y = x * x
        x = x + 1
    else:
        y = ops.sin(x)
    return y + x


@one_graph
def elif_chain_with_temporaries(x):
    if x[0] > 5:
        wide = ops.stack([x, x * x])
        x = wide.sum(0)
    elif x[0] > 1:
        wide = x[0]
        x = x * wide
    elif x[1] < 0:
        x = ops.exp(x)
    return x


@one_graph
def early_returns(x):
    if x[0] > 3:
        return x * x, x[0]
    y = x * 3
    if y[1] > 0:
        if y[0] < 0:
            return y, y[1]
        y = y * y
    return y - 1, y.sum()


@one_graph
def while_with_python_counter(x):
    turns = 0
    while abs(x).sum() < 20:
        x = x * 1.5 + ops.tanh(x)
        turns += 1
    return x * turns, turns


@one_graph
def break_and_continue(x):
    i = 0
    while True:
        i += 1
        if x.sum() > 12 or i > 6:
            break
        if i % 2 == 0:
            continue
        x = x + x * x / 8
    return x


@one_graph
def return_from_nested_loops(x):
    i = 0
    while i < x[0] + 2:
        j = 0
        while j < x[1]:
            j += 1
            x = x * 0.875
            if i + j > 3:
                return x * 2
        i += 1
    return x


@one_graph
def for_with_else(x):
    for scale in (0.5, 2.0, 3.0):
        if x[0] * scale > 4:
            break
        x = x * scale + x[1]
    else:
        x = -x * x
    return x


@one_graph
def while_with_else(x):
    while x[0] < 4:
        x = x + ops.exp(x / 8)
        if x[1] > 5:
            break
    else:
        x = x * x
    return x


@one_graph
def long_range_that_a_tensor_ends(x):
    for i in range(100_000):
        if x[0] > 9:
            break
        x = x + ops.cos(x) * 0.25 + 0.5 + i * 0.125
    return x


@one_graph
def range_of_a_tensor(x):
    for i in range(int(x[0]), -2, -2):
        x = ops.sin(x) + i
    return x


@one_graph
def boolean_operators(x):
    if (x[0] > 0 and x[1] > 1) or not x[1] > -1:
        x = x * x
    return (x * 2 if 0 < x[0] < 4 else x / 2), (x[0] > 1) and (x[1] > 1), not x[0] > 1


@one_graph
def builtins_on_tensors(x):
    if any(item > 3 for item in x) and not all([x[0] > 5, x[1] < 0]):
        x = x * x
    return max(x[0], x[1]) * min(x[1], x[0] * 2, x.sum()), bool(x[0] > 1), int(x[0])


@one_graph
def membership(x):
    return x * x if int(x[0]) in (0, 3) else x, 2.0 not in x


@one_graph
def python_numbers_stay_weak(x):
    if x[0] > 1:
        scale, count = 0.1, 3
    else:
        scale, count = 0.3, 4
    assert isinstance(scale, float) and isinstance(count, int)
    return x * scale, x.astype(ascus.int8) * count, count // 2, scale * 3


@one_graph
def indexing_python_sequences(x):
    index = (x[0] > 1).astype(ascus.int32) - (x[1] > 1).astype(ascus.int32)
    return [ops.sin, ops.square, ops.exp][index](x) * (x, x * 2, x * x)[index] * (1, 2, 3)[index]


@one_graph
def containers_changed_in_branches(x):
    items, named = [x, x * 2], {"a": x}
    if x[0] > 1:
        items[0] = x * x
    else:
        named["a"] = ops.cos(x)
    while items[1][1] < 4:
        items[1] = items[1] * 0.5 + 3
    return items, named


@one_graph
def writes_in_place(x):
    y = x * 1
    first = y[:1]
    if x[1] > 1:
        y[0] = x[1] * x[1]
    while y[1] < 3:
        y[1] += y[0] * y[0] + 1
    return y, first * 2


def _helper(x, limit):
    return x * x if x[0] > limit else x - limit


@one_graph
def in_the_functions_that_it_calls(x):
    def inner(y):
        nonlocal x
        if y[1] > 1:
            x = x + y
        return y * x

    halve = lambda y: y / 2 if y[0] > 0 else y  # noqa: E731
    return inner(_helper(x, 1)) + sum([y if y[1] > 0 else -y for y in (x, halve(x))])


@one_graph
def inside_try_and_with(x):
    try:
        with np.errstate():
            if x[0] > 1:
                return x * x
        x = x * 3
    except KeyError:
        x = x * 5
    else:
        x = x + 1
    return x


@one_graph
def handled_raise(x):
    try:
        if x[0] > 3:
            raise ValueError(f"too large: {x}")
        return x * 2
    except ValueError:
        return x * x


@guarded
def results_of_two_sizes(x):
    y = ops.concat([x, x * x]) if x[0] > 1 else x
    return y * 2


@guarded
def a_tensor_or_none(x):
    extra = None
    if x[0] > 1:
        extra = x * x
    return x if extra is None else x + extra


@guarded
def appending_in_a_branch(x):
    parts = [x]
    if x[1] > 1:
        parts.append(x * x)
    return ops.stack(parts)


@guarded
def a_total_that_starts_as_a_number(x):
    total = 0
    while x[0] < 3:
        total = total + x * x
        x = x + 1.5
    return x + total


@guarded
def writing_through_a_chosen_alias(x):
    a, b = x * 1, x * 2
    chosen = a
    if x[0] > 1:
        chosen = b
    chosen[0] = x[1]
    return a * b


@guarded
def a_mask_inside_a_branch(x):
    y = x.sum()
    if x[0] > 1:
        y = (x[x > 1.9] ** 2).sum()
    return y


@guarded
def filters_and_generators(x):
    def negatives():
        for item in x:
            if item < 0:
                yield item * item

    return sum([item * 3 for item in x if item > 1], x) + sum(negatives())


def _total(function):
    return lambda x: sum(y.sum() for y in ascus._tree.tensors(function(x)) if y.dtype == ascus.float32)


@pytest.mark.parametrize("function", ONE_GRAPH + GUARDED)
def test_values(function):
    compiled = ascus.jit(function, fullgraph=True)
    for values in INPUTS * 2:
        assert_same(compiled(tensor(*values)), function(tensor(*values)))
    if function in ONE_GRAPH:
        assert compile_count(compiled, tensor(0.5, 0.5)) == 1


@pytest.mark.parametrize("function", ONE_GRAPH + GUARDED)
@pytest.mark.parametrize("order", [1, 2])
def test_gradients(function, order):
    def derivative(f):
        return ascus.grad(f) if order == 1 else ascus.grad(ascus.grad(f))

    inside = ascus.jit(derivative(_total(function)), fullgraph=True)
    outside = derivative(ascus.jit(_total(function), fullgraph=True))
    for values in INPUTS:
        want = derivative(_total(function))(tensor(*values))
        for got in (inside(tensor(*values)), outside(tensor(*values))):
            np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), rtol=2e-4, atol=1e-5)


@pytest.mark.parametrize("function", [f for f in ONE_GRAPH if f is not handled_raise])
def test_each_slice_of_a_vmap_takes_its_own_course(function):
    total, batch = _total(function), Tensor(np.array(INPUTS, np.float32))
    for transform in (lambda f: f, ascus.grad):
        want = np.stack([transform(total)(row).asnumpy() for row in batch])
        for mapped in (ascus.vmap(transform(total)), ascus.jit(ascus.vmap(transform(total)), fullgraph=True)):
            np.testing.assert_allclose(mapped(batch).asnumpy(), want, rtol=2e-4, atol=1e-5)
    np.testing.assert_allclose(ascus.grad(ascus.vmap(total))(batch).asnumpy(), want, rtol=2e-4, atol=1e-5)


class Stateful(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = Parameter(tensor(1.5, -0.5))
        self.count = Parameter(tensor(0, dtype=np.int32), requires_grad=False)
        self.layers = nn.CellList([nn.Dense(2, 2, "ones", "zeros"), nn.Tanh(), nn.Dropout(p=0.5)])
        self.last = tensor(0.0, 0.0)

    def construct(self, x):
        while x[0] < 2:
            self.count += 1
            x = self.layers[self.count % 3](x) * self.weight / 4 + x + 1
            if self.count % 4 == 0:
                ops.assign_add(self.weight, ops.stop_gradient(x) / 64)
                self.last = ops.stop_gradient(x)
        return x


def test_parameters_attributes_and_random_state_change_in_branches_and_loops():
    outcomes = []
    for wrap in (lambda f: f, lambda f: ascus.jit(f, fullgraph=True)):
        ascus.set_seed(3)
        net = Stateful().set_train()
        step = wrap(ascus.value_and_grad(net, 0, net.trainable_params()))
        outcomes.append(
            [(step(tensor(*values)), net.count * 1, net.weight * 1, net.last) for values in INPUTS]
        )
    assert_same(*outcomes)


def test_super_and_private_names_work_in_a_branch():
    class Base(nn.Cell):
        def construct(self, x):
            return x * 2

    class Derived(Base):
        __shift = 5

        def construct(self, x):
            if x > 0:
                return super().construct(x) + self.__shift
            return x

    net = ascus.jit(Derived(), fullgraph=True)
    assert [net(tensor(value)).item() for value in (1.0, -1.0)] == [7, -1]


def test_the_function_is_left_as_it_was():
    code = if_else.__code__
    ascus.jit(if_else)(tensor(1.0, 2.0))
    assert if_else.__code__ is code


def test_two_lambdas_on_one_line_are_told_apart():
    pair = (lambda x: x if x > 0 else x * 2), (lambda x: x * 3 if x > 0 else x * 4)
    assert [ascus.jit(f, fullgraph=True)(tensor(-1.0)).item() for f in pair] == [-2, -4]


def test_branches_must_agree_in_dtype():
    def as_result(x):
        return x if x > 0 else x.astype(ascus.int32)

    def as_variable(x):
        if x > 0:
            x = x.astype(ascus.int32)
        return x + 1

    for function in (as_result, as_variable):
        with pytest.raises(TypeError, match=r"test_control_flow.py:\d+: the branches must give .* one dtype"):
            ascus.jit(function)(tensor(1.0))


def test_loop_operators():
    def function(x):
        grown = ops.WhileLoop()(lambda s: s[0].sum() < 30, lambda s: (s[0] * s[0] + 1, s[1] + 1), (x, 0))
        rolled = ops.ForiLoop()(0, 4, lambda i, y: ops.sin(y) * i + y, x, unroll=False)
        counted = ops.ForiLoop()(1, x[0].astype(ascus.int32), lambda i, y: y + i, x)
        return grown, rolled, counted, ops.Scan()(lambda total, k: (total + k * x, total), x, [1, 2, 3])

    compiled = ascus.jit(function, fullgraph=True)
    for values in INPUTS:
        assert_same(compiled(tensor(*values)), function(tensor(*values)))
    assert function(tensor(4.0, 0.0))[2].tolist() == [10, 6]
    assert [k.name for k in ascus.explain(compiled, tensor(1.0, 1.0)).graphs[0].kernels].count("while") == 3


def recursion(x):
    return x if x < 1 else x + recursion(x - 1)


def growing(x):
    while x.sum() < 9:
        x = ops.concat([x.reshape(-1), x.reshape(-1)])
    return x


def endless_iterator(x):
    for step in itertools.count():
        if step > x:
            break
    return x + step


@pytest.mark.parametrize("function", [recursion, growing, endless_iterator])
def test_what_no_graph_can_hold_runs_eagerly(function):
    compiled = ascus.jit(function)
    with pytest.warns(ascus.FallbackWarning) as caught:
        for value in (3.0, 2.0):
            assert_same(compiled(tensor(value)), function(tensor(value)))
    assert len(caught) == 1
