"""One workload in one framework.

Prints its start-up figures, then times a burst of steps for each line on standard input.
"""

import importlib
import json
import os
import resource
import statistics
import sys
import time

import workloads

BURST_SECONDS = 0.25
BURST_STEPS = 25  # far more would memorise the batch, and denormal gradients time the CPU, not the framework


def main() -> None:
    api, mode, workload, size = sys.argv[1:]
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # frameworks log to standard output

    start = time.perf_counter()
    module = importlib.import_module(f"in_{api}")
    import_s = time.perf_counter() - start
    step = module.build(workload, workloads.SIZES[workload] | json.loads(size), mode == "compiled")
    start = time.perf_counter()
    results = [step()]
    first_s = time.perf_counter() - start
    results += [step(), step()]
    print(json.dumps({"import_s": import_s, "first_s": first_s, "results": results}), file=replies)

    for _ in sys.stdin:
        times: list[float] = []
        while sum(times) < BURST_SECONDS and len(times) < BURST_STEPS:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(json.dumps({"step_ms": 1e3 * statistics.median(times), "peak_mb": peak_mb}), file=replies)


if __name__ == "__main__":
    main()
