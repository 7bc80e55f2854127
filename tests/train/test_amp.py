"""Mixed precision: what each level lowers, and loss scaling in each of its spellings."""

import copy

import numpy as np
import pytest

import ascus
from ascus import Tensor, amp, nn, ops
from ascus.train import Model
from tests.train import toy

pytestmark = [pytest.mark.usefixtures("mode"), pytest.mark.filterwarnings("error::ascus.FallbackWarning")]

#: Both 16-bit types round it to 1.
FINE = 1 + 2.0**-12
OVERFLOWS = [0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 1, 0]
SCALES = [8, 16, 16, 32, 32, 16, 16, 32, 16, 8, 4, 2, 1, 1, 1]


class Kept(nn.LayerNorm):
    def construct(self, x):
        return x.astype(ascus.float32) * 0 + (x.dtype == ascus.float32)


class Parts(nn.Cell):
    """Each part passes its input on, and so shows whether it was rounded."""

    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(1, 1, "ones", "zeros")
        self.pinned = nn.Dense(1, 1, "ones", "zeros").to_float(ascus.float32)
        self.norm = Kept((1,))
        self.matmul = ops.MatMul()

    def construct(self, x):
        one = ops.ones_like(x)
        products = self.dense(x), self.matmul(x, one), x @ one, ops.matmul(x, one), self.pinned(x)
        return *products, x + 0, self.norm(x)


@pytest.mark.parametrize("dtype", [ascus.float16, ascus.bfloat16])
@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("O0", [FINE, FINE, FINE, FINE, FINE, FINE, 1]),
        ("O1", [1, 1, FINE, FINE, 1, FINE, 1]),
        ("O2", [1, 1, 1, 1, 1, 1, 1]),
        ("O3", [1, 1, 1, 1, 1, 1, 0]),
        ("auto", [1, 1, 1, 1, FINE, FINE, 1]),
    ],
)
def test_each_level_lowers_its_parts(level, expected, dtype):
    network = amp.auto_mixed_precision(Parts(), level, dtype)
    for cell in (network, copy.deepcopy(network)):
        outputs = cell(Tensor([[FINE]], ascus.float32))
        assert [output.item() for output in outputs] == expected
        assert {output.dtype for output in outputs} == {ascus.float32}
    assert [p.name for p in network.get_parameters()] == [p.name for p in Parts().get_parameters()]
    assert network.dense.weight.dtype == ascus.float32
    assert ops.MatMul()(Tensor([[FINE]]), Tensor([[1.0]])).item() == FINE


@pytest.mark.parametrize("product", [ops.matmul, ops.MatMul(), ops.dense, lambda x, weight: x @ weight])
def test_a_cells_own_weight_is_lowered_with_its_input(product):
    class Own(nn.Cell):
        def __init__(self):
            super().__init__()
            self.weight = ascus.Parameter(Tensor([[FINE]]))

        def construct(self, x):
            return product(x, self.weight)

    network, x = Own().to_float(ascus.float16), Tensor([[2.0]])
    assert (network(x).dtype, ascus.summary(network, x).flops) == (ascus.float16, 2)
    network.recompute()
    output, gradient = ascus.value_and_grad(amp.auto_mixed_precision(network, "O2"), None, network.weight)(x)
    assert (output.item(), gradient.item(), gradient.dtype) == (2, 2, ascus.float32)


def test_custom_lists_and_functions():
    x = Tensor([[FINE]], ascus.float32)
    white = amp.custom_mixed_precision(Parts(), white_list=[ops.MatMul])
    assert [output.item() for output in white(x)][:2] == [FINE, 1]
    assert amp.custom_mixed_precision(Parts(), black_list=[nn.Dense])(x)[-1].item() == 0
    assert amp.auto_mixed_precision(lambda x: ops.einsum("ij,jk->ik", x, x), "auto")(x).item() == 1


def test_the_three_dynamic_policies_agree():
    cell, scale = nn.DynamicLossScaleUpdateCell(8, 2, 2), ascus.Parameter(Tensor(8.0))
    manager, scaler = amp.DynamicLossScaleManager(8, 2, 2), amp.DynamicLossScaler(8, 2, 2)
    adjust = ascus.jit(scaler.adjust)
    for overflow, expected in zip(map(bool, OVERFLOWS), SCALES, strict=True):
        cell(scale, Tensor(overflow))
        manager.update_loss_scale(overflow)
        adjust(Tensor(not overflow))
        assert scale.item() == manager.get_loss_scale() == scaler.scale_value.item() == expected


def test_scalers_reach_beyond_float16():
    scaler = amp.StaticLossScaler(2**17)
    large = scaler.scale((Tensor([0.25], ascus.float16),))
    assert (large[0].dtype, large[0].item()) == (ascus.float16, 2**15)
    assert scaler.unscale(large)[0].item() == 0.25
    assert amp.all_finite(large)
    assert not amp.all_finite([*large, scaler.scale(large[0])])


