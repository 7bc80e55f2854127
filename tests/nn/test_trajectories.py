"""Twenty steps of every optimizer, with groups and weight decay."""

import subprocess

import numpy as np
import pytest

import ascus
from ascus import RowTensor, Tensor, mint, nn
from ascus.experimental import optim
from tests.nn import optimizer_cases as cases
from tests.nn import optimizer_formulas as formulas
from tests.nn.helpers import assert_close, value
from tests.nn.optimizer_cases import STEPS, draw

RATE = 0.05
FALLING = [0.1 / (1 + step) for step in range(STEPS)]
DECAYS = {"kernel": 0.1, "bias": 0.02, "table": 0.0}


def lars(params, use_clip=False, **settings):
    return nn.LARS(nn.Momentum(params, momentum=0.9, **settings), coefficient=0.01, use_clip=use_clip)


def expect(optimizer, formula, settings, rate_of, gradient_of, decays=DECAYS):
    expected = {w.name: value(w) for w in optimizer.parameters}
    states = {name: {} for name in expected}
    for t, actual in enumerate(cases.trajectory(ascus, optimizer), 1):
        for name, w in expected.items():
            is_decoupled = formula in formulas.DECOUPLED
            g = gradient_of(name, draw(name, t).astype(np.float64), 0 if is_decoupled else decays[name] * w)
            extra = {"decay": decays[name]} if is_decoupled else {}
            expected[name] = formula(w, g, rate_of(name, t), t, states[name], **settings, **extra)
        flat = np.concatenate([w.ravel() for w in expected.values()])
        np.testing.assert_allclose(actual, flat, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "formula", "settings", "scale"),
    [
        (nn.Momentum, formulas.momentum, {"momentum": 0.9, "use_nesterov": True}, 8.0),
        (nn.SGD, formulas.momentum, {"momentum": 0.9, "dampening": 0.5}, 8.0),
        (nn.Adam, formulas.folded_adam, {"eps": 0.01}, 8.0),
        (nn.LazyAdam, formulas.folded_adam, {}, 8.0),
        (nn.AdamOffload, formulas.folded_adam, {}, 8.0),
        (nn.AdamWeightDecay, formulas.adam_weight_decay, {}, None),
        (nn.AdaMax, formulas.adamax, {}, 8.0),
        (nn.Adadelta, formulas.adadelta, {}, 8.0),
        (nn.Adagrad, formulas.adagrad, {"accum": 0.2}, 8.0),
        (nn.ProximalAdagrad, formulas.adagrad, {"accum": 0.2, "l1": 0.1, "l2": 0.2}, 8.0),
        (nn.FTRL, formulas.ftrl, {"l1": 0.1, "l2": 0.2}, 8.0),
        (nn.RMSProp, formulas.rms_prop, {"momentum": 0.5}, 8.0),
        (nn.RMSProp, formulas.rms_prop, {"centered": True}, None),
        (nn.Rprop, formulas.rprop, {"step_sizes": (0.01, 0.06)}, None),
        (nn.ASGD, formulas.asgd, {"lambd": 0.1}, None),
        (nn.Lamb, formulas.lamb, {}, None),
        (nn.AdaFactor, formulas.adafactor, {}, 8.0),
        (
            nn.AdaFactor,
            formulas.adafactor,
            {"relative_step": False, "beta1": None, "scale_parameter": False},
            None,
        ),
        (lars, formulas.lars, {}, 8.0),
        (lars, formulas.lars, {"use_clip": True}, None),
    ],
)
def test_nn(mode, kind, formula, settings, scale):
    is_relative = kind is nn.AdaFactor and not settings
    is_scheduled, is_centred = not (is_relative or kind is nn.FTRL), kind is not lars
    kernel, bias, table = cases.weights(ascus)
    groups = [
        {"params": [kernel], "weight_decay": 0.1},
        {"params": [bias], **({"lr": FALLING} if is_scheduled else {})},
        {"params": [table], "weight_decay": 0.0, "grad_centralization": is_centred},
    ]
    scaling = {"loss_scale": scale} if scale else {}
    optimizer = kind(
        groups, learning_rate=None if is_relative else RATE, weight_decay=0.02, **settings, **scaling
    )

    def gradient_of(name, g, decay):
        return (g - (name == "table" and is_centred) * g.mean(-1, keepdims=True)) / (scale or 1) + decay

    expect(
        optimizer,
        formula,
        settings,
        lambda n, t: FALLING[t - 1] if n == "bias" and is_scheduled else RATE,
        gradient_of,
    )
    assert_close(optimizer.global_step, [STEPS])


