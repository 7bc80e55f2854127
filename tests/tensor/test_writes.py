"""Views share their base's elements, and writes behave alike eagerly, under a gradient and compiled."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, _core, ops

# Each has the element [0, 1] of a 2 by 3 matrix first.
VIEWS = {
    "index": lambda x: x[0, 1:],
    "reshape": lambda x: x.reshape(-1)[1:],
    "transpose": lambda x: x.T[1],
    "flip": lambda x: x.flip((1,))[0, 1:],
    "split": lambda x: x.split(1, 1)[1][0],
    "iteration": lambda x: next(iter(x))[1:],
    "narrow": lambda x: x.narrow(1, 1, 2).unsqueeze(0).squeeze()[0],
    "constructor": lambda x: Tensor(x)[0, 1:],
    "astype": lambda x: x.astype(x.dtype)[0, 1:],
}
RUNNERS = {
    "eager": lambda f: f,
    "compiled": lambda f: ascus.jit(f),
    "taped": lambda f: lambda x: ascus.vjp(f, x)[0],
}


def matrix():
    return Tensor([[0.0, 1, 2], [3, 4, 5]])


@pytest.mark.parametrize("run", RUNNERS.values(), ids=RUNNERS)
@pytest.mark.parametrize("view_of", VIEWS.values(), ids=VIEWS)
def test_writes_pass_both_ways_and_spare_earlier_results(view_of, run):
    def program(x):
        base = x * 1
        view = view_of(base)
        earlier = view + 0
        view[0] = 10
        after_view_write = base + 0
        base[0, 1] += 10
        return earlier[0], after_view_write, view[0]

    assert [y.tolist() for y in run(program)(matrix())] == [1, [[0, 10, 2], [3, 4, 5]], 20]


@pytest.mark.parametrize(
    "copy_of", [Tensor.copy, Tensor.clone, Parameter, lambda x: x[[0, 1]], lambda x: x + 0]
)
def test_copies_are_independent(copy_of):
    x = matrix()
    copy_of(x)[0] = 9
    assert x.tolist() == matrix().tolist()


def test_augmented_assignment_only_rebinds():
    x = y = matrix()
    y += 1
    assert (x[0, 0].item(), y[0, 0].item()) == (0, 1)


def test_in_place_methods_write_through_views():
    x = matrix()
    row = x[1]
    assert row.add_(1).mul_(2).sub_(Tensor([1.0, 2, 3])).div_(2).clamp_(max=4) is row
    x[0].zero_().masked_fill_(Tensor([True, False, False]), 7)
    ops.assign_add(x[:, 2], Tensor([1.0, 1.0]))
    assert x.tolist() == [[7, 0, 1], [3.5, 4, 5]]
    with pytest.raises(TypeError, match="Int64 cannot hold"):
        Tensor([1]).div_(2)
    with pytest.raises(ValueError, match="2, 3"):
        row.add_(x)


def test_gradient_uses_the_values_from_before_a_write():
    scale = Tensor([2.0, 3.0])
    _, pullback = ascus.vjp(lambda x: x * scale, Tensor([1.0, 1.0]))
    scale[0] = 100
    scale.asnumpy()[1] = 100
    assert pullback(Tensor([1.0, 1.0]))[0].tolist() == [2, 3]


def test_compiled_writes_reach_a_parameter_and_its_views():
    weight = Parameter(matrix())
    column = weight[:, 0]

    @ascus.jit
    def step(x):
        weight[0] = x
        weight[weight > 4] = -1
        return weight.sum()

    assert step(Tensor([1.0, 9, 1])).item() == 7
    assert (weight.tolist(), column.tolist()) == ([[1, -1, 1], [3, 4, -1]], [1, 3])


def test_numpy_shares_memory_only_where_documented():
    array = np.zeros((2, 2), np.float32)
    shared, copied = Tensor.from_numpy(array), Tensor(array)
    array[0, 0] = 1
    shared[1, 1] = 2
    np.array(copied)[0, 0] = 3
    copied.asnumpy()[0, 1] = 4
    assert shared.tolist() == array.tolist() == [[1, 0], [0, 2]]
    assert copied.tolist() == [[0, 4], [0, 0]]


def test_created_tensors_can_be_written_in_part():
    for x in (
        ops.zeros((2, 3)),
        ops.zeros_like(matrix()),
        Tensor(shape=(2, 3), dtype=ascus.float32),
        ops.zeros(1).tile((2, 3)),
    ):
        x[0, 1] = 1
        assert x.tolist() == [[0, 1, 0], [0, 0, 0]]


def test_a_long_chain_of_views_is_freed_without_recursion():
    ops.arange(100_001)  # Kernels keep the scratch memory of their first run.
    before = _core.memory_stats().live_bytes
    x = ops.arange(100_001)
    for _ in range(100_000):
        x = x[1:]
    assert x.item() == 100_000
    del x
    assert _core.memory_stats().live_bytes <= before


@pytest.mark.parametrize(("update", "sign"), [(ops.assign_add, 1), (ops.assign_sub, -1)])
def test_an_update_in_place_reads_old_values_and_spares_those_that_a_gradient_kept(update, sign):
    start = np.arange(3001, dtype=np.float32)
    x = Tensor(start)
    _, pullback = ascus.vjp(lambda y: y * y, x)
    update(x, Tensor(np.ones_like(start)))
    np.testing.assert_array_equal(x.asnumpy(), start + sign)
    np.testing.assert_array_equal(pullback(Tensor(np.ones_like(start)))[0].asnumpy(), 2 * start)

    memory = start.copy()
    update(Tensor.from_numpy(memory[1:]), Tensor.from_numpy(memory[:-1]))
    np.testing.assert_array_equal(memory[1:], start[1:] + sign * start[:-1])

    grid = Tensor(np.zeros((3, 4), np.float32))
    update(grid[:, ::2], Tensor(np.ones((3, 2), np.float32)))
    assert grid.tolist() == [[sign, 0, sign, 0]] * 3
