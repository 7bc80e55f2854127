"""Pipelines that MindSpore describes and Ascus rebuilds.

Run by MindSpore's Python, this prints the content of mindspore_descriptions.json.
"""

import json
import os
import struct
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image


def write_files(folder):
    pixels = np.random.RandomState(0).randint(0, 256, (10, 28, 28, 3), np.uint8)
    for name in ("mnist", "images/a", "images/b"):
        (folder / name).mkdir(parents=True)
    images = struct.pack(">4i", 2051, 10, 28, 28) + pixels[..., 0].tobytes()
    (folder / "mnist/train-images-idx3-ubyte").write_bytes(images)
    (folder / "mnist/train-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, 10) + bytes(range(10)))
    for index in range(4):
        Image.fromarray(pixels[index, :20]).save(folder / f"images/{'ab'[index % 2]}/{index}.png")
    (folder / "lines.txt").write_text("1\n2\n3\n4\n")


def pipelines(ds, int32):
    """By name, those that can be rebuilt and those that cannot. Their files are in the working folder."""
    v, t = ds.vision, ds.transforms

    def mnist(sampler=None):
        return ds.MnistDataset("mnist", "train", sampler=sampler or ds.SequentialSampler())

    def images(*transforms):
        return ds.ImageFolderDataset("images", shuffle=False).map([v.Decode(), *transforms], "image")

    def joined(sampler):
        whole = mnist() + mnist()
        whole.use_sampler(sampler)
        return whole

    chained = ds.SequentialSampler(1, 2)
    chained.add_child(ds.SubsetSampler([9, 7, 5, 3]))
    rebuilt = {
        "rows": mnist().skip(1).shuffle(4).take(7).repeat(2).batch(4, True),
        "columns": mnist().zip(mnist(ds.RandomSampler(True, 3)).project("label").rename("label", "other")),
        "samplers": mnist(chained)
        + mnist(ds.DistributedSampler(3, 1, False, offset=1))
        + mnist(ds.DistributedSampler(2, 1))
        + mnist(ds.WeightedRandomSampler([1.0, 2.0], 3))
        + mnist(ds.SubsetRandomSampler([1, 2, 6])),
        "interleaved": joined(ds.RandomSampler()),
        "classes": ds.ImageFolderDataset(
            "images", sampler=ds.PKSampler(2), extensions=[".png"], class_indexing={"b": 3}, decode=True
        ),
        "labels": mnist().map(
            [t.OneHot(10, 0.5), t.TypeCast(np.float16), t.Duplicate()], "label", ["a", "b"]
        ),
        "text": ds.TextFileDataset("lines.txt", shuffle=False).map(ds.text.ToNumber(int32)),
        "text shard": ds.TextFileDataset("lines.txt", shuffle=ds.Shuffle.FILES, num_shards=2, shard_id=1),
        "geometry": images(
            v.Resize(30),
            v.Crop((1, 4), (20, 25)),
            v.Pad((1, 2), (5, 6, 7)),
            v.Pad(2, padding_mode=v.Border.SYMMETRIC),
            v.Resize((18, 19), v.Inter.BICUBIC),
            v.CenterCrop(15),
            v.HorizontalFlip(),
            v.VerticalFlip(),
        ),
        "levels": images(
            v.Invert(),
            v.Equalize(),
            v.GaussianBlur(3),
            v.Rescale(0.5, 1),
            v.Normalize([1, 2, 3], [2, 4, 8]),
            v.HWC2CHW(),
        ),
        "random": images(
            v.RandomCrop(24, (1, 2, 3, 4), True, padding_mode=v.Border.REFLECT),
            v.RandomRotation(10),
            v.RandomRotation((1, 20), v.Inter.BILINEAR, True, (1, 2), 3),
            v.RandomResizedCrop(9, (0.25, 1), (0.5, 2), v.Inter.AREA),
            v.RandomColorAdjust(0.25, 0.5, hue=0.125),
            t.RandomApply([v.CutOut(2)], 0.75),
            t.RandomChoice([v.RandomHorizontalFlip(0.25), v.RandomVerticalFlip()]),
            v.ToTensor(),
        ),
    }
    refused = {
        "CSVDataset without the types": ds.CSVDataset("lines.txt", ",", [0], ["n"]),
        "GeneratorDataset without its rows": ds.NumpySlicesDataset([1, 2]).take(1),
        "Batch without its per_batch_map": mnist().batch(
            2, per_batch_map=lambda labels, info: labels, input_columns=["label"]
        ),
        "ToPIL, which MindSpore runs in Python": mnist().map(v.ToPIL()),
        "transform Fill, only CenterCrop": mnist().map(t.Fill(1)),
        "RandomSampler with reshuffle_each_epoch=False": mnist().split([5, 5])[0],
        "Concat with a DistributedSampler": joined(ds.DistributedSampler(2, 1, False)),
    }
    return rebuilt, refused


if __name__ == "__main__":
    from mindspore import dataset, int32

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_files(Path(scratch))
        cases = {name: data for group in pipelines(dataset, int32) for name, data in group.items()}
        lines = [f"{json.dumps(name)}: {json.dumps(dataset.serialize(data))}" for name, data in cases.items()]
    print("{\n" + ",\n".join(lines) + "\n}")
