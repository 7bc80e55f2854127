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


def run(**settings):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("GLOG")
    } | settings
    return subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=False
    )


def levels(text):
    return [line.rpartition("[<string>:3] is ")[2] for line in text.splitlines()]


def test_warnings_and_worse_are_shown_with_the_line_that_logged_them():
    result = run()
    assert (result.stdout, levels(result.stderr)) == ("2\n", ["warning", "error", "critical"])
    assert result.stderr.startswith("[WARNING] ")


def test_the_log_can_go_to_a_file(tmp_path):
    result = run(
        GLOG_v="1", GLOG_logtostderr="0", GLOG_log_dir=str(tmp_path / "logs"), GLOG_stderrthreshold="4"
    )
    assert (result.stdout, levels(result.stderr)) == ("1\n", ["critical"])
    assert levels((tmp_path / "logs/mindspore.log").read_text()) == ["info", "warning", "error", "critical"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"GLOG_v": "loud"}, "GLOG_v must be"), ({"GLOG_logtostderr": "0"}, "GLOG_log_dir")],
)
def test_a_bad_setting_is_named(settings, cause):
    assert cause in run(**settings).stderr.splitlines()[-1]
