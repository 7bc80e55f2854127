import numpy as np
import pytest

import ascus
from tests.ops.laws import LAWS
from tests.ops.row import DRAWN_SHAPE
from tests.ops.table import FAMILIES, listed, ops_of


def pytest_generate_tests(metafunc):
    families = metafunc.config.getoption("rows") or FAMILIES
    if "check" in metafunc.fixturenames:
        cases = [
            pytest.param(op, check, id=f"{family}-{op}-{i}-{check.__name__}")
            for family in families
            for i, op in enumerate(ops_of(family))
            for check, applies in LAWS
            if applies(op)
        ]
        metafunc.parametrize(("op", "check"), cases)
    for name, kind in {"draw": "DRAWS", "query": "QUERIES", "selection": "SELECTIONS"}.items():
        if name in metafunc.fixturenames:
            rows = listed(kind, families)
            metafunc.parametrize(
                name, rows, ids=[getattr(op, "__name__", type(op).__name__) for op, *_ in rows]
            )


def test_law(op, check):
    check(op)


def test_draws_have_their_distribution_and_repeat_after_seeding(draw):
    op, arguments, mean, variance = draw

    def sample():
        result = op(*arguments)
        return result[0] if isinstance(result, tuple) else result

    series = []
    for function in (sample, ascus.jit(sample)):
        ascus.set_seed(5)
        ascus.manual_seed(5)
        series.append([function().asnumpy().astype(np.float64) for _ in range(2)])
    first, second = series[0]
    assert first.shape == DRAWN_SHAPE
    assert first.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance / first.size))
    assert first.var() == pytest.approx(variance, rel=0.03)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.02
    assert abs(np.corrcoef(first[:, 1:].ravel(), first[:, :-1].ravel())[0, 1]) < 0.02
    np.testing.assert_array_equal(series[1], series[0])


def test_query(query):
    op, arguments, expected = query
    assert op(*arguments) == expected


def test_selection(selection):
    op, arguments, expected = selection
    for function in (op, ascus.jit(lambda *inputs: op(*inputs), fullgraph=True)):
        results = function(*arguments)
        assert [x.tolist() for x in (results if isinstance(results, tuple) else [results])] == expected
