import json
from collections import Counter

import numpy as np
import pytest

import ascus
from ascus import Tensor, amp, boost, nn, ops
from ascus.nn._ranks import adaptive_sum
from ascus.train import Model
from tests.train import toy

X, Y = Tensor(toy.POINTS), Tensor(toy.LABELS)
IMAGES = Tensor(np.random.default_rng(0).normal(size=(8, 6, 3, 3)).astype(np.float32))


def values(parameters):
    return [parameter.asnumpy().copy() for parameter in parameters]


def layers():
    ascus.set_seed(1)
    return nn.SequentialCell(nn.Dense(2, 4), nn.Tanh(), nn.Dense(4, 4), nn.Tanh(), nn.Dense(4, 3))


def with_loss(network):
    return nn.WithLossCell(network, nn.CrossEntropyLoss())


def manual(switch, **settings):
    return {"boost": {"mode": "manual", switch: True}} | ({switch: settings} if settings else {})


def test_a_new_optimizer_centralises_weights_and_keeps_its_settings(mode):
    net = nn.SequentialCell(nn.Dense(2, 1, "ones", "ones"), nn.LayerNorm((1,)))
    process = boost.OptimizerProcess(nn.Momentum(net.trainable_params(), 0.5, 0.9, weight_decay=1.0))
    process.add_grad_centralization(net)
    process.generate_new_optimizer()((Tensor([[1.0, 3.0]]), Tensor([1.0]), Tensor([1.0]), Tensor([1.0])))
    found = np.concatenate([p.asnumpy().ravel() for p in net.trainable_params()])
    np.testing.assert_allclose(found, [1.5, 0.5, 0, 0.5, -0.5])


def test_groups_are_cut_down_to_some_parameters():
    a, b, c, d = nn.SequentialCell(nn.Dense(1, 1), nn.Dense(1, 1)).trainable_params()
    groups = [{"params": [a, b], "lr": 0.3}, {"params": [d]}, {"order_params": [a, b, d]}]
    assert boost.ParameterProcess.generate_group_params([b, c], groups) == [
        {"params": [b], "lr": 0.3},
        {"params": [c]},
        {"order_params": [b, c]},
    ]


def test_fusion_groups_start_at_the_split_points():
    weights = layers().trainable_params()
    assign = boost.ParameterProcess().assign_parameter_group
    assert [p.comm_fusion for p in assign(weights, [2, 5])] == [1, 1, 2, 2, 2, 3]
    assert [p.comm_fusion for p in assign(weights)] == [1, 1, 1, 2, 2, 2]


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(6, 6, 1), nn.BatchNorm2d(6)
        self.conv2, self.bn2 = nn.Conv2d(6, 6, 1), nn.BatchNorm2d(6)
        self.shortcut = nn.SequentialCell(nn.Conv2d(6, 6, 1), nn.BatchNorm2d(6))

    def construct(self, x):
        return self.bn2(self.conv2(ops.relu(self.bn1(self.conv1(x))))) + self.shortcut(x)


class Residual(nn.Cell):
    def __init__(self):
        super().__init__()
        self.first, self.block, self.last = nn.BatchNorm2d(6), Block(), nn.BatchNorm2d(6)
        self.head = nn.Dense(6, 3)

    def construct(self, x):
        return self.head(self.last(self.block(self.first(x))).mean((2, 3)))


def test_only_the_last_normalisation_of_a_block_still_runs(mode):
    network = Residual()
    network(IMAGES)
    lighter = boost.LessBN(network).set_train()
    lighter(IMAGES)
    variances = [p for p in lighter.get_parameters() if p.name.endswith("moving_variance")]
    assert [p.name.removesuffix(".moving_variance") for p in variances if (p != 1).any()] == [
        "network.first",
        "network.block.bn2",
        "network.last",
    ]
    assert len(variances) == 5


def test_the_last_layer_gives_cosines(mode):
    network = nn.SequentialCell(nn.Identity(), nn.Dense(2, 3))
    rows = network[1].weight.asnumpy()
    boost.LessBN(network, fn_flag=True)
    lighter = boost.LessBN(network, fn_flag=True)
    assert [p.name for p in lighter.get_parameters()] == ["1.weight", "1.multiplier"]
    lengths = np.outer(np.linalg.norm(toy.POINTS, axis=1), np.linalg.norm(rows, axis=1))
    np.testing.assert_allclose(lighter(X).asnumpy(), toy.POINTS @ rows.T / lengths, atol=1e-6)


