"""What rows cannot say about products, norms, factorizations and transforms: edges and errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ascus
from ascus import Tensor, mint, ops

SINGULAR = Tensor([[1.0, 2], [2, 4]])
INDEFINITE = Tensor([[1.0, 2], [2, 1]])
TALL = Tensor([[1.0, 2], [3, 4], [5, 7]])
VECTOR = Tensor([1.0, 2, 4])


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def gradient(function, x):
    return ascus.grad(function)(Tensor(x)).asnumpy()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ops.inverse(SINGULAR), ValueError, "inverse: the matrix is singular"),
        (lambda: ascus.jit(ops.inverse)(SINGULAR), ValueError, "singular"),
        (lambda: ops.inverse(TALL), ValueError, "square"),
        (lambda: ops.inverse(SINGULAR.int()), TypeError, "floating or complex"),
        (lambda: ops.matrix_solve(INDEFINITE, TALL), ValueError, "as many rows"),
        (lambda: ops.matrix_solve(INDEFINITE, SINGULAR.double()), TypeError, "differ in dtype"),
        (lambda: ops.matrix_power(SINGULAR, -1), ValueError, "singular"),
        (lambda: ops.matrix_power(INDEFINITE.int(), -1), ValueError, "negative power"),
        (lambda: ops.cholesky(INDEFINITE), RuntimeError, "not positive definite"),
        (lambda: ops.svd(VECTOR), ValueError, "expected matrices"),
        (lambda: ops.lu_unpack(SINGULAR, Tensor([0, 1])), ValueError, "names none of the 2 rows"),
        (lambda: ops.lu_solve(SINGULAR, SINGULAR, Tensor([1, 3])), ValueError, "names none"),
        (lambda: ops.lu_solve(SINGULAR, SINGULAR, Tensor([1.0, 2])), TypeError, "integers"),
        (lambda: ops.orgqr(TALL, VECTOR), ValueError, "do not fit"),
        (lambda: ops.MatrixLogarithm()(INDEFINITE), TypeError, "complex"),
        (lambda: ops.norm(VECTOR, "fro"), TypeError, "must be a number"),
        (lambda: ops.norm(ops.ones((2, 2, 2)), 1), ValueError, "one axis or two"),
        (lambda: ops.matrix_norm(TALL, axis=(0, -2)), ValueError, "two different axes"),
        (lambda: ops.cdist(TALL, TALL, -1.0), ValueError, "p must be in"),
        (lambda: ops.renorm(TALL, 0, 0, 1.0), ValueError, "p must be in"),
        (lambda: ops.cross(SINGULAR, SINGULAR), ValueError, "size three"),
        (lambda: ops.tensor_dot(TALL, TALL, 2**45), ValueError, "axes to sum over"),
        (lambda: ops.batch_dot(TALL, TALL, 0), ValueError, "is the batch"),
        (lambda: mint.dot(VECTOR, TALL), RuntimeError, "two vectors"),
        (lambda: mint.bmm(TALL, TALL.T), ValueError, "three axes"),
        (lambda: ops.einsum("ij,jk", TALL), TypeError, "names 2 operands"),
        (lambda: ops.einsum("ij,jk", TALL, TALL), ValueError, "'j' has size 2 in one operand and 3"),
        (lambda: ops.einsum("ii", TALL), TypeError, "differ in size"),
        (lambda: ops.einsum("i", TALL), TypeError, "does not fit"),
        (lambda: ops.einsum("ij->k", TALL), TypeError, "must appear"),
        (lambda: ops.einsum("i..j", TALL), TypeError, "stray"),
        (lambda: ops.einsum(TALL, [0, 52]), ValueError, "label must be in"),
        (lambda: ops.fft(VECTOR, 0), ValueError, "positive length"),
        (lambda: ops.fft(VECTOR, norm="both"), ValueError, "norm must be one of"),
        (lambda: ops.fftn(TALL, dim=(0, -2)), ValueError, "different axes"),
        (lambda: ops.rfft(ops.fft(VECTOR)), TypeError, "real numbers"),
        (lambda: ops.stft(VECTOR, 8, center=False), ValueError, "signal's length"),
    ],
)
def test_errors_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(
    "function",
    [
        *(lambda x, p=p: ops.vector_norm(x, p) for p in (-1, 0.5, 1, 1.5, 2, 3, np.inf)),
        *(lambda x, p=p: ops.cdist(x, x, p) for p in (0.5, 2.0, 3.0)),
        ops.pdist,
        lambda x: ops.dist(x, x),
        lambda x: ops.cosine_similarity(x, x),
    ],
)
def test_the_gradient_at_a_norm_of_zero_is_zero(function):
    assert_array_equal(gradient(function, np.zeros((2, 3))), 0)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_zeros_are_normalized_to_zeros(dtype):
    zeros = np.zeros((2, 3), dtype)
    for function in (mint.nn.functional.normalize, ops.L2Normalize(), lambda x: ops.renorm(x, 2, 0, 1.0)):
        assert_array_equal(function(Tensor(zeros)).asnumpy(), 0)
        assert np.isfinite(gradient(function, zeros.astype(np.float32))).all()


def test_norms_do_not_overflow_on_the_way():
    assert float(ops.norm(Tensor([300, 400], ascus.float16))) == 500
    assert float(ops.norm(Tensor([1e10, 1e10]), 20)) == pytest.approx(1e10 * 2**0.05)
    assert float(ops.norm(Tensor([1, np.inf]), 3)) == np.inf


def test_a_zero_beta_hides_a_nan():
    assert ops.addmm(Tensor([np.nan]), TALL, TALL.T, beta=0).tolist() == (TALL @ TALL.T).tolist()


def test_einsum_takes_lists_of_labels_and_gives_a_number_as_each_api_does():
    assert ops.einsum(TALL, [..., 1], TALL, [2, 1], [2, ...]).tolist() == (TALL @ TALL.T).tolist()
    assert (ops.einsum("i->", VECTOR).tolist(), mint.einsum("i->", VECTOR).tolist()) == ([7], 7)


@pytest.mark.parametrize("rank", [0, 1, 2, 3])
def test_the_gradient_of_a_determinant_is_its_cofactors_at_any_rank(rank):
    a = np.round(3 * normal(3, rank)) @ np.round(3 * normal(rank, 3, seed=1))
    assert_allclose(gradient(ops.det, a), np.cross(a[[1, 2, 0]], a[[2, 0, 1]]), atol=1e-9)


def test_a_singular_matrix_has_a_determinant_and_a_condition():
    assert [x.tolist() for x in ops.slogdet(SINGULAR)] == [0, -np.inf]
    assert float(ops.cond(SINGULAR, 1)) == float(ops.cond(SINGULAR * 0)) == np.inf


def test_gradients_hold_where_singular_values_are_equal():
    weights = normal(3, 3)
    assert_allclose(gradient(lambda x: ops.pinv(x) * Tensor(weights), np.eye(3)), -weights, atol=1e-12)
    rotation = gradient(lambda x: ops.svd(x)[1] @ ops.svd(x)[2].T * Tensor(weights), np.eye(3))
    assert_allclose(rotation, (weights - weights.T) / 2, atol=1e-12)
    assert_allclose(gradient(lambda x: ops.norm(x, "nuc"), np.eye(3)), np.eye(3), atol=1e-12)
    assert_allclose(gradient(lambda x: ops.Eigh()(x)[0], np.eye(3)), np.eye(3), atol=1e-12)


def test_pinv_drops_what_is_below_each_tolerance():
    x = Tensor(np.diag([4.0, 1, 1e-20]))
    assert_allclose(ops.pinv(x).asnumpy(), np.diag([0.25, 1, 0]))
    assert_allclose(ops.pinv(x, rtol=0.5).asnumpy(), np.diag([0.25, 0, 0]))
    both = ops.pinv(x, atol=Tensor([1e-30, 2])).asnumpy()
    assert_allclose(both, [np.diag([0.25, 1, 1e20]), np.diag([0.25, 0, 0])])
    assert_allclose(ops.pinv(Tensor([[1.0, 9], [2, 1]]), hermitian=True), ops.inverse(INDEFINITE), 1e-5)


@pytest.mark.parametrize("shape", [(2, 5, 3), (2, 3, 5)])
def test_singular_vectors_have_a_fixed_sign(shape):
    a = normal(*shape)
    s, u, v = (x.asnumpy() for x in ops.svd(Tensor(a), full_matrices=True))
    assert_allclose(u[..., :3] * s[:, None] @ v[..., :3].swapaxes(1, 2), a, atol=1e-12)
    assert_array_equal(v[..., :3].max(1), abs(v[..., :3]).max(1))


def test_a_zero_stands_for_vectors_that_are_not_wanted():
    values, vectors = ops.Eig()(INDEFINITE)
    assert (sorted(values.real().tolist()), vectors.tolist()) == (pytest.approx([-1, 3]), 0)
    values, vectors = ops.SelfAdjointEig(False)(INDEFINITE)
    assert (values.tolist(), vectors.tolist()) == (pytest.approx([-1, 3]), 0)
    assert [x.shape for x in ops.Svd(compute_uv=False)(TALL)] == [(2,), (1,), (1,)]
    assert [x.shape for x in mint.linalg.qr(TALL, "r")] == [(0,), (2, 2)]


def test_matrices_with_no_elements():
    empty, flat = ops.zeros((2, 0, 0)), ops.zeros((3, 0))
    assert ops.det(empty).tolist() == [1, 1]
    for function in (ops.inverse, ops.cholesky, ops.matrix_exp, ops.pinv, lambda x: ops.eig(x)[1].real()):
        assert function(empty).shape == ascus.grad(function)(empty).shape == (2, 0, 0)
    assert_array_equal(ops.svd(flat, True)[1], np.eye(3))
    assert_array_equal(ops.qr(flat, "complete")[0], np.eye(3))
    assert ops.lstsq(flat, TALL).shape == (0, 2)


@pytest.mark.parametrize("function", [ops.svd, ops.eig, ops.qr, ops.Eigh(), ops.pinv, ops.matrix_exp])
def test_an_infinity_spoils_only_its_own_matrix(function, capfd):
    results = function(Tensor([[[1, 0], [np.inf, 1]], [[2, 0], [0, 1]]]))
    for result in results if isinstance(results, tuple) else [results]:
        assert np.isnan(result[0].asnumpy()).all()
        assert np.isfinite(result[1].asnumpy()).all()
    assert capfd.readouterr() == ("", "")


def test_exponential_and_logarithm_of_a_matrix_that_has_too_few_eigenvectors():
    block = np.array([[-30.0, 500], [0, -30]])
    power = np.exp(-30) * np.array([[1, 500], [0, 1]])
    assert_allclose(ops.matrix_exp(Tensor(block)).asnumpy(), power, 1e-11)
    assert_allclose(ops.MatrixLogarithm()(Tensor(power + 0j)).asnumpy(), block, 1e-11)
    assert np.isnan(ops.MatrixLogarithm()(Tensor(np.zeros((2, 2), complex))).asnumpy()).all()


@pytest.mark.parametrize("length", [*range(1, 34), 97, 210, 1024, 30030, 100_003])
def test_transforms_of_any_length(length):
    x = normal(2, length) + 1j * normal(2, length, seed=1)
    close = {"rtol": 0, "atol": 1e-13 * length**0.5}
    assert_allclose(ops.fft(Tensor(x)).asnumpy(), np.fft.fft(x), **close)
    assert_allclose(ops.ifft(Tensor(x.T), dim=0).asnumpy(), np.fft.ifft(x).T, **close)
    assert_allclose(ops.rfft(Tensor(x.real)).asnumpy(), np.fft.rfft(x.real), **close)
    assert_allclose(ops.irfft(Tensor(x), length).asnumpy(), np.fft.irfft(x, length), **close)


def test_the_dtypes_of_transforms():
    for dtype in (ascus.int64, ascus.float16, ascus.float32):
        x = VECTOR.astype(dtype)
        assert (ops.fft(x).dtype, ops.irfft(x).dtype) == (ascus.complex64, ascus.float32)
    assert (ops.rfft(VECTOR.double()).dtype, ops.hfft(VECTOR.double()).dtype) == (
        ascus.complex128,
        ascus.float64,
    )
    assert ops.stft(VECTOR, 2, 1).shape == (2, 4, 2)


def test_a_sized_transform_restores_an_odd_length():
    spectrum = ops.FFTWithSize(2, False, True)(TALL.T)
    assert_allclose(ops.FFTWithSize(2, True, True, signal_sizes=(2, 3))(spectrum), TALL.T, 1e-6)
