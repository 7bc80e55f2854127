#!/usr/bin/env python3
"""Draws the leads that `compare.py --json` wrote: `chart.py figures.json... > chart.svg`."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

SERIES = {
    "ascus": ("compiled, against the fastest peer", "#1f6fb2"),
    "ascus-eager": ("eager, against the fastest eager peer", "#e59a3c"),
}
LEFT, TOP, WIDTH, ROW, BAR = 90, 56, 480, 32, 12


def label(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def elements(leads: dict[str, dict[str, float]]) -> Iterator[str]:
    workloads = list(leads["ascus"])
    most = math.ceil(max(lead for series in leads.values() for lead in series.values()))
    unit, bottom = WIDTH / most, TOP + ROW * len(workloads)
    size = f'width="{LEFT + WIDTH + 50}" height="{bottom + 44}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    yield f'<rect {size} fill="white"/>'
    for tick in range(most + 1):
        x = LEFT + tick * unit
        yield f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{"#333" if tick == 1 else "#ddd"}"/>'
        yield label(x, bottom + 16, str(tick), "middle")
    yield label(LEFT + WIDTH / 2, bottom + 34, "times as fast", "middle")
    for row, workload in enumerate(workloads):
        yield label(LEFT - 8, TOP + row * ROW + BAR + 4, workload, "end")
    for place, (runner, (meaning, colour)) in enumerate(SERIES.items()):
        yield f'<rect x="{LEFT}" y="{10 + 18 * place}" width="{BAR}" height="{BAR}" fill="{colour}"/>'
        yield label(LEFT + 18, 20 + 18 * place, meaning)
        for row, workload in enumerate(workloads):
            lead, y = leads[runner][workload], TOP + row * ROW + place * BAR
            yield f'<rect x="{LEFT}" y="{y}" width="{lead * unit:.0f}" height="{BAR}" fill="{colour}"/>'
            yield label(LEFT + lead * unit + 4, y + BAR - 2, f"{lead:.1f}")
    yield "</svg>"


def main() -> None:
    runs = [json.loads(Path(path).read_text())["leads"] for path in sys.argv[1:]]
    leads = {runner: {name: lead for run in runs for name, lead in run[runner].items()} for runner in SERIES}
    print(*elements(leads), sep="\n")


if __name__ == "__main__":
    main()
