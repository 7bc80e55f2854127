"""The ways to start a job."""

import json
import os
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest

from ascus import _job
from ascus._launcher import main
from ascus.communication import _launch
from tests.distributed.jobs import fails, is_running, succeeds, until
from tests.distributed.pool import ROOT

SUMS = """
init()
say("sum", [total(), get_group_size(), get_local_rank(), get_local_rank_size()])
"""


def sums(jobs, size):
    return list(map(json.loads, jobs.said("sum", range(size))))


def test_msrun_sets_variables_passes_arguments_and_keeps_logs(jobs):
    jobs.script("""
        init("hccl")
        names = "MS_ROLE MS_WORKER_NUM MS_SCHED_HOST MS_SCHED_PORT"
        names += " MS_NODE_ID MS_TOPO_TIMEOUT RANK_ID RANK_SIZE"
        print(total(), ascus.get_context("device_target"), *sys.argv[1:], *map(os.getenv, names.split()))
    """)
    flags = "--local_worker_num=2", "--cluster_time_out=300", "--tail_worker_log=1"
    shown = succeeds(jobs.msrun(2, *flags, program=("job.py", "--join", "x")))
    for rank in range(2):
        assert jobs.log(rank) == f"3 CPU --join x MS_WORKER 2 127.0.0.1 {jobs.port} {rank} 300 {rank} 2\n"
    assert shown == jobs.log(1)
    assert "the job is done" in (jobs.folder / "logs/scheduler.log").read_text()


def test_without_join_it_returns_at_once(jobs):
    jobs.script("wait_for('go')" + SUMS)
    shown = succeeds(jobs.msrun(2, "--join=False", "--worker_log_name=on_{ip}"))
    jobs.tell("go")
    assert sums(jobs, 2) == [[3, 2, 0, 2], [3, 2, 1, 2]]
    until(lambda: not is_running(re.search(r"process (\d+)", shown)[1]))
    assert (jobs.folder / "logs/on_127.0.0.1_1.log").exists()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_bind_core(jobs):
    jobs.script("say('cores', sorted(os.sched_getaffinity(0)))")
    succeeds(jobs.msrun(2, "--bind_core=True"))
    first, second = map(json.loads, jobs.said("cores", range(2)))
    assert len(first) == len(second) > 0
    assert not set(first) & set(second)
    succeeds(jobs.msrun(2, "--bind_core", json.dumps({"device0": [f"{second[0]}-{second[0]}"]})))
    assert jobs.said("cores", [0]) == [str(second[:1])]


def test_one_rank_of_a_simulated_job(jobs):
    jobs.script("init(); say('shape', ops.AllGather()(ops.ones(2)).shape)")
    succeeds(jobs.msrun(64, "--sim_level=1", "--sim_rank_id=9"))
    assert jobs.said("shape", [9]) == ["(128,)"]
    assert len(list(jobs.folder.glob("shape*"))) == 1


def write_table(folder, *hosts):
    servers = [
        {"server_id": "127.0.0.1", "device": [{"device_id": str(r + 4), "rank_id": str(r)} for r in ranks]}
        for ranks in hosts
    ]
    (folder / "table.json").write_text(json.dumps({"server_list": servers}))


def test_a_rank_table_gives_ranks_and_devices(jobs):
    write_table(jobs.folder, [2], [0, 1])
    jobs.script(SUMS + "say('device', os.environ['DEVICE_ID'])")
    flags = ["--rank_table_file=table.json"]
    for process in [jobs.msrun(3, *flags, f"--node_rank={n}", f"--local_worker_num={n + 1}") for n in (0, 1)]:
        succeeds(process)
    assert sums(jobs, 3) == [[6, 3, 0, 2], [6, 3, 1, 2], [6, 3, 0, 1]]
    assert jobs.said("device", range(3)) == ["4", "5", "6"]


@pytest.mark.parametrize(
    ("rank_name", "variables"),
    [
        ("RANK_ID", {"RANK_TABLE_FILE": "table.json"}),
        ("OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE": 2, "OMPI_COMM_WORLD_LOCAL_SIZE": 2}),
        ("PMI_RANK", {"PMI_SIZE": 2}),
        ("SLURM_PROCID", {"SLURM_STEP_NUM_TASKS": 2, "SLURM_JOB_ID": 71}),
    ],
)
def test_the_variables_of_other_launchers(jobs, rank_name, variables):
    write_table(jobs.folder, [0, 1])
    for process in [
        jobs.script(SUMS).python(**variables, **{rank_name: 1}),
        jobs.python(**variables, **{rank_name: 0}),
    ]:
        succeeds(process)
    assert sums(jobs, 2) == [[3, 2, 0, 2], [3, 2, 1, 2]]


