"""A job that goes wrong ends everywhere, says why, and can go on from a checkpoint."""

import os
import re
import signal

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn
from tests.distributed.jobs import Hosts, fails, is_running, succeeds, until
from tests.distributed.networks import Transformer, built, losses

ENDLESS = """
import subprocess
init()
say("child", subprocess.Popen(["sleep", "600"]).pid)
total()
say("pid", os.getpid())
while True:
    total()
    time.sleep(0.01)
"""
SOON = {"MS_NODE_TIMEOUT": 4}


def leaves_no_process(jobs, size):
    until(lambda: not any(map(is_running, jobs.said("pid", range(size)) + jobs.said("child", range(size)))))


def on_two_hosts(jobs, hosts, **variables):
    flags = f"--master_addr={Hosts.ADDRESSES[0]}", "--local_worker_num=2"
    return [jobs.msrun(4, *flags, through=hosts.on(host), **variables) for host in range(2)]


def test_one_job_spans_two_hosts(jobs, hosts):
    jobs.script("""
        from tests.distributed.test_training import Transformer, divided
        init()
        say("place", [get_local_rank(), get_local_rank_size()])
        say("losses", divided(Transformer, model=2, stages=2, micro=2)[-1])
    """)
    for process in on_two_hosts(jobs, hosts):
        succeeds(process)
    assert jobs.said("place", range(4)) == ["[0, 2]", "[1, 2]"] * 2
    net = built(Transformer)
    expected = losses(nn.TrainOneStepCell(nn.GradAccumulationCell(net, 2), net.optimizer()), Transformer)[-1]
    assert list(map(float, jobs.said("losses", range(4)))) == pytest.approx([expected] * 4, abs=1e-4)


def test_a_rank_that_is_killed_ends_both_hosts(jobs, hosts):
    launchers = on_two_hosts(jobs.script(ENDLESS), hosts)
    os.kill(int(jobs.said("pid", range(4))[2]), signal.SIGKILL)
    for complaint in [*map(fails, launchers), *map(jobs.log, (0, 1, 3))]:
        assert re.search(r"the job has failed: rank 2\b", complaint)
    leaves_no_process(jobs, 4)


def test_a_host_that_is_cut_off_ends_both(jobs, hosts):
    launchers = on_two_hosts(jobs.script(ENDLESS), hosts, **SOON)
    jobs.said("pid", range(4))
    hosts.ip(1, "link set cable down")
    first, second = map(fails, launchers)
    for complaint in (first, jobs.log(0), jobs.log(1)):
        assert re.search(r"the job has failed: rank [23] \(process \d+ on .*\) .* 4 s", complaint)
    assert "the ranks [2, 3] are cut off" in second
    for rank in (2, 3):
        assert f"rank {rank} is cut off" in jobs.log(rank)
    leaves_no_process(jobs, 4)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_rank_that_is_lost_ends_the_others(jobs, number):
    job = jobs.script(ENDLESS).msrun(3, **SOON)
    os.kill(int(jobs.said("pid", range(3))[1]), number)
    for complaint in (fails(job), jobs.log(0), jobs.log(2)):
        assert re.search(r"the job has failed: rank 1\b", complaint)
    leaves_no_process(jobs, 3)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["terminated", "killed"])
def test_the_ranks_end_with_msrun(jobs, number):
    job = jobs.script(ENDLESS.replace('subprocess.Popen(["sleep", "600"]).pid', "os.getpid()")).msrun(
        2, **SOON
    )
    jobs.said("pid", range(2))
    job.send_signal(number)
    leaves_no_process(jobs, 2)
    assert job.wait() != 0


@pytest.mark.parametrize("lost", [0, 1])
def test_ranks_without_a_launcher_end_even_while_they_are_busy(jobs, lost):
    jobs.script("init(); say('pid', os.getpid()); time.sleep(600)")
    ranks = [jobs.python(RANK_ID=rank, RANK_SIZE=2, **SOON) for rank in range(2)]
    jobs.said("pid", range(2))
    ranks[lost].kill()
    assert re.search(rf"the job has failed: .*rank {lost}\b", fails(ranks[1 - lost]))


