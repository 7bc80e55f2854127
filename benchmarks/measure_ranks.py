"""One workload on one or two ranks of one thread each.

The first starts the second, and times steps as measure.py does.
"""

import importlib
import os
import socket
import statistics
import subprocess
import sys
import time
from typing import IO

from worker import replier

BURST_STEPS = 3


def start_second_rank() -> IO[bytes] | None:
    """Returns its standard input."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=port, GLOO_SOCKET_IFNAME="lo")
    # The ranks are suspended between their turns, and must not take that for a failure.
    os.environ.update(WORLD_SIZE="2", RANK_SIZE="2", RANK="0", RANK_ID="0", MS_NODE_TIMEOUT="3600")
    second = os.environ | {"RANK": "1", "RANK_ID": "1"}
    return subprocess.Popen(
        [sys.executable, "-B", *sys.argv], env=second, stdin=subprocess.PIPE, stdout=2
    ).stdin


def main() -> None:
    api, mode, workload, count = sys.argv[1:]
    os.environ["OMP_NUM_THREADS"] = "1"
    second = start_second_rank() if count == "2" and "RANK" not in os.environ else None
    reply, module = replier(), importlib.import_module(f"in_{api}")
    size = dict(module.w.SIZES[workload])
    if count == "2":
        module.join_job()
    else:
        size["batch"] *= 2
    step = module.build(workload, size, mode == "compiled", is_shared=count == "2")
    reply(results=[step() for _ in range(3)])

    for _ in sys.stdin:
        if second is not None:
            os.write(second.fileno(), b"\n")
        times = []
        for _ in range(BURST_STEPS):
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        reply(step_ms=1e3 * statistics.median(times))


if __name__ == "__main__":
    main()
