"""What means and variances do not show of random ops: whole distributions, structure, and seeding."""

import copy
import math
import pickle
from collections import Counter

import numpy as np
import pytest

import ascus
from ascus import Tensor, _core, mint, ops
from ascus._streams import key_from
from ascus.mint.nn import functional

COUNT = 20_000
SIZE = Tensor([COUNT])


@pytest.fixture(autouse=True)
def _seeded():
    ascus.set_seed(11)
    ascus.manual_seed(11)


def upper_tail(x):
    return np.vectorize(math.erfc)(x / math.sqrt(2)) / 2


def restricted(low, high):
    parameters = [Tensor(value, ascus.float64) for value in (0, 1, low, high)]
    return ops.ParameterizedTruncatedNormal()(Tensor([1, COUNT]), *parameters)


def assert_frequencies(outcomes, chances):
    counts = Counter(outcomes)
    assert counts.keys() <= chances.keys()
    for outcome, chance in chances.items():
        expected = chance * counts.total()
        assert abs(counts[outcome] - expected) < 4.5 * math.sqrt(expected), outcome


@pytest.mark.parametrize(
    ("draw", "cdf"),
    [
        (lambda: ops.rand(COUNT), lambda x: x),
        (lambda: ops.randn(COUNT), lambda x: upper_tail(-x)),
        (lambda: ops.randn(COUNT, dtype=ascus.float64), lambda x: upper_tail(-x)),
        (lambda: ops.Cauchy([COUNT], 1.0, 2.0)(), lambda x: np.arctan((x - 1) / 2) / np.pi + 0.5),
        (lambda: ops.standard_laplace(SIZE), lambda x: 0.5 - np.sign(x) * np.expm1(-abs(x)) / 2),
        (lambda: ops.exponential_(ops.zeros(COUNT), 2), lambda x: -np.expm1(-2 * x)),
        (lambda: ops.random_gamma(SIZE, Tensor(0.5)), lambda x: 1 - 2 * upper_tail(np.sqrt(2 * x))),
        (lambda: ops.random_gamma(SIZE, Tensor(2.0)), lambda x: 1 - (1 + x) * np.exp(-x)),
        (lambda: restricted(6, np.inf), lambda x: 1 - upper_tail(x) / upper_tail(6)),
        (lambda: restricted(-33, -32), lambda x: upper_tail(-x) / upper_tail(32)),
        (lambda: restricted(1000, 1001), lambda x: -np.expm1(1000 * (1000 - x))),
    ],
)
def test_the_whole_distribution(draw, cdf):
    chances = cdf(np.sort(draw().asnumpy().ravel().astype(np.float64)))
    # Kolmogorov and Smirnov's bound, which a true sample exceeds once in a thousand times.
    assert np.abs(chances - np.linspace(0, 1, COUNT)).max() < 1.95 / math.sqrt(COUNT)


@pytest.mark.parametrize("rate", [2.0, 30.0])
def test_poisson_frequencies(rate):
    low, high = max(int(rate) - 12, 0), int(rate * 1.3) + 4
    counts = [k for k in ops.random_poisson(SIZE, Tensor(rate)).tolist() if low <= k <= high]
    weights = {k: rate**k / math.factorial(k) for k in range(low, high + 1)}
    assert_frequencies(counts, {k: weight / sum(weights.values()) for k, weight in weights.items()})


def test_parameters_at_their_limits():
    limits = Tensor([0, np.inf, np.nan, -1])
    np.testing.assert_array_equal(
        ops.random_gamma(Tensor([1]), limits).asnumpy(), [[0, np.inf, np.nan, np.nan]]
    )
    assert ops.random_poisson(Tensor([1]), limits[:2]).tolist() == [[0, np.inf]]
    assert mint.bernoulli(Tensor([0.0, 1.0] * 50)).tolist() == [0, 1] * 50
    assert np.isfinite(ops.uniform((100,), -3e38, 3e38).asnumpy()).all()
    assert ops.uniform_(ops.zeros(COUNT, ascus.float16), 1, 2).max().item() < 2
    assert ops.uniform((1,), 127, 128, dtype=ascus.int8).tolist() == [127]
    assert ops.randint(2**64 - 1, 2**64, (1,), dtype=ascus.uint64).tolist() == [2**64 - 1]


def test_sampling_without_replacement_follows_the_weights_that_are_left():
    weights = ops.broadcast_to(Tensor([3.0, 0.0, 2.0, 1.0]), (COUNT, 4))
    chances = {(0, 2): 1 / 3, (0, 3): 1 / 6, (2, 0): 1 / 4, (2, 3): 1 / 12, (3, 0): 1 / 10, (3, 2): 1 / 15}
    assert_frequencies(map(tuple, mint.multinomial(weights, 2).tolist()), chances)
    assert ops.multinomial(weights[0], 4, False)[-1].item() == 1


