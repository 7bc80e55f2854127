"""Trains a ResNet from scratch, with momentum or with the second-order optimizer THOR."""

import argparse
from typing import Any

import ascus
from ascus import Tensor, nn
from ascus.dataset import Dataset, vision
from ascus.train import CheckpointConfig, ConvertModelUtils, Model, ModelCheckpoint
from common import charts, image_networks, images, running

BATCH_SIZE = 64


def batches(rows: Dataset, side: int, is_training: bool) -> Dataset:
    channels = images.channel_count(rows)
    changes = [vision.RandomCrop(side, side // 14), vision.RandomHorizontalFlip()] * is_training
    steps: list[Any] = [
        vision.Resize(side),
        vision.CenterCrop(side),
        *changes,
        *images.normalized([0.4] * channels, [0.3] * channels),
    ]
    return rows.map(steps, "image").batch(BATCH_SIZE, drop_remainder=is_training)


def main(options: argparse.Namespace) -> None:
    rows, classes = images.load(options.data, True, 3200 if options.quick else None)
    side = options.side or (224 if options.depth in (18, 50) else min(next(iter(rows))[0].shape[0], 32))
    training = batches(rows, side, True)
    test = batches(images.load(options.data, False, 500 if options.quick else None)[0], side, False)
    epochs = 1 if options.quick else options.epochs
    steps = epochs * training.get_dataset_size()

    backbone = image_networks.ResNet(options.depth, images.channel_count(rows))
    network, loss = (
        nn.SequentialCell(backbone, nn.Dense(backbone.width, classes)),
        nn.CrossEntropyLoss(label_smoothing=0.1),
    )
    if options.optimizer == "thor":
        rates, damping = Tensor(running.one_cycle(0.05, steps), ascus.float32), Tensor([0.03] * steps)
        optimizer = nn.thor(network, rates, damping, 0.9, 5e-4, batch_size=BATCH_SIZE, frequency=50)
        model = ConvertModelUtils().convert_to_thor_model(
            Model(network), network, loss, optimizer, {"acc"}, options.amp_level
        )
    else:
        optimizer = nn.Momentum(
            network.trainable_params(), running.one_cycle(0.2, steps), 0.9, weight_decay=5e-4
        )
        model = Model(network, loss, optimizer, {"acc"}, amp_level=options.amp_level)

    saver = ModelCheckpoint("resnet", options.output, CheckpointConfig(training.get_dataset_size()))
    losses = running.train(model, epochs, training, saver)
    print(f"Test accuracy: {model.eval(test)['acc']:.2%}")
    charts.plot_losses(
        options.output / "resnet.png", f"ResNet-{options.depth}, with {options.optimizer}", losses
    )


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    images.add_option(parser)
    parser.add_argument(
        "--depth", type=int, choices=image_networks.DEPTHS, default=8, help="the number of layers"
    )
    parser.add_argument("--optimizer", choices=("momentum", "thor"), default="momentum", help="how to train")
    parser.add_argument("--epochs", type=running.count, default=2, help="passes through the training images")
    parser.add_argument(
        "--side", type=running.count, help="pixels; by default 224 at depth 18 or 50, else at most 32"
    )
    parser.add_argument("--amp-level", default="O0", help="the level of mixed precision, such as O2")
    running.run(main, parser)
