import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks/data.py"


def test_the_data_benchmark_runs_both_pipelines():
    sizes = ["--photographs", "10", "--digits", "100", "--rounds", "1"]
    done = subprocess.run(
        [sys.executable, SCRIPT, *sizes, "--peers"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.split() for line in done.stdout.splitlines()[1:]]
    assert [row[:2] for row in rows] == [["imagenet", "ascus"], ["mnist", "ascus"]]
