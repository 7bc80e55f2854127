"""Memory shared with NumPy and by DLPack, and NumPy's functions on tensors."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import ascus
from ascus import Tensor, _core

VALUES = np.array([[3.0, 1, 2], [0, 5, 4]], np.float32)


@pytest.mark.parametrize("dtype", ascus.dtype.all_types, ids=str)
def test_every_dtype_passes_through_dlpack(dtype):
    x = Tensor(VALUES).astype(dtype)
    for lent in (x, x.to_dlpack(), ascus.utils.to_dlpack(x)):
        taken = ascus.from_dlpack(lent)
        assert (taken.dtype, taken.data_ptr(), taken.tolist()) == (dtype, x.data_ptr(), x.tolist())
    if dtype is not ascus.bfloat16:
        np.testing.assert_array_equal(np.from_dlpack(x), x.asnumpy(), strict=True)
        assert Tensor.from_dlpack(x.asnumpy()).dtype is dtype


@pytest.mark.parametrize("key", [..., (0, 0, ...), (slice(None), slice(None, None, -2)), slice(0), (None, 1)])
def test_views_keep_their_elements(key):
    assert np.from_dlpack(Tensor(VALUES)[key]).tolist() == VALUES[key].tolist()
    taken = ascus.from_dlpack(VALUES.copy()[key])
    assert (taken.shape, taken.tolist()) == (VALUES[key].shape, VALUES[key].tolist())


def test_writes_pass_both_ways_and_the_lender_lives_as_long_as_needed():
    array = VALUES.copy()
    watcher, taken = weakref.ref(array), ascus.from_dlpack(array.T)
    array[0, 1] = 8
    taken[2, 0] = 9
    assert array[0].tolist() == taken[:, 0].tolist() == [3, 8, 9]
    del array
    assert watcher() is not None
    del taken
    assert watcher() is None


def test_a_loan_ends_even_if_nobody_takes_it():
    ascus.ops.ones(10_000) + 1
    gc.collect()
    before = _core.memory_stats().live_bytes
    capsule, array = (ascus.ops.ones(10_000) + 1).to_dlpack(), np.from_dlpack(ascus.ops.ones(10_000) + 1)
    assert array.sum() == 20_000
    del capsule, array
    assert _core.memory_stats().live_bytes == before


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs versioned DLPack")
def test_copies_are_made_only_when_asked_or_needed():
    x = Tensor(VALUES)
    np.from_dlpack(x, copy=True)[0, 0] = 9
    np.from_dlpack(x, copy=False)[0, 1] = 8
    assert x[0].tolist() == [3, 8, 2]
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(x[::-1], copy=False)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(x, np.float64, copy=False)
    read_only = np.broadcast_to(np.float32(1), 3)
    ascus.from_dlpack(read_only)[0] = 5
    assert read_only.tolist() == [1, 1, 1]


def test_what_cannot_be_lent_or_taken_is_refused():
    capsule = Tensor(VALUES).to_dlpack()
    ascus.from_dlpack(capsule)
    with pytest.raises(ValueError, match="only once"):
        ascus.from_dlpack(capsule)
    with pytest.raises(TypeError, match="list"):
        ascus.from_dlpack([1])
    with pytest.raises(TypeError, match="ndarray"):
        ascus.to_dlpack(VALUES)
    with pytest.raises(TypeError, match="strings"):
        Tensor(np.array(["a"])).to_dlpack()
    with pytest.raises(BufferError, match="only on the CPU"):
        Tensor(VALUES).__dlpack__(dl_device=(2, 0))


@pytest.mark.parametrize(
    "function",
    [
        np.sum, np.mean, np.max, np.min, np.prod, np.std, np.var, np.all, np.any, np.ptp, np.nonzero,
        np.argwhere, np.cumsum, np.argsort, np.sort, np.exp, np.round, np.shape, np.trace, np.unique,
        lambda x: np.argmax(x, 1), lambda x: np.mean(a=x, axis=0, keepdims=True), lambda x: np.repeat(x, 2),
        lambda x: np.take(x, [4]), lambda x: np.concatenate([x, VALUES]), lambda x: np.reshape(x, (3, 2)),
        lambda x: np.clip(x, 1, 2), lambda x: np.where(x > 1, x, 0), lambda x: np.diagonal(x, 1),
    ],
)  # fmt: skip
def test_numpys_functions_treat_a_tensor_as_its_array(function):
    np.testing.assert_array_equal(function(Tensor(VALUES)), function(VALUES), strict=True)


def test_numpys_views_of_a_tensor_stay_tensors():
    assert np.squeeze(np.transpose(Tensor(VALUES[:1]))).asnumpy().tolist() == [3, 1, 2]


def test_storage_and_addresses():
    x = Tensor([[1, 2], [3, 4]], ascus.int16)
    row, storage = x[1], x.untyped_storage()
    assert (row.storage_offset(), row.storage().size(), len(storage), storage.element_size()) == (2, 8, 8, 1)
    assert row.data_ptr() - 4 == storage.data_ptr() == row.storage().data_ptr()
    assert ctypes.string_at(x.data_ptr(), storage.nbytes()) == x.get_bytes()
    storage[6] = 9
    assert (x[1, 1].item(), storage[2]) == (9, 2)
    storage.copy_(Tensor([5, 6, 7, 8], ascus.int16).storage()).resize_(8)
    assert row.tolist() == [7, 8]
    with pytest.raises(IndexError, match="out of bounds"):
        storage[8]
    with pytest.raises(ValueError, match="expected 8 bytes"):
        storage.copy_(Tensor(1.0).storage())
    with pytest.raises(NotImplementedError, match="dropping"):
        storage.resize_(0)


def test_top_level_functions():
    array = VALUES.copy()
    x = ascus.from_numpy(array)
    array[0, 0] = 9
    assert (x[0, 0].item(), ascus.is_tensor(x), ascus.is_tensor(array)) == (9, True, False)
