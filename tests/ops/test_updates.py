"""What the optimizer operators overwrite, and what they refuse."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, ops
from tests.ops import rows_updates
from tests.ops.laws import assert_close
from tests.ops.row import substitute

MODES = pytest.mark.parametrize("mode", [lambda function: function, ascus.jit], ids=["eager", "compiled"])


def parameters(*values, dtype=ascus.float32):
    return [Parameter(Tensor(value, dtype), name=f"state{i}") for i, value in enumerate(values)]


@MODES
@pytest.mark.parametrize("row", rows_updates.STATES, ids=str)
def test_every_call_advances_all_the_state(row, mode):
    arrays = row.draw(ascus.float64)
    expected, others = arrays[: row.writes], arrays[row.writes :]
    state = parameters(*expected, dtype=ascus.float64)

    @mode
    def step(*inputs):
        supply = iter([*state, *inputs])
        row.op(*substitute(row.arguments[0], lambda _: next(supply)))

    for _ in range(2):
        step(*map(Tensor, others))
        expected = rows_updates.STATES[row](*expected, *others)
        assert_close(state, expected, 10)


@MODES
@pytest.mark.parametrize(("momentum", "after"), [(0.5, [[-3.5], [2.5], [0]]), (0.0, [[-3], [7], [1]])])
def test_sgd_starts_its_velocity_from_the_gradient(mode, momentum, after):
    weight, accum, stat = state = parameters([1.0], [7.0], [1.0])
    step = mode(lambda gradient: ops.SGD(dampening=0.25)(weight, gradient, 1.0, accum, momentum, stat))
    for _ in range(2):
        step(Tensor([2.0]))
    assert [x.tolist() for x in state] == after


def test_adafactor_overwrites_only_the_state_that_it_uses():
    param, *state = parameters(np.ones((2, 3)), [9.0], np.zeros(2), np.zeros(3), [9.0])
    ops.FusedAdaFactor()(
        Tensor([0.0, 0.0]),
        1.0,
        0.9,
        0.75,
        0.0,
        0.5,
        ops.full((2, 3), 2.0, dtype=ascus.float32),
        param,
        *state,
    )
    assert param.tolist() == [[0.5] * 3] * 2
    assert [x.tolist() for x in state] == [[9], [1, 1], [1, 1, 1], [9]]


def test_adam_without_weights_still_overwrites_its_moments():
    m, v = parameters([0.0], [0.0])
    step = ops.AdamNoUpdateParam()(m, v, 0.5, 0.75, 1.0, 0.5, 0.75, 0.0, Tensor([2.0]))
    assert (step.item(), m.item(), v.item()) == (-1, 1, 1)


@MODES
def test_a_batch_of_updates_is_written_through_vmap(mode):
    state = parameters([[4.0, 4.0], [4.0, 4.0]], np.zeros((2, 2)))
    step = ascus.vmap(ops.ApplyAdagrad())
    mode(lambda rates: step(*state, rates, ops.full((2, 2), 3.0, dtype=ascus.float32)))(Tensor([1.0, 2.0]))
    assert [x.tolist() for x in state] == [[[3, 3], [2, 2]], [[9, 9], [9, 9]]]


def test_rows_of_a_large_table_are_updated_where_they_lie():
    table, accum = parameters(np.ones((20_000, 2)), np.zeros((20_000, 2)))
    ops.SparseApplyAdagrad(0.5)(table, accum, ops.ones((3, 2)), Tensor([7, 19_999, 7]))
    assert table[[7, 19_999], 0].tolist() == [0.5, 0.5]
    assert (accum[[7, 19_999], 0].tolist(), accum.sum().item()) == ([4, 1], 10)


def test_a_result_keeps_its_value_through_later_steps():
    (weight,) = parameters([4.0])
    results = [ops.ApplyGradientDescent()(weight, 1.0, Tensor([1.0])) for _ in range(2)]
    assert [x.item() for x in results] == [3, 2]


def test_state_keeps_its_own_dtypes():
    weight, velocity = parameters([10], [2], dtype=ascus.int32)
    assert ops.ApplyMomentum()(weight, velocity, 2, Tensor([1], ascus.int32), 1).tolist() == [4]
    (half,), moments = parameters([1.0], dtype=ascus.float16), parameters([0.0], [0.0])
    results = ops.AdamWeightDecay()(half, *moments, 0.5, 0.0, 0.0, 1e-12, 0.0, Tensor([1e-4], ascus.float16))
    assert [x.dtype for x in results] == [ascus.float16, ascus.float32, ascus.float32]
    assert half.item() == 0.5


@MODES
@pytest.mark.parametrize(("indices", "moved"), [([5, 1, -1], [0, 1]), ([0, 7, 0], [1, 0]), ([], [0, 0])])
def test_fused_updates_pass_over_missing_rows(mode, indices, moved):
    state = parameters([1.0, 1.0], [1.0, 1.0], [1.0, 1.0])
    step = mode(lambda *sparse: ops.FusedSparseLazyAdam()(*state, *rows_updates.ADAM, *sparse))
    step(ops.full((len(indices),), 3.0, dtype=ascus.float32), Tensor(indices, ascus.int32))
    assert [(x != 1).tolist() for x in state] == [moved] * 3


@MODES
@pytest.mark.parametrize("index", [2, -1])
def test_a_missing_row_is_an_error_that_changes_nothing(mode, index):
    state = parameters([1.0, 1.0], [1.0, 1.0])
    with pytest.raises(IndexError):
        mode(lambda *sparse: ops.SparseApplyAdagrad(0.1)(*state, *sparse))(ops.ones(2), Tensor([0, index]))
    assert [x.tolist() for x in state] == [[1, 1]] * 2


ONE, TWO = Tensor([1.0]), Tensor([1.0, 2.0])


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "use_locking", lambda: ops.Adam(1)),
        (TypeError, "lr", lambda: ops.SparseApplyFtrl(1, 0.0, 0.0, -0.5)),
        (ValueError, "lr_power", lambda: ops.FusedSparseFtrl(1.0, 0.0, 0.0, 0.5)),
        (ValueError, "dampening", lambda: ops.SGD(0.1, nesterov=True)),
        (ValueError, "gradient", lambda: ops.ApplyGradientDescent()(ONE, 0.1, TWO)),
        (ValueError, "one element", lambda: ops.ApplyGradientDescent()(TWO, TWO, TWO)),
        (TypeError, "coefficient", lambda: ops.ApplyGradientDescent()(TWO, "0.1", TWO)),
        (ValueError, "one shape", lambda: ops.ApplyAdagrad()(ONE, TWO, 0.1, ONE)),
        (TypeError, "Int64", lambda: ops.ApplyAddSign()(Tensor([1]), ONE, 1, 1, 1, 1, ONE)),
        (ValueError, "beta1", lambda: ops.AdamWeightDecay()(ONE, ONE, ONE, 0.1, 1.5, 0.9, 1e-6, 0.0, ONE)),
        (TypeError, "global_step", lambda: ops.ApplyAdagradDA()(ONE, ONE, ONE, ONE, 0.1, 0.1, 0.1, ONE)),
        (TypeError, "indices", lambda: ops.SparseApplyAdagrad(0.1)(ONE, ONE, ONE, ONE)),
        (ValueError, "a row", lambda: ops.SparseApplyAdagrad(0.1)(TWO, TWO, TWO, Tensor([0]))),
    ],
)
def test_errors(error, words, call):
    with pytest.raises(error, match=words):
        call()


@MODES
def test_a_cache_keeps_only_the_rows_of_its_shard(mode):
    (cache,) = parameters([0.0] * 4)
    mode(lambda rows: ops.UpdateCache()(cache, rows, Tensor([1.0, 2, 3, 4]), 3))(Tensor([1, 7, -1, 3]))
    assert cache.tolist() == [0, 1, 0, 0]