@pytest.mark.parametrize(
    ("kind", "formula", "settings", "maximize"),
    [
        (optim.SGD, formulas.momentum, {"momentum": 0.9, "nesterov": True}, True),
        (optim.Adam, formulas.folded_adam, {"eps": 0.01, "amsgrad": True}, True),
        (optim.AdamW, formulas.adamw, {"eps": 0.01}, True),
        (optim.Adadelta, formulas.adadelta, {}, True),
        (optim.Adagrad, formulas.adagrad, {"lr_decay": 0.1, "eps": 0.01}, False),
        (optim.Adamax, formulas.adamax, {}, False),
        (optim.ASGD, formulas.asgd, {"lambd": 0.1}, False),
        (optim.NAdam, formulas.nadam, {}, False),
        (optim.RAdam, formulas.radam, {}, False),
        (optim.RMSprop, formulas.torch_rms_prop, {"eps": 0.1, "momentum": 0.5, "centered": True}, False),
        (optim.Rprop, formulas.rprop, {"step_sizes": (0.01, 0.06)}, True),
        (mint.optim.SGD, formulas.momentum, {"momentum": 0.9, "dampening": 0.5}, True),
        (mint.optim.Adam, formulas.adam, {"eps": 0.01}, False),
        (mint.optim.AdamW, formulas.adamw, {"eps": 0.01, "amsgrad": True, "betas": (0.8, 0.5)}, True),
    ],
)
def test_pytorch_style(mode, kind, formula, settings, maximize):
    groups = [{"params": [w], "weight_decay": DECAYS[w.name]} for w in cases.weights(ascus)]
    groups[1]["lr"] = 0.02
    optimizer = kind(groups[:2], lr=RATE, **settings, **({"maximize": True} if maximize else {}))
    optimizer.add_param_group(groups[2])
    expect(
        optimizer,
        formula,
        settings,
        lambda n, _: 0.02 if n == "bias" else RATE,
        lambda _, g, decay: (-g if maximize else g) + decay,
    )


def test_asgd_averages_from_t0(mode):
    weights = cases.weights(ascus)[:1]
    for optimizer in nn.ASGD(weights, t0=5.0), optim.ASGD(weights, t0=5.0):
        assert_close(optimizer.ax[0].reshape(-1), np.zeros(12))
        visited = cases.trajectory(ascus, optimizer)
        assert_close(optimizer.ax[0].reshape(-1), visited[6:].mean(0))


@pytest.mark.parametrize(
    ("kind", "formula", "settings", "is_lazy"),
    [
        (nn.LazyAdam, formulas.folded_adam, {}, True),
        (lambda *a, **k: nn.Adam(*a, use_lazy=True, **k), formulas.folded_adam, {}, True),
        (nn.FTRL, formulas.ftrl, {"l1": 0.1}, True),
        (nn.ProximalAdagrad, formulas.adagrad, {"accum": 0.2, "l1": 0.1}, True),
        (nn.Adam, formulas.folded_adam, {}, False),
        (nn.Momentum, formulas.momentum, {"momentum": 0.9}, False),
    ],
)
def test_row_gradients(mode, kind, formula, settings, is_lazy):
    table = cases.weights(ascus)[2]
    optimizer = kind([table], learning_rate=RATE, weight_decay=0.1, loss_scale=4.0, **settings)
    expected, states = value(table), [{} for _ in table]
    for t in range(1, STEPS + 1):
        rows, values = np.array([t % 4, 0, t % 3]), draw("table", t)[:3]
        optimizer((RowTensor(Tensor(rows), Tensor(values), table.shape),))
        for row in set(rows) if is_lazy else range(4):
            g = values[rows == row].sum(0, dtype=np.float64) / 4 + 0.1 * expected[row]
            expected[row] = formula(expected[row], g, RATE, t, states[row], **settings)
        assert_close(table, expected)


@pytest.mark.parametrize("kind", [nn.LazyAdam, nn.Adam])
def test_a_row_out_of_range_is_an_error(kind):
    table = cases.weights(ascus)[2]
    with pytest.raises(IndexError):
        kind([table])((RowTensor(Tensor([4]), Tensor([[1.0, 1.0, 1.0]]), table.shape),))
    assert_close(table, draw("table", 0), 0)


@pytest.mark.parametrize("kind", [nn.AdaFactor, nn.ASGD, nn.Rprop, optim.NAdam, optim.ASGD, mint.optim.AdamW])
def test_a_checkpoint_holds_all_the_state(kind, tmp_path):
    unbroken, resumed = kind(cases.weights(ascus)), kind(cases.weights(ascus))
    cases.trajectory(ascus, unbroken)
    ascus.save_checkpoint(unbroken, str(tmp_path / "state.ckpt"))
    ascus.load_checkpoint(str(tmp_path / "state.ckpt"), resumed)
    np.testing.assert_array_equal(cases.trajectory(ascus, resumed), cases.trajectory(ascus, unbroken))


def test_mindspore_takes_the_same_steps_and_has_the_same_state(mindspore_python, tmp_path):
    subprocess.run([mindspore_python, cases.__file__, "theirs.npz"], cwd=tmp_path, check=True, timeout=600)
    theirs = np.load(tmp_path / "theirs.npz")
    for name, ours in cases.results(ascus, optim).items():
        if name.endswith("names"):
            assert list(ours) == list(theirs[name])
        else:
            np.testing.assert_allclose(ours, theirs[name], rtol=1e-5, atol=1e-5, err_msg=name)