ORDERS = [
    lambda: ops.randperm(3, -1),
    lambda: ops.RandpermV2(-1, dtype=ascus.float16)(Tensor([3])),
    lambda: ops.Randperm(5)(Tensor([3]))[:3],
    lambda: mint.randperm(3),
    lambda: ops.shuffle(Tensor([[0, 9], [1, 9], [2, 9]]))[:, 0],
    lambda: ops.RandomShuffle()(Tensor([0, 1, 2])),
    lambda: ops.choice_with_mask(Tensor([True, True, True, False]), 3)[0][:, 0],
    lambda: ops.uniform_candidate_sampler(Tensor([[3]]), 1, 3, True, 4, 0, True)[0],
]


@pytest.mark.parametrize("order", ORDERS)
def test_every_order_is_equally_likely_and_the_same_compiled(order):
    series = []
    for function in (order, ascus.jit(order, fullgraph=True)):
        ascus.set_seed(3)
        ascus.manual_seed(3)
        series.append([tuple(function().tolist()) for _ in range(600)])
    assert series[0] == series[1]
    chances = {(a, b, 3 - a - b): 1 / 6 for a in range(3) for b in range(3) if a != b}
    assert_frequencies(series[0], chances)


def test_what_is_not_chosen_is_padded():
    assert ops.Randperm(4, -7)(Tensor([1])).tolist() == [0, -7, -7, -7]
    places, are_valid = ops.RandomChoiceWithMask(5)(Tensor([[False, True], [True, False]]))
    assert (sorted(places[:2].tolist()), places[2:].tolist()) == ([[0, 1], [1, 0]], [[0, 0]] * 3)
    assert are_valid.tolist() == [True, True, False, False, False]


def test_gumbel_softmax_picks_by_the_softmax_and_passes_the_relaxed_gradient():
    logits = ops.broadcast_to(Tensor([[0.2], [0.5], [0.3]]).log(), (3, COUNT))
    hard = ops.gumbel_softmax(logits, 0.5, True, 0)
    assert (set(hard.sum(0).tolist()), hard.max().item()) == ({1}, 1)
    assert_frequencies(hard.argmax(0).tolist(), {0: 0.2, 1: 0.5, 2: 0.3})
    gradients = []
    for is_hard in (False, True):
        ascus.set_seed(1)
        gradients.append(ascus.grad(lambda x, h=is_hard: ops.gumbel_softmax(x, 2.0, h, 0)[0])(logits[:, :4]))
    assert gradients[0].tolist() == gradients[1].tolist() != [[0] * 4] * 3


@pytest.mark.parametrize(
    ("drop", "shape"),
    [
        (lambda x: ops.dropout1d(x, 0.75), (50, 40, 3)),
        (lambda x: ops.dropout1d(x.reshape(2000, 3).int(), 0.75).reshape(x.shape), (50, 40, 3)),
        (lambda x: ops.dropout2d(x, 0.75), (50, 40, 2, 3)),
        (lambda x: ops.dropout3d(x, 0.75), (50, 40, 2, 1, 3)),
        (lambda x: functional.dropout2d(x, 0.75), (50, 40, 2, 3)),
        (lambda x: ops.Dropout2D(0.25)(x)[0], (50, 40, 2, 3)),
        (lambda x: ops.Dropout3D(0.25)(x)[1] * 4, (50, 40, 2, 1, 3)),
    ],
)
def test_channels_are_dropped_whole(drop, shape):
    channels = drop(ops.ones(shape)).reshape(2000, -1).tolist()
    size = len(channels[0])
    assert_frequencies(map(tuple, channels), {(0,) * size: 0.75, (4,) * size: 0.25})


def test_dropout_in_place_and_by_a_packed_mask():
    x = ops.ones(COUNT)
    assert functional.dropout(x, 0.75, inplace=True) is x
    assert_frequencies(x.tolist(), {0: 0.75, 4: 0.25})
    mask = ops.DropoutGenMask()((COUNT,), Tensor(0.25))
    assert mask.shape == (2512,)
    assert_frequencies(ops.DropoutDoMask()(ops.ones(COUNT), mask, Tensor(0.25)).tolist(), {0: 0.75, 4: 0.25})


def test_candidates_with_replacement_and_their_expected_counts():
    chances = np.log1p(1 / np.arange(1, 6)) / np.log(6)
    sampled, of_true, of_sampled = ops.log_uniform_candidate_sampler(Tensor([[1, 4]]), 2, COUNT, False, 5)
    assert_frequencies(sampled.tolist(), dict(enumerate(chances)))
    np.testing.assert_allclose(of_true.asnumpy(), [chances[[1, 4]] * COUNT], 1e-6)
    np.testing.assert_allclose(of_sampled.asnumpy(), chances[sampled.asnumpy()] * COUNT, 1e-6)
    for avoids, classes in ((False, [0, 1, 2, 3]), (True, [0, 3])):
        sampled = ops.UniformCandidateSampler(1, COUNT, False, 4, 0, avoids)(Tensor([[1], [2]]))[0]
        assert_frequencies(sampled.tolist(), dict.fromkeys(classes, 1 / len(classes)))


