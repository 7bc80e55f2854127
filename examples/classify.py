"""Says what a photograph shows, with a network that was trained on ImageNet."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from skimage import data

from ascus import Tensor, ops
from ascus.dataset import transforms, vision
from common import charts, hub, image_networks, images, running

#: Its configuration has the names of ImageNet's classes.
NAMES_FROM = "microsoft/resnet-50"


def main(options: argparse.Namespace) -> None:
    photo = (
        ImageOps.exif_transpose(Image.open(options.photo)).convert("RGB") if options.photo else data.chelsea()
    )
    network, recipe = image_networks.pretrained(options.model)
    side = recipe["input_size"][-1]
    prepare = transforms.Compose(
        [
            vision.Resize(int(side / recipe["crop_pct"]), vision.Inter.PILCUBIC),
            vision.CenterCrop(side),
            *images.normalized(recipe["mean"], recipe["std"]),
        ]
    )
    logits = network(Tensor(prepare(np.asarray(photo)))[None])[0]
    chances, classes = (each.tolist() for each in ops.topk(ops.softmax(logits), 5))
    known = hub.config_of(NAMES_FROM)["id2label"]
    names = [known[str(number)].partition(",")[0] for number in classes]
    for name, chance in zip(names, chances, strict=True):
        print(f"{chance:6.1%}  {name}")

    with charts.figure(options.output / "classify.png", options.model, columns=2) as (left, right):
        left.imshow(photo)
        left.axis("off")
        charts.draw_bars(right, names, chances, "probability")


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument("photo", type=Path, nargs="?", help="by default scikit-image's cat")
    parser.add_argument("--model", choices=image_networks.PUBLISHED, default="resnet50", help="the network")
    running.run(main, parser)
