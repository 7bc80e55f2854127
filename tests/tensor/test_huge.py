"""Tensors of over 2^31 elements, whose positions do not fit in 32 bits. At most two are alive at once."""

from pathlib import Path

import pytest

import ascus
from ascus import Tensor, _core, ops

ROWS, COLUMNS = 2**15 + 1, 2**16
COUNT = ROWS * COLUMNS
LAST = COUNT - 1


def free_bytes():
    lines = Path("/proc/meminfo").read_text().splitlines()
    free = next(int(line.split()[1]) for line in lines if line.startswith("MemAvailable")) << 10
    limit = Path("/sys/fs/cgroup/memory.max")
    return min(free, int(text)) if limit.exists() and (text := limit.read_text().strip()).isdigit() else free


@pytest.fixture(scope="module")
def huge():
    if free_bytes() < 3 * COUNT:
        pytest.skip("needs 6 GB of free memory")
    x = ops.ones((ROWS, COLUMNS), ascus.int8)
    x[-1, -1] = 7
    x[-1, 0] = -3
    yield x
    del x
    _core.release_cached_memory()


def test_positions_past_32_bits_are_read(huge):
    flat = huge.reshape(-1)
    assert (huge.size, huge.nbytes, flat[LAST].item(), huge.asnumpy()[-1, -1]) == (COUNT, COUNT, 7, 7)
    assert flat[Tensor([LAST, 0, 2**31])].tolist() == [7, 1, -3]
    assert huge[Tensor([-1], ascus.int32), Tensor([COLUMNS - 1], ascus.int32)].tolist() == [7]
    assert huge.T[:: COLUMNS - 1, -1].tolist() == [-3, 7]
    assert ops.gather_nd(huge, Tensor([[ROWS - 1, COLUMNS - 1]], ascus.int32)).tolist() == [7]


def test_reductions_reach_the_end(huge):
    assert (huge.max().item(), huge.sum().item()) == (7, COUNT + 2)
    assert huge.amin(1)[-2:].tolist() == [1, -3]
    assert huge.argmax().item() == LAST


@pytest.mark.parametrize("run", [lambda f: f, ascus.jit], ids=["eager", "compiled"])
def test_elementwise_ops_reach_the_end(huge, run):
    assert run(lambda x: x * x)(huge)[-1, [0, 1, -1]].tolist() == [9, 1, 49]


def test_a_mask_gives_64_bit_positions(huge):
    assert (huge.reshape(-1) != 1).nonzero().tolist() == [[2**31], [LAST]]


def test_assembly_reaches_the_end(huge):
    assert ops.cat([huge[:1], huge])[-1, -2:].tolist() == [1, 7]


@pytest.mark.parametrize("shape", [(2**50,), (2**31, 2**31), (2**62, 4), (2**63 - 1,)])
def test_an_impossible_allocation_is_refused(shape):
    for allocate in (ops.zeros, ops.rand, lambda shape: Tensor(1.0).broadcast_to(shape) + 1):
        with pytest.raises((MemoryError, ValueError)):
            allocate(shape).asnumpy()
