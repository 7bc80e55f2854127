from importlib import import_module

import pytest

from tests.ops.table import FAMILIES, listed, ops_of

NAMESPACES = [
    "ops",
    "mint",
    "mint.nn.functional",
]


def body_of(op):
    """What runs when `op`, or an instance of it, is called: classes without settings just name a function."""
    if not hasattr(op, "__name__"):
        op = type(op)
    call = vars(op).get("__call__") if isinstance(op, type) else None
    return call.__func__ if isinstance(call, staticmethod) else op


@pytest.fixture(scope="module")
def covered():
    rows = listed("DRAWS") + listed("QUERIES") + listed("SELECTIONS")
    for_laws = [row.op for family in FAMILIES for row in ops_of(family)]
    return {body_of(op) for op in for_laws + [op for op, *_ in rows] + listed("TESTED_ELSEWHERE")}


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_every_public_op_has_a_row(namespace, covered):
    # Transforms are offered in `ops` too, but are no operators.
    homes = ("ascus.ops", "ascus.mint", "ascus.numpy", "ascus.scipy")
    public = {
        name: op
        for name, op in vars(import_module(f"ascus.{namespace}")).items()
        if not name.startswith("_") and callable(op) and op.__module__.startswith(homes)
    }
    assert sorted(name for name, op in public.items() if body_of(op) not in covered) == []
