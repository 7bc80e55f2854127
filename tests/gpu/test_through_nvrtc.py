"""This comes last: it compiles for CUDA each kernel that this process has used. That takes no GPU."""

import pytest

import ascus
from ascus import _core, _devices

# Starting NVRTC takes longer than most kernels do.
KERNELS_AT_ONCE = 50


def as_one_program(sources):
    return "".join(
        f"#define run run{number}\nnamespace kernel{number} {{\n{source}}}\n#undef run\n"
        for number, source in enumerate(sources)
    )


@pytest.mark.in_every_share
@pytest.mark.parametrize("capability", [80, 90])
def test_every_kernel_compiles(capability):
    if ascus.hal.get_device_properties(0).driver == "cuda":
        pytest.skip("NVRTC has compiled them already")
    _devices.find_cuda_libraries()
    try:
        _core.compile_for_cuda("", capability)
    except RuntimeError as error:
        if "could not compile" in str(error):
            raise
        pytest.skip(f"needs NVRTC: {error}")
    ascus.Tensor([1.0]).exp()
    sources = _devices.gpu.kernel_sources()
    assert sources
    for first in range(0, len(sources), KERNELS_AT_ONCE):
        assert (
            _core.compile_for_cuda(as_one_program(sources[first : first + KERNELS_AT_ONCE]), capability) > 0
        )
