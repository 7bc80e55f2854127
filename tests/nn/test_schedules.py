import copy
import math

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn
from ascus.experimental import optim
from ascus.experimental.optim import lr_scheduler as schedulers

ROOT = math.sqrt(0.5)


@pytest.mark.parametrize(
    ("cell", "function", "before", "after", "expected"),
    [
        (nn.ExponentialDecayLR, nn.exponential_decay_lr, (1.0, 0.25), (2,), [1, 0.5, 0.25, 0.125]),
        (nn.ExponentialDecayLR, nn.exponential_decay_lr, (1.0, 0.25), (2, True), [1, 1, 0.25, 0.25]),
        (nn.NaturalExpDecayLR, nn.natural_exp_decay_lr, (2.0, math.log(2)), (2,), [2, 1, 0.5, 0.25]),
        (nn.NaturalExpDecayLR, nn.natural_exp_decay_lr, (2.0, math.log(2)), (2, True), [2, 2, 0.5, 0.5]),
        (nn.InverseDecayLR, nn.inverse_decay_lr, (6.0, 2.0), (2,), [6, 3, 2, 1.5]),
        (nn.InverseDecayLR, nn.inverse_decay_lr, (6.0, 2.0), (2, True), [6, 6, 2, 2]),
        (nn.CosineDecayLR, nn.cosine_decay_lr, (1.0, 5.0), (3,), [5, 4, 2, 1, 1]),
        (nn.PolynomialDecayLR, nn.polynomial_decay_lr, (2.0, 1.0), (2, 0.5), [2, 1 + ROOT, 1, 1]),
        (nn.PolynomialDecayLR, nn.polynomial_decay_lr, (2.0, 1.0), (2, 0.5, True), [2, 1 + ROOT, 1, 1.5, 1]),
        (nn.WarmUpLR, nn.warmup_lr, (4.0,), (2,), [0, 2, 4, 4]),
    ],
)
def test_cells_and_lists(mode, cell, function, before, after, expected):
    schedule = cell(*before, *after)
    assert [float(schedule(Tensor(i, ascus.int32))) for i in range(len(expected))] == pytest.approx(expected)
    assert function(*before, 2 * len(expected), 2, *after) == pytest.approx(np.repeat(expected, 2))


def test_piecewise():
    assert nn.piecewise_constant_lr([1, 3], [0.5, 0.1]) == [0.5, 0.1, 0.1]


def sgd(**settings):
    return optim.SGD([Parameter([0.0], "w")], 1.0, **settings)


def move(optimizer):
    before = float(optimizer.parameters[0])
    optimizer((Tensor([1.0]),))
    return before - float(optimizer.parameters[0])


def sequence(optimizer):
    parts = [schedulers.ConstantLR(optimizer, 0.25, 9), schedulers.LinearLR(optimizer, 0.5, 1.0, 2)]
    return schedulers.SequentialLR(optimizer, parts, [2])


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        (schedulers.StepLR, (2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
        (schedulers.MultiStepLR, ([1, 3, 3], 0.5), [1, 0.5, 0.5, 0.125]),
        (schedulers.ExponentialLR, (0.5,), [1, 0.5, 0.25]),
        (schedulers.ConstantLR, (0.0, 2), [0, 0, 1, 1]),
        (schedulers.LinearLR, (0.5, 1.0, 2), [0.5, 0.75, 1, 1]),
        (schedulers.PolynomialLR, (2, 2.0), [1, 0.25, 0, 0]),
        (schedulers.LambdaLR, (lambda e: [3, 1, 2][e],), [3, 1, 2]),
        (schedulers.MultiplicativeLR, (lambda e: 1 / (e + 1),), [1, 1 / 2, 1 / 6]),
        (schedulers.CosineAnnealingLR, (3,), [1, 0.75, 0.25, 0, 0.25, 0.75, 1]),
        (schedulers.CosineAnnealingWarmRestarts, (1, 3), [1, 1, 0.75, 0.25, 1]),
        (schedulers.CyclicLR, (1.0, 3.0, 1, 2, "triangular2"), [1, 3, 2, 1, 2, 1.5]),
        (schedulers.CyclicLR, (1.0, 3.0, 1, 1, "exp_range", 0.5), [1, 2, 1, 1.25]),
        (sequence, (), [0.25, 0.25, 0.5, 0.75, 1]),
    ],
)
def test_schedulers_set_the_step(mode, kind, settings, expected):
    optimizer = sgd()
    scheduler = kind(optimizer, *settings)
    for epoch, rate in enumerate(expected):
        if epoch:
            scheduler.step()
        assert [move(optimizer), float(scheduler.get_last_lr()[0])] == pytest.approx([rate] * 2, abs=2e-6)
    if kind is not sequence:
        jumping = kind(sgd(), *settings)
        jumping.step(len(expected) - 1)
        assert float(jumping.get_last_lr()[0]) == pytest.approx(expected[-1], abs=1e-6)


