"""`runtime`, `hal` and `device_context` on the CPU. tests/gpu has them on a GPU."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ascus
from ascus import Tensor, device_context, hal, ops, runtime


def test_a_stream_is_current_only_within_its_context():
    stream = runtime.Stream()
    with runtime.StreamCtx(stream), runtime.StreamCtx(None):
        assert hal.current_stream() is stream
        event = stream.record_event()
    assert runtime.current_stream() is runtime.default_stream() is not runtime.communication_stream()
    runtime.current_stream().wait_event(event)
    assert (stream.query(), event.query()) == (True, True)
    with pytest.raises(TypeError, match="stream must be Stream"):
        runtime.set_cur_stream(event)


def test_only_timed_events_give_a_time():
    start, end, untimed = runtime.Event(True), runtime.Event(True), runtime.Event()
    for event in (start, end, untimed):
        event.record()
    assert start.elapsed_time(end) == -end.elapsed_time(start) > 0
    with pytest.raises(RuntimeError, match="enable_timing=True"):
        start.elapsed_time(untimed)


def test_the_memory_figures_follow_tensors():
    before = runtime.memory_allocated()
    runtime.reset_peak_memory_stats()
    x = Tensor(np.zeros(1 << 20, np.float32))
    assert runtime.memory_allocated() - before == pytest.approx(x.nbytes, rel=0.02)
    del x
    stats = runtime.memory_stats()
    assert stats["max_reserved_memory"] >= stats["max_allocated_memory"] >= before + (4 << 20)
    assert stats["total_allocated_memory"] <= before
    assert "Max allocated memory" in runtime.memory_summary()


def test_an_allocation_beyond_the_limit_is_refused():
    x = Tensor(np.zeros(1 << 22, np.float32))
    runtime.set_memory(max_size=f"{(runtime.memory_allocated() + (8 << 20)) / 2**30:.6f}GB")
    try:
        with pytest.raises(MemoryError, match="the limit is"):
            x + 1
    finally:
        runtime.set_memory()
    assert float((x + 1)[0]) == 1
    with pytest.raises(ValueError, match="max_size must be a size such as '2GB'"):
        runtime.set_memory(max_size="3MB")


@pytest.mark.parametrize(
    ("encoding", "separator", "ending", "title"),
    [("utf-8", ",", "\n", ""), ("utf-8-sig", ";", "\r\n", "Blocks\r\n\r\n"), ("utf-16", "\t", "\r", "")],
)
def test_a_replay_makes_the_peak_of_its_blocks(tmp_path, encoding, separator, ending, title):
    rows = [
        ("Size ", "start_time_stamp", "end_time_stamp"),
        (4 << 20, 0, 2),
        (2 << 20, 1, 3),
        (),
        (3 << 20, 2, 2),
    ]
    path = tmp_path / "memory_block.csv"
    path.write_bytes((title + ending.join(separator.join(map(str, row)) for row in rows)).encode(encoding))
    runtime.reset_peak_memory_stats()
    before = runtime.memory_allocated()
    runtime.memory_replay(str(path))
    assert runtime.max_memory_allocated() - before == pytest.approx(6 << 20, rel=0.02)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs the columns"),
        ("start_time_stamp,end_time_stamp,size\n1,2", "line 2 of"),
        ("start_time_stamp,end_time_stamp,size\n1,2,3.0\nnan,2,3", "line 3 of"),
    ],
)
def test_a_replay_names_what_is_wrong_with_its_file(tmp_path, text, message):
    (tmp_path / "blocks.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        runtime.memory_replay(str(tmp_path / "blocks.csv"))


ALLOCATOR = """
#include <stdlib.h>
long held;
void* take(size_t size, int device, void* stream) { held += size; return malloc(size); }
void give(void* address, size_t size, void* stream) { held -= size; free(address); }
"""


def test_a_pool_takes_memory_from_the_users_library(tmp_path):
    import ctypes

    library = str(tmp_path / "allocator.so")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=ALLOCATOR, text=True, check=True
    )
    held = ctypes.c_long.in_dll(ctypes.CDLL(library), "held")
    x = Tensor(np.ones(1 << 16, np.float32))
    x + 1
    with runtime.use_mem_pool(runtime.MemPool(runtime.PluggableAllocator(library, "take", "give"))):
        y = x + 1
    assert float((y + x).sum()) == 3 << 16
    assert held.value == y.nbytes + 64
    del y
    assert held.value == 0
    with pytest.raises(ValueError, match="has no function free_it"):
        runtime.PluggableAllocator(library, "take", "free_it")


def test_affinity():
    core = max(os.sched_getaffinity(0))
    binding = f"ascus.runtime.set_cpu_affinity(True, ['{core}-{core}'])"
    program = f"import os, ascus; {binding}; print(os.sched_getaffinity(0))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{{{core}}}\n"
    with pytest.raises(RuntimeError, match=r"the cores \[9999\] are not among"):
        runtime.set_cpu_affinity(True, ["9999-9999"])
    with pytest.raises(ValueError, match="written like '0-7'"):
        runtime.set_cpu_affinity(True, ["all"])


def test_contiguous_tensors_share_one_vector():
    weight, bias = ascus.Parameter(ops.ones((2, 2)), "weight"), Tensor([5.0, 6.0])
    handle = hal.contiguous_tensors_handle.combine_tensor_list_contiguous([weight, bias])
    handle.slice_by_tensor_index().mul_(2)
    bias.add_(1)
    assert (weight.tolist(), handle[3:].tolist(), handle[4].tolist()) == ([[2, 2], [2, 2]], [2, 11, 13], [11])


def test_what_is_known_of_the_cpu():
    assert (hal.device_count(), hal.get_device_name(0), hal.get_device_properties(0)) == (1, "CPU", None)
    assert (device_context.cpu.is_available(), device_context.ascend.is_available()) == (True, False)
    with pytest.raises(ValueError, match="device_target must be one of"):
        hal.is_available("TPU")


def test_settings_are_checked_under_mindspores_paths():
    from mindspore.device_context.gpu.op_tuning import conv_wgrad_algo

    with pytest.raises(ValueError, match="'algo_3'"):
        conv_wgrad_algo("direct")
    with pytest.raises(TypeError, match="value must be bool"):
        device_context.gpu.op_precision.matmul_allow_tf32(1)
    with pytest.raises(ValueError, match="'force_fp16'"):
        device_context.ascend.op_precision.precision_mode("half")


def test_without_a_driver_the_error_says_what_is_missing(tmp_path):
    hidden = {"OCL_ICD_VENDORS": str(tmp_path), "CUDA_VISIBLE_DEVICES": "", "ASCUS_DEVICE": ""}
    program = "import ascus; ascus.set_device('GPU')"
    error = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | hidden, capture_output=True, text=True, check=False
    ).stderr
    assert "The devices present are: CPU." in error
    assert "  CUDA: " in error
    assert "  OpenCL: no OpenCL driver is installed" in error or "ocl-icd-libopencl1" in error
