#!/usr/bin/env python3
"""The examples' GPT-2 and BERT against those of `transformers` on PyTorch, with the published weights.

The two take turns, each in a new process, and a figure is the median over all runs after each one's first.
"""

import importlib
import os
import subprocess
import sys
import time
from statistics import median

import numpy as np

from worker import PEERS

ROUNDS, RUNS = 3, 3
NEW_TOKENS, BATCH_SIZE = 64, 16
#: What each counts, and how many of them a run makes.
TASKS = {
    "GPT-2": ("tokens", NEW_TOKENS),
    "BERT, 32 tokens": ("sentences", BATCH_SIZE),
    "BERT, 128 tokens": ("sentences", BATCH_SIZE),
}


def measure(module: str, task: str) -> None:
    """Prints the seconds of each run."""
    side, random = importlib.import_module(module), np.random.default_rng(0)
    if task == "GPT-2":
        run = side.generating("openai-community/gpt2", random.integers(1000, 9000, 8).tolist(), NEW_TOKENS)
    else:
        tokens = random.integers(1000, 9000, (BATCH_SIZE, int(task.split()[1])), np.int32)
        run = side.fine_tuning("google-bert/bert-base-uncased", tokens, tokens[:, 0] % 2)
    run()
    for _ in range(RUNS):
        start = time.perf_counter()
        run()
        print(time.perf_counter() - start)


def main() -> None:
    pythons = {"in_examples": sys.executable, "in_transformers": str(PEERS / "torch/bin/python")}
    if not os.path.exists(pythons["in_transformers"]):
        sys.exit("First run `benchmarks/peers torch`.")
    for task, (unit, count) in TASKS.items():
        seconds: dict[str, list[float]] = {module: [] for module in pythons}
        for module, python in [*pythons.items()] * ROUNDS:
            result = subprocess.run(
                [python, __file__, module, task], capture_output=True, text=True, check=False
            )
            if result.returncode:
                sys.exit(result.stderr)
            seconds[module] += map(float, result.stdout.split())
        ours, theirs = (count / median(each) for each in seconds.values())
        print(
            f"{task}: {ours:.1f} {unit} a second, and PyTorch {theirs:.1f}; lead {ours / theirs:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*sys.argv[1:])
    else:
        main()
