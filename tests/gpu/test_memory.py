"""Where a tensor's elements are, and what holds them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascus
from ascus import Tensor, _devices, ops, runtime
from tests.gpu.devices import draw, on_cpu, output_of


def test_views_share_writes_on_either_device():
    x = Tensor(np.zeros((2, 3), np.float32))
    row = x[1]
    row.add_(1)
    with on_cpu():
        x[:, 0] = 5
        x.asnumpy()[0, 1] = 7
    assert (x * 1).tolist() == [[5, 7, 0], [5, 1, 1]]
    assert row.tolist() == [5, 1, 1]


def test_numpy_gets_a_copy_and_may_go_on_writing_what_it_lent():
    array = np.zeros(3, np.float32)
    x = Tensor.from_numpy(array)
    y = x + 1
    array[0] = 5
    y.asnumpy()[:] = 9
    assert ((x + 1).tolist(), y.tolist()) == ([6, 1, 1], [1, 1, 1])


def test_a_value_saved_for_a_gradient_survives_a_write():
    factor = Tensor([1.0, 2.0]) * 2
    _, pull = ascus.vjp(lambda x: x * factor, Tensor([1.0, 1.0]))
    factor.add_(10)
    assert (pull(Tensor([1.0, 1.0]))[0].tolist(), factor.tolist()) == ([2, 4], [12, 14])


@pytest.mark.parametrize("blocking", [True, False])
def test_move_to(blocking):
    there = Tensor([1, 2, 3]).move_to("GPU", blocking)
    back = there[::-1].move_to("CPU", blocking)
    there.add_(1)
    assert (there.device, back.device, back.tolist()) == ("GPU", "CPU", [3, 2, 1])
    assert (back.to("GPU").device, there.to("cpu", ascus.int8).device) == ("GPU", "CPU")
    assert ascus.grad(lambda x: (x.move_to("CPU") * 3).sum())(Tensor([1.0])).tolist() == [3]


def test_an_upload_larger_than_the_pinned_ring():
    array = np.arange(10_000_019, dtype=np.int32)
    np.testing.assert_array_equal((Tensor(array) + 1).asnumpy(), array + 1)


def test_the_figures_follow_tensors():
    runtime.empty_cache()
    runtime.reset_peak_memory_stats()
    before = runtime.memory_allocated()
    x = ascus._core.reserve(4 << 20)
    assert runtime.memory_allocated() == runtime.max_memory_allocated() == before + (4 << 20)
    del x
    assert (runtime.memory_allocated(), runtime.memory_reserved()) == (before, before + (4 << 20))
    assert runtime.empty_cache() == 4 << 20
    assert (runtime.memory_reserved(), runtime.max_memory_reserved()) == (before, before + (4 << 20))


def test_a_steady_step_asks_the_driver_for_nothing():
    step = ascus.jit(lambda x: (x.exp().sum(1, keepdims=True) * x).sum(0).sin().sum())
    for number in range(30):
        if number == 10:
            allocations = _devices.gpu.memory_stats().system_allocations
        float(step(Tensor(draw(200, 100, seed=number))))
    assert _devices.gpu.memory_stats().system_allocations == allocations


def test_running_out_of_memory_gives_the_sizes_and_the_program_goes_on():
    x = Tensor(draw(1 << 20)) + 0
    with pytest.raises(
        MemoryError, match=rf"cannot allocate {4 << 40} bytes on the GPU.*already hold \d+ of its"
    ):
        x[:, None] * x
    runtime.set_memory(max_size=f"{(runtime.memory_allocated() + (10 << 20)) / 2**30:.6f}GB")
    try:
        kept = [x + 1, x + 2]
        with pytest.raises(MemoryError, match="set_memory allows"):
            x + 3
        kept.pop()
        assert float((x + 3)[0]) == pytest.approx(float(x[0]) + 3)
    finally:
        runtime.set_memory()


def test_a_replayed_step_follows_its_arguments_and_its_state():
    total = ascus.Parameter(ops.zeros(3), "total")

    @ascus.jit
    def step(x):
        total.add_((x - x.mean()).abs().sum(0) + x.amax())
        return total * 2, x.sum(1)

    recordings = _devices.gpu.recording_count()
    expected, results = np.zeros(3, np.float32), []
    batches = [Tensor(draw(8, 3, seed=seed))[::-2] for seed in range(40)]
    for number, x in enumerate(batches):
        if number in (12, 20, 28):  # The state moves too, until it gets a stand-in.
            total._replace(total + 0)
        array = x.asnumpy()
        expected = expected + np.abs(array - array.mean()).sum(0) + array.max()
        results.append((step(x), (2 * expected, array.sum(1))))
    for got, wanted in results:
        for y, reference in zip(got, wanted, strict=True):
            np.testing.assert_allclose(y.asnumpy(), reference, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(total.asnumpy(), expected, rtol=1e-5)
    assert 1 <= _devices.gpu.recording_count() - recordings <= 4


def test_a_replayed_step_survives_its_memory_going_back_to_the_driver():
    step = ascus.jit(lambda x: (x - x.mean()).abs().sum(0) + x.amax())
    recordings = _devices.gpu.recording_count()
    for seed in range(6):
        array = draw(500, 700, seed=seed)
        x = Tensor(array) + 0
        for _ in range(8):
            expected = np.abs(array - array.mean()).sum(0) + array.max()
            np.testing.assert_allclose(step(x).asnumpy(), expected, rtol=1e-4)
        # The next `x` is other memory, which may well get the same address.
        del x
        runtime.empty_cache()
    assert _devices.gpu.recording_count() > recordings


def test_streams_wait_for_each_other_and_share_freed_memory_safely():
    first, second = runtime.Stream(), runtime.Stream(priority=-1)
    x = Tensor(np.ones(1 << 20, np.float32))
    results = []
    for turn in range(10):
        with runtime.StreamCtx(first):
            y = x * turn
        with runtime.StreamCtx(second):
            second.wait_stream(first)
            results.append((y + 1 + 1 + y).amin())
        del y
        with runtime.StreamCtx(first):
            x * -100.0  # It takes the memory that the other stream may still be reading.
    runtime.synchronize()
    assert [float(result) for result in results] == [2 * turn + 2 for turn in range(10)]
    first.synchronize()
    assert first.query()


def test_events_time_the_work_between_them():
    start, end = runtime.Event(enable_timing=True), runtime.Event(enable_timing=True)
    start.record()
    Tensor(draw(1 << 20)).exp()
    end.record()
    assert start.elapsed_time(end) > 0
    assert end.query()


def test_threads_share_the_gpu():
    x = Tensor(draw(300, 300))
    compiled = ascus.jit(lambda x, k: ((x * k).abs().sum(0) / x.amax()).sum())
    expected = float(compiled(x, Tensor(1.0)))

    def work(k):
        return [float(compiled(x, Tensor(float(k)))) / k for _ in range(20)]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(work, range(1, 9))), expected, rtol=1e-5)


def test_a_forked_child_computes_on_the_host_and_cannot_read_the_gpu():
    program = """
        import os
        x = Tensor([1.0]) + 1
        if os.fork() == 0:
            try:
                x.asnumpy()
            except RuntimeError as error:
                print((Tensor([1.0]) + 2).device, str(error)[:16], flush=True)
            del x
            os._exit(0)
        os.wait()
        print(x + 1)
    """
    assert output_of(program) == "CPU a forked process\n[3.]"
