"""Every transform, around every other."""

import itertools

import numpy as np
import pytest

from ascus import ops
from tests.transforms.helpers import TRANSFORMS, check_nesting

CORE = ["jit", "vmap", "recompute", "grad", "jvp"]
PAIRS = [" ".join(names) for names in itertools.product(TRANSFORMS, repeat=2)]
TRIPLES = [" ".join(names) for names in itertools.product(CORE, repeat=3)]


@pytest.mark.parametrize("nesting", PAIRS + TRIPLES)
def test_nesting(nesting):
    check_nesting(nesting, lambda x: x * ops.exp(x), lambda order, x: (x + order) * np.exp(x))
