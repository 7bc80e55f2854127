"""The tools that look inside a run, on a GPU."""

import pytest

import ascus
from ascus import Tensor, ops
from tests.observing.nets import batch, training_step
from tests.observing.test_dump import arrays, dumping
from tests.observing.test_profiler import FLOPS, profiled, table


def test_a_profile(mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    profiled(5)
    assert sum(float(row["Flops"]) for row in table("kernel_details")) >= 5 * FLOPS
    assert all(float(step["Update(us)"]) > 0 for step in table("step_trace_time"))


def test_a_dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dumping(dump_mode=1, kernels=["Mul"], input_output=2):
        ascus.jit(lambda x: ops.tanh(x * 2))(Tensor([1.0, 2]))
    assert [x.tolist() for x in arrays().values()] == [[2, 4]]


def test_the_checks():
    ascus.tools.sdc_detect_start()
    ascus.set_context(check_nan=True)
    try:
        training_step()(*batch())
        with pytest.raises(FloatingPointError, match="log"):
            ascus.jit(lambda x: ops.log(x) + 1)(Tensor([-1.0]))
    finally:
        ascus.set_context(check_nan=False)
        ascus.tools.sdc_detect_stop()
    assert not ascus.tools.get_sdc_detect_result()
    assert ascus.tools.stress_detect() == 0
