"""The first NaN, corrupt products, dry runs and the failure recorder."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops, tools
from ascus._observing import inspectors
from tests.observing.nets import Net, batch, line_with, training_step
from tests.ops.laws import gradients_of, is_differentiable, usual_dtype
from tests.ops.table import FAMILIES, ops_of


@pytest.fixture
def check_nan():
    ascus.set_context(check_nan=True)
    yield
    ascus.set_context(check_nan=False)


class Faulty(nn.Cell):
    def __init__(self, fault):
        super().__init__()
        self.net, self.fault = Net(), fault

    def construct(self, x):
        return self.fault(self.net(x))


def forward_fault(x):
    y = x - 100
    return ops.tanh(ops.log(y) * 2)


def backward_fault(x):
    zero = x - x
    distance = ops.sqrt(zero * zero)
    return x + 0 * distance


class Planted(nn.Cell):
    def construct(self, x):
        return x * 2

    def bprop(self, x, out, dout):
        slope = dout * 2
        return (slope * float("nan"),)


@pytest.mark.usefixtures("check_nan")
@pytest.mark.parametrize(
    ("fault", "op", "line"),
    [
        (forward_fault, "log, at {}, in .*Faulty made 12 NaN", line_with(forward_fault, "ops.log")),
        (
            backward_fault,
            "in the backward pass, at {}, in .*Faulty made",
            line_with(backward_fault, "ops.sqrt"),
        ),
        (
            ascus.jit(backward_fault),
            "in the backward pass, at {}.* made",
            line_with(backward_fault, "ops.sqrt"),
        ),
        (Planted(), "in the backward pass, at {}, in .*Planted passed on", line_with(Planted.bprop, "nan")),
    ],
    ids=["forward", "backward", "backward of a compiled function", "bprop"],
)
def test_the_first_nan_is_traced_to_its_line(mode, fault, op, line):
    step = training_step(Faulty(fault))
    before = [x.asnumpy().copy() for x in step.get_parameters()]
    with pytest.raises(FloatingPointError, match=op.format(re.escape(line))):
        step(*batch())
    assert all(np.array_equal(x.asnumpy(), old) for x, old in zip(step.get_parameters(), before, strict=True))


def test_a_sound_run_is_unchanged_and_the_switch_goes_off(mode):
    def losses():
        step = training_step()
        return [float(step(*batch())) for _ in range(3)]

    expected = losses()
    ascus.set_context(check_nan=True)
    try:
        assert losses() == pytest.approx(expected, rel=1e-5)
    finally:
        ascus.set_context(check_nan=False)
    assert ops.log(Tensor(-1.0)).isnan()


@pytest.mark.parametrize("family", FAMILIES)
def test_no_op_meets_a_nan_on_its_way_to_a_sound_result(family):
    def results(op):
        inputs = [Tensor(x) for x in op.draw(usual_dtype(op))]
        found = *op(*inputs), *(gradients_of(op, op.varying)(*inputs) if is_differentiable(op) else ())
        return [x.asnumpy() for x in found if isinstance(x, Tensor)]

    for op in ops_of(family):
        expected = results(op)
        ascus.set_context(check_nan=not any((x != x).any() for x in expected))
        try:
            assert [x.shape for x in results(op)] == [x.shape for x in expected]
        finally:
            ascus.set_context(check_nan=False)


def test_the_variable_turns_the_nan_check_on(run):
    assert (
        "FloatingPointError: sqrt, at <string>:4 made 1 NaN"
        in run("ops.sqrt(Tensor([-1.0]))", True, ASCUS_DEBUG="nan").stderr
    )


@pytest.mark.parametrize("bit", [31, 30, 23, 22, 16])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_flipped_bit_is_caught(mode, bit, direction, capsys):
    flipped = []

    def flip(op):
        if op.name in ("dot", "dense") and op.source.direction.name == direction and not flipped:
            wrong = op.results[0].asnumpy().copy()
            wrong.reshape(-1).view(np.uint32)[np.abs(wrong).argmax()] ^= np.uint32(1 << bit)
            flipped.append(op.results[0].copy_(Tensor(wrong)))

    inspectors.switch(flip, True)
    tools.sdc_detect_start()
    try:
        training_step()(*batch())
    finally:
        tools.sdc_detect_stop()
        inspectors.switch(flip, False)
    assert tools.get_sdc_detect_result() is True
    assert f"{line_with(Net.construct, 'layers')}, in " in capsys.readouterr().err


@pytest.mark.parametrize("dtype", [ascus.float16, ascus.bfloat16, ascus.float32, ascus.float64], ids=str)
def test_sound_products_raise_no_alarm(dtype):
    tools.sdc_detect_start()
    try:
        for left, right in [
            (ops.randn(3, 64, 70), ops.randn(70, 5)),
            (ops.full((2, 100_000), 0.1), ops.full((100_000, 1), 0.003)),
            (ops.randn(4, 4) * 1e-24, ops.randn(4, 4) * 1e-20),
            (ops.full((4, 4), 1e30), ops.full((4, 4), 1e30)),
            (ops.full((4, 4), float("nan")), ops.ones((4, 4))),
            (ops.ones((4, 0)), ops.ones((0, 4))),
        ]:
            ascus.grad(lambda a, b: a @ b, (0, 1))(left.astype(dtype), right.astype(dtype))
    finally:
        tools.sdc_detect_stop()
    assert ascus.utils.get_sdc_detect_result() is False


def test_stress_detect():
    assert [tools.stress_detect(kind) for kind in ("aic", "hccs", "other")] == [0, 1, 1]

    def spoil(op):
        if op.name == "dot":
            op.results[0][3, 4] += 1

    inspectors.switch(spoil, True)
    try:
        assert tools.stress_detect() == 2
    finally:
        inspectors.switch(spoil, False)


def test_run_check(capsys):
    ascus.run_check()
    assert "It computes rightly on the" in capsys.readouterr().out


MEASURED = """
from tests.distributed.networks import Cnn, Transformer
from ascus.utils import dryrun
ascus.set_context(mode={mode})
net, inputs = {made}
step = nn.TrainOneStepCell(net.set_train(), net.optimizer())
losses = [float(step(*inputs)) for _ in range(3)]
# Unlike getrusage's peak, this one does not start from the parent's.
resident = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) << 10
print(ascus.runtime.max_memory_allocated(), resident, dryrun.mock(-1, min, losses))
"""


@pytest.mark.parametrize(
    "made",
    [
        "Transformer(256, 4, 2, 2048), [ops.zeros((8, 128), ascus.int32)] * 2",
        "Cnn(), map(Tensor, Cnn.batch(0, 4096))",
    ],
    ids=["transformer", "cnn"],
)
def test_a_dry_run_estimates_memory_within_10_percent(run, mode, made):
    program = MEASURED.format(mode=mode, made=f"(lambda net, inputs: (net, list(inputs)))({made})")
    real, _, loss = map(float, run(program).stdout.split())
    figures, summary = run(program, MS_SIMULATION_LEVEL=1).stdout.splitlines()
    estimate, _, mocked = map(float, figures.split())
    assert (estimate, mocked) == (pytest.approx(real, rel=0.1), -1)
    assert loss > 0
    assert f"tensors take at most {estimate / 2**20:,.1f} MB; 1 graph(s) compile in" in summary


@pytest.mark.measures_memory
def test_a_dry_run_of_a_model_that_would_not_fit(run):
    made = "Transformer(8192, 64, 24, 51200), [ops.zeros((16, 2048), ascus.int32)] * 2"
    program = "ascus.utils.dryrun.set_simulation()" + MEASURED.format(mode=ascus.GRAPH_MODE, made=made)
    estimate, resident, _ = map(float, run(program).stdout.splitlines()[0].split())
    assert estimate > 200e9
    assert resident < 2e9


@pytest.mark.parametrize("is_by_file", [False, True])
def test_the_recorder_writes_the_graphs_of_a_run_that_fails(run, is_by_file):
    Path("env.json").write_text(json.dumps({"rdr": {"enable": True, "path": "by file"}}))
    program = (
        "ascus.set_context(env_config_path='env.json')\n" * is_by_file + "Net().compile_and_run(batch()[0])\n"
    )
    variables = {"MS_RDR_ENABLE": int(not is_by_file), "MS_RDR_PATH": "by variable"}
    run(program, **variables)
    assert not list(Path().glob("by *"))
    run(program + "1 / 0", True, **variables)
    folder = Path("by file" if is_by_file else "by variable", "rank_0/rdr")
    assert "ZeroDivisionError" in (folder / "error.txt").read_text()
    assert "conv" in (folder / "00_Net_0_capture.ir").read_text()
