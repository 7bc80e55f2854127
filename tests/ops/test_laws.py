import numpy as np
import pytest

import ascus
from ascus import ops
from tests.ops.laws import LAWS
from tests.ops.rows_ordering import SELECTIONS
from tests.ops.table import DRAWS, OPS, QUERIES, SHAPE

# These compute nothing themselves; test_operators.py and the tests of graphs and transforms cover them.
TOOLS = {
    "ForiLoop", "MultitypeFuncGraph", "Partial", "Primitive", "Print", "Scan", "WhileLoop", "partial",
    "prim_attr_register", "print_", *ops._custom.__all__, *ops._gradient_hooks.__all__,
}  # fmt: skip


@pytest.mark.parametrize(
    ("op", "check"),
    [
        pytest.param(op, check, id=f"{op}-{i}-{check.__name__}")
        for i, op in enumerate(OPS)
        for check, applies in LAWS
        if applies(op)
    ],
)
def test_law(op, check):
    check(op)


@pytest.mark.parametrize(("op", "arguments", "mean", "variance"), DRAWS)
def test_draws_have_their_distribution_and_repeat_after_seeding(op, arguments, mean, variance):
    def draw():
        result = op(*arguments)
        return result[0] if isinstance(result, tuple) else result

    series = []
    for function in (draw, ascus.jit(draw)):
        ascus.set_seed(5)
        series.append([function().asnumpy().astype(np.float64) for _ in range(2)])
    first, second = series[0]
    assert first.shape == SHAPE
    assert first.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance / first.size))
    assert first.var() == pytest.approx(variance, rel=0.03)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.02
    assert abs(np.corrcoef(first[:, 1:].ravel(), first[:, :-1].ravel())[0, 1]) < 0.02
    np.testing.assert_array_equal(series[1], series[0])


@pytest.mark.parametrize(("op", "arguments", "expected"), QUERIES)
def test_query(op, arguments, expected):
    assert op(*arguments) == expected


@pytest.mark.parametrize(("op", "arguments", "expected"), SELECTIONS)
def test_selection(op, arguments, expected):
    for function in (op, ascus.jit(lambda *inputs: op(*inputs), fullgraph=True)):
        results = function(*arguments)
        assert [x.tolist() for x in (results if isinstance(results, tuple) else [results])] == expected


def body_of(op):
    """What runs when `op`, or an instance of it, is called: classes without settings just name a function."""
    if not hasattr(op, "__name__"):
        op = type(op)
    call = vars(op).get("__call__") if isinstance(op, type) else None
    return call.__func__ if isinstance(call, staticmethod) else op


def test_every_public_op_has_a_row():
    covered = {
        body_of(op) for op in [row.op for row in OPS] + [row[0] for row in DRAWS + QUERIES + SELECTIONS]
    }
    public = {
        name: op
        for name, op in vars(ops).items()
        if not name.startswith("_") and callable(op) and op.__module__.startswith("ascus.ops")
    }
    assert len(public) > 300
    assert {name for name, op in public.items() if body_of(op) not in covered} == TOOLS