@pytest.mark.skipif(not shutil.which("mpirun.openmpi"), reason="needs the package openmpi-bin")
def test_mpirun(jobs):
    flags = "--allow-run-as-root", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo"
    succeeds(
        jobs.script(SUMS).start(
            "mpirun.openmpi", *flags, "-n", 3, sys.executable, "job.py", MS_SCHED_PORT=jobs.port
        )
    )
    assert sums(jobs, 3) == [[6, 3, rank, 3] for rank in range(3)]


def test_variables_set_by_hand_with_a_scheduler(jobs):
    jobs.script(SUMS)
    for process in [
        jobs.python(MS_ROLE=role, MS_WORKER_NUM=2) for role in ("MS_WORKER", "MS_SCHED", "MS_WORKER")
    ]:
        succeeds(process)
    assert sums(jobs, 2) == [[3, 2, 0, 2], [3, 2, 1, 2]]


def test_slurm_names_the_first_host():
    variables = {
        "SLURM_PROCID": "5",
        "SLURM_STEP_NUM_TASKS": "8",
        "SLURM_STEP_NUM_NODES": "4",
        "SLURM_JOB_ID": "12345",
    }
    launch = _launch.described(variables | {"SLURM_STEP_NODELIST": "gpu[03-05,09],cpu1"})
    assert (launch.rank, launch.worker_count, launch.host, launch.port) == (5, 8, "gpu03", 22345)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"RANK_SIZE": "2", "RANK_ID": "2"}, "rank 2, in a job of only 2"),
        ({"RANK_SIZE": "two"}, "RANK_SIZE must be a whole number"),
        ({"RANK_SIZE": "2"}, "RANK_ID .* is not set"),
        ({"MS_ROLE": "MS_BOSS"}, "MS_ROLE must be one of"),
        ({"RANK_TABLE_FILE": "absent.json"}, "absent.json"),
        ({"PMI_RANK": "0", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "2"}, "needs MS_SCHED_HOST"),
    ],
)
def test_wrong_variables_are_named(variables, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        _launch.described(variables)


def test_a_rank_table_lists_each_rank_once(tmp_path):
    write_table(tmp_path, [0, 1], [1])
    with pytest.raises(ValueError, match=r"each rank once, from 0 up, but lists \[0, 1, 1\]"):
        _launch.rank_table(str(tmp_path / "table.json"))


@pytest.mark.parametrize(
    "flag", ["--join=maybe", "--worker_num=0", "--local_worker_num=9", "--bind_core=[1]"]
)
def test_wrong_flags_are_named(flag, capsys):
    with pytest.raises(SystemExit):
        main([flag, "job.py"])
    assert flag.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("join", ["True", "False"])
def test_a_missing_script_or_a_busy_port_is_named(jobs, join):
    assert "'job.py' is neither a Python file nor a program" in fails(jobs.msrun(2, f"--join={join}"))
    with socket.create_server(("127.0.0.1", jobs.port)):
        assert f"127.0.0.1:{jobs.port}" in fails(jobs.script("").msrun(2, f"--join={join}"))


def listening_addresses(pids):
    sockets = {
        os.readlink(entry) for pid in pids for entry in Path(f"/proc/{pid}/fd").iterdir() if entry.exists()
    }
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        if (path := Path("/proc/net", name)).exists()
        for line in path.read_text().splitlines()[1:]
    ]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def test_it_listens_on_loopback_and_strangers_change_nothing(jobs):
    jobs.script("say('pid', os.getpid()); wait_for('join'); init(); say('joined'); wait_for('go')" + SUMS)
    job = jobs.msrun(2)
    pids = [job.pid, *jobs.said("pid", range(2))]
    for stage, sign in (("pid", "join"), ("joined", "go")):
        jobs.said(stage, range(2))
        assert listening_addresses(pids) == {"0100007F"}
        silent = [socket.create_connection(("127.0.0.1", jobs.port)) for _ in range(300)]
        for noise in (b"GET / HTTP/1.1\r\n\r\n", b"\xff" * 64, bytes(64), b"\x01"):
            with socket.create_connection(("127.0.0.1", jobs.port)) as stranger:
                stranger.sendall(noise)
        with pytest.raises(RuntimeError, match="is not this job's scheduler"):
            _job.StoreClient(_job.StoreAddress("127.0.0.1", jobs.port, "2 0 "), 5, 5)
        jobs.tell(sign)
        for each in silent:
            each.close()
    succeeds(job)
    assert sums(jobs, 2) == [[3, 2, 0, 2], [3, 2, 1, 2]]


