import numpy as np

from ascus import Tensor, boost, nn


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