def test_distinct_candidates_are_expected_by_the_number_of_tries():
    sampler = ascus.jit(ops.UniformCandidateSampler(1, 2, True, 3, 5).__call__)
    counts = [round(sampler(Tensor([[0]]))[1].item(), 4) for _ in range(1000)]
    by_tries = {round(1 - (2 / 3) ** n, 4): 2 / 3 ** (n - 1) for n in (3, 4)}
    expected = {0.6667: 2 / 3, **by_tries, "more": 1 / 27}
    assert_frequencies([count if count in expected else "more" for count in counts], expected)
    assert sorted(ops.LogUniformCandidateSampler()(Tensor([[0]]))[0].tolist()) == [0, 1, 2, 3, 4]


def test_a_seeded_operator_has_a_stream_of_its_own():
    first, second = ops.StandardNormal(1, 2), ops.StandardNormal(1, 2)
    draws = [first((3,)).tolist() for _ in range(3)]
    assert draws[0] != draws[1] != ops.StandardNormal(2, 1)((3,)).tolist()
    assert second((3,)).tolist() == draws[0]
    for clone in (copy.deepcopy(second), pickle.loads(pickle.dumps(second)), second):
        compiled = ascus.jit(lambda clone=clone: clone((3,)))
        assert [compiled().tolist(), compiled().tolist()] == draws[1:]
    anew = ascus.jit(lambda: ops.StandardNormal(1, 2)((3,)))
    assert anew().tolist() == anew().tolist() == draws[0]


@pytest.mark.parametrize(
    "draw",
    [
        lambda seed: ops.randperm(50, seed),
        lambda seed: ops.randperm(50, 1, seed),
        lambda seed: ops.bernoulli(ops.ones(50), seed=seed),
        lambda seed: ops.random_categorical(ops.ones((1, 9)), 50, seed),
        lambda seed: ops.multinomial_with_replacement(ops.ones(50), seed, 0, 50),
        lambda seed: ops.log_uniform_candidate_sampler(Tensor([[1]]), 1, 50, True, 99, seed)[0],
    ],
)
def test_some_functions_are_fixed_by_their_seed(draw):
    assert draw(4).tolist() == draw(4).tolist() != draw(5).tolist()


def test_no_seed_repeats_non_deterministic_integers():
    draws = []
    for _ in range(2):
        ascus.set_seed(1)
        draws.append(ops.NonDeterministicInts(ascus.int32)(Tensor([10, 100])).asnumpy())
    assert (draws[0] != draws[1]).any()
    assert draws[0].min() < -(2**30) < 2**30 < draws[0].max()


def test_a_generator_is_saved_and_restored():
    generator = ascus.Generator()
    assert generator.initial_seed() == 0
    assert generator.manual_seed(-2) is generator
    assert generator.get_state().tolist() == [254] + [255] * 7 + [0] * 8
    mint.rand(2, generator=generator)
    state, clone = generator.get_state(), copy.deepcopy(generator)
    draws = [mint.randn(3, generator=generator).tolist() for _ in range(2)]
    assert generator.seed() == generator.initial_seed()
    generator.set_state(state)
    assert generator.initial_seed() == -2
    for restored in (generator, clone):
        compiled = ascus.jit(lambda restored=restored: mint.randn(3, generator=restored))
        assert [compiled().tolist(), compiled().tolist()] == draws


def test_the_default_generator_is_apart_from_set_seed_and_from_other_generators():
    assert ascus.manual_seed(7) is ascus.default_generator
    state = ascus.get_rng_state()
    first = mint.rand(3).tolist()
    ascus.set_rng_state(state)
    ascus.set_seed(1)
    assert mint.rand(3, generator=ascus.Generator().manual_seed(7)).tolist() == first == mint.rand(3).tolist()
    assert ascus.initial_seed() == 7
    assert ascus.seed() == ascus.initial_seed()


def test_compiled_code_saves_and_restores_the_state():
    @ascus.jit(fullgraph=True)
    def twice():
        state = ascus.get_rng_state()
        first = mint.rand(3)
        ascus.set_rng_state(state)
        return first, mint.rand(3)

    (a, b), (c, d) = twice(), twice()
    assert a.tolist() == b.tolist() != c.tolist() == d.tolist()


