import mindspore
import pytest
from mindspore import context, dataset
from mindspore.dataset.transforms import c_transforms as transforms
from mindspore.dataset.vision import c_transforms as vision


@pytest.fixture
def set_context():
    """`context.set_context`, undone after the test."""
    before = {}

    def change(**settings):
        for key in settings:
            before.setdefault(key, context.get_context(key))
        context.set_context(**settings)

    yield change
    context.set_context(**before)


@pytest.fixture
def fashion(fashion_mnist):
    """`fashion(usage, batches)` is the start of Fashion-MNIST, in batches of 32 that suit LeNet."""

    def pipeline(usage, batches):
        data = dataset.MnistDataset(str(fashion_mnist), usage, num_samples=32 * batches, shuffle=False)
        data = data.map([vision.Resize((32, 32)), vision.Rescale(1 / 90, -0.8), vision.HWC2CHW()], "image")
        return data.map(transforms.TypeCast(mindspore.int32), "label").batch(32)

    return pipeline
