"""Each op of the table, under seeded random strategies, gives one process's results and gradients."""

import numpy as np
import pytest

import ascus
from ascus import Tensor
from ascus.parallel import Layout
from ascus.parallel.auto_parallel import AutoParallel
from ascus.parallel.function import reshard
from tests.ops.laws import assert_close, gradients_of, is_differentiable, usual_dtype
from tests.ops.row import N
from tests.ops.table import FAMILIES, ops_of

# The table's sizes are mostly multiples of 2 or 3. The two orders give meshes that do not refine each other.
MESHES = {6: [(2, 3), (3, 2)], 4: [(2, 2)]}


def random_layout(random, shape, mesh):
    """Each device axis cuts some axis that it divides, if there is one; now and then none."""
    names, left = [[] for _ in shape], list(shape)
    for device_axis in random.permutation(len(mesh)):
        fitting = [axis for axis, size in enumerate(left) if size > 0 and size % mesh[device_axis] == 0]
        if fitting and random.random() < 0.9:
            axis = random.choice(fitting)
            names[axis].append("ab"[device_axis])
            left[axis] //= mesh[device_axis]
    return Layout(mesh, ("a", "b"))(*(tuple(each) or "None" for each in names))


class Row(ascus.ops.Primitive):
    """A row of the table as an operator, which must compute on its inputs as they are cut."""

    def __init__(self, op):
        super().__init__(str(op))
        self.op = op

    def __call__(self, *inputs):
        return self.op(*inputs)


def check(op, meshes, seed):
    """Returns whether any data moved between the ranks."""
    random = np.random.default_rng(seed)
    dtype = ascus.float64 if "f" in op.kinds else usual_dtype(op)
    inputs = [Tensor(x) for x in op.draw(dtype, 12 if op.batched else N)]

    def layout_for(x):
        return random_layout(
            np.random.default_rng([seed, x.ndim, random.integers(99)]),
            x.shape,
            meshes[int(random.random() < 0.2) % len(meshes)],
        )

    def with_gradients(function):
        has_gradients = is_differentiable(op)
        return lambda *xs: (
            *function(*xs),
            *(gradients_of(function, op.varying)(*xs) if has_gradients else ()),
        )

    layouts = [layout_for(x) for x in inputs]
    by_counts = [
        tuple(
            np.prod(
                [1, *(cut.to_dict()["device_matrix"][::-1][n] for n in np.atleast_1d(e) if n >= 0)]
            ).item()
            for e in cut.to_dict()["tensor_map"]
        )
        for cut in layouts
    ]
    row = Row(op).shard(tuple(layouts if seed % 2 else by_counts))
    results = [layout_for(y) if isinstance(y, Tensor) else None for y in op(*inputs)]
    parallel = AutoParallel(
        with_gradients(
            lambda *xs: [
                y if cut is None else reshard(y, cut) for y, cut in zip(row(*xs), results, strict=True)
            ]
        ),
        ["semi_auto", "sharding_propagation", "recursive_programming"][seed % 3],
    )
    parallel.dataset_strategy("full_batch")
    assert_close(parallel(*inputs), with_gradients(op)(*inputs), 100 * op.slack)
    return any(ascus.explain(parallel, *inputs).graphs[0].sharding.transfers)


def check_family(family, size, first_seed):
    moved, failures = 0, []
    for number, op in enumerate(ops_of(family)):
        try:
            moved += check(op, MESHES[size], first_seed + number) if op.inputs else 0
        except Exception as error:
            failures.append(f"{op}, row {number}: {type(error).__name__}: {str(error)[:300]}")
    return moved, failures


@pytest.mark.parametrize("family", [family for family in FAMILIES if ops_of(family)])
def test_random_strategies(on_ranks, family, request):
    for round_ in range(request.config.getoption("strategies")):
        size = (6, 4)[round_ % 2]
        for moved, failures in on_ranks(size, check_family, family, size, 1001 * round_):
            assert not failures, "\n".join(failures)
            assert moved >= len(ops_of(family)) // 3