def test_freezing_plans_follow_their_strategy():
    plan = boost.GradientFreeze(3, 0, 0.5, 10)
    assert [len(group) for group in plan.split_parameters_groups(layers(), 3)] == [6, 4, 2]
    assert plan.generate_freeze_index_sequence(4, 0, 0.7, 10) == [0, 0, 0, 0, 0, 0, 1, 2, 3] * 2
    drawn = plan.generate_freeze_index_sequence(5, 1, 0.7, 10000)
    assert [step for step in range(20) if drawn[step]] == [1, 4, 7, 10, 14, 17]
    counts = Counter(drawn)
    assert counts[0] == 7070
    assert counts[1] > counts[2] > counts[3] > counts[4]


@pytest.mark.parametrize("scale", [None, 64.0], ids=["plain", "scaled"])
def test_frozen_layers_and_their_momentum_stay_as_they_are(mode, scale):
    network, reference = layers(), layers()
    weights, strategy = network.trainable_params(), [0, 2, 1, 0]
    groups = [{"params": weights[:2], "lr": 0.2}, {"params": weights[2:]}]
    optimizer = boost.FreezeOpt(nn.Momentum(groups, 0.1, 0.9), [weights, weights[2:], weights[4:]], strategy)
    step = (
        boost.BoostTrainOneStepWithLossScaleCell(with_loss(network), optimizer, Tensor(scale))
        if scale
        else boost.BoostTrainOneStepCell(with_loss(network), optimizer)
    )
    wanted, velocities = reference.trainable_params(), [0] * 6
    for group in strategy * 2:
        step(X, Y)
        grads = ascus.grad(with_loss(reference), None, wanted)(X, Y)
        for i in range(2 * group, 6):
            velocities[i] = 0.9 * velocities[i] + grads[i]
            wanted[i].set_data(wanted[i] - (0.2 if i < 2 else 0.1) * velocities[i])
    for found, expected in zip(values(weights), values(wanted), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert int(optimizer.global_step) == 8


def test_a_frozen_step_can_accumulate(mode):
    network = layers()
    weights = network.trainable_params()
    optimizer = boost.FreezeOpt(nn.SGD(weights, 0.1), [weights[4:]])
    (step,) = boost.freeze_cell(True, with_loss(network), optimizer, 1.0, None, True, max_accumulation_step=2)
    before, changed = values(weights), []
    for _ in range(2):
        step(X, Y)
        changed.append([not np.array_equal(a, b) for a, b in zip(before, values(weights), strict=True)])
    assert changed == [[False] * 6, [False] * 4 + [True] * 2]


@pytest.mark.parametrize("level", ["O1", "O2"])
def test_a_boosted_model_learns(mode, level):
    ascus.set_seed(0)
    network = Residual()
    optimizer = nn.Momentum(network.trainable_params(), 0.05, 0.9)
    config = {"grad_freeze": {"param_groups": 2, "total_steps": 30}}
    model = Model(network, nn.CrossEntropyLoss(), optimizer, boost_level=level, boost_config_dict=config)
    losses = [float(model.train_network.set_train()(IMAGES, Y)) for _ in range(40)]
    assert losses[-1] < 0.9 * losses[0]
    assert float(network.head.multiplier) != 1


def test_a_configuration_file_switches_accumulation_on(mode, tmp_path):
    (tmp_path / "boost.json").write_text(json.dumps(manual("grad_accumulation", grad_accumulation_step=2)))
    halves, whole = layers(), layers()
    optimizer = nn.SGD(halves.trainable_params(), 0.5)
    step = amp.build_train_network(with_loss(halves), optimizer, boost_config_dict=tmp_path / "boost.json")
    step(X[:4], Y[:4])
    step(X[4:], Y[4:])
    nn.TrainOneStepCell(with_loss(whole), nn.SGD(whole.trainable_params(), 0.5))(X, Y)
    np.testing.assert_allclose(halves[0].weight.asnumpy(), whole[0].weight.asnumpy(), atol=1e-6)


def test_adaptive_sums_add_orthogonal_updates_and_average_parallel_ones():
    a, b, zero = Tensor([2.0, 0.0]), Tensor([0.0, 3.0]), Tensor([0.0, 0.0])
    assert adaptive_sum([a, b]).tolist() == [2, 3]
    assert adaptive_sum([a, a, b, zero]).tolist() == [2, 3]
    assert adaptive_sum([a, 3 * a]).tolist() == [4, 0]


def test_adasum_over_one_rank_is_the_optimizer_s_own_step(mode):
    network = nn.Dense(2, 1, "ones", "ones")
    step = boost.BoostTrainOneStepCell(network, nn.SGD(network.trainable_params(), 0.5))
    assert not step.check_adasum_enable()
    step.adasum_process(Tensor(0.0), (Tensor([[1.0, 2.0]]), Tensor([4.0])))
    assert (network.weight.tolist(), network.bias.tolist()) == ([[0.5, 0]], [-1])


def test_training_in_the_directions_of_earlier_checkpoints_beats_their_run(mode, tmp_path):
    first = layers()
    step = nn.TrainOneStepCell(with_loss(first), nn.SGD(first.trainable_params(), 0.2))
    for number in range(8):
        for _ in range(10):
            earlier_loss = float(step(X, Y))
        ascus.save_checkpoint(first, tmp_path / f"{number}.ckpt")
    config = manual("dim_reduce", n_components=4, weight_load_dir=tmp_path, pca_mat_path=tmp_path / "pca.npy")
    network = layers()
    step = amp.build_train_network(
        with_loss(network), nn.SGD(network.trainable_params(), 1.0), boost_config_dict=config
    )
    losses = [float(step(X, Y)) for _ in range(25)]
    assert losses[-1] < earlier_loss < losses[0]
    directions = np.load(tmp_path / "pca.npy")
    np.testing.assert_allclose(directions @ directions.T, np.eye(4), atol=1e-5)


class Marked(nn.Cell):
    def __init__(self, manager):
        super().__init__()
        self.first, self.second = (
            nn.Dense(2, 2, "ones", has_bias=False),
            nn.Dense(2, 1, "ones", has_bias=False),
        )
        self.mark = manager

    def construct(self, x):
        hidden = self.mark(self.first(self.mark(x, 0, 1)), 1, 2)
        return self.mark(self.second(hidden), 2, 3).sum()


def test_each_group_has_a_loss_scale_of_its_own(mode):
    manager = boost.GroupLossScaleManager(1024, [])
    network = Marked(manager)
    manager.loss_scale_groups = [[network.first.weight], [network.second.weight]]
    optimizer = nn.SGD(network.trainable_params(), 1.0)
    step = Model(
        network, None, optimizer, loss_scale_manager=manager, boost_config_dict=manual("loss_scale_group")
    ).train_network
    x = Tensor([[1.0, 2.0]])

    manager.update_loss_scale_status(0, 2.0**117)
    assert step(x)[1]
    assert [float(scale) for scale in manager.layer_loss_scale] == [1, 2.0**126, 1024, 1]
    assert network.second.weight.tolist() == [[1, 1]]

    manager.update_loss_scale_status(0, 2.0**-120)
    assert not step(x)[1]
    assert (network.first.weight.tolist(), network.second.weight.tolist()) == ([[0, -1]] * 2, [[-2, -2]])


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: boost.AutoBoost("O1", {"boost": {"mode": "fast"}}), "mode must be one of"),
        (lambda: boost.AutoBoost("O1", {"grad_freeze": {"steps": 1}}), "'total_steps', but got 'steps'"),
        (lambda: toy.model(boost_config_dict=manual("dim_reduce")), "pca_mat_path"),
        (lambda: boost.AdaSum(0, 8, 2, ()), "the job has 1"),
        (lambda: boost.FreezeOpt(nn.SGD(layers().trainable_params()), None, [1]), "from 0 to 0"),
        (lambda: toy.model(loss_scale_manager=boost.GroupLossScaleManager(2, [[]])), "in none of"),
        (lambda: nn.ReLU().set_boost("more_bn"), "less_bn"),
    ],
)
def test_a_wrong_setting_is_named(action, message):
    with pytest.raises(ValueError, match=message):
        action()


