import json
import pickle
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from PIL import Image

import ascus
from ascus import dataset as ds
from ascus.dataset import transforms as t
from ascus.dataset import vision as v
from ascus.dataset._transform import is_native, steps_of
from ascus.dataset.transforms import c_transforms, py_transforms
from tests.dataset.helpers import values, write_mnist
from tests.dataset.images import assert_near, assert_same, called, mapped, noise

TABLE = np.arange(12).reshape(3, 4)
WORDS = np.array(["b", "a", "b", "ü"])
either_way = pytest.mark.parametrize("run", [called, mapped])


@either_way
@pytest.mark.parametrize(
    ("transform", "column", "expected"),
    [
        (t.OneHot(3), np.array(1, np.int32), np.int32([0, 1, 0])),
        (t.OneHot(3), np.uint8([2]), np.uint8([0, 0, 1])),
        (t.OneHot(2), np.int64([[1], [0]]), np.int64([[0, 1], [1, 0]])),
        (t.OneHot(4, 0.5), np.int32([1]), np.array([0.125, 0.625, 0.125, 0.125])),
        (py_transforms.OneHotOp(2), np.int32([1]), np.array([[0.0, 1.0]])),
        (t.Fill(2.5), TABLE, np.full((3, 4), 2)),
        (t.Fill("xy"), WORDS, np.full(4, "xy")),
        (t.Mask(t.Relational.EQ, 5), TABLE, TABLE == 5),
        (t.Mask(t.Relational.NE, 5), TABLE, TABLE != 5),
        (t.Mask(t.Relational.GT, 5), TABLE, TABLE > 5),
        (t.Mask(t.Relational.GE, 5), TABLE, TABLE >= 5),
        (t.Mask(t.Relational.LT, 5), TABLE, TABLE < 5),
        (t.Mask(t.Relational.LE, 5, ascus.float32), TABLE, np.float32(TABLE <= 5)),
        (t.Mask(t.Relational.NE, 0.1), np.float32([0.1, np.nan]), np.array([False, True])),
        (t.Mask(t.Relational.GT, "a"), WORDS, WORDS > "a"),
        (t.PadEnd([4, 2], 7), TABLE, np.array([[0, 1], [4, 5], [8, 9], [7, 7]])),
        (t.PadEnd([None, 5]), TABLE, np.pad(TABLE, [(0, 0), (0, 1)])),
        (t.PadEnd([2], 1), np.zeros(0), np.ones(2)),
        (t.PadEnd([5]), WORDS, np.append(WORDS, "")),
        (t.Slice(-1), TABLE, TABLE[-1:]),
        (t.Slice([2, 0], [1, -1]), TABLE, TABLE[[2, 0]][:, [1, -1]]),
        (t.Slice(..., 1), TABLE, TABLE[:, 1:2]),
        (t.Slice(None, []), TABLE, TABLE[:, :0]),
        (t.Slice(slice(1, 3)), WORDS, WORDS[1:3]),
        (t.Concatenate(0, TABLE[1], TABLE[2]), TABLE[0], TABLE[[1, 0, 2]].ravel()),
        (t.Concatenate(-1, append=WORDS[:1]), WORDS, np.append(WORDS, "b")),
    ],
)
def test_one_column(run, transform, column, expected):
    before = column.copy()
    assert_same(run(transform, column), expected)
    assert_same(pickle.loads(pickle.dumps(transform))(column), expected)
    assert_same(column, before)


def test_slices_are_pythons():
    bounds = [None, -9, -2, 0, 1, 3, 10**30]
    for part in [slice(a, b, step) for a in bounds for b in bounds for step in [None, 2, -1, -3, 10**30]]:
        assert t.Slice(None, part)(TABLE).tolist() == [line[part] for line in TABLE.tolist()], part


def test_several_columns():
    first, second = mapped(t.Duplicate(), TABLE, outputs=2)
    assert_same(first, TABLE)
    assert_same(second, TABLE)
    assert not np.shares_memory(first, second)
    assert_same(mapped(t.Concatenate(), TABLE[0], TABLE[1], outputs=1), np.arange(8))


