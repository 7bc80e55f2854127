"""What a compiled function does to the objects around it, and what it makes of lazy results."""

import itertools

import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus._compile._signals import FallbackWarning


class Tally:
    def __init__(self):
        self.calls, self.total, self.last = 0, Tensor(0.0), None

    def add(self, x):
        self.calls += 1
        self.total = self.total + x
        if x > 0:
            self.last = x
        return self.total / self.calls


class Averager(nn.Cell):
    def __init__(self, tally):
        super().__init__()
        self.tally = tally

    def construct(self, x):
        return self.tally.add(x)


@pytest.mark.parametrize("reach", [lambda t: lambda x: t.add(x), lambda t: t.add, Averager])
def test_attributes_of_plain_objects_are_assigned_at_every_call(reach):
    tally = Tally()
    average = ascus.jit(reach(tally), fullgraph=True)
    assert [average(Tensor(x)).item() for x in (2.0, 4.0, 9.0, -3.0, 3.0, -3.0)] == [2, 3, 5, 3, 3, 2]
    assert (tally.calls, tally.total.item(), tally.last.item()) == (6, 12, 3)


def test_lazy_results_are_read_while_tracing():
    @ascus.jit(fullgraph=True)
    def lazy(x):
        return (x * k for k in (1, 2)), zip("ab", (x, -x), strict=True), {"c": x + 1}.items()

    for value in (3, 4):
        x = Tensor(value)
        assert lazy(x) == ([x, x * 2], (("a", x), ("b", -x)), [("c", x + 1)])


def test_an_endless_result_stays_lazy():
    with pytest.warns(FallbackWarning, match="never end"):
        multiples = ascus.jit(lambda x: (x * k for k in itertools.count()))(Tensor(3))
    assert [next(multiples).item() for _ in range(3)] == [0, 3, 6]


def test_switches_run_only_the_chosen_function():
    table = Tensor([10.0, 20.0])

    @ascus.jit(fullgraph=True)
    def chosen(i):
        safe = ops.switch(i < 2, lambda: table[i], lambda: Tensor(-1.0))()
        return safe, ops.switch(i < 2, i, -i), ops.switch_layer(i % 2, (ops.neg, ops.square))(i)

    assert [[y.item() for y in chosen(Tensor(i))] for i in (1, 4, 3)] == [
        [20, 1, 1],
        [-1, -4, -4],
        [-1, -3, 9],
    ]


def test_compiled_maps_keep_lists():
    def double(items):
        return ops.HyperMap()(lambda x: x * 2, items)

    assert ascus.jit(double)([1, (2, [3])]) == [2, (4, [6])]
    assert double([1, (2, [3])]) == (2, (4, (6,)))
