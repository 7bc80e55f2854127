#!/usr/bin/env python3
"""Two data-parallel ranks of one thread each, beside one rank with both batches, and PyTorch's DDP on Gloo.

The jobs take turns as in compare.py. With `--plans`, it counts the bytes of searched and hand-written
strategies instead.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from statistics import median

from worker import PEERS, Worker

HERE = Path(__file__).resolve().parent
RUNNERS = {  # name: (API, mode, ranks)
    "one": ("mindspore", "compiled", 1),
    "two": ("mindspore", "compiled", 2),
    "one eager": ("mindspore", "eager", 1),
    "two eager": ("mindspore", "eager", 2),
    "DDP": ("torch", "eager", 2),
}
PAIRS = [("two", "one"), ("two", "DDP"), ("two eager", "one eager"), ("two eager", "DDP")]
#: Devices, batch, length, and the transformer's sizes.
PLANS = [
    (8, 8, 128, {"width": 1024, "heads": 16, "words": 4096}),
    (64, 32, 512, {"width": 2048, "heads": 32, "words": 32768}),
    (1024, 512, 2048, {"width": 8192, "heads": 64, "words": 51200, "layers": 48}),
]


def time_steps(workload: str, rounds: int) -> None:
    with ExitStack() as cleanup:
        workers, results = {}, {}
        for name, (api, mode, ranks) in RUNNERS.items():
            python = PEERS / "torch/bin/python" if api == "torch" else Path(sys.executable)
            workers[name] = Worker(
                python, [HERE / "measure_ranks.py", api, mode, workload, str(ranks)], cleanup
            )
            results[name] = (reply := workers[name].reply()).get("results") or sys.exit(f"{name}: {reply}")
        for name in ("two", "two eager"):
            if not all(
                math.isclose(a, b, rel_tol=5e-3) for a, b in zip(results[name], results["DDP"], strict=True)
            ):
                sys.exit(f"{name}: the losses {results[name]} differ from PyTorch's {results['DDP']}")
        bursts = [{name: worker.ask()["step_ms"] for name, worker in workers.items()} for _ in range(rounds)]
    print(f"{workload}, ms a step:", ", ".join(f"{n} {median(b[n] for b in bursts):.1f}" for n in RUNNERS))
    for ours, other in PAIRS:
        print(
            f"  {ours} is {median(b[other] / b[ours] for b in bursts):.2f} times as fast as {other}",
            flush=True,
        )


def planned(devices: int, ways: int, batch: int, length: int, sizes: dict[str, int]) -> int:
    """The bytes that a rank receives in a step, if `ways` ranks share each layer.

    With 0, the search decides.
    """
    sys.path.append(str(HERE.parent))
    ascus, training_plan = (
        import_module("ascus"),
        import_module("tests.distributed.test_planner").training_plan,
    )

    os.environ.update(MS_SIMULATION_LEVEL="1", RANK_ID="0", RANK_SIZE=str(devices))
    ascus.communication.release()
    ascus.communication.init()
    return int(
        training_plan(
            "semi_auto" if ways else "recursive_programming", ways, (batch, length), **sizes
        ).bytes_moved
    )


def count_bytes(devices: int, batch: int, length: int, sizes: dict[str, int]) -> None:
    ways = [ways for ways in (1, 2, 4, 8, 16) if ways <= devices and batch % (devices // ways) == 0]
    by_hand = min(planned(devices, each, batch, length, sizes) for each in ways)
    start = time.perf_counter()
    searched = planned(devices, 0, batch, length, sizes)
    print(
        f"{devices} devices, {sizes}: the best of Megatron's moves {by_hand:,} "
        "bytes a rank, the searched one "
        f"{searched:,}, built and planned in {time.perf_counter() - start:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["resnet", "gpt", "lstm"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--plans", action="store_true")
    args = parser.parse_args()
    for plan in PLANS if args.plans else ():
        count_bytes(*plan)
    for workload in () if args.plans else args.workloads:
        time_steps(workload, args.rounds)


if __name__ == "__main__":
    main()
