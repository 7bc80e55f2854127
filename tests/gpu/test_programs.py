import warnings

import numpy as np
import pytest

import ascus
from tests.gpu.devices import on_cpu
from tests.graph.programs import FORMS, Program


# Each has some forty kernels of its own to compile.
@pytest.mark.parametrize("seed", range(25))
def test_a_random_program_gives_the_cpus_values_and_gradients(seed):
    program = Program(seed)
    warnings.simplefilter("ignore", ascus.FallbackWarning)
    for eager, compiled_forms in FORMS:
        with on_cpu():
            expected = program.outcomes(seed, eager)
        for form in (eager, *compiled_forms):
            for got, wanted in zip(program.outcomes(seed, form), expected, strict=True):
                np.testing.assert_allclose(got, wanted, 1e-7, 1e-9, strict=True, err_msg=program.source)
