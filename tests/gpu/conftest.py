import warnings

import pytest

import ascus
from ascus import _devices


@pytest.fixture(autouse=True)
def stays_on_the_gpu():
    """The host gives the right results too, so it would hide every missing kernel."""
    before = _devices.gpu.host_kernel_count()
    with warnings.catch_warnings():
        warnings.simplefilter("error", ascus.FallbackWarning)
        yield
    assert _devices.gpu.host_kernel_count() == before
