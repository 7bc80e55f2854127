"""The limits of docs/limits.md that no test of a format covers. Each holds, and beyond it is an error."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from tests.export.exported import exported


@pytest.mark.parametrize("file_format", ["ckpt", "safetensors"])
def test_a_tensor_of_64_axes_is_computed_and_stored(file_format, tmp_path):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("checkpoints pass through NumPy, which has 32 axes before version 2")
    shape = (2, *[1] * 62, 3)
    x = ops.arange(6.0).reshape(shape)
    ascus.save_checkpoint({"x": (x + x).exp().log()}, tmp_path / f"x.{file_format}", format=file_format)
    loaded = ascus.load_checkpoint(tmp_path / f"x.{file_format}", format=file_format)["x"]
    assert loaded.shape == shape
    assert loaded.sum(0).ravel().tolist() == pytest.approx([6, 10, 14])


@pytest.mark.parametrize(
    "make",
    [
        lambda: ops.ones((1,) * 65),
        lambda: ops.ones((1,) * 64).unsqueeze(0),
        lambda: ops.ones(1)[(None,) * 64],
        lambda: ops.stack([ops.ones((1,) * 64)]),
        lambda: Tensor(shape=(1,) * 65, dtype=ascus.float32),
        lambda: ascus.jit(lambda x: x.reshape((1,) * 65))(ops.ones(1)),
    ],
)
def test_a_65th_axis_is_refused(make):
    with pytest.raises(ValueError, match="at most 64 axes, but this one would have 65"):
        make()


def nested(depth):
    value = 1.0
    for _ in range(depth):
        value = [value]
    return value


def test_nesting_without_end_is_refused(tmp_path):
    loop = []
    loop.append(loop)
    model = nn.GraphCell(ascus.load(exported(tmp_path, "MINDIR", nn.ReLU(), ops.ones(1))))
    for value in (loop, nested(100_000)):
        for use in (Tensor, model, ops.ones(1).__getitem__, ascus.jit(lambda x: x), ascus.grad(lambda x: x)):
            with pytest.raises((ValueError, TypeError, RecursionError)):
                use(value)


def test_sizes_that_overflow_do_not_wrap_around():
    with pytest.raises(ValueError, match=r"reshape|addressed"):
        ops.ones(4).reshape(2**62 + 1, 4)
    with pytest.raises(ValueError, match="addressed"):
        ops.tile(ops.ones(4), (2**62 + 1,))


def test_more_threads_than_can_be_started_are_refused():
    before = ascus.get_context("runtime_num_threads")
    with pytest.raises(ValueError, match="at most 4096, but got 1000000"):
        ascus.set_context(runtime_num_threads=10**6)
    assert ascus.get_context("runtime_num_threads") == before


@pytest.mark.parametrize(("depth", "is_refused"), [(200, False), (201, True), (450, True)])
def test_a_write_through_too_many_views_is_not_lost(depth, is_refused):
    def doubled_through_views(x):
        base = view = x * 1
        for _ in range(depth):
            view = view.t()
        view.mul_(2)
        return base.sum()

    if is_refused:
        with pytest.raises(RuntimeError, match="more than 200 views from its base"):
            ascus.grad(doubled_through_views)(ops.ones((1, 2)))
    else:
        assert ascus.grad(doubled_through_views)(ops.ones((1, 2))).tolist() == [[2, 2]]


def test_a_deep_view_whose_base_is_gone_can_be_written():
    def doubled(x):
        x = x * 1
        for _ in range(450):
            x = x.t()
        return x.mul_(2).sum()

    assert ascus.grad(doubled)(ops.ones((1, 2))).tolist() == [[2, 2]]


@pytest.mark.measures_memory
def test_many_parts_of_a_split_take_memory_in_proportion(output_of):
    program = """
        import resource
        from ascus import ops
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        print(ops.split(ops.arange(100_000), 1)[-1].item())
    """
    assert output_of(program) == ["99999"]


def test_a_shape_that_comes_from_a_tensor_is_checked_when_compiled_too():
    def positions(sizes):
        return ascus._core.flat_positions(Tensor([[2, 0]]), [ascus._core.as_size(n) for n in sizes], False)

    compiled = ascus.jit(positions)
    assert compiled(Tensor([3, 5])).tolist() == [10]
    with pytest.raises(ValueError, match="more elements than Int64 can number"):
        compiled(Tensor([3, 2**62]))


@pytest.mark.parametrize("cut", [ops.split, ops.chunk, ops.tensor_split])
def test_empty_parts_without_end_are_refused(cut):
    with pytest.raises(ValueError, match="parts are too many"):
        cut(ops.zeros((2**44, 0)), 2 if cut is ops.split else 2**43)