@pytest.mark.parametrize(
    "arguments",
    [
        "init_method=f'tcp://127.0.0.1:{port}'",
        "store=dist.TCPStore('127.0.0.1', port, 2, rank == 0)",
    ],
    ids=["address", "store"],
)
def test_init_process_group_needs_no_launcher(jobs, arguments):
    jobs.script(f"""
        from ascus.mint import distributed as dist
        rank, port = int(os.environ["NUMBER"]), int(os.environ["MS_SCHED_PORT"])
        where = dict({arguments})
        for _ in range(2):
            dist.init_process_group(**where, rank=rank, world_size=2)
            say("sum", total())
            dist.destroy_process_group()
        assert not dist.is_initialized()
    """)
    for process in [jobs.python(NUMBER=rank) for rank in range(2)]:
        succeeds(process)
    assert jobs.said("sum", range(2)) == ["3", "3"]


@pytest.mark.parametrize(("page", "printed"), [("distributed", "2.0 3.0\n"), ("sharding", "256\n")])
def test_the_manuals_programs(jobs, page, printed):
    program = re.search(r"(?s)```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())[1]
    (jobs.folder / "job.py").write_text(program)
    assert succeeds(jobs.msrun(2)) == printed * 2


@pytest.mark.parametrize("device", ["1.5", "true", "-1", '"1_0"'])
def test_a_rank_table_has_whole_numbers(tmp_path, device):
    devices = f'[{{"rank_id": 0, "device_id": {device}}}]'
    (path := tmp_path / "table.json").write_text(
        f'{{"server_list": [{{"server_id": "a", "device": {devices}}}]}}'
    )
    with pytest.raises(ValueError, match="whole numbers device_id and rank_id"):
        _launch.rank_table(str(path))


SIGNALLED_WHILE_STARTING = """
import signal, sys
from ascus._launcher import main, supervisor

def start(*args, start=supervisor.Worker, **kwargs):
    signal.raise_signal(signal.SIGTERM)
    return start(*args, **kwargs)

supervisor.Worker = start
sys.exit(main())
"""


def test_a_signal_that_comes_before_the_ranks_still_ends_the_job(jobs):
    flags = "--worker_num=2", f"--master_port={jobs.port}", "--join=True", "--log_dir=logs"
    launcher = jobs.script("time.sleep(600)").start(
        sys.executable, "-c", SIGNALLED_WHILE_STARTING, *flags, "job.py"
    )
    assert "told to stop while its ranks were starting" in fails(launcher)
    assert not (jobs.folder / "logs/worker_1.log").exists()


LARGE_PARCELS = """
import numpy as np
os.environ["ASCUS_DIRECT_COPIES"] = "0" if os.environ["MS_NODE_ID"] in sys.argv else "1"
init()
rank = get_rank()
for count in (16_383, 16_384, 3_000_001):
    ramp = np.arange(count, dtype=np.int32)
    assert (ops.AllReduce()(Tensor(ramp * (rank + 1))).asnumpy() == 6 * ramp).all()
    # Several are under way at once, in both directions.
    for step in range(3):
        for peer in {0, 1, 2} - {rank}:
            ops.Send(0, peer)(Tensor(ramp + 10 * rank + step))
    for step in range(3):
        for peer in {0, 1, 2} - {rank}:
            assert (ops.Receive(0, peer, [count], ascus.int32)().asnumpy() == ramp + 10 * peer + step).all()
say("done", os.environ["ASCUS_DIRECT_COPIES"])
"""


@pytest.mark.parametrize("unwilling", [(), (1,)], ids=["read from memory", "sent over TCP"])
def test_large_parcels_arrive(jobs, unwilling):
    succeeds(jobs.script(LARGE_PARCELS).msrun(3, program=("job.py", *unwilling)))
    assert jobs.said("done", range(3)) == ["1", "0" if unwilling else "1", "1"]
