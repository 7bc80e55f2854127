"""The op table. Each file `rows_<family>.py` adds rows to it, in lists of these kinds:

    any list of `Op`   rows for the laws
    DRAWS              a random op, its arguments, and the mean and variance of its elements
    SELECTIONS         an op whose results' shapes depend on the data, its arguments, and the results as lists
    QUERIES            a function whose result is no tensor, its arguments, and that result
    TESTED_ELSEWHERE   public names that compute nothing themselves, or that no row can describe

`pytest tests/ops/test_laws.py --rows linalg,fft` loads only some families.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

from tests.ops.row import Op

FAMILIES = sorted(path.stem.removeprefix("rows_") for path in Path(__file__).parent.glob("rows_*.py"))


def lists_of(family):
    names = vars(import_module(f"tests.ops.rows_{family}"))
    return {name: value for name, value in names.items() if isinstance(value, list)}


def ops_of(family):
    """Each row once, though several lists may hold it."""
    rows = (row for rows in lists_of(family).values() for row in rows)
    return list(dict.fromkeys(row for row in rows if isinstance(row, Op)))


def listed(kind, families=FAMILIES):
    return [row for family in families for row in lists_of(family).get(kind, ())]


def body_of(op):
    """What runs when `op`, or an instance of it, is called: classes without settings just name a function."""
    if not hasattr(op, "__name__"):
        op = type(op)
    call = vars(op).get("__call__") if isinstance(op, type) else None
    return call.__func__ if isinstance(call, staticmethod) else op


@cache
def covered_bodies():
    rows = listed("DRAWS") + listed("QUERIES") + listed("SELECTIONS")
    called = [row.op for family in FAMILIES for row in ops_of(family)]
    for_laws = called + [op for adapter in called for op in getattr(adapter, "covers", ())]
    return {body_of(op) for op in for_laws + [op for op, *_ in rows] + listed("TESTED_ELSEWHERE")}
