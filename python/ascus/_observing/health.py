"""Checks that the installation and the hardware compute rightly."""

from collections.abc import Callable

from ascus import __version__, _core, compat, context, log, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import Meeting

_HEALTHY, _NOT_RUN, _FAULTY = range(3)
_ROUNDS, _SIDE = 8, 512


def run_check() -> None:
    """Prints the version, and whether the current device multiplies, differentiates and compiles rightly."""
    from ascus import grad, jit

    print(f"Ascus {__version__}, with the API of MindSpore {compat.API_LEVEL}")
    slopes = jit(grad(lambda x: x * x * x), fullgraph=True)(Tensor([1.0, 2.0, 3.0])).tolist()
    device = context.get_context("device_target")
    if slopes != [3, 12, 27]:
        raise RuntimeError(
            f"run_check: the slopes of a cube at 1, 2 and 3 came out as {slopes} on the {device}"
        )
    print(f"It computes rightly on the {device}.")


def _pattern(seed: int) -> Tensor:
    """Small integers, whose products and sums are exact in any order."""
    positions = ops.arange(_SIDE * _SIDE, dtype=dtypes.int64).reshape(_SIDE, _SIDE)
    return (positions * positions * (2 * seed + 1) + positions // 7) % 31 - 15


def _products_are_right(seed: int) -> bool:
    left, right = _pattern(seed), _pattern(seed + _ROUNDS)
    product, weights = (left.float() @ right.float()).long(), ops.arange(1, _SIDE + 1)
    return bool(((product * weights).sum(1) == (left * (right * weights).sum(1)).sum(1)).all())


def _links_are_right(seed: int) -> bool:
    meeting = Meeting("stress_detect")
    expected = sum((_pattern(seed + rank) for rank in meeting.ranks[1:]), _pattern(seed))
    return bool((meeting.all_reduce(_pattern(seed + meeting.rank), "sum") == expected).all())


def stress_detect(detect_type: str = "aic") -> int:
    """Tests arithmetic on all cores or, for "hccs", on all ranks at once, their links.

    Returns 0 if all is well, 1 if the test could not run, and 2 for a fault.
    """
    tests: dict[str, Callable[[int], bool]] = {"aic": _products_are_right, "hccs": _links_are_right}
    if detect_type not in list(tests):
        log.error(f"stress_detect: detect_type must be 'aic' or 'hccs', but got {detect_type!r}")
        return _NOT_RUN
    if _core.is_on(_core.Observer.dry_run) or (detect_type == "hccs" and not _world.is_connected()):
        log.error("stress_detect: there is nothing to test in a dry run, and no link without other ranks")
        return _NOT_RUN
    # Every round runs, since other ranks may be waiting in it.
    rounds = (tests[detect_type](seed) for seed in range(_ROUNDS))
    return _HEALTHY if _core.suspended(lambda: sum(rounds)) == _ROUNDS else _FAULTY
