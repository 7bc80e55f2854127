"""The benchmark workloads: their sizes, inputs and starting weights, the same in every framework."""

from __future__ import annotations

import zlib
from collections import Counter
from typing import Any

import numpy as np

Array = Any  # Of NumPy, or of whichever framework is being measured.

SIZES: dict[str, dict[str, int]] = {
    "mlp": {"batch": 64, "width": 512},  # 784-w-w-10, Adam
    "lenet": {"batch": 32},  # LeNet-5 on 32x32, momentum
    "resnet": {"batch": 32, "width": 64, "side": 32},  # ResNet-18 for CIFAR, momentum
    "gpt": {"batch": 8, "width": 256, "heads": 4, "layers": 4, "length": 256, "vocab": 2048},  # Adam
    "lstm": {"batch": 32, "width": 128, "length": 64, "vocab": 5000},  # 2-layer bidirectional, Adam
    "pinn": {"batch": 2048, "width": 64},  # Poisson residual: the loss holds a second derivative, Adam
    "stencil": {"side": 1024},  # one step of a shallow-water model, no gradient
    "infer": {"batch": 1, "width": 64, "side": 128},  # the same ResNet-18, forward only
    "decode": {
        "width": 256,
        "heads": 4,
        "layers": 4,
        "length": 128,
        "vocab": 2048,
    },  # greedy, batch 1, KV cache
    "mobilenet": {"batch": 16, "side": 224},  # MobileNetV2 for ImageNet, momentum
    "resnet50": {"batch": 8, "side": 224},  # ResNet-50 for ImageNet, momentum
    "chain": {"size": 16, "ops": 200},  # tiny elementwise ops: the cost of dispatch
}
ADAM_RATE = 1e-3
MOMENTUM = 0.9
# The deep networks take small steps, which keep rounding from driving the frameworks' losses apart.
MOMENTUM_RATES = {"lenet": 1e-2, "resnet": 1e-2, "mobilenet": 1e-4, "resnet50": 1e-4}
# (expansion, channels, blocks, first stride) of each stage: Sandler et al., 2018, table 2.
MOBILENET_STAGES = [
    (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
]  # fmt: skip
# (inner channels, blocks, first stride) of each stage: He et al., 2016, table 1.
RESNET50_STAGES = [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]


class Weights:
    """Starting weights that depend on a shape and on how often it was asked for, not on layer order."""

    def __init__(self) -> None:
        self._seen: Counter[tuple[int, ...]] = Counter()

    def __call__(self, *shape: int) -> Array:
        self._seen[shape] += 1
        rng = np.random.default_rng(zlib.crc32(repr((shape, self._seen[shape])).encode()))
        return (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)


def inputs(workload: str, size: dict[str, int]) -> tuple[Array, ...]:
    rng = np.random.default_rng(0)
    batch = size.get("batch", 0)

    def floats(*shape: int) -> Array:
        return rng.standard_normal(shape).astype(np.float32)

    def ints(high: int, *shape: int) -> Array:
        return rng.integers(0, high, shape, dtype=np.int32)

    match workload:
        case "mlp":
            return floats(batch, 784), ints(10, batch)
        case "lenet":
            return floats(batch, 1, 32, 32), ints(10, batch)
        case "resnet":
            return floats(batch, 3, size["side"], size["side"]), ints(10, batch)
        case "mobilenet" | "resnet50":
            return floats(batch, 3, size["side"], size["side"]), ints(1000, batch)
        case "infer":
            return (floats(batch, 3, size["side"], size["side"]),)
        case "gpt":
            return ints(size["vocab"], batch, size["length"]), ints(size["vocab"], batch * size["length"])
        case "decode":
            return ints(size["vocab"], 1), np.arange(size["length"], dtype=np.int32)
        case "lstm":
            return ints(size["vocab"], batch, size["length"]), ints(2, batch)
        case "pinn":
            x = floats(batch, 1)
            return x, np.sin(x)
        case "stencil":
            side = size["side"]
            return 1 + 0.1 * floats(side, side), 0.1 * floats(side, side), 0.1 * floats(side, side)
        case "chain":
            return (floats(size["size"]),)
    raise ValueError(f"unknown workload {workload!r}")


def shallow_water(h: Array, u: Array, v: Array) -> tuple[Array, Array, Array]:
    """One Lax-Friedrichs step on the interior of the grid; runs on any framework's arrays."""

    def mean(a: Array) -> Array:
        return 0.25 * (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])

    def divergence(f: Array, g: Array) -> Array:
        return 0.05 * (f[2:, 1:-1] - f[:-2, 1:-1] + g[1:-1, 2:] - g[1:-1, :-2])

    pressure, shear = 4.9 * h * h, u * v / h
    return (
        mean(h) - divergence(u, v),
        mean(u) - divergence(u * u / h + pressure, shear),
        mean(v) - divergence(shear, v * v / h + pressure),
    )


def decode(next_token: Any, token: Array, positions: list[Array]) -> Array:
    """Feeds each token back at the next position, and gives the last one's logit."""
    for position in positions:
        token, logit = next_token(token, position)
    return logit


def chain(x: Array, ops: int) -> Array:
    y = x
    for _ in range(ops // 2):
        y = y * 0.5 + x
    return y
