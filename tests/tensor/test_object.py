"""A Tensor as a Python object: construction, conversion, copying and methods."""

import copy
import gc
import operator
import pickle
import weakref

import numpy as np
import pytest

import ascus
from ascus import Tensor, _core, ops

VALUES = np.random.default_rng(0).normal(size=(2, 3, 4)).astype(np.float32)


class Labelled(Tensor):
    def __init__(self, label):
        super().__init__([1, 2])
        self.label = label


class Counting:
    """An initializer that counts its runs."""

    runs = 0

    def _draw_seed(self):
        return 7

    def _generate(self, shape, dtype, seed):
        self.runs += 1
        return ops.fill(dtype, shape, seed)


def test_properties():
    x = Tensor(VALUES).swapaxes(0, 2)
    assert (x.shape, x.ndim, x.size, len(x), x.itemsize, x.nbytes) == ((4, 3, 2), 3, 24, 4, 4, 96)
    assert (x.strides, x.stride(), x.is_contiguous()) == ((24, 8, 4), [1, 4, 12], False)
    assert (x.contiguous().stride(), x.contiguous().tolist()) == ([6, 2, 1], x.tolist())


def test_lazy_tensor_is_filled_once_at_its_first_read():
    init = Counting()
    x = Tensor(Tensor(shape=(2,), dtype=ascus.int8, init=init))
    assert (x.shape, x.dtype, x.has_init, init.runs) == ((2,), ascus.int8, True, 0)
    assert ascus.jit(lambda y: x + y)(Tensor(1, ascus.int8)).tolist() == [8, 8]
    assert (x.tolist(), x.has_init, init.runs) == ([7, 7], False, 1)


def test_assigning_to_a_lazy_tensor_skips_its_initializer():
    init = Counting()
    assert Tensor(shape=(2,), dtype=ascus.int64, init=init).assign_value(Tensor([1, 2])).tolist() == [1, 2]
    assert init.runs == 0


def test_placeholder_has_a_type_and_no_elements():
    x = pickle.loads(pickle.dumps(Tensor(shape=[None, 3], dtype=ascus.float16)))
    assert (x.shape, Tensor(dtype=ascus.float16).shape) == ((-1, 3), (-2,))
    assert str(x) == "Tensor(shape=[-1, 3], dtype=Float16, value= )"
    for read in (
        Tensor.asnumpy,
        Tensor.item,
        len,
        ops.exp,
        Tensor.sum,
        lambda x: x[0],
        lambda x: x.T.tolist(),
        list,
    ):
        with pytest.raises((ValueError, RuntimeError, TypeError, IndexError)):
            read(x)


