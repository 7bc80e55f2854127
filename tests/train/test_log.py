"""The logger. It reads the environment once, so each test has a process of its own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from mindspore import get_level, log
for level in (log.debug, log.info, log.warning, log.error, log.critical): level("is %s", level.__name__)
print(get_level())
"""


def run(program=PROGRAM, **settings):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("GLOG")
    } | settings
    return subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False
    )


def levels(text):
    return [line.rpartition("[<string>:3] is ")[2] for line in text.splitlines()]


def test_warnings_and_worse_are_shown_with_the_line_that_logged_them():
    result = run()
    assert (result.stdout, levels(result.stderr)) == ("2\n", ["warning", "error", "critical"])
    assert result.stderr.startswith("[WARNING] ")


def test_a_part_has_a_level_of_its_own():
    program = f"""
import os, ascus
for part in ("dataset", "train", "profiler"):
    exec(compile({PROGRAM!r}, os.path.join(ascus.__path__[0], part, "any.py"), "exec"))
"""
    lines = run(program, MS_SUBMODULE_LOG_v="{MD:1, ME:4, GE:0}").stderr.splitlines()
    assert [
        sum(f"/{part}/any.py" in line for line in lines) for part in ("dataset", "train", "profiler")
    ] == [4, 1, 3]


def test_the_log_can_go_to_a_file(tmp_path):
    result = run(
        GLOG_v="1", GLOG_logtostderr="0", GLOG_log_dir=str(tmp_path / "logs"), GLOG_stderrthreshold="4"
    )
    assert (result.stdout, levels(result.stderr)) == ("1\n", ["critical"])
    assert levels((tmp_path / "logs/mindspore.log").read_text()) == ["info", "warning", "error", "critical"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"GLOG_v": "loud"}, "GLOG_v must be"),
        ({"GLOG_logtostderr": "0"}, "GLOG_log_dir"),
        ({"MS_SUBMODULE_LOG_v": "MD=1"}, "must be like"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    assert cause in run(**settings).stderr.splitlines()[-1]
