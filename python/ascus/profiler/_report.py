"""One HTML page about a profile. It has no script, and loads nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ascus.profiler._record import PARTS, Record, Table

_COLOURS = dict(
    zip(
        (*PARTS, "other"),
        ("#4477aa", "#ee6677", "#aa3377", "#228833", "#ccbb44", "#66ccee", "#ee7733", "#775533", "#bbbbbb"),
        strict=True,
    )
)
_STYLE = """
body { font: 14px system-ui, sans-serif; margin: 2em auto; max-width: 1100px; padding: 0 1em; color: #222 }
table { border-collapse: collapse; width: 100% }
td, th { padding: 3px 8px; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
td:first-child, th:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere }
svg { font-size: 11px }
.key { display: inline-block; margin-right: 1em; padding-left: 4px; border-left: 12px solid }
.scrolls { max-height: 700px; overflow: auto; border: 1px solid #ddd }
"""
_WIDTH, _MOST_ROWS, _MOST_STEPS, _MOST_POINTS = 1000, 25, 30, 2000


def _tag(name: str, *inside: Element | str, **attributes: object) -> Element:
    """Texts are never markup: the serializer escapes them."""
    element = Element(
        name, {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    element.text = "".join(each for each in inside if isinstance(each, str))
    element.extend(each for each in inside if not isinstance(each, str))
    return element


def _table(table: Table) -> Element:
    def row(kind: str, values: Iterable[Any]) -> Element:
        return _tag("tr", *(_tag(kind, f"{x:,.2f}" if isinstance(x, float) else str(x)) for x in values))

    return _tag("table", row("th", table.header), *(row("td", values) for values in table.rows[:_MOST_ROWS]))


def _steps(table: Table) -> list[Element]:
    rows, bars = table.rows[-_MOST_STEPS:], []
    scale = (_WIDTH - 150) / max(1, *(row[1] for row in rows))
    for line, (number, total, *times) in enumerate(rows):
        x, y = 60.0, 22 * line
        bars.append(_tag("text", f"step {number}", x=0, y=y + 13))
        for (part, colour), time in zip(_COLOURS.items(), times, strict=True):
            tip = _tag("title", f"{part}: {time / 1e3:,.3f} ms")
            bars.append(
                _tag(
                    "rect",
                    tip,
                    x=f"{x:.1f}",
                    y=y,
                    width=f"{max(time, 0) * scale:.1f}",
                    height=18,
                    fill=colour,
                )
            )
            x += max(time, 0) * scale
        bars.append(_tag("text", f"{total / 1e3:,.2f} ms", x=f"{x + 5:.1f}", y=y + 13))
    sums = [sum(column) for column in zip(*table.rows, strict=True)][1:]
    keys = [
        _tag(
            "span",
            f"{part} {100 * time / max(sums[0], 1):.1f}%",
            class_="key",
            style=f"border-color: {colour}",
        )
        for (part, colour), time in zip(_COLOURS.items(), sums[1:], strict=True)
        if time > 0
    ]
    return [_tag("p", *keys), _tag("svg", *bars, id="steps", width=_WIDTH, height=22 * len(rows))]


def _memory(rows: Sequence[Sequence[Any]], record: Record) -> Element:
    start = record.steps[0][1] / 1e3
    end = max([record.steps[-1][2] / 1e3, *(stamp for stamp, _ in rows[-1:])])
    peak, stride = max((size for _, size in rows), default=0), -(-len(rows) // _MOST_POINTS) or 1
    # Of several samples the highest is drawn, so no peak is lost.
    samples = [max(rows[i : i + stride], key=lambda row: row[1]) for i in range(0, len(rows), stride)]
    path = "M0 180" + "".join(
        f"H{(stamp - start) / max(end - start, 1) * _WIDTH:.1f}V{180 - 160 * size / max(peak, 1):.1f}"
        for stamp, size in samples
    )
    return _tag(
        "svg",
        _tag("path", d=f"{path}H{_WIDTH}V180Z", fill="#cfe0f0", stroke="#4477aa"),
        _tag("text", f"peak {peak / 2**20:,.1f} MB", x=0, y=12),
        _tag("text", "0 ms", x=0, y=195),
        _tag("text", f"{(end - start) / 1e3:,.1f} ms", x=_WIDTH, y=195, text_anchor="end"),
        id="memory",
        width=_WIDTH,
        height=200,
    )


def _graph(record: Record) -> Element:
    """Each kernel stands one row below the lowest that it reads."""
    places: dict[int, tuple[int, int]] = {}
    taken, edges, boxes = Counter[int](), [], []
    for position, reads in record.graph:
        row = max((places[each][1] // 50 + 1 for each in reads), default=0)
        x, y = places[position] = 10 + 210 * taken[row], 50 * row + 5
        taken[row] += 1
        event = record.events[position]
        for above_x, above_y in (places[each] for each in reads):
            # An edge that skips rows swings out, and so stays apart from the others.
            swing = min((y - above_y - 50) // 3, 500)
            bends = f"{above_x + 100 + swing} {above_y + 45} {x + 100 + swing} {y - 13}"
            curve = f"M{above_x + 100} {above_y + 32}C{bends} {x + 100} {y}"
            edges.append(_tag("path", d=curve, fill="none", stroke="#999"))
        time = f"{record.own_times[position] / 1e3:,.0f} us"
        boxes.append(
            _tag(
                "g",
                _tag("title", "\n".join((event.name, event.cells, event.line, event.results))),
                _tag(
                    "rect",
                    x=x,
                    y=y,
                    width=200,
                    height=32,
                    rx=4,
                    fill="#fff",
                    stroke=_COLOURS[event.kind],
                    stroke_width=2,
                ),
                _tag("text", event.name[:32], x=x + 5, y=y + 13),
                _tag(
                    "text", f"{time}  {event.cells.rpartition('/')[2]}"[:32], x=x + 5, y=y + 27, fill="#666"
                ),
            )
        )
    size = {"width": max(210 * max(taken.values(), default=0) + 500, _WIDTH), "height": 50 * len(taken) + 10}
    return _tag("div", _tag("svg", *edges, *boxes, id="graph", **size), class_="scrolls")


def report(record: Record, tables: Mapping[str, Table]) -> str:
    sections = {
        "Steps": _steps(tables["step_trace_time"]),
        "Memory": [_memory(tables["memory_record"].rows, record)],
        "By op": [_table(tables["op_statistic"])],
        "By Cell": [_table(tables["cell_statistic"])],
        "By line": [_table(tables["line_statistic"])],
        **({"Data pipeline": [_table(tables["dataset"])]} if record.stages else {}),
        f"Graph: the first {len(record.graph)} kernels of the last step": [_graph(record)],
    }
    policy = _tag(
        "meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"
    )
    head = _tag(
        "head", _tag("meta", charset="utf-8"), policy, _tag("title", "Ascus profile"), _tag("style", _STYLE)
    )
    body = [part for title, parts in sections.items() for part in (_tag("h2", title), *parts)]
    page = _tag("html", head, _tag("body", _tag("h1", "Ascus profile"), *body), lang="en")
    return "<!doctype html>\n" + ElementTree.tostring(page, "unicode", "html")
