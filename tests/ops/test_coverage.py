from importlib import import_module

import pytest

from tests.ops.table import body_of, covered_bodies

NAMESPACES = [
    "ops",
    "mint",
    "mint.linalg",
    "numpy.fft",
    "mint.special",
    "numpy",
    "scipy.fft",
    "scipy.linalg",
    "scipy.ops",
    "scipy.optimize",
    "scipy.sparse.linalg",
    "mint.nn.functional",
]


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_every_public_op_has_a_row(namespace):
    # Transforms are offered in `ops` too, but are no operators.
    homes = ("ascus.ops", "ascus.mint", "ascus.numpy", "ascus.scipy")
    public = {
        name: op
        for name, op in vars(import_module(f"ascus.{namespace}")).items()
        if not name.startswith("_") and callable(op) and op.__module__.startswith(homes)
    }
    assert sorted(name for name, op in public.items() if body_of(op) not in covered_bodies()) == []
