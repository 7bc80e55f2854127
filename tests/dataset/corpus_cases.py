"""Ways to read the miniature corpora. Run with MindSpore, this prints `corpus_rows.json`."""

import json
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

from tests.dataset import corpora

PICTURES = {corpora.picture(number): f"file{number}" for number in range(80)}
PICTURES |= {corpora.pixels(number).tobytes(): f"pixels{number}" for number in range(80)}
CASES = {}


def add(source, place, *ways, **options):
    """Each way is the arguments after `place`. A `Path` among them is within the corpus."""
    for way in ways or [()]:
        arguments = way if isinstance(way, tuple) else (way,)
        name = " ".join(map(str, [source, *arguments, *(f"{key}={value}" for key, value in options.items())]))
        CASES[name] = (f"{source}Dataset", Path(place), arguments, options)


add("ImageFolder", "folders")
add("ImageFolder", "folders", class_indexing={"émeu": 5, "cat": 9})
add("ImageFolder", "folders", extensions=[".png"], decode=True)
add("EMnist", "emnist", "digits", ("letters", "train"))
add("QMnist", "qmnist", (), ("train", False), "nist")
add("VOC", "voc", (), "Detection", ("Detection", "train", {"car": 7, "dog": 3}))
add("VOC", "voc", decode=True, extra_metadata=True)
add(
    "Coco",
    "coco",
    *((Path("things.json"), task) for task in ("Detection", "Stuff", "Keypoint", "Captioning")),
)
add("Coco", "coco", (Path("pan.json"), "Panoptic"))
add("Coco", "coco", Path("things.json"), extra_metadata=True)
add("CelebA", "celeba")
add("CelebA", "celeba", usage="train")
add("CelebA", "celeba", extensions=[".png"])
add("Manifest", "manifest/list.manifest", (), "eval", "inference")
add("Manifest", "manifest/list.manifest", class_indexing={"cat": 7, "dog": 3})
add("Caltech101", "caltech101", (), "annotation", "all")
add("Caltech256", "caltech256")
add("Cityscapes", "cityscapes", (), ("all", "fine", "polygon"), ("all", "coarse", "color"))
add("Cityscapes", "cityscapes", ("val", "fine", "semantic"), decode=True)
add("DIV2K", "div2k", (), ("all", "unknown", 3), ("valid", "bicubic", 8))
add("DIV2K", "div2k", ("all", "mild", 4), ("all", "difficult", 4), ("all", "wild", 4))
add("Flickr", "flickr/images", Path("captions.token"))
add("Flowers102", "flowers102", (), ("Segmentation", "train"))
add("Food101", "food101", (), "test")
add("KITTI", "kitti", (), "test")
add("LFW", "lfw", (), ("people", "test"), ("people", "10fold"), "pairs")
add("LFW", "lfw", ("pairs", "10fold", "original"), ("pairs", "train", "deepfunneled"))
add("LSUN", "lsun", "train", "test", ("valid", ["tower"]))
add("Omniglot", "omniglot", (), False)
add("PhotoTour", "photo_tour", ("liberty", "train", 18), ("liberty", "test"))
add("Places365", "places365", (), ("train-challenge", False), "val")
add("RenderedSST2", "rendered_sst2", (), "val")
add("SB", "sbd", (), ("Segmentation", "train_noval"))
add("SBU", "sbu")
add("Semeion", "semeion")
add("STL10", "stl10", (), "train+unlabeled")
add("SUN397", "sun397")
add("SVHN", "svhn", (), "test")
add("USPS", "usps", "test", ("all", None, 1), ("all", None, 2))
add("USPS", "usps", "train", num_shards=2, shard_id=1)
add("WIDERFace", "wider_face", "train", "valid", "test")

#: Samplers of the corpus "folders", with the seed 0.
SAMPLERS = {
    "PKSampler": [(2,), (4, None, True), (2, None, False, "label", 3)],
    "SubsetSampler": [([5, 1, 1], 7)],
    "SubsetRandomSampler": [([1, 3, 5, 7],)],
    "WeightedRandomSampler": [([1, 0, 2, 3], 6), ([1, 0, 2, 3],), ([1, 5, 2, 3], 3, False)],
    "RandomSampler": [(True, 20)],
    "DistributedSampler": [(3, 1)],
}
SAMPLINGS = {f"{name}{way}": [(name, way)] for name, ways in SAMPLERS.items() for way in ways} | {
    "a run of a shuffle": [("RandomSampler", ()), ("SequentialSampler", (1, 3))],
    "a shard of a run": [("SequentialSampler", (1,)), ("DistributedSampler", (2, 1, False))],
    "a shuffle of a subset": [("SubsetSampler", ([7, 5, 3, 1],)), ("RandomSampler", ())],
    "a run of classes": [("PKSampler", (2,)), ("SequentialSampler", (1,))],
}


def corpus_of(case):
    return CASES[case][1].parts[0]


def shown(array):
    if array.dtype == np.uint8 and array.tobytes() in PICTURES:
        return PICTURES[array.tobytes()]
    return str(array.tolist()) if array.size < 20 else f"{array.shape}#{zlib.crc32(array.tobytes()):08x}"


def described(data):
    """The columns with their types, and then each row, as lines."""
    rows = list(data.create_dict_iterator(num_epochs=1, output_numpy=True))
    assert data.get_dataset_size() == len(rows)
    types = (f"{name}:{'str' if array.dtype.kind == 'U' else array.dtype}" for name, array in rows[0].items())
    return [" ".join(types), *(" ".join(map(shown, row.values())) for row in rows)]


def source_of(ds, root, case):
    source, place, arguments, options = CASES[case]
    given = [str(root / corpus_of(case) / item) if isinstance(item, Path) else item for item in arguments]
    data = getattr(ds, source)(str(root / place), *given, shuffle=False, **options)
    return data.rename("_meta-filename", "name") if "extra_metadata" in options else data


def sampled(ds, root, sampling):
    ds.config.set_seed(0)
    first, *others = (getattr(ds, name)(*arguments) for name, arguments in SAMPLINGS[sampling])
    data = ds.ImageFolderDataset(str(root / "folders"), sampler=first)
    for sampler in others:
        data.add_sampler(sampler)
    return [" ".join(described(data.project("image"))[1:])]


def everything(ds, root):
    for name in corpora.WRITERS:
        corpora.make(name, root / name)
    results = {case: described(source_of(ds, root, case)) for case in CASES}
    return results | {sampling: sampled(ds, root, sampling) for sampling in SAMPLINGS}


if __name__ == "__main__":
    from mindspore import dataset

    with tempfile.TemporaryDirectory() as folder:
        json.dump(everything(dataset, Path(folder)), sys.stdout, indent=1)
        print()
