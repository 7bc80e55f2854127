import warnings

import pytest

import ascus


@pytest.fixture(autouse=True)
def no_unexpected_fallback():
    """Running eagerly gives the right results too, so it would hide every fault of the compiler."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", ascus.FallbackWarning)
        yield
