"""Trains a new classifier on top of a frozen network that was trained on ImageNet."""

import argparse
from typing import Any

import numpy as np

import ascus
from ascus import Tensor, nn
from ascus.dataset import Dataset, vision
from ascus.train import Model
from common import charts, image_networks, images, running


class Transferred(nn.Cell):
    def __init__(self, backbone: Any, classes: int) -> None:
        super().__init__()
        self.backbone, self.head = backbone, nn.Dense(backbone.width, classes)
        for parameter in backbone.get_parameters():
            parameter.requires_grad = False

    def set_train(self, mode: bool = True) -> "Transferred":
        """The backbone keeps the statistics of its BatchNorms too."""
        super().set_train(mode)
        self.backbone.set_train(False)
        return self

    def construct(self, pictures: Tensor) -> Tensor:
        return self.head(self.backbone(pictures))


def main(options: argparse.Namespace) -> None:
    published, recipe = image_networks.pretrained(options.model)

    def batches(is_training: bool, limit: int) -> tuple[Dataset, int]:
        rows, classes = images.load(options.data, is_training, limit // 10 if options.quick else limit)
        in_colour = [lambda grey: np.repeat(grey, 3, -1)] * (images.channel_count(rows) == 1)
        sized = vision.Resize(options.side), vision.CenterCrop(options.side)
        return rows.map(
            [*in_colour, *sized, *images.normalized(recipe["mean"], recipe["std"])], "image"
        ).batch(32), classes

    (training, classes), (test, _) = batches(True, options.images), batches(False, 2000)
    network = Transferred(published[0], classes)
    rates = running.one_cycle(0.003, options.epochs * training.get_dataset_size())
    model = Model(network, nn.CrossEntropyLoss(), nn.Adam(network.trainable_params(), rates), {"acc"})
    losses = running.train(model, options.epochs, training)
    print(f"Test accuracy: {model.eval(test)['acc']:.2%}")
    ascus.save_checkpoint(network, options.output / "fine_tuned.ckpt")
    charts.plot_losses(
        options.output / "fine_tune.png", f"A new classifier on a frozen {options.model}", losses
    )


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    images.add_option(parser)
    parser.add_argument(
        "--model", choices=image_networks.PUBLISHED, default="mobilenetv2", help="the backbone"
    )
    parser.add_argument(
        "--images", type=running.count, default=10000, help="the most to train on in an epoch"
    )
    parser.add_argument("--epochs", type=running.count, default=1, help="passes through them")
    parser.add_argument("--side", type=running.count, default=96, help="in pixels")
    running.run(main, parser)