def endless_list():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (Tensor, TypeError, "give input_data"),
        (lambda: Tensor([[1], [1, 2]]), TypeError, "no one shape"),
        (lambda: Tensor({"a": 1}), TypeError, "object"),
        (lambda: Tensor(endless_list()), ValueError, "nested"),
        (lambda: Tensor([1], np.float32), TypeError, "mindspore.float32"),
        (lambda: Tensor([1], shape=(1,)), ValueError, "not both"),
        (lambda: Tensor(shape=(-3,), dtype=ascus.int8), ValueError, "negative"),
        (lambda: Tensor(shape=(None,), dtype=ascus.int8, init=Counting()), ValueError, "every size"),
        (lambda: Tensor(shape=(1,), dtype=ascus.int8, init="ones"), TypeError, "Initializer"),
        (lambda: Tensor.from_numpy([1]), TypeError, "NumPy array"),
        (lambda: bool(Tensor([1, 2])), ValueError, "exactly one element"),
        (lambda: float(Tensor([])), ValueError, "exactly one element"),
        (lambda: operator.index(Tensor(1.0)), TypeError, "integer tensor"),
        (lambda: len(Tensor(1)), TypeError, "rank 0"),
        (lambda: iter(Tensor(1)), TypeError, "rank 0"),
        (lambda: Tensor([[1]]).transpose(None, 1), TypeError, "NoneType"),
        (lambda: Tensor.item(3), TypeError, "int"),
        (lambda: Tensor.__new__(Tensor).asnumpy(), (RuntimeError, ValueError, TypeError), "asnumpy"),
    ],
)
def test_refusal_names_the_cause(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_python_conversions():
    assert (bool(Tensor([0])), int(Tensor([[2.7]])), float(Tensor(1.5, ascus.bfloat16))) == (False, 2, 1.5)
    assert ("ab"[Tensor(1)], complex(Tensor(1j)), Tensor(2**64 - 1).item()) == ("b", 1j, 2**64 - 1)
    assert [row.tolist() for row in Tensor([[1], [2]])] == [[1], [2]]
    assert 2 in Tensor([[1, 2]])
    assert np.array([Tensor(1.0), Tensor(2.0)], np.float64).tolist() == [1, 2]
    assert np.asarray(Tensor([1]), np.float16).dtype == np.float16


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_clones_keep_class_and_attributes_but_not_memory(clone):
    original = Labelled("a")
    other = clone(original)
    other[0] = 5
    assert (type(other), other.label, other.tolist(), original.tolist()) == (Labelled, "a", [5, 2], [1, 2])
    assert type(other + 1) is Tensor
    assert clone(Tensor(VALUES).T).tolist() == VALUES.T.tolist()


def test_hashed_by_identity_and_collected_in_cycles():
    x = Tensor(1)
    assert len({x, x, Tensor(1)}) == 2
    x.itself = x
    watcher = weakref.ref(x)
    del x
    gc.collect()
    assert watcher() is None


def test_results_give_their_memory_back():
    x = ops.ones(10_000)
    gc.collect()
    before = _core.memory_stats().live_bytes
    results = [x + 1, x[::2].copy(), x.split(10), ops.cat([x, x]).asnumpy()]
    assert _core.memory_stats().live_bytes > before
    del results
    assert _core.memory_stats().live_bytes == before


@pytest.mark.parametrize(
    ("method", "like"),
    [
        (lambda x: x.reshape((4, -1)).view(Tensor([3, 8])), lambda a: a.reshape(3, 8)),
        (lambda x: x.transpose(), np.transpose),
        (lambda x: x.transpose(0, 1), lambda a: a.swapaxes(0, 1)),
        (lambda x: x.transpose(2, 0, 1).permute([1, 0, 2]), lambda a: a.transpose(0, 2, 1)),
        (lambda x: x.flatten(), np.ravel),
        (lambda x: x.flatten("F"), lambda a: a.ravel("F")),
        (lambda x: x.flatten(start_dim=1).t(), lambda a: a.reshape(2, 12).T),
        (lambda x: x[:1, :1].squeeze(1, 2), lambda a: a[:1, 0]),
        (lambda x: x[:1].expand(3, -1, -1), lambda a: a[[0, 0, 0]]),
        (lambda x: x.repeat(2, 1, 2), lambda a: np.tile(a, (2, 1, 2))),
        (lambda x: x.sum(1, True), lambda a: a.sum(1, keepdims=True)),
        (lambda x: x.sum(axis=(0, 2), keepdims=True, initial=1), lambda a: a.sum((0, 2), keepdims=True) + 1),
        (lambda x: x.mean(dim=-1, keepdim=True), lambda a: a.mean(-1, keepdims=True)),
        (lambda x: x.max(), np.max),
        (lambda x: x.max(axis=1, keepdims=True), lambda a: a.max(1, keepdims=True)),
        (lambda x: x.max(1)[1], lambda a: a.argmax(1)),
        (lambda x: x.min(dim=2, keepdim=True)[0], lambda a: a.min(2, keepdims=True)),
        (lambda x: x.argmax(axis=1), lambda a: a.argmax(1)),
        (lambda x: (x > 0).any(dim=0), lambda a: (a > 0).any(0)),
        (lambda x: x.gather(Tensor([2, 0]), 1), lambda a: a[:, [2, 0]]),
        (lambda x: x.gather(1, Tensor([[[2]]])), lambda a: a[:1, 2:, :1]),
        (lambda x: x.where(x > 0, 0).round(1), lambda a: np.maximum(a, 0).round(1)),
        (lambda x: x.clip(-1, 1).exp(), lambda a: np.exp(a.clip(-1, 1))),
        (lambda x: x.new_ones(2) + x.fill(2).int()[0, 0, 0], lambda a: np.full(2, 3)),
    ],
)
def test_method(method, like):
    result, expected = method(Tensor(VALUES)).asnumpy(), like(VALUES)
    assert result.shape == expected.shape
    np.testing.assert_allclose(result, expected, 1e-5)


def test_every_spelling_names_a_documented_function():
    assert [name for name in dir(Tensor) if name[0] != "_" and not getattr(Tensor, name).__doc__] == []
