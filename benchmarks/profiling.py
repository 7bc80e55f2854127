#!/usr/bin/env python3
"""What the profiler costs a step, and how much of the step its kernels account for.

Bursts with and without it take turns, and a figure is the median over the rounds.
"""

import argparse
import time
from collections.abc import Callable
from statistics import median

import in_mindspore
import workloads
from ascus import profiler

ROUNDS, STEPS = 60, 20


def burst(step: Callable[[], float], after: Callable[[], None]) -> float:
    times = []
    for _ in range(STEPS):
        start = time.perf_counter()
        step()
        after()
        times.append(time.perf_counter() - start)
    return median(times)


def measure(workload: str, is_compiled: bool) -> None:
    step = in_mindspore.build(workload, workloads.SIZES[workload], is_compiled)
    burst(step, lambda: None)
    plain, slowdowns, shares = [], [], []
    for _ in range(ROUNDS):
        plain.append(burst(step, lambda: None))
        with profiler.profile(on_trace_ready=lambda _: None) as profile:
            slowdowns.append(burst(step, profile.step) / plain[-1] - 1)
        shares += [1 - row[-1] / row[1] for row in profile._last().breakdown().rows]
    print(
        f"{workload}, {'compiled' if is_compiled else 'eager'}: {1e3 * median(plain):.2f} ms a step, "
        f"{median(slowdowns):+.1%} when profiled; kernels are {median(shares):.1%} of the step"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["lenet"])
    for workload in parser.parse_args().workloads:
        for is_compiled in (True, False):
            measure(workload, is_compiled)


if __name__ == "__main__":
    main()
