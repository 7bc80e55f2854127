"""Uses mindcv as its users would, under whichever framework answers `import mindspore`.

`mindcv_program.py FUNCTION FOLDER [ARGUMENT]` runs one function below, in that folder.
"""

import json
import os
import sys
from pathlib import Path

import mindcv
import mindspore as ms
import numpy as np
from mindspore import nn

CLASSES = 10
SIDES = {
    "cmt_tiny": 160,
    "inception_v3": 299,
    "inception_v4": 299,
    "xception": 299,
    "swinv2_tiny_window8": 256,
    "crossvit_9": 240,
    "mobilevit_xx_small": 256,
}
OPTIMIZERS = ["sgd", "momentum", "adam", "adamw", "lion", "nadam", "adan", "rmsprop", "adagrad"]
SCHEDULERS = [
    "constant",
    "cosine_decay",
    "one_cycle",
    "cyclic",
    "exponential_decay",
    "polynomial_decay",
    "step_decay",
    "multi_step_decay",
]


def drawn(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def batch(model):
    """Two images that differ even after they are pooled, and their labels."""
    side = SIDES.get(model, 224)
    return ms.Tensor(drawn(2, 3, side, side) + drawn(2, 3, 1, 1, seed=1)), ms.Tensor(
        np.array([1, 7], np.int32)
    )


def draw_weights(network, images):
    """Weights through which the input reaches the logits. With the default ones, some give zeros."""
    cells = [cell for _, cell in network.cells_and_names()]
    norms = [cell for cell in cells if isinstance(cell, nn.BatchNorm1d | nn.BatchNorm2d)]
    # Without a shift that keeps most rectifiers open, a deep network amplifies rounding a thousandfold.
    shifted = {id(norm.beta) for norm in norms}
    for seed, weight in enumerate(network.trainable_params()):
        is_scale = weight.name.endswith("gamma") and weight.ndim == 1
        centre = 0.6 if id(weight) in shifted else 0.8 * is_scale
        spread = np.prod(weight.shape[1:]) ** -0.5 if weight.ndim > 1 else 0.1 if centre else 0.01
        weight.set_data(ms.Tensor(np.float32(centre + spread * drawn(*weight.shape, seed=seed))))
    for norm in norms:
        norm.use_batch_statistics, norm.momentum = True, 1.0
    network(images)
    for norm in norms:
        norm.use_batch_statistics, norm.momentum = None, 0.1
        # Dividing by a small variance would amplify rounding errors, layer after layer.
        norm.moving_variance.set_data(norm.moving_variance.maximum(0.5 * norm.moving_variance.mean()) + 1e-5)


def describe(model):
    """The Parameters and the logits of a model with the folder's checkpoint, which the first caller draws."""
    network = mindcv.create_model(model, num_classes=CLASSES).set_train(False)
    images, _ = batch(model)
    if not os.path.exists("weights.ckpt"):
        draw_weights(network, images)
        ms.save_checkpoint(network, "weights.ckpt")
    ms.load_checkpoint("weights.ckpt", network, strict_load=True)
    parameters = [[p.name, p.shape, p.requires_grad] for p in network.get_parameters()]
    return {"parameters": parameters, "logits": network(images).asnumpy().tolist()}


def train(model):
    """In each mode, the losses of two steps, and how far they moved each trainable Parameter."""
    found = {}
    for name, mode in {"eager": ms.PYNATIVE_MODE, "graph": ms.GRAPH_MODE}.items():
        ms.set_context(mode=mode)
        network = mindcv.create_model(model, num_classes=CLASSES)
        saved = ms.load_checkpoint("weights.ckpt", network)
        ms.set_seed(1)
        optimizer = mindcv.create_optimizer(network.trainable_params(), "momentum", 1e-4)
        step = nn.TrainOneStepCell(
            nn.WithLossCell(network, mindcv.create_loss("CE", aux_factor=0.3)), optimizer
        )
        losses = [float(step.set_train()(*batch(model))) for _ in range(2)]
        moves = [float((p - saved[p.name]).abs().max()) for p in network.trainable_params()]
        found[name] = {"losses": losses, "moves": moves}
    return found


def optimize():
    """The weights after ten steps of each optimizer, each scheduler's rates, and each loss's value."""
    found = {}
    x, y = ms.Tensor(drawn(8, 5)), ms.Tensor(np.arange(8, dtype=np.int32) % 3)
    for name in OPTIMIZERS:
        network = nn.Dense(5, 3, ms.Tensor(drawn(3, 5, seed=1)), "zeros")
        rates = mindcv.create_scheduler(
            2, "cosine_decay", 0.05, warmup_epochs=1, decay_epochs=4, num_epochs=5
        )
        optimizer = mindcv.create_optimizer(network, name, rates, 0.01, weight_decay_filter="norm_and_bias")
        step = nn.TrainOneStepCell(nn.WithLossCell(network, mindcv.create_loss()), optimizer).set_train()
        for _ in range(10):
            step(x, y)
        found[name] = network.weight.asnumpy().tolist()
    for name in SCHEDULERS:
        found[name] = list(
            mindcv.create_scheduler(3, name, warmup_epochs=0, decay_epochs=4, milestones=[2], num_epochs=6)
        )
    logits, weight = ms.Tensor(drawn(8, 3)), ms.Tensor(np.float32([1, 2, 0.5]))
    for name in ("CE", "BCE", "asl_single_label"):
        for reduction in ("mean", "sum"):
            loss = mindcv.create_loss(name, None if "asl" in name else weight, reduction, label_smoothing=0.1)
            found[f"{name} {reduction}"] = loss(logits, y).asnumpy().tolist()
    return found


def fit(source):
    """Trains on the folder's `data` with mindcv's loader, trainer and monitor, and returns the accuracy."""
    ms.set_seed(0)
    ms.set_context(mode=ms.GRAPH_MODE)
    loaders = []
    for split, is_training in (("train", True), ("test" if source == "cifar10" else "val", False)):
        dataset = mindcv.create_dataset(source, "data", split, num_aug_repeats=0, num_shards=1, shard_id=0)
        transform = mindcv.create_transforms(source, 32, is_training)
        loaders.append(
            mindcv.create_loader(dataset, 8, True, is_training, num_classes=CLASSES, transform=transform)
        )
    network = nn.SequentialCell(
        nn.Conv2d(3, 8, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dense(8, CLASSES)
    )
    optimizer = mindcv.create_optimizer(network, "adamw", 0.05)
    metrics = {"accuracy": nn.Top1CategoricalAccuracy()}
    trainer = mindcv.utils.create_trainer(
        network,
        mindcv.create_loss(),
        optimizer,
        metrics,
        "O0",
        None,
        "fixed",
        128.0,
        ema=True,
        ema_decay=0.5,
        clip_grad=True,
        gradient_accumulation_steps=2,
    )
    monitor = mindcv.utils.StateMonitor(
        trainer,
        "small",
        True,
        dataset_sink_mode=False,
        dataset_val=loaders[1],
        ckpt_save_dir="saved",
        summary_dir="summary",
        ckpt_save_policy="latest_k",
    )
    trainer.train(8, loaders[0], monitor)
    return float(trainer.eval(loaders[1])["accuracy"])


if __name__ == "__main__":
    function, folder, *arguments = sys.argv[1:]
    os.chdir(folder)
    Path("result.json").write_text(json.dumps(globals()[function](*arguments)))
