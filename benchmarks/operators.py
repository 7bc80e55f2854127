#!/usr/bin/env python3
"""Times the hundred most used operators, small and large, eagerly in Ascus and in PyTorch.

The two take turns at short bursts of calls, and a lead is the median of the per-round ratios, so it holds on
a noisy machine. A time counts only if the result has PyTorch's shape and a sample of its elements agrees.
"""

from __future__ import annotations

import argparse
import json
import math
import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from operator_cases import CASES, SIZES
from worker import PEERS, Worker

HERE = Path(__file__).resolve().parent


@dataclass
class Figures:
    ascus_us: float = 0
    torch_us: float = 0
    lead: float = 0
    error: str = ""

    def __str__(self) -> str:
        return self.error[:150] or f"{self.ascus_us:11.2f}{self.torch_us:11.2f}{self.lead:7.2f}"


def disagreement(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    if "error" in ours or "error" in theirs:
        return f"Ascus: {ours['error']}" if "error" in ours else f"PyTorch: {theirs['error']}"
    if ours["shape"] != theirs["shape"]:
        return f"the shape {ours['shape']} differs from PyTorch's {theirs['shape']}"
    tolerance = 1e-3 * max(map(abs, theirs["sample"]), default=0)
    for mine, expected in zip(ours["sample"], theirs["sample"], strict=True):
        if not math.isclose(mine, expected, abs_tol=tolerance):
            return f"an element is {mine}, but PyTorch's is {expected}"
    return ""


def measure(ascus: Worker, torch: Worker, name: str, size: str, rounds: int) -> Figures:
    times = []
    for _ in range(rounds):
        ours, theirs = ascus.ask((name, size)), torch.ask((name, size))
        if error := disagreement(ours, theirs):
            return Figures(error=error)
        times.append((ours["microseconds"], theirs["microseconds"]))
    ascus_us, torch_us = map(median, zip(*times, strict=True))
    return Figures(ascus_us, torch_us, median(peer / mine for mine, peer in times))


def start(python: Path, api: str, cleanup: ExitStack) -> Worker:
    if not python.exists():
        sys.exit(f"not installed: {python}")
    worker = Worker(python.absolute(), [HERE / "measure_operators.py", api], cleanup)
    if error := worker.reply().get("error"):
        sys.exit(f"{api} did not start: {error}")
    return worker


def summary(title: str, leads: dict[str, float]) -> str:
    lowest = ", ".join(f"{name} {leads[name]:.2f}" for name in sorted(leads, key=leads.__getitem__)[:5])
    ahead = sum(lead > 1 for lead in leads.values())
    mean = geometric_mean(leads.values()) if all(leads.values()) else 0
    return f"{title}: geometric mean {mean:.2f}; ahead in {ahead} of {len(leads)}; lowest {lowest}"


def main() -> int:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("operators", nargs="*", default=names, help=" ".join(names))
    parser.add_argument("--size", choices=SIZES, help="only this size")
    parser.add_argument("--python", type=Path, default=Path(".venv/bin/python"), help="a Python with Ascus")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--json", type=Path, help="also write every figure here")
    args = parser.parse_args()
    if unknown := set(args.operators) - set(names):
        parser.error(f"no such operator in the list: {', '.join(sorted(unknown))}")
    sizes = [args.size] if args.size else list(SIZES)

    rows = {}
    with ExitStack() as cleanup:
        workers = start(args.python, "ascus", cleanup), start(PEERS / "torch/bin/python", "torch", cleanup)
        print(
            f"{'microseconds':30}"
            + "".join(f"{size + ' Ascus':>11}{'PyTorch':>11}{'lead':>7} " for size in sizes)
        )
        for name in args.operators:
            rows[name] = {size: measure(*workers, name, size, args.rounds) for size in sizes}
            print(f"{name:30}" + " ".join(map(str, rows[name].values())), flush=True)

    for size in sizes:
        print(
            summary(f"Times as fast as PyTorch, {size}", {name: row[size].lead for name, row in rows.items()})
        )
    if args.json:
        args.json.write_text(json.dumps(rows, default=asdict, indent=1))
    return any(figures.error for row in rows.values() for figures in row.values())


if __name__ == "__main__":
    sys.exit(main())
