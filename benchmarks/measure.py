"""One workload in one framework.

Prints its start-up figures, then times a burst of steps for each line on standard input.
"""

import importlib
import json
import resource
import statistics
import sys
import time

import workloads
from worker import replier

BURST_SECONDS = 0.25
BURST_STEPS = 25  # far more would memorise the batch, and denormal gradients time the CPU, not the framework


def main() -> None:
    api, mode, workload, size, device = sys.argv[1:]
    reply = replier()

    start = time.perf_counter()
    module = importlib.import_module(f"in_{api}")
    import_s = time.perf_counter() - start
    if device == "GPU":
        module.use_gpu(replays=mode == "replayed")
    step = module.build(workload, workloads.SIZES[workload] | json.loads(size), mode != "eager")
    start = time.perf_counter()
    results = [step()]
    first_s = time.perf_counter() - start
    results += [step(), step()]
    reply(import_s=import_s, first_s=first_s, results=results)

    for _ in sys.stdin:
        times: list[float] = []
        while sum(times) < BURST_SECONDS and len(times) < BURST_STEPS:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        reply(step_ms=1e3 * statistics.median(times), peak_mb=peak_mb)


if __name__ == "__main__":
    main()