@pytest.mark.parametrize(
    ("column", "distinct", "positions", "counts"),
    [
        (np.uint8([[3, 1], [3, 2]]), np.uint8([3, 1, 2]), [0, 1, 0, 2], [2, 1, 1]),
        (np.float16([0, np.nan, -0.0, np.nan]), np.float16([0, np.nan]), [0, 1, 0, 1], [2, 2]),
        (WORDS, WORDS[[0, 1, 3]], [0, 1, 0, 2], [2, 1, 1]),
        (np.zeros(0), np.zeros(0), [], []),
    ],
)
def test_unique(column, distinct, positions, counts):
    expected = distinct, np.int32(positions), np.int32(counts)
    for actual, wanted in zip(t.Unique()(column), expected, strict=True):
        assert_same(actual, wanted)


def digit(number, kind):
    """Appends a digit, so that a result tells which transforms were applied, and in which order."""
    return v.Rescale(10, number) if kind == "built in" else lambda total: np.array(total * 10 + number)


def outcomes(transform, count, workers=None):
    data = ds.NumpySlicesDataset(np.zeros(count, np.float32), shuffle=False)
    return values(data.map(transform, num_parallel_workers=workers).map(t.TypeCast(int)))


@pytest.mark.parametrize("kind", ["built in", "Python"])
@pytest.mark.parametrize(
    ("combine", "shares"),
    [
        (t.Compose, {123: 1}),
        (lambda parts: t.RandomApply(parts, 0.25), {123: 0.25, 0: 0.75}),
        (t.RandomChoice, dict.fromkeys([1, 2, 3], 1 / 3)),
        (t.RandomOrder, {int("".join(order)): 1 / 6 for order in permutations("123")}),
        (
            v.UniformAugment,
            {0: 1 / 4} | dict.fromkeys([1, 2, 3], 1 / 6) | dict.fromkeys([12, 13, 23], 1 / 12),
        ),
        (
            lambda parts: v.RandomSelectSubpolicy([[(parts[0], 0.5), (parts[1], 1)], [(parts[2], 0)]]),
            {12: 0.25, 2: 0.25, 0: 0.5},
        ),
    ],
)
def test_combinators(combine, shares, kind):
    ds.config.set_seed(0)
    transform = combine([digit(number, kind) for number in (1, 2, 3)])
    assert all(map(is_native, steps_of([transform]))) == (kind == "built in")
    in_pipeline = outcomes(transform, 1000)
    for results in in_pipeline, [int(transform(np.zeros((), np.float32))) for _ in range(1000)]:
        assert {key: count / 1000 for key, count in Counter(results).items()} == pytest.approx(
            shares, abs=0.05
        )


def test_draws_depend_on_neither_workers_nor_the_kind_of_parts():
    def draws(kind, workers):
        ds.config.set_seed(3)
        return outcomes(t.RandomOrder([t.RandomApply([digit(1, kind)]), digit(2, "built in")]), 100, workers)

    assert draws("built in", 1) == draws("built in", 4) == draws("Python", 1)


def test_combinators_pass_on_several_columns():
    swap = t.RandomApply([t.Duplicate(), lambda a, b: (a, b + 1), t.Concatenate()], 1)
    assert_same(mapped(swap, np.arange(2)), np.array([0, 1, 1, 2]))


@pytest.mark.parametrize(
    "combine", [t.Compose, t.RandomChoice, t.RandomOrder, lambda parts: t.RandomApply(parts, 1)]
)
def test_pillow_images_pass_through_combinators(combine):
    image = noise(20, 30, 3)
    expected = np.array(Image.fromarray(image).resize((6, 4), Image.Resampling.BILINEAR))
    assert_same(mapped([combine([v.ToPIL()]), v.Resize(4)], image), expected)
    assert_near(mapped([v.ToPIL(), combine([v.Invert()]), v.Resize(4)], image), 255 - expected, 1)