def test_draws_depend_on_neither_threads_nor_vmap():
    key, rates = key_from(5), Tensor([[0.5, 3, 50], [0.5, 9, 50]])
    before, series = _core.thread_count(), []
    try:
        for threads in (1, 3):
            _core.set_thread_count(threads)
            series.append(_core.random_gamma(key, (COUNT, 3), rates[0]).tolist())
    finally:
        _core.set_thread_count(before)
    assert series[0] == series[1]
    for draw in (_core.random_gamma, _core.random_poisson):
        mapped = ascus.vmap(ascus.vmap(lambda rate, draw=draw: draw(key, (4,), rate)))(rates)
        assert mapped.tolist() == [[draw(key, (4,), rate).tolist() for rate in row] for row in rates]


def test_randint_takes_its_arguments_by_name_too():
    assert mint.randint(high=1, size=(2,)).tolist() == mint.randint(1, size=[2]).tolist() == [0, 0]
    assert mint.randint(low=4, high=5, size=(1,)).tolist() == mint.randint(4, 5, size=(1,)).tolist() == [4]
    assert mint.randint_like(Tensor([0.0]), 4, high=5).tolist() == [4]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ops.rand(2, dtype=ascus.int32), ValueError, "dtype"),
        (lambda x: ops.rand(2, seed=-1), ValueError, "seed"),
        (lambda x: mint.rand(-1), ValueError, "negative"),
        (lambda x: mint.rand(2, generator=1), TypeError, "Generator"),
        (lambda x: ops.StandardNormal(-1), ValueError, "seed"),
        (lambda x: ops.UniformReal()(2), TypeError, "shape"),
        (lambda x: ops.standard_normal(x.int()), ValueError, "vector"),
        (lambda x: ops.randint(3, 3, (2,)), ValueError, "above"),
        (lambda x: ops.randint(0, 300, (2,), dtype=ascus.int8), ValueError, "does not fit"),
        (lambda x: ops.uniform((2,), 0, 129, dtype=ascus.int8), ValueError, "does not fit"),
        (lambda x: ops.uniform((2,), -1, 1, dtype=ascus.uint64), ValueError, "does not fit"),
        (lambda x: ops.UniformInt()((2,), Tensor(0), Tensor(2**40)), ValueError, "does not fit"),
        (lambda x: mint.randint(3), TypeError, "low, high, size"),
        (lambda x: ops.UniformInt()((2,), Tensor(3), Tensor(3)), RuntimeError, "below maxval"),
        (lambda x: ops.uniform_(x, 2, 1), RuntimeError, "above"),
        (lambda x: mint.normal(x, -x), ValueError, "negative"),
        (lambda x: mint.normal(0.0, 1.0), TypeError, "size"),
        (lambda x: mint.bernoulli(x), ValueError, r"\[0, 1\]"),
        (lambda x: ops.random_poisson(Tensor([2]), -x), ValueError, "rate"),
        (lambda x: ops.poisson((1,), x * 1e10), ValueError, "Int32"),
        (lambda x: ops.random_gamma((2,), x), TypeError, "shape"),
        (lambda x: ops.multinomial(x - 1, 2), ValueError, "negative"),
        (lambda x: ops.multinomial(x * 0, 2), ValueError, "all zero"),
        (lambda x: ops.multinomial(x, 4, False), ValueError, "4 samples from 3"),
        (lambda x: mint.multinomial(x, 4), RuntimeError, "4 samples from 3"),
        (lambda x: ops.randperm(0), ValueError, "positive"),
        (lambda x: mint.randperm(300, dtype=ascus.int8), ValueError, "cannot hold"),
        (lambda x: ops.Randperm(2)(Tensor([3])), ValueError, r"\[0, 2\]"),
        (lambda x: ops.choice_with_mask(x), TypeError, "Bool"),
        (lambda x: ops.UniformCandidateSampler(1, 5, True, 4), ValueError, "distinct"),
        (lambda x: ops.log_uniform_candidate_sampler(x.long()), ValueError, "true_classes"),
        (lambda x: ops.uniform_candidate_sampler(x.int(), 3, 1, False, 2**40), ValueError, "cannot hold"),
        (lambda x: ops.DropoutGenMask()((-5,), 0.5), ValueError, "negative"),
        (lambda x: ops.dropout2d(x), ValueError, "4 axes"),
        (lambda x: ops.dropout(x, 1), TypeError, "float"),
        (lambda x: ops.gumbel_softmax(x, 0.0), ValueError, "tau"),
        (lambda x: ops.rrelu(x, 1, 0), ValueError, "lower"),
        (lambda x: ascus.set_rng_state(x), TypeError, "UInt8"),
        (lambda x: ascus.manual_seed(1.5), TypeError, "seed"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(Tensor([[0.0, 1, 2], [3, 4, 5]]))
