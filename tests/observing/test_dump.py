"""Dumps by a configuration file."""

import csv
import hashlib
import json
import os
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus._observing.dump import Dump
from tests.observing.nets import Net, batch, named, training_step

NET = "Default/network-WithLossCell/_backbone-Net"


def configured(**settings):
    common = {"path": os.path.abspath("out"), "net_name": "N", "support_device": [0, 1]} | settings
    tree = {"common_dump_settings": common, "e2e_dump_settings": {"enable": True, "trans_flag": True}}
    Path("dump.json").write_text(json.dumps(tree))
    return "dump.json"


def dumping(**settings):
    return closing(Dump(configured(**settings)))


def train(steps=1, step=None):
    step = step or training_step()
    return [float(step(*batch())) for _ in range(steps)]


def arrays(folder="out/rank_0/N/0/0"):
    """By the op's name, the side and the slot."""
    return {
        (parts[1], *parts[5:7]): np.load(path)
        for path in Path(folder).glob("*.npy")
        for parts in [path.name.split(".")]
    }


def statistics():
    with open("out/rank_0/N/0/0/statistic.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_chosen_steps_are_dumped_and_training_is_unchanged(mode):
    expected = train(5)
    with dumping(iteration="0|2-3"):
        assert train(5) == pytest.approx(expected, rel=1e-5)
    assert sorted(os.listdir("out/rank_0/N/0")) == ["0", "2", "3"]
    assert arrays().keys() == arrays("out/rank_0/N/0/3").keys()
    order = Path("out/rank_0/execution_order/ms_execution_order_graph_0.csv").read_text()
    assert order.count(f"{NET}/conv-Conv2d/Conv2D-op0") == 1
    assert f"Gradients/{NET}/conv-Conv2d/Conv2DBackpropFilter-op0" in order
    assert Path("out/rank_0/graphs/ms_output_trace_code_graph_0.ir").exists() == (mode == ascus.GRAPH_MODE)


def test_ops_inside_fused_kernels_have_the_values_of_eager_mode():
    net, (x, _) = Net(), batch()
    assert any(
        len(kernel.instructions) > 1 or "finished" in kernel.name
        for kernel in ascus.explain(net, x).graphs[0].kernels
    )
    with dumping():
        net(x)
        net.compile_and_run(x)
    eager, compiled = arrays(), arrays("out/rank_0/N/1/0")
    assert eager.keys() == compiled.keys()
    for key, value in compiled.items():
        np.testing.assert_array_equal(value, eager[key], key)
    hidden = net.layers[0](ops.relu(net.conv(x)).flatten(start_dim=1))
    np.testing.assert_array_equal(
        compiled["Default_Tanh-op0", "output", "0"], ops.tanh(hidden * 0.5).asnumpy()
    )


def test_ops_in_loops_are_dumped_at_each_turn():
    @ascus.jit(fullgraph=True)
    def doubled(x):
        while x < 5:
            x = x * 2
        return x

    with dumping(dump_mode=1, kernels=["mul"], input_output=2):
        doubled(Tensor(1.0))
    assert {name: float(x) for (name, _, _), x in arrays().items()} == {
        f"Default_Mul-op{i}": 2 << i for i in range(3)
    }


@pytest.mark.parametrize(
    ("kernel", "count"),
    [
        ("conv2d", 2),
        (f"{NET}/conv-Conv2d/Conv2D-op0", 1),
        ("name-regex(Default/.*/layers-CellList/1-Dense/.*)", 1),
    ],
)
def test_chosen_kernels(mode, kernel, count):
    with dumping(dump_mode=1, kernels=[kernel], input_output=1):
        train()
    assert len({name for name, _, _ in arrays()}) == count
    assert {side for _, side, _ in arrays()} == {"input"}


def test_set_dump_marks_cells_and_primitives_with_their_gradients(mode):
    net = Net()
    ascus.set_dump(net.layers)
    ascus.tools.set_dump(net.layers[0], False)
    ascus.set_dump(net.scale)
    with dumping(dump_mode=2, saved_data="statistic"):
        train(step=training_step(net))
    scopes = {(row["Op Name"].rpartition("/")[0], row["Op Type"] == "Mul") for row in statistics()}
    assert scopes == {
        (f"{prefix}{NET}{cell}", not cell)
        for prefix in ("", "Gradients/")
        for cell in ("", "/layers-CellList/1-Dense")
    }
    assert not arrays()
    with pytest.raises(ValueError, match="a Cell or a Primitive"):
        ascus.set_dump(len)


def test_statistics():
    values = np.array([3, -4, 0, -0.0, np.inf], np.float32)
    wanted = [
        "max",
        "min",
        "avg",
        "l2norm",
        "count",
        "md5",
        "nan count",
        "zero count",
        "negative zero count",
        "positive inf count",
    ]
    with dumping(saved_data="full", statistic_category=wanted):
        ascus.jit(lambda x: ops.minimum(x, x.abs().clamp(max=12)))(Tensor(values))
    first, last = (list(row.values())[5:] for row in (statistics()[0], statistics()[-1]))
    assert first == [
        "input",
        "0",
        "20",
        "float32",
        "(5,)",
        "inf",
        "-4.0",
        "inf",
        "inf",
        "5",
        hashlib.md5(values).hexdigest(),
        "0",
        "2",
        "1",
        "1",
    ]
    assert last[5:9] == ["12.0", "-4.0", "2.2", "13.0"]


def test_only_overflows_or_the_inputs_of_a_failure():
    with dumping(op_debug_mode=3):
        ascus.jit(lambda x: ops.tanh(ops.exp(x * 2)))(Tensor([1.0, 50]))
    assert {key: x.tolist()[1] for key, x in arrays().items()} == {
        ("Default_Exp-op0", "input", "0"): 100,
        ("Default_Exp-op0", "output", "0"): np.inf,
    }
    with dumping(op_debug_mode=4, net_name="F"), pytest.raises(IndexError):
        ascus.jit(lambda x, i: ops.gather(x * 2, i, 0))(Tensor([1.0]), Tensor([7]))
    assert sorted(x.tolist() for x in arrays("out/rank_0/F/0/0").values()) == [[2], [7]]


@pytest.mark.parametrize("name", ["../../../../../../x", "=cmd|' /C calc'!A0", "é" * 300, 'a,"b"\n'])
def test_a_name_stays_a_name(name, mode, tmp_path):
    with dumping(saved_data="full"):
        nn.SequentialCell(named(nn.Tanh(), name))(Tensor([1.0]))
    assert len(arrays()) == len(list(tmp_path.rglob("*.npy"))) == 2
    assert statistics()[0]["Op Name"] == f"Default/0-{name}/Tanh-op0"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"net_name": "../up"}, "net_name must be a plain name"),
        ({"net_name": ".."}, "net_name must be a plain name"),
        ({"path": "relative"}, "path must be absolute"),
        ({"iteration": "5-2"}, "iteration must be"),
        ({"dump_mode": "0"}, "dump_mode"),
        ({"kernels": ["name-regex(()"]}, "not a regular expression"),
        ({"statistic_category": ["median"]}, "median"),
        ({"iterations": "all"}, "iterations"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Dump(configured(**settings))


def test_the_variables_turn_it_on(run):
    program = "ascus.set_context(mode=0, reserve_class_name_in_scope=False); training_step()(*batch())"
    run(program, MINDSPORE_DUMP_CONFIG=configured(path=""), MS_DIAGNOSTIC_DATA_PATH="found")
    assert ("Default_network__backbone_conv_Conv2D-op0", "output", "0") in arrays(
        "found/debug_dump/rank_0/N/0/0"
    )