WRONG = {
    "other shapes": (
        "ops.AllReduce()(ops.ones(2 + get_rank()))",
        r"calls do not match: (?=.*Float32\[2\])(?=.*Float32\[3\])",
    ),
    "other collectives": (
        "(ops.AllGather if get_rank() else ops.AllReduce)()(ops.ones(2))",
        "calls do not match: (?=.*all_gather)(?=.*all_reduce)",
    ),
    "both receive": (
        "ops.Receive(0, 1 - get_rank(), [2], ascus.float32)()",
        r"calls do not match: rank . waits in .* for rank .; rank . waits",
    ),
    "one call too many": ("get_rank() or total()", "rank 1, which has finished"),
    "an exception": ("total() if get_rank() else 1 / 0", "rank 0 raised ZeroDivisionError"),
    "an exit": ("total() if get_rank() else os._exit(3)", r"rank 0\b"),
    "an exit with a large message unread": (
        (
            "(time.sleep(1), ops.Receive(0, 0, [1 << 24], ascus.float32)()) if get_rank() else "
            "(ops.Send(0, 1)(ops.ones(1 << 24)), os._exit(3))"
        ),
        r"rank 0\b",
    ),
    "a slow rank": ("time.sleep(600) if get_rank() else total()", "rank 1 did not answer within 5 s"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_program_is_an_error_and_no_hang(jobs, name):
    program, cause = WRONG[name]
    job = jobs.script(f"init()\n{program}").msrun(
        2, MS_RECEIVE_MSG_TIMEOUT=5 if "slow" in name else "", **SOON
    )
    assert re.search(f"the job has failed: .*{cause}", fails(job))


def test_a_rank_that_never_joins_is_named(jobs):
    jobs.script("init()")
    assert "rank 1, rank 2 did not join within 1 s" in fails(
        jobs.python(RANK_ID=0, RANK_SIZE=3, MS_TOPO_TIMEOUT=1)
    )
    assert "no scheduler answered at 127.0.0.1" in fails(
        jobs.python(RANK_ID=1, RANK_SIZE=3, MS_TOPO_TIMEOUT=1)
    )


TRAINING = """
import numpy as np
from ascus.parallel.auto_parallel import AutoParallel
from tests.distributed.networks import Transformer, built

how, saver, mishap = sys.argv[1:]
init()
if how == "data parallel":
    ascus.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True)
net = built(Transformer, dropout=0.1)
net.shard_by_hand(1, 2)
data = ascus.dataset.NumpySlicesDataset(Transformer.batch(0, 32), num_shards=2, shard_id=get_rank()).batch(4)

class Mishap(ascus.Callback):
    def on_train_step_begin(self, context):
        step = context.original_args().cur_step_num
        print("step", step)
        if (step, get_rank(), os.getenv("ASCUS_RESTART_COUNT", "0")) == (8, 1, "0") and mishap:
            os.kill(os.getpid(), getattr(signal, mishap))

savers = {
    "ModelCheckpoint": lambda: ascus.ModelCheckpoint("net", f"rank_{get_rank()}", ascus.CheckpointConfig(3)),
    "TrainFaultTolerance": lambda: ascus.train.TrainFaultTolerance("."),
    "OnRequestExit": lambda: ascus.train.OnRequestExit(),
}
model = ascus.Model(AutoParallel(net) if how == "sharded" else net, optimizer=net.optimizer())
model.train(3, data, [Mishap(), savers[saver]()])
ascus.save_checkpoint(model.train_network, f"{mishap or 'unbroken'}{get_rank()}")
"""


def steps(log):
    return list(map(int, re.findall(r"^step (\d+)", log, re.MULTILINE)))


@pytest.mark.parametrize(
    ("how", "saver", "resumed"),
    [
        ("data parallel", "ModelCheckpoint", 7),
        ("sharded", "ModelCheckpoint", 7),
        ("data parallel", "TrainFaultTolerance", 8),
        # The slices of the rank that was killed are lost with it.
        ("sharded", "TrainFaultTolerance", 1),
    ],
)
def test_a_restarted_job_reaches_the_same_weights(jobs, how, saver, resumed):
    jobs.script(TRAINING)
    succeeds(jobs.msrun(2, program=("job.py", how, "OnRequestExit", "")))
    succeeds(jobs.msrun(2, "--max_restarts=1", program=("job.py", how, saver, "SIGKILL")))
    assert steps(jobs.log(1)) == [*range(1, 9), *range(resumed, 13)]
    for rank in range(2):
        expected, found = (
            ascus.load_checkpoint(jobs.folder / f"{run}{rank}.ckpt") for run in ("unbroken", "SIGKILL")
        )
        assert found.keys() == expected.keys()
        for name, value in found.items():
            np.testing.assert_array_equal(value.asnumpy(), expected[name].asnumpy(), name)
    last_words = jobs.folder / "tft_saved_checkpoints-step_7/rank_0/ttp_rank_0-2_3.ckpt"
    assert last_words.exists() == (saver == "TrainFaultTolerance")


def test_restarts_run_out(jobs):
    complaint = fails(jobs.script("print('again'); sys.exit(4)").msrun(1, "--max_restarts=2"))
    assert "the job has failed: rank 0 exited with status 4" in complaint
    assert jobs.log(0) == "again\n" * 3


@pytest.mark.parametrize("how", ["data parallel", "sharded"])
def test_a_request_to_one_rank_stops_all_at_one_step(jobs, how):
    succeeds(jobs.script(TRAINING).msrun(2, program=("job.py", how, "OnRequestExit", "SIGTERM")))
    saved = [ascus.load_checkpoint(jobs.folder / f"rank_{rank}/Net_train.ckpt") for rank in range(2)]
    for rank in range(2):
        assert steps(jobs.log(rank))[-1] == saved[rank]["global_step"] == 8
        assert (jobs.folder / f"rank_{rank}/Net_train.mindir").exists()
    assert Tensor.equal(saved[0]["head.weight"], saved[1]["head.weight"]).all()
