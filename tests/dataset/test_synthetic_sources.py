import numpy as np
import pytest

from ascus import dataset as ds
from tests.dataset.helpers import arrays


def everything(data):
    return next(arrays(data.batch(1000)))


def test_fake_images_depend_on_their_seed_alone():
    def fake(seed, workers):
        return ds.FakeImageDataset(60, (8, 9, 3), 4, seed, num_parallel_workers=workers, shuffle=False)

    images, labels = everything(fake(5, 1))
    assert (images.shape, images.dtype, labels.dtype) == ((60, 8, 9, 3), np.uint8, np.uint32)
    assert (len(np.unique(images)), len(np.unique(images, axis=0)), set(labels)) == (256, 60, {0, 1, 2, 3})
    np.testing.assert_array_equal(everything(fake(5, 3))[0], images)
    assert (everything(fake(-6, 1))[0] != images).mean() > 0.9
    np.testing.assert_array_equal(everything(ds.deserialize(ds.serialize(fake(5, 1))))[1], labels)
    assert fake(5, 1).num_classes() == 4


def test_random_rows_follow_the_schema():
    schema = ds.Schema()
    for name, dtype, shape in [("x", "float32", [2]), ("y", "float32", [2]), ("free", "int8", [-1, 3])]:
        schema.add_column(name, dtype, shape)
    data = ds.RandomDataset(50, schema, shuffle=False)
    assert (len(data), data.output_shapes(estimate=True)) == (50, [[2], [2], [None, 3]])
    assert data.output_types() == [np.float32, np.float32, np.int8]
    x, y = everything(data.project(["x", "y"]))
    assert 0 <= x.min() < x.max() <= 1
    assert (x != y).all()
    assert ds.RandomDataset(5, schema, ["free", "x"]).get_col_names() == ["free", "x"]
    with pytest.raises(RuntimeError, match="'z'"):
        len(ds.RandomDataset(5, schema, ["z"]))


def test_without_a_schema_a_seed_fixes_everything():
    ds.config.set_seed(2)
    first, second = (list(arrays(ds.RandomDataset())) for _ in range(2))
    assert len(first) > 0
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize("options", [{"num_images": 0}, {"image_size": (2, 2)}, {"num_classes": 0}])
def test_bad_arguments(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ds.FakeImageDataset(**options)
