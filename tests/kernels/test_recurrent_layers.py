import numpy as np
import pytest

import ascus
from ascus import _core
from tests.kernels.precision import check, normal

# (steps, batch, features, hidden). Threads divide the batch in the third, and the weight in the last.
SIZES = [(1, 1, 1, 1), (2, 5, 7, 9), (9, 23, 19, 35), (4, 3, 5, 261)]


def weights(gates, features, hidden):
    rows = gates * hidden
    return normal(rows, features) / features**0.5, normal(rows, hidden, seed=1) / hidden**0.5, normal(rows)


@pytest.mark.parametrize(("steps", "batch", "features", "hidden"), SIZES)
@pytest.mark.parametrize("reverse", [False, True])
def test_lstm(steps, batch, features, hidden, reverse):
    states = normal(batch, hidden), normal(batch, hidden, seed=1)
    arrays = normal(steps, batch, features), *states, *weights(4, features, hidden)
    check(lambda *args: _core.lstm(*args, reverse), *arrays, differentiated=6)


@pytest.mark.parametrize(("steps", "batch", "features", "hidden"), SIZES)
@pytest.mark.parametrize("reverse", [False, True])
def test_gru(steps, batch, features, hidden, reverse):
    arrays = normal(steps, batch, features), normal(batch, hidden), *weights(3, features, hidden)
    check(lambda *args: _core.gru(*args, reverse), *arrays, normal(3 * hidden, seed=1), differentiated=6)


def test_nan_stays_in_its_sequence():
    x, state = normal(5, 3, 4), normal(3, 9)
    x[2, 1, 0] = np.nan
    check(lambda *args: _core.lstm(*args, False)[0], x, state, state, *weights(4, 4, 9), differentiated=3)
    check(lambda *args: _core.gru(*args, None, True), x, state, *weights(3, 4, 9), differentiated=2)


def test_second_derivatives():
    arrays = normal(3, 2, 4), normal(2, 5), normal(2, 5, seed=1), *weights(4, 4, 5)
    check(ascus.grad(lambda *args: _core.lstm(*args, True)[0]), *arrays, differentiated=6)
