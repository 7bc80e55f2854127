"""The pipelines of data.py in one framework. Ascus and MindSpore run the same code.

A request of [pipeline, folder] chooses the fastest way to run it, and one of null times an epoch.
"""

import functools
import importlib
import json
import os
import sys
import time

import numpy as np

from worker import replier

BATCH = 64
CORES = len(os.sched_getaffinity(0))
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def mindspore_loader(pipeline, folder, workers):
    import mindspore
    from mindspore import dataset as ds
    from mindspore.dataset import transforms, vision

    if pipeline == "imagenet":
        data = ds.ImageFolderDataset(folder, num_parallel_workers=workers, shuffle=True)
        steps = [
            vision.RandomCropDecodeResize(224),
            vision.RandomHorizontalFlip(),
            vision.Normalize([255 * value for value in MEAN], [255 * value for value in STD]),
        ]
    else:
        data = ds.MnistDataset(f"{folder}/MNIST/raw", "train", num_parallel_workers=workers, shuffle=True)
        data = data.map(transforms.TypeCast(mindspore.int32), "label", num_parallel_workers=workers)
        steps = [vision.Resize((32, 32)), vision.Rescale(1 / 255, 0), vision.Normalize([0.1307], [0.3081])]
    data = data.map([*steps, vision.HWC2CHW()], "image", num_parallel_workers=workers)
    return data.batch(BATCH, num_parallel_workers=workers).create_tuple_iterator()


def torch_loader(pipeline, folder, workers, pillow=True):
    import torch
    from torchvision import datasets, io, transforms
    from torchvision.transforms import v2

    if pipeline == "mnist":
        steps = [transforms.Resize((32, 32)), transforms.ToTensor(), transforms.Normalize([0.1307], [0.3081])]
        data = datasets.MNIST(folder, transform=transforms.Compose(steps))
    elif pillow:
        steps = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
        data = datasets.ImageFolder(folder, transforms.Compose([*steps, transforms.Normalize(MEAN, STD)]))
    else:
        steps = [
            v2.RandomResizedCrop(224, antialias=False),
            v2.RandomHorizontalFlip(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD, inplace=True),
        ]
        read = functools.partial(io.read_image, mode=io.ImageReadMode.RGB)
        data = datasets.ImageFolder(folder, v2.Compose(steps), loader=read)
    return torch.utils.data.DataLoader(
        data, BATCH, shuffle=True, num_workers=workers, persistent_workers=workers > 0
    )


def ways(api, pipeline):
    """The loader's function, and the settings that are worth trying."""
    if api == "mindspore":
        return mindspore_loader, [{"workers": count} for count in sorted({1, CORES})]
    other = {"workers": CORES, "pillow": False} if pipeline == "imagenet" else {"workers": 0}
    return torch_loader, [{"workers": CORES}, other]


def epoch_seconds(loader):
    start = time.perf_counter()
    for _ in loader:
        pass
    return time.perf_counter() - start


def summary(loader):
    """What an epoch holds. Reading it also warms the loader up."""
    samples, rows = [], 0
    for images, _ in loader:
        samples.append(images.numpy()[..., ::7, ::7].copy())
        rows += len(images)
    values = np.concatenate(samples)
    shape = [values.dtype.name, *images.shape[1:]]
    return {"shape": shape, "rows": rows, "mean": float(values.mean()), "spread": float(values.std())}


def main():
    api = sys.argv[1]
    reply = replier()
    importlib.import_module("mindspore.dataset.vision" if api == "mindspore" else "torchvision")
    reply()
    loader = None
    for request in map(json.loads, sys.stdin):
        if request is None:
            reply(seconds=epoch_seconds(loader))
            continue
        make, choices = ways(api, request[0])
        seconds = []
        for settings in choices:
            loader = make(*request, **settings)
            held = summary(loader)
            seconds.append(epoch_seconds(loader))
        best = choices[seconds.index(min(seconds))]
        if best is not choices[-1]:
            loader = make(*request, **best)
            held = summary(loader)
        reply(way=", ".join(f"{name}={value}" for name, value in best.items()), **held)


if __name__ == "__main__":
    main()