def test_schedulers_share_an_optimizer_and_resume():
    optimizer = sgd()
    for scheduler in schedulers.ExponentialLR(optimizer, 0.5), schedulers.StepLR(optimizer, 1, 0.5):
        scheduler.step()
    assert move(optimizer) == 0.25
    schedulers.LambdaLR(optimizer, lambda epoch: epoch, last_epoch=4)
    assert move(optimizer) == 5


def test_a_compiled_function_can_step_a_scheduler():
    scheduler = schedulers.ExponentialLR(sgd(), 0.5)
    step = ascus.jit(lambda: scheduler.step())
    with pytest.warns(Warning, match="eagerly"):
        step()
    step()
    step()
    assert move(scheduler.optimizer) == 0.125


def test_plateau():
    optimizer = sgd()
    scheduler = schedulers.ReduceLROnPlateau(optimizer, "min", 0.5, 1, 0.1, cooldown=1, min_lr=0.3)
    rates = []
    for metric in 10, 9.5, 9.5, 9.5, 9.5, 5, 5, 5:
        scheduler.step(Tensor(metric))
        rates.append(move(optimizer))
    assert rates == pytest.approx([1, 1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.3], abs=1e-6)


def test_a_groups_settings_can_change(mode):
    optimizer = sgd()
    assert move(optimizer) == 1
    optimizer.param_groups[0]["lr"] = 0.5
    assert move(optimizer) == 0.5
    twin = copy.deepcopy(optimizer)
    optimizer.param_groups[0].update(maximize=True)
    assert (move(optimizer), move(twin)) == (-0.5, 0.5)


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda: nn.piecewise_constant_lr([3, 1], [0.1, 0.2]), ValueError, "must rise"),
        (lambda: nn.CosineDecayLR(0.2, 0.1, 5), ValueError, "min_lr"),
        (lambda: nn.warmup_lr(0.1, 5, 0, 2), ValueError, "step_per_epoch"),
        (lambda: nn.FTRL([Parameter(1.0)], learning_rate=[0.1]), ValueError, "constant"),
        (lambda: nn.AdaFactor([Parameter(1.0)], 0.1), ValueError, "relative_step"),
        (lambda: sgd(nesterov=True), ValueError, "nesterov"),
        (lambda: optim.Adam([Parameter(1.0)], betas=(0.9, 1.0)), ValueError, "betas"),
        (lambda: schedulers.StepLR(nn.SGD([Parameter(1.0)]), 2), TypeError, "optimizer"),
        (lambda: schedulers.StepLR(sgd(), 2, last_epoch=3), KeyError, "initial_lr"),
        (lambda: schedulers.LambdaLR(sgd(), [abs, abs]), ValueError, "2 values of lr_lambda for 1 groups"),
    ],
)
def test_errors(act, error, message):
    with pytest.raises(error, match=message):
        act()
