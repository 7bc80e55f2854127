"""The cache of kernels, and what happens where there is no kernel."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import ascus
from tests.gpu.devices import output_of

COUNT_KERNELS = "print((Tensor([1.0, 2.0]) * 3).sum().item(), *_devices.gpu.kernel_counts())"


def test_a_later_run_compiles_only_what_is_missing_or_damaged(tmp_path):
    def run():
        return output_of(COUNT_KERNELS, MS_COMPILER_CACHE_PATH=str(tmp_path))

    assert (run(), run()) == ("9.0 2 0", "9.0 0 2")
    binary = min((tmp_path / "kernel_meta").glob("*.bin"))
    binary.write_bytes(binary.read_bytes()[:-100])
    assert run() == "9.0 1 1"


def test_processes_that_need_a_kernel_at_once_compile_it_once(tmp_path):
    program = f"""
        import os, time
        Tensor([1.0]).move_to("GPU")
        open(f"{tmp_path}/ready{{os.getpid()}}", "w").close()
        while sum(name.startswith("ready") for name in os.listdir("{tmp_path}")) < 3:
            time.sleep(0.001)
        print(Tensor([0.0]).exp().cos().floor().item(), _devices.gpu.kernel_counts()[0])
    """
    caches = {"MS_COMPILER_CACHE_PATH": str(tmp_path), "POCL_CACHE_DIR": str(tmp_path / "pocl")}
    with ThreadPoolExecutor(3) as pool:
        lines = list(pool.map(lambda _: output_of(program, **caches).split(), range(3)))
    assert [value for value, _ in lines] == ["0.0"] * 3
    assert sum(int(compiled) for _, compiled in lines) == len(list(tmp_path.glob("kernel_meta/*.bin")))


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert output_of(COUNT_KERNELS, MS_COMPILER_CACHE_PATH=str(tmp_path / "file")) == "9.0 2 0"


def test_other_small_shapes_need_no_other_kernels():
    program = """
        for shape in [(3,), (5, 2), (2, 3, 4), (7, 1, 2, 9)]:
            (Tensor(np.ones(shape, np.float32)).T * 3).sum(0)
        print(sum(_devices.gpu.kernel_counts()))
    """
    assert output_of(program) == "2"


def test_an_op_without_a_kernel_runs_on_the_host_with_one_warning():
    program = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            results = [ops.det(ops.eye(n) * 2).item() for n in (2, 3)]
        print(results, [(w.category.__name__, w.filename) for w in caught])
    """
    assert output_of(program) == "[4.0, 8.0] [('HostFallbackWarning', '<string>')]"


def test_the_device_may_be_numbered_after_it_is_named():
    if ascus.hal.get_device_properties(0).driver != "opencl":
        pytest.skip("needs two devices, which only PoCL can make up")
    program = """
        ascus.set_context(device_id=1)
        print(Tensor([1]) + 1, ascus.get_current_device())
        try:
            ascus.set_device("GPU", 0)
        except RuntimeError as error:
            print(error)
    """
    assert output_of(program, POCL_DEVICES="pthread pthread").splitlines() == [
        "[2] ('GPU', 1)",
        "a process has one GPU, and this one already uses opencl device 1",
    ]
