import pytest

from tests.graph.programs import check

GROUP = 25


@pytest.mark.parametrize("first", range(0, 300, GROUP))
def test_random_programs_give_the_same_values_and_gradients_compiled(first):
    reasons = [check(seed) for seed in range(first, first + GROUP)]
    # Only a tensor whose identity a loop decides, and that is then written, is beyond a graph.
    assert all("in a loop" in reason or "a loop carries" in reason for reason in set().union(*reasons))
    assert sum(map(bool, reasons)) <= GROUP // 3
