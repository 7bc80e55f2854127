"""The profiler, and its files."""

import csv
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import ascus
from ascus import _core, nn, ops, profiler
from ascus.profiler import ExportType, ProfilerLevel, _ExperimentalConfig, mstx, profile, schedule
from tests.observing.nets import Net, batch, dataset, line_with, model, named, training_step

CELL = "TrainOneStepCell/network-WithLossCell/_backbone-Net"
#: Of a batch of four: each layer forward and to its weight, and all but the first to its input.
CONV, DENSE = 2 * 4 * 4 * 36 * 9, 2 * 4 * (144 * 8 + 8 * 3)
FLOPS = 2 * CONV + 3 * DENSE


def outputs(folder="."):
    return sorted(Path(folder).rglob("ASCEND_PROFILER_OUTPUT"))


def table(name, output=None):
    with open((output or outputs()[0]) / f"{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def trace():
    return json.loads((outputs()[0] / "trace_view.json").read_text())["traceEvents"]


def profiled(steps=3, step=None, **options):
    step = step or training_step()
    with profile(**options) as prof:
        for _ in range(steps):
            step(*batch())
            prof.step()
    return prof


def test_kernels_have_their_cell_line_and_flops(mode):
    prof = profiled(schedule=schedule(wait=0, warmup=1, active=2))
    kernels = [row for row in table("kernel_details") if row["Step"] == "2"]
    assert sum(float(row["Flops"]) for row in kernels) == FLOPS
    of_conv = [row for row in kernels if row["Cell"] == f"{CELL}/conv-Conv2d" and float(row["Flops"])]
    assert [(row["Kind"], row["Line"]) for row in of_conv] == [
        (kind, line_with(Net.construct, "conv")) for kind in ("forward", "backward")
    ]
    assert of_conv[0]["Inputs"].startswith("Float32[4, 1, 6, 6]; Float32[4, 1, 3, 3]")
    assert {row["Kind"] for row in kernels} == {"forward", "backward", "update"}

    total = sum(float(row["Duration(us)"]) for row in table("kernel_details"))
    for by in ("op", "cell", "line"):
        assert sum(float(row["Total(us)"]) for row in table(f"{by}_statistic")) == pytest.approx(total)
    assert f"{CELL}/layers-CellList/0-Dense" in prof.table("cell")
    for number, step in enumerate(table("step_trace_time"), 1):
        first, whole, *parts = map(float, step.values())
        assert (first, whole) == (number, pytest.approx(sum(parts)))
        assert min(parts) >= 0
    assert not _core.is_on(_core.Observer.profiler)


def test_the_trace_has_steps_kernels_and_memory(mode):
    with profile():
        kept = [ops.ones(1 << 20) + 1 for _ in range(3)]
    events = trace()
    assert [event["name"] for event in events if event.get("cat") == "step"] == ["ProfilerStep#0"]
    sizes = [event["args"]["bytes"] for event in events if event["ph"] == "C"]
    assert max(sizes) - sizes[0] >= 2 * kept[0].nbytes
    assert all(
        event["dur"] >= 0 and {"ts", "pid", "tid", "name"} <= event.keys()
        for event in events
        if event["ph"] == "X"
    )


def test_a_loop_is_not_counted_twice():
    @ascus.jit(fullgraph=True)
    def power(x):
        while x.sum() < 1e6:
            x = x @ x
        return x

    with profile():
        power(ops.ones((4, 4)))
    (loop,) = [event for event in trace() if event["name"] == "while"]
    rows = table("kernel_details")
    assert sum(float(row["Flops"]) for row in rows) == 4 * 2 * 4**3
    assert float(next(row for row in rows if row["Name"] == "while")["Duration(us)"]) < loop["dur"]


def test_the_schedule_gives_cycles():
    plan = schedule(skip_first=1, wait=1, warmup=1, active=2, repeat=2)
    assert [plan(step).value for step in range(11)] == [0, 0, 1, 2, 3, 0, 1, 2, 3, 0, 0]
    profiled(11, schedule=plan, on_trace_ready=profiler.tensorboard_trace_handler("here", "../me"))
    assert [[row["Step"] for row in table("step_trace_time", each)] for each in outputs("here")] == [
        ["3", "4"],
        ["7", "8"],
    ]
    with pytest.raises(ValueError, match="active"):
        schedule(wait=0, active=0)


def test_analysis_can_wait_and_take_some_steps():
    config = _ExperimentalConfig(export_type=[ExportType.Db])
    handler = profiler.tensorboard_trace_handler("raw", analyse_flag=False)
    profiled(on_trace_ready=handler, experimental_config=config)
    assert not list(Path().rglob("*.csv"))
    with closing(sqlite3.connect(next(Path().rglob("*.db")))) as database:
        assert database.execute("SELECT sum(Flops) FROM kernel_details").fetchone() == (3 * FLOPS,)
    profiler.profiler.analyse("raw", step_list=[1])
    assert {row["Step"] for row in table("kernel_details")} == {"1"}
    with pytest.raises(ValueError, match="no profile under"):
        ascus.Profiler.offline_analyse("absent")


def test_the_older_form_follows_model_and_its_data(mode):
    old = ascus.Profiler(output_path="old", data_process=True, profile_communication=True)
    old.add_metadata("a", "b")
    old.add_metadata_json("c", "[1]")
    model().train(1, dataset().map(lambda x: x, "column_0"))
    old.analyse()
    steps = table("step_trace_time", outputs("old")[0])
    assert len(steps) == 6
    assert all(float(step["Data(us)"]) > 0 for step in steps)
    assert [float(step["Compiling(us)"]) > 0 for step in steps] == [True] + [False] * 5
    assert [row["Rows"] for row in table("dataset")] == ["24", "6", "6"]
    assert json.loads(next(Path().rglob("profiler_metadata.json")).read_text()) == {"a": "b", "c": [1]}
    assert sum(row["Count"] for row in json.loads(old.op_analyse("Conv2D"))["Conv2D"]) >= 12
    with pytest.raises(TypeError, match="colour"):
        ascus.Profiler(colour=1)


def test_marks_are_kept_by_domain_and_at_each_call(mode):
    @ascus.jit
    def marked(x):
        number = mstx.range_start("range")
        mstx.mark("hidden", domain="other")
        mstx.range_end(number)
        return x + 1

    marked(ops.ones(1))
    config = _ExperimentalConfig(ProfilerLevel.LevelNone, mstx=True, mstx_domain_exclude=["other"])
    with profile(experimental_config=config):
        mstx.mark("point")
        marked(marked(ops.ones(1)))
    assert [event["name"] for event in trace() if event["ph"] == "X"] == [
        "ProfilerStep#0",
        "point",
        "range",
        "range",
    ]


def test_a_file_asks_for_steps_while_training_runs(capsys):
    monitor = profiler.DynamicProfilerMonitor("config", "found", poll_interval=0)
    texts = {1: "{", 2: '{"start_step": 4, "stop_step": 5, "analyse": true}'}

    def edit(context):
        if text := texts.get(context.original_args().cur_step_num):
            Path("config/profiler_config.json").write_text(text)

    model().train(1, dataset(), [ascus.LambdaCallback(on_train_step_end=edit), monitor])
    assert "is not JSON" in capsys.readouterr().err
    (output,) = outputs("found/rank0_start4_stop5")
    assert [row["Step"] for row in table("step_trace_time", output)] == ["4", "5"]


def test_a_variable_asks_for_a_profile(run):
    run(
        "model().train(1, dataset())",
        MS_PROFILER_OPTIONS='{"start": true, "output_path": "env", "profiler_level": "Level1"}',
    )
    assert len(table("step_trace_time", outputs("env")[0])) == 6
    assert "MS_PROFILER_OPTIONS is not JSON" in run("", True, MS_PROFILER_OPTIONS="{").stderr


def test_flops_utilization(mode, capsys):
    net = Net()
    net.layers[0].recompute()
    model(net).train(1, dataset(), ascus.train.FlopsUtilizationCollector(3, computility=1e6))
    counts, *times = capsys.readouterr().out.splitlines()
    assert f"Full model flops is {FLOPS}," in counts
    assert FLOPS <= int(re.search(r"Full hardware flops is (\d+)", counts)[1]) <= FLOPS + 2 * 4 * 144 * 8
    assert len(times) == 2
    milliseconds, used = map(float, re.search(r"time: ([\d.]+) ms, mfu:([\d.]+)%", times[1]).groups())
    assert used == pytest.approx(100 * FLOPS / (milliseconds / 1e3) / 1e6, rel=0.02)


HOSTILE = ["<script>document.title = 'taken'</script>", "<img src=x onerror=\"document.title='taken'\">"]


def profile_with_names(*names):
    with profile():
        for name in names:
            named(nn.SequentialCell(nn.Dense(4, 4), nn.Tanh()), name)(ops.ones((2, 4)))


def test_a_name_is_no_formula():
    profile_with_names("=1+1", "@SUM(A1)", " -2", 'a,"b"')
    cells = {row["Cell"].partition("/")[0] for row in table("cell_statistic")}
    assert cells - {"(no Cell)"} == {"'=1+1", "'@SUM(A1)", "' -2", 'a,"b"'}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs the package chromium")
def test_the_report_in_a_browser(tmp_path):
    profile_with_names(*HOSTILE)
    # The probe replaces the policy, so that only the escaping stands between a name and its script.
    page = re.sub(
        r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", (outputs()[0] / "report.html").read_text()
    )
    probe = """<script>addEventListener("load", () => { document.body.textContent = JSON.stringify({
        title: document.title, scripts: document.scripts.length, images: document.images.length,
        cells: [...document.querySelectorAll("td:first-child")].map(cell => cell.innerText),
        widths: ["#steps rect", "#memory path", "#graph rect"]
            .map(s => document.querySelector(s).getBBox().width),
        edges: document.querySelectorAll("#graph path").length,
    }).replaceAll("<", "\\\\u003c").replaceAll(">", "\\\\u003e") })</script>"""
    Path("probed.html").write_text(page + probe)
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run --dump-dom"
    command = [
        "chromium",
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path}/browser",
        f"file://{tmp_path}/probed.html",
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(re.search(r"<body>(.*)</body>", shown)[1])
    assert (seen["title"], seen["scripts"], seen["images"]) == ("Ascus profile", 1, 0)
    assert {f"{name}/0-Dense" for name in HOSTILE} <= set(seen["cells"])
    assert min(seen["widths"]) > 0
    assert seen["edges"] >= 2


def test_a_quoted_false_in_the_file_is_not_taken_for_true(capsys):
    monitor = profiler.DynamicProfilerMonitor("config", "found", poll_interval=0)
    Path("config/profiler_config.json").write_text('{"start_step": 1, "stop_step": 2, "analyse": "false"}')
    monitor.step()
    assert "analyse must be one of True, False, but got 'false'" in capsys.readouterr().err
