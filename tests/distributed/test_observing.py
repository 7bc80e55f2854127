"""The tools that look inside a run, on several ranks."""

import csv
import os

import numpy as np
import pytest

import ascus
from ascus import Tensor
from ascus.communication import get_rank
from ascus.utils import comm_exec_order_check, runtime_execution_order_check
from tests.distributed.jobs import succeeds
from tests.distributed.networks import Transformer
from tests.distributed.test_training import divided

BETWEEN_PRODUCTS = """
import numpy as np
from ascus.nn.utils import no_init_parameters
from ascus.parallel.auto_parallel import AutoParallel

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.first, self.second = (ops.MatMul().shard(((1, 2), (2, 1))) for _ in range(2))

    def construct(self, x, y, b):
        product = self.first(x, y)
        ops.tensordump(f"rank_{get_rank()}_mul1_mul2.npy", product, "out")
        ops.tensordump(f"rank_{get_rank()}_mul1_mul2.npy", product, "in")
        result = self.second(product, b)
        ops.tensordump(f"rank_{get_rank()}_rows", ops.ReLU().shard(((2, 1),))(product))
        return result

init()
with no_init_parameters():
    net = Net()
parallel = AutoParallel(net, parallel_mode="semi_auto")
parallel.dataset_strategy(config="full_batch")
np.save(f"result{get_rank()}", parallel(*map(Tensor, np.load("inputs.npy"))).asnumpy())
"""


def test_tensordump_gives_each_rank_its_slices(jobs):
    x, y, b = inputs = np.random.default_rng(0).normal(size=(3, 64, 64)).astype(np.float32)
    np.save(jobs.folder / "inputs", inputs)
    succeeds(jobs.script(BETWEEN_PRODUCTS).msrun(2, "--local_worker_num=2", "--cluster_time_out=300"))
    for rank in range(2):
        for name, expected in {
            f"rank_{rank}_mul1_mul2_float32_0": x @ y,
            f"rank_{rank}_mul1_mul2_in_float32_1": np.split(x @ y, 2, 1)[rank],
            f"rank_{rank}_rows_float32_2": np.split(np.maximum(x @ y, 0), 2)[rank],
            f"result{rank}": x @ y @ b,
        }.items():
            np.testing.assert_allclose(
                np.load(jobs.folder / f"{name}.npy"), expected, atol=1e-3, err_msg=name
            )


def watched(folder):
    os.chdir(folder)
    comm_exec_order_check("start")
    with ascus.profiler.profile(
        on_trace_ready=ascus.profiler.tensorboard_trace_handler(f"profile{get_rank()}")
    ):
        losses = divided(Transformer, model=1, stages=2, micro=2)
    comm_exec_order_check("end")
    ascus.set_context(check_nan=True)
    try:
        np.testing.assert_allclose(divided(Transformer, model=1, stages=2, micro=2), losses, atol=1e-4)
    finally:
        ascus.set_context(check_nan=False)
    flag = ascus.Parameter(Tensor(0))
    assert ascus.utils.ExitByRequest().exit_by_request("grad", Tensor(int(get_rank() == 1)), flag) == "grad"
    return ascus.tools.stress_detect("hccs"), int(flag)


def test_a_sound_job_passes_every_check_and_its_collectives_are_profiled(on_ranks, tmp_path, capsys):
    assert on_ranks(4, watched, tmp_path) == [(0, 1)] * 4
    runtime_execution_order_check(tmp_path, 4)
    assert "The orders of 4 rank(s) fit together" in capsys.readouterr().out
    with open(next(tmp_path.glob("profile3/*/*/kernel_details.csv"))) as file:
        names = {row["Name"] for row in csv.DictReader(file) if row["Kind"] == "collective"}
    assert {"exchange", "finish_sums", "all_reduce"} <= names
    with pytest.raises(ValueError, match="found no rank_4/"):
        runtime_execution_order_check(tmp_path, 5)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (
            "ops.AllReduce()(ops.ones(2 + (rank == 2)))",
            r"rank 0 waits in .*\[2\].* for rank 2; rank 2 waits in .*\[3\]",
        ),
        (
            (
                "for peer in (rank + 1, rank - 1): create_group(str(peer), sorted([rank, peer "
                "% 3])); ops.Barrier(str(peer))()"
            ),
            "rank 0 waits in .* for rank 1; rank 1 waits in .* for rank 2; rank 2 waits in .* for rank 0",
        ),
        ("rank or total()", "for rank 1, which has finished"),
        (
            "rank or ops.Send(5, 1)(ops.ones(1))",
            "rank 0 sends rank 1 a message with the tag 5, which is never received",
        ),
    ],
    ids=["mismatch", "cycle", "one too many", "lost message"],
)
def test_dry_runs_show_orders_that_do_not_fit(jobs, program, cause):
    succeeds(jobs.script(f"init()\nrank = get_rank()\ntotal()\n{program}").msrun(3, "--sim_level=1"))
    with pytest.raises(RuntimeError, match=cause):
        runtime_execution_order_check([jobs.folder / f"rank_{rank}" for rank in range(3)])