def test_an_overflow_skips_the_step_and_lowers_the_scale():
    network = nn.Dense(1, 1, "ones", has_bias=False)
    optimizer = nn.Momentum(network.trainable_params(), 0.25, 0.5)
    step = nn.TrainOneStepWithLossScaleCell(network, optimizer, nn.DynamicLossScaleUpdateCell(1024, 2, 100))
    seen = []
    for x in (1, np.inf, np.nan, 1):
        _, overflow, scale = step(Tensor([[x]], ascus.float32))
        seen.append((overflow.item(), scale.item(), network.weight.item(), optimizer.global_step.item()))
    assert seen == [
        (False, 1024, 0.75, 1),
        (True, 1024, 0.75, 1),
        (True, 512, 0.75, 1),
        (False, 256, 0.375, 2),
    ]
    names = [parameter.name for parameter in step.get_parameters()]
    assert names[:2] + names[-2:] == [
        "weight",
        "scale_sense",
        "current_iterator_step",
        "last_overflow_iterator_step",
    ]


def test_scaling_saves_a_gradient_that_float16_would_lose():
    def moved(manager):
        network = nn.Dense(1, 1, "zeros", has_bias=False)
        optimizer = nn.SGD(network.trainable_params(), 2.0**30)
        step = amp.build_train_network(network, optimizer, ops.Mul(), "O3", loss_scale_manager=manager)
        step(Tensor([[1.0]]), Tensor([[2.0**-30]]))
        return network.weight.item()

    assert (moved(None), moved(amp.FixedLossScaleManager(2**20))) == (0, -1)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"amp_level": "O1"}, 2e-3),
        ({"amp_level": "O2", "loss_scale_manager": amp.FixedLossScaleManager()}, 2e-3),
        ({"amp_level": "O2", "cast_model_type": ascus.bfloat16}, 2e-2),
        ({"amp_level": "O3", "boost_config_dict": {"grad_freeze": {"total_steps": 9}}}, 2e-3),
        ({"amp_level": "auto"}, 2e-3),
    ],
)
def test_a_model_trains_as_in_float32(options, tolerance):
    model = toy.model(metrics={"loss"}, **options)
    model.train(2, toy.data())
    assert 1e-6 < np.abs(model.predict_network.weight.asnumpy() - toy.reference(2)[1]).max() < tolerance
    assert model.eval(toy.data())["loss"] < np.log(3)
    assert model.predict(Tensor(toy.POINTS)).dtype == ascus.float32


def test_a_model_finds_its_scale_and_tells_the_manager():
    manager = amp.DynamicLossScaleManager()
    model = toy.model(amp_level="O2", loss_scale_manager=manager)
    model.train(5, toy.data())
    assert 1 < manager.get_loss_scale() == model.train_network.scale_sense.item() < 2**18
    assert 0 < np.abs(model.predict_network.weight.asnumpy()).max() < 10


def test_an_unchecked_scale_is_left_to_the_optimizer():
    network = nn.Dense(2, 3, "zeros", "zeros")
    optimizer = nn.Momentum(network.trainable_params(), 0.1, 0.9, loss_scale=64.0)
    manager = amp.FixedLossScaleManager(64.0, drop_overflow_update=False)
    Model(network, nn.CrossEntropyLoss(), optimizer, loss_scale_manager=manager).train(1, toy.data())
    np.testing.assert_allclose(network.weight.asnumpy(), toy.reference(1)[1], atol=1e-6)


def test_a_subclass_writes_its_own_step():
    class Step(nn.TrainOneStepWithLossScaleCell):
        def construct(self, x):
            loss = self.network(x)
            status, scale = self.start_overflow_check(loss, self.scale_sense)
            grads = self.grad(self.network, self.weights)(x, ops.ones_like(loss) * scale)
            grads = self.hyper_map(lambda grad: grad / scale, grads)
            overflow = self.process_loss_scale(self.get_overflow_status(status, grads))
            if not overflow:
                self.optimizer(grads)
            return overflow

    network = nn.Dense(1, 1, "ones", has_bias=False)
    step = Step(network, nn.SGD(network.trainable_params(), 0.5), Tensor([3e38]))
    assert step(Tensor([[2.0]]))
    step.set_sense_scale(Tensor([4.0]))
    assert not step(Tensor([[2.0]]))
    assert network.weight.item() == 0


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: amp.auto_mixed_precision(abs, "O1"), TypeError, "must be a Cell"),
        (lambda: amp.auto_mixed_precision(nn.ReLU(), "O1", ascus.float32), ValueError, "dtype"),
        (lambda: amp.custom_mixed_precision(nn.ReLU()), ValueError, "exactly one"),
        (
            lambda: amp.custom_mixed_precision(nn.ReLU(), black_list=[ops.Add]),
            TypeError,
            "subclasses of Cell",
        ),
        (lambda: toy.model(boost_level="O3"), ValueError, "boost_level"),
        (lambda: amp.all_finite([np.array([np.inf])]), TypeError, "each input"),
        (lambda: amp.FixedLossScaleManager(0.5), ValueError, "loss_scale"),
        (
            lambda: list(map(amp.DynamicLossScaleManager().update_loss_scale, [True] * 1001)),
            RuntimeError,
            "in a row",
        ),
        (
            lambda: Model(nn.ReLU(), loss_scale_manager=amp.FixedLossScaleManager()),
            ValueError,
            "an optimizer",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