def test_a_configuration_file_may_be_utf_16_but_must_be_json(tmp_path):
    (path := tmp_path / "boost.json").write_text(json.dumps(manual("less_bn")), encoding="utf-16")
    assert boost.AutoBoost("O0", path).boost_config["less_bn"]
    for text, cause in [("{", "line 1 column 2"), ("[" * 100_000, "nested too deeply")]:
        path.write_text(text)
        with pytest.raises(ValueError, match=rf"boost\.json' is not JSON.*{cause}"):
            boost.AutoBoost("O0", path)


@pytest.mark.parametrize(("kind", "count"), [(nn.Rprop, 4), (nn.Rprop, 2), (nn.AdaFactor, 2)])
def test_settings_as_many_as_the_parameters_are_not_shared_out_among_groups(kind, count):
    frozen, alone = (layers().trainable_params()[:count] for _ in range(2))
    gradients = tuple(ops.ones_like(weight) for weight in frozen)
    boost.FreezeOpt(kind(frozen), [frozen[1:]])(gradients)
    kind(alone[1:])(gradients[1:])
    for found, expected in zip(values(frozen), values(alone), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_only_adasum_needs_ranks_in_whole_groups(monkeypatch):
    monkeypatch.setattr("ascus.communication._world.get_group_size", lambda: 12)

    def step(switch):
        network = layers()
        optimizer = nn.SGD(network.trainable_params())
        return amp.build_train_network(with_loss(network), optimizer, boost_config_dict=manual(switch))

    assert not step("grad_accumulation").check_adasum_enable()
    with pytest.raises(ValueError, match="groups of 8 ranks, but the job has 12"):
        step("adasum")
