"""Trains on any number of ranks, with data and checkpoints in object storage, and survives being stopped.

Start it again with the same arguments, and it goes on from the step that it had reached.
"""

import argparse
import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

import ascus
from ascus import nn
from ascus.communication import get_group_size, get_rank, init
from ascus.dataset import Cifar10Dataset, Dataset, FashionMnistDataset, transforms
from ascus.train import Model, Resumable
from common import charts, image_networks, images, running

BATCH_SIZE = 64


def main(options: argparse.Namespace) -> None:
    init()
    ascus.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True)
    source, channels = (Cifar10Dataset, 3) if options.cifar10 else (FashionMnistDataset, 1)

    def batches(usage: str, **share: int) -> Dataset:
        rows: Dataset = source(
            options.data, usage, 1600 if options.quick else None, shuffle=usage == "train", **share
        )
        rows = rows.map(images.normalized([0.4] * channels, [0.3] * channels), "image")
        return rows.map(transforms.TypeCast(ascus.int32), "label").batch(BATCH_SIZE)

    training = batches("train", num_shards=get_group_size(), shard_id=get_rank())
    backbone = image_networks.ResNet(8, channels)
    network = nn.SequentialCell(backbone, nn.Dense(backbone.width, 10))
    rates = running.one_cycle(0.2, options.epochs * training.get_dataset_size())
    model = Model(
        network,
        nn.CrossEntropyLoss(),
        nn.Momentum(network.trainable_params(), rates, 0.9, weight_decay=5e-4),
        {"acc"},
    )
    losses = running.train(
        model, options.epochs, training, Resumable(options.checkpoints, options.save_steps)
    )
    if get_rank() == 0:
        print(f"Test accuracy: {model.eval(batches('test'))['acc']:.2%}")
        ascus.save_checkpoint(network, os.path.join(options.checkpoints, "final.ckpt"))
        charts.plot_losses(options.output / "cloud.png", "Rank 0, since the job last started", losses)


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "--data",
        default="/usr/share/datasets/fashion-mnist",
        help="a folder, or a URL such as s3://bucket/data",
    )
    parser.add_argument(
        "--cifar10", action="store_true", help="if that has CIFAR-10's .bin files, and not Fashion-MNIST"
    )
    parser.add_argument("--checkpoints", default="output/checkpoints", help="a folder or a URL")
    parser.add_argument("--epochs", type=running.count, default=2, help="passes through the training images")
    parser.add_argument("--save-steps", type=running.count, default=200, help="between checkpoints")
    running.run(main, parser)
