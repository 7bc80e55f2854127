import pytest

import ascus
from ascus import Tensor, context, get_context, nn, set_context


def test_graph_mode_runs_construct_once(mode):
    calls = []

    class Counted(nn.Cell):
        def construct(self, x):
            calls.append(x.shape)
            return x + 1

    net = Counted()
    assert [float(net(Tensor(x))) for x in (1.0, 2.0)] == [2, 3]
    assert len(calls) == (1 if mode == ascus.GRAPH_MODE else 2)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_call_depth", 50),
        ("jit_syntax_level", context.STRICT),
        ("runtime_num_threads", 1),
        ("device_id", 1),
    ],
)
def test_keeps_what_was_set(key, value):
    before = get_context(key)
    set_context(**{key: value})
    after = get_context(key)
    set_context(**{key: before})
    assert after == value


def test_grad_for_scalar_gives_numbers_gradients(mode):
    gradients = ascus.ops.GradOperation(get_all=True)(lambda x, k: x * k)
    assert len(gradients(Tensor(2.0), 3.0)) == 1
    set_context(grad_for_scalar=True)
    try:
        assert [g.item() for g in gradients(Tensor(2.0), 3.0)] == [3, 2]
    finally:
        set_context(grad_for_scalar=False)


def test_newer_spellings():
    ascus.set_device("CPU")
    assert ascus.get_current_device() == ("CPU", 0)
    ascus.set_deterministic(True)
    assert get_context("deterministic") == "ON"
    ascus.set_deterministic(False)


def test_an_unused_option_warns(monkeypatch):
    warnings = []
    monkeypatch.setattr(ascus.log, "warning", warnings.append)
    set_context(enable_sparse=False)
    set_context(enable_sparse=True)
    set_context(enable_sparse=False)
    assert warnings == ["set_context: enable_sparse has no effect in Ascus"]


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr("ascus._devices.gpus", lambda: ([], ""))


@pytest.mark.usefixtures("no_gpu")
@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"memory_offload": "ON"}, ValueError, "unknown key 'memory_offload'"),
        ({"device_target": "GPU"}, RuntimeError, "'GPU' is not available"),
        ({"device_target": "cpu"}, ValueError, "'CPU'"),
        ({"device_id": "0"}, TypeError, "device_id"),
        ({"max_call_depth": 0}, ValueError, "at least 1"),
        ({"save_graphs": 5}, ValueError, "save_graphs"),
        ({"runtime_num_threads": 5000}, ValueError, "at most 4096"),
        ({"env_config_path": "missing.json"}, FileNotFoundError, "missing.json"),
    ],
)
def test_a_refused_call_changes_nothing(settings, error, message):
    with pytest.raises(error, match=message):
        set_context(mode=ascus.GRAPH_MODE, **settings)
    assert get_context("mode") == ascus.PYNATIVE_MODE


@pytest.mark.usefixtures("no_gpu")
@pytest.mark.parametrize("target", ["Ascend", "GPU"])
def test_a_script_for_another_device_runs_once_the_variable_is_set(monkeypatch, target):
    def script():
        set_context(device_target=target, device_id=0)
        ascus.set_device(target)
        return get_context("device_target"), float(nn.ReLU()(Tensor(2.0)))

    monkeypatch.delenv("ASCUS_DEVICE", raising=False)
    with pytest.raises(RuntimeError, match=r"devices present are: CPU\..*ASCUS_DEVICE=cpu"):
        script()
    monkeypatch.setenv("ASCUS_DEVICE", "cpu")
    assert script() == ("CPU", 2)
    monkeypatch.setenv("ASCUS_DEVICE", "gpu")
    with pytest.raises(RuntimeError, match="ASCUS_DEVICE=gpu names a device that is not available"):
        script()
