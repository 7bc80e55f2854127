"""`ascus.scipy`, where rows cannot reach: optimizers, iterative solvers and the checks of arguments."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ascus
from ascus import Tensor
from ascus.scipy import fft, linalg, ops, optimize, sparse

SINGULAR = Tensor([[1.0, 2], [2, 4]])
START = Tensor(np.array([-1.2, 1, 0.5]))


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def rosenbrock(x, steepness=100):
    return (steepness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: linalg.inv(SINGULAR), np.linalg.LinAlgError, "singular"),
        (lambda: linalg.inv(SINGULAR * np.inf), ValueError, "infinity or a NaN"),
        (lambda: linalg.inv(SINGULAR.half()), TypeError, "Float16"),
        (lambda: linalg.cholesky(SINGULAR[None]), ValueError, "a matrix"),
        (lambda: linalg.eigh(SINGULAR, SINGULAR), ValueError, "must be None"),
        (lambda: linalg.eigh(SINGULAR, lower=1), TypeError, "lower must be bool"),
        (lambda: linalg.solve_triangular(SINGULAR, SINGULAR, "H"), ValueError, "trans must be one of"),
        (lambda: linalg.lstsq(SINGULAR, SINGULAR, driver="qr"), ValueError, "driver must be one of"),
        (lambda: fft.dct(SINGULAR, 3), ValueError, "type must be one of"),
        (lambda: optimize.minimize(rosenbrock, START), ValueError, "method must be"),
        (lambda: optimize.minimize(rosenbrock, START, method="BFGS", bounds=[]), ValueError, "bounds"),
        (lambda: optimize.linear_sum_assignment(SINGULAR * np.inf, False), RuntimeError, "infinite cost"),
        (lambda: optimize.linear_sum_assignment(SINGULAR * np.nan, False), RuntimeError, "NaN"),
        (lambda: optimize.linear_sum_assignment(SINGULAR, False, Tensor(3)), RuntimeError, "dimension_limit"),
    ],
)
def test_errors_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_integers_are_worked_in_double_precision():
    result = linalg.inv(Tensor([[1, 2], [3, 4]], ascus.int32))
    assert result.dtype is ascus.float64
    assert_allclose(result, [[-2, 1], [1.5, -0.5]])


def test_factors_multiply_back():
    a = normal(4, 4)
    lower, upper = linalg.lu(Tensor(a), permute_l=True)
    assert_allclose(lower @ upper, a, atol=1e-14)
    order = linalg.lu_pivots_to_permutation(linalg.lu_factor(Tensor(a))[1], 4)
    assert_allclose(np.triu(lower[order].asnumpy()), np.eye(4))
    values, vectors = ops.Eig()(Tensor(a))
    assert_allclose(a @ vectors.asnumpy(), vectors * values, atol=1e-13)


@pytest.mark.parametrize(
    ("driver", "given"), [(None, "-r-"), ("gels", "e--"), ("gelss", "ers"), ("gelsd", "ers")]
)
def test_least_squares_gives_what_its_driver_does(driver, given):
    a, b = normal(5, 3), normal(5, seed=1)
    results = linalg.lstsq(Tensor(a), Tensor(b), driver=driver)
    for result, expected, letter in zip(results, np.linalg.lstsq(a, b, None), "x" + given, strict=True):
        assert_allclose(result.asnumpy(), [] if letter == "-" else expected, 1e-12)


def test_least_squares_of_deficient_rank_is_the_shortest():
    solution, _, rank, _ = linalg.lstsq(SINGULAR, Tensor([5.0, 10]))
    assert (solution.tolist(), rank.tolist()) == (pytest.approx([1, 2]), 1)


@pytest.mark.parametrize("method", ["BFGS", "LBFGS"])
def test_minimize_follows_a_curved_valley(method):
    visited = []
    result = optimize.minimize(rosenbrock, START, (50,), method, tol=1e-9, callback=visited.append)
    assert (result.success, result.status, result.nit) == (True, 0, len(visited))
    assert result.nfev < 100
    assert_allclose(result.x, 1, 1e-8)
    stopped = optimize.minimize(rosenbrock, START, method=method, options={"maxiter": 2})
    assert (stopped.success, stopped.status, stopped.nit) == (False, 1, 2)


@pytest.mark.parametrize("method", ["BFGS", "LBFGS"])
def test_minimize_in_single_precision_with_a_given_gradient(method):
    result = optimize.minimize(
        lambda x: ((x - 1) ** 4 + x * x).sum(),
        START.float(),
        method=method,
        jac=lambda x: 4 * (x - 1) ** 3 + 2 * x,
    )
    assert (result.success, result.x.dtype) == (True, ascus.float32)
    assert_allclose(result.x, 0.4102455, 1e-5)


@pytest.mark.parametrize("function", [lambda x: x.sum(), lambda x: x.sum() * np.nan, lambda x: x.abs().sum()])
def test_minimize_gives_up_where_there_is_no_smooth_minimum(function):
    assert not optimize.minimize(function, START, method="BFGS").success


def test_minimize_under_constraints():
    options = {"rounds": 5, "steps": 100, "save_tol": [1e-3], "upper": Tensor([9, 0.75])}
    result = optimize.minimize(
        lambda x: ((x - 2) ** 2).sum(),
        Tensor([0.0, 0]),
        method="LAGRANGE",
        constraints=[lambda x: x.sum() - 2],
        options=options,
    )
    assert result.succeeded
    assert_allclose(result.best_value, [1.25, 0.75], atol=0.01)


@pytest.mark.parametrize("scale", [1e-6, 1e-3, 1, 100])
def test_a_line_search_meets_the_wolfe_conditions(scale):
    value, gradient = ascus.value_and_grad(rosenbrock)(START)
    direction = -scale * gradient
    found = optimize.line_search(rosenbrock, START, direction, c2=0.1)
    slope = float(gradient @ direction)
    assert not found.failed
    assert float(rosenbrock(START + found.a_k * direction)) == found.f_k <= value + 1e-4 * found.a_k * slope
    assert abs(float(found.g_k @ direction)) <= -0.1 * slope
    assert optimize.line_search(rosenbrock, START, -direction).status == 1


@pytest.mark.parametrize("shape", [(5, 5), (3, 6), (6, 3), (0, 2)])
@pytest.mark.parametrize("maximize", [False, True])
def test_an_assignment_is_the_best_of_all(shape, maximize):
    for seed in range(10):
        costs = np.round(3 * normal(*shape, seed=seed))
        rows, columns = (x.tolist() for x in optimize.linear_sum_assignment(Tensor(costs), maximize))
        wide = costs if shape[0] <= shape[1] else costs.T
        totals = [wide[range(len(wide)), list(p)].sum() for p in permutations(range(max(shape)), len(wide))]
        assert (rows, len(set(columns))) == (sorted(set(rows)), min(shape))
        assert costs[rows, columns].sum() == (max if maximize else min)(totals)


def test_an_assignment_uses_only_the_columns_within_its_limit():
    costs = Tensor([[5.0, 0, 0], [1, 0, 0]])
    for function in (ops.LinearSumAssignment(), ascus.jit(lambda *x: ops.LinearSumAssignment()(*x))):
        assert [x.tolist() for x in function(costs, Tensor(1), False)] == [[[1, -1]], [[0, -1]]]


def test_optimizers_can_be_imported_by_their_historical_paths():
    import ascus.scipy.optimize.linear_sum_assignment as assign

    assert assign is optimize.linear_sum_assignment
    assert callable(assign)


@pytest.mark.parametrize("solve", [sparse.linalg.cg, sparse.linalg.bicgstab, sparse.linalg.gmres])
@pytest.mark.parametrize("unit", [0, 1j])
def test_krylov_solvers(solve, unit):
    root = normal(30, 30) + unit * normal(30, 30, seed=1)
    a, b = root @ root.conj().T + np.diag(np.arange(10.0, 40)), root[0]
    if solve is not sparse.linalg.cg:
        a += root
    matrix, scales = Tensor(a), Tensor(1 / np.diag(a).real)
    for operator, preconditioner in ((matrix, None), (lambda x: matrix @ x, lambda x: x * scales)):
        x, status = solve(operator, Tensor(b), tol=1e-12, M=preconditioner)
        assert status == 0
        assert_allclose(x, np.linalg.solve(a, b), atol=1e-11)
    assert solve(matrix, Tensor(b), tol=1e-12, maxiter=1)[1] == 1
    assert solve(matrix, Tensor(0 * b))[1] == solve(lambda x: 2 * x, Tensor(b))[1] == 0
    assert solve(matrix * 0, Tensor(b), maxiter=3)[1] != 0


def test_krylov_solvers_take_sparse_tensors():
    dense = Tensor(4 * np.eye(5) - np.eye(5, k=1) - np.eye(5, k=-1))
    for matrix in (dense.to_csr(), dense.to_coo()):
        x, status = sparse.linalg.cg(matrix, dense[0], tol=1e-12)
        assert status == 0
        assert_allclose(x, np.eye(5)[0], atol=1e-12)
