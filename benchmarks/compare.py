#!/usr/bin/env python3
"""Runs the workloads in Ascus and its peers, side by side, and prints how far ahead Ascus is.

Each framework is a fresh process with cold compile caches. They take turns at short bursts of steps while the
others are suspended, and a lead is the median of the per-round ratios, so it holds on a noisy machine.
A time counts only if the first three results (the losses, for training) agree with PyTorch's.
The geometric mean leaves out `chain`, which measures dispatch rather than a model.
"""

from __future__ import annotations

import argparse
import json
import math
import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

from worker import PEERS, Worker

HERE = Path(__file__).resolve().parent
WORKLOADS = ["mlp", "lenet", "resnet", "gpt", "lstm", "pinn", "stencil", "infer", "decode", "chain"]
WORKLOADS += ["mobilenet", "resnet50"]
RUNNERS = {  # name: (environment, API, mode)
    "torch-eager": ("torch", "torch", "eager"),
    "torch-compile": ("torch", "torch", "compiled"),
    "torch-graphs": ("torch", "torch", "replayed"),
    "jax": ("jax", "jax", "compiled"),
    "mindspore-eager": ("mindspore", "mindspore", "eager"),
    "mindspore-graph": ("mindspore", "mindspore", "compiled"),
    "ascus-eager": ("ascus", "mindspore", "eager"),
    "ascus": ("ascus", "mindspore", "compiled"),
}


@dataclass
class Figures:
    error: str = ""
    import_s: float = 0
    first_s: float = 0
    peak_mb: float = 0
    results: list[float] = field(default_factory=list)
    bursts_ms: list[float] = field(default_factory=list)


class Runner:
    """A measure.py process, and the figures that it has given."""

    def __init__(self, runner: str, workload: str, args: argparse.Namespace, cleanup: ExitStack) -> None:
        environment, api, mode = RUNNERS[runner]
        # The peers are installed for the CPU. For a GPU, they must be beside Ascus.
        is_ours = environment == "ascus" or args.gpu
        python = args.python.absolute() if is_ours else PEERS / environment / "bin/python"
        if not python.exists():
            self.figures = Figures(error=f"not installed: {python}")
            return
        size = json.dumps(args.sizes.get(workload, {}))
        self._worker = Worker(
            python, [HERE / "measure.py", api, mode, workload, size, "GPU" if args.gpu else "CPU"], cleanup
        )
        self.figures = Figures(**self._worker.reply())

    def burst(self) -> None:
        if self.figures.error:
            return
        reply = self._worker.ask()
        self.figures.error = reply.get("error", "")
        if not self.figures.error:
            self.figures.bursts_ms.append(reply["step_ms"])
            self.figures.peak_mb = reply["peak_mb"]


def run_workload(workload: str, args: argparse.Namespace) -> dict[str, Figures]:
    with ExitStack() as cleanup:
        workers = {runner: Runner(runner, workload, args, cleanup) for runner in args.runners}
        for _ in range(args.rounds):
            for worker in workers.values():
                worker.burst()
    row = {runner: worker.figures for runner, worker in workers.items()}
    expected = row.get("torch-eager", Figures()).results
    for got in row.values():
        pairs = zip(got.results, expected, strict=False)  # Either is empty where its runner failed.
        if not all(math.isclose(a, b, rel_tol=5e-3, abs_tol=1e-5) for a, b in pairs):
            got.error = f"results {got.results} differ from PyTorch's {expected}"
    return row


def lead(ours: Figures, peers: list[Figures]) -> float:
    """How many times as fast as the fastest peer; 0 where Ascus failed or no peer ran."""
    working = [peer for peer in peers if not peer.error]
    if ours.error or not working:
        return 0
    rounds = (zip(peer.bursts_ms, ours.bursts_ms, strict=True) for peer in working)
    return min(median(theirs / mine for theirs, mine in pairs) for pairs in rounds)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    parser.add_argument(
        "--runners",
        type=lambda s: s.split(","),
        default=[r for r in RUNNERS if r != "torch-graphs"],
        help=",".join(RUNNERS),
    )
    parser.add_argument(
        "--python", type=Path, default=Path(".venv/bin/python"), help="a Python with Ascus installed"
    )
    parser.add_argument("--gpu", action="store_true", help="for Ascus and a PyTorch in the same Python")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument(
        "--sizes", type=json.loads, default={}, help='other sizes, as in {"mlp": {"batch": 7}}'
    )
    parser.add_argument("--json", type=Path, help="also write every figure here")
    args = parser.parse_args()

    rows = {}
    print(f"{'workload':10}{'runner':17}{'step ms':>10}{'first step s':>14}{'import s':>10}{'peak MB':>9}")
    for workload in args.workloads:
        rows[workload] = run_workload(workload, args)
        for runner, f in rows[workload].items():
            text = (
                f.error or f"{median(f.bursts_ms):10.3f}{f.first_s:14.2f}{f.import_s:10.2f}{f.peak_mb:9.0f}"
            )
            print(f"{workload:10}{runner:17}{text[:200]}", flush=True)

    peers = [runner for runner in args.runners if not runner.startswith("ascus")]
    leads = {}
    for ours, against in (("ascus-eager", [p for p in peers if p.endswith("eager")]), ("ascus", peers)):
        if ours in args.runners and against:
            leads[ours] = {name: lead(row[ours], [row[p] for p in against]) for name, row in rows.items()}
            models = [value for name, value in leads[ours].items() if name != "chain" or len(rows) == 1]
            mean = geometric_mean(models) if all(models) else 0
            each = " ".join(f"{name} {value:.2f}" for name, value in leads[ours].items())
            rivals = ", ".join(against)
            print(f"{ours}, times as fast as the fastest of {rivals}: geometric mean {mean:.2f}; {each}")
    if args.json:
        args.json.write_text(json.dumps({"rows": rows, "leads": leads}, default=asdict, indent=1))
    return any(f.error for row in rows.values() for runner, f in row.items() if runner.startswith("ascus"))


if __name__ == "__main__":
    sys.exit(main())