def test_compose_returns_a_tuple_where_mindspore_does():
    image = noise(4, 5, 3)
    expected = t.Compose([v.ToTensor()])(image)
    assert expected.shape == (3, 4, 5)
    for (result,) in [
        t.Compose([v.ToTensor()])(Image.fromarray(image)),
        t.Compose([v.ToPIL(), v.ToTensor()])(image),
        py_transforms.Compose([v.ToTensor()])(image),
    ]:
        assert_same(result, expected)
    assert_same(t.RandomApply([v.ToPIL(), v.ToTensor()], 1)(image), expected)


@pytest.mark.parametrize(
    "transform",
    [
        t.Slice(..., slice(1, None, 2), [0]),
        t.RandomChoice([t.Mask(t.Relational.GT, 9), t.PadEnd([None, 30, 3], 1)]),
        v.RandomSelectSubpolicy(
            [[(v.RandomColorAdjust(0.4, hue=0.1), 0.9), (v.RandomAutoContrast(2, 7), 1)]]
        ),
        t.Compose([v.AutoAugment(v.AutoAugmentPolicy.SVHN, fill_value=3), v.GaussianBlur(3), v.Solarize(9)]),
        t.Compose([v.Erase(1, 1, 2, 2), v.ToTensor(), v.RandomErasing(1), v.NormalizePad([0], [1])]),
    ],
)
def test_transforms_survive_serialisation(transform, tmp_path):
    write_mnist(tmp_path, [1, 2, 3])
    data = ds.MnistDataset(tmp_path, "train", shuffle=False).map(transform, "image").project("image")
    ds.config.set_seed(0)
    assert values(ds.deserialize(json.loads(json.dumps(ds.serialize(data))))) == values(data)


def test_older_spellings():
    assert c_transforms.OneHot is t.OneHot
    assert py_transforms.RandomOrder is t.RandomOrder


@either_way
@pytest.mark.parametrize(
    ("transform", "column", "message"),
    [
        (t.OneHot(3), np.array(3), "OneHot: a label is 3, but num_classes is 3"),
        (t.OneHot(3), np.array(-1), "a label is -1"),
        (t.OneHot(3), np.array(1.0), "must be integers"),
        (t.OneHot(20), TABLE, "one label or a vector"),
        (t.Fill("a"), TABLE, "fill_value is of type String"),
        (t.Mask(t.Relational.EQ, 1), WORDS, "constant is of type Int64"),
        (t.PadEnd([2]), TABLE, "pad_shape has 1 axes"),
        (t.PadEnd([2**31 - 1] * 3), TABLE[None], "PadEnd"),
        (t.Slice(3), TABLE, "index 3 is outside an axis of size 3"),
        (t.Slice(0, 0, 0), TABLE, "slices for 3 axes"),
        (t.Concatenate(), TABLE, "only vectors"),
        (t.Concatenate(0, np.zeros(1)), TABLE[0], "types differ"),
        (t.RandomApply([t.OneHot(2)], 1), np.array(5), "OneHot: a label is 5"),
    ],
)
def test_bad_columns(run, transform, column, message):
    with pytest.raises(RuntimeError, match=message):
        run(transform, column)


@pytest.mark.parametrize(
    ("kind", "arguments", "error"),
    [
        (t.OneHot, [0], ValueError),
        (t.OneHot, [3, 1.5], ValueError),
        (t.Fill, [[1]], TypeError),
        (t.Fill, [2**70], ValueError),
        (t.Mask, [0, 1], TypeError),
        (t.Mask, [t.Relational.EQ, 1, str], TypeError),
        (t.PadEnd, [[0]], ValueError),
        (t.PadEnd, [3], TypeError),
        (t.Slice, [1.5], TypeError),
        (t.Slice, [slice(0, 1, 0)], ValueError),
        (t.Concatenate, [1], ValueError),
        (t.Concatenate, [0, TABLE], ValueError),
        (t.RandomApply, [[abs], 2], ValueError),
        (t.RandomChoice, [[]], ValueError),
        (t.RandomOrder, [[1]], TypeError),
    ],
)
def test_bad_arguments(kind, arguments, error):
    with pytest.raises(error, match=kind.__name__):
        kind(*arguments)
