#!/usr/bin/env python3
"""Measures the compiler: time against graph size, a warm call, and memory over many input sizes."""

from __future__ import annotations

import os
import time
import timeit
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import ascus
from ascus import Tensor, nn, ops
from workloads import SIZES


def compile_seconds(function: Callable[..., Any], *args: Tensor) -> float:
    """How much longer the first call takes than the fastest later one."""
    compiled, times = ascus.jit(function, fullgraph=True), []
    for _ in range(3):
        start = time.perf_counter()
        compiled(*args)
        times.append(time.perf_counter() - start)
    return times[0] - min(times[1:])


def chain(nodes: int) -> Callable[[Tensor], Tensor]:
    """Elementwise ops, views, reductions and products, ten nodes at a time."""

    def run(x: Tensor) -> Tensor:
        for _ in range(nodes // 10):
            y = ops.tanh(x * 0.5 + 1)
            x = ops.sin(y @ x.T - y.sum(1, keepdims=True)) * x + y
        return x

    return run


class Encoder(nn.Cell):
    """One layer of BERT-base."""

    def __init__(self, width: int = 768, heads: int = 12) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Dense(width, width) for _ in range(4))
        self.up, self.down = nn.Dense(width, 4 * width), nn.Dense(4 * width, width)
        self.first_norm, self.second_norm, self.dropout = (
            nn.LayerNorm((width,)),
            nn.LayerNorm((width,)),
            nn.Dropout(p=0.1),
        )

    def construct(self, x: Tensor) -> Any:
        q, k, v = (
            part(x).reshape(*x.shape[:2], self.heads, -1).swapaxes(1, 2)
            for part in (self.query, self.key, self.value)
        )
        weights = self.dropout(ops.softmax(q @ k.swapaxes(-1, -2) * 0.125, -1))
        x = self.first_norm(x + self.dropout(self.out((weights @ v).swapaxes(1, 2).reshape(x.shape))))
        return self.second_norm(x + self.dropout(self.down(ops.gelu(self.up(x)))))


def training_step(net: nn.Cell) -> Callable[[Tensor], Any]:
    optimizer = nn.Adam(net.set_train().trainable_params())
    # Drawing the weights is no part of compiling.
    net.init_parameters_data()
    optimizer.init_parameters_data()
    gradients = ascus.grad(lambda x: (net(x) ** 2).mean(), None, optimizer.parameters)
    return lambda x: optimizer(gradients(x))


def resident_mb() -> float:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> None:
    trivial, x = ascus.jit(lambda x: x + 1), ops.ones(4)
    seconds = min(timeit.repeat(partial(trivial, x), number=10_000)) / 10_000
    print(f"warm call of a trivial function: {seconds * 1e6:.2f} us")

    for dynamic in (0, 1):
        layer, readings = ascus.jit(Encoder(64, 4), dynamic=dynamic), []
        # Longest first, so that what grows afterwards is the compiler's and not the activations'.
        for length in range(1001, 1, -1):
            layer(ops.ones((1, length, 64)))
            readings.append(resident_mb())
        print(
            f"resident MB after 250, 500 and 1,000 lengths, dynamic={dynamic}:",
            *(round(readings[n - 1]) for n in (250, 500, 1000)),
        )

    for nodes in (1_000, 10_000, 100_000):
        print(f"compiling {nodes:,} nodes: {compile_seconds(chain(nodes), ops.ones((4, 4))):.2f} s")

    bert = nn.SequentialCell([Encoder() for _ in range(12)])
    print(f"compiling a BERT-base step: {compile_seconds(training_step(bert), ops.ones((2, 32, 768))):.2f} s")
    resnet = import_module("in_mindspore").NETS["resnet50"](**SIZES["resnet50"])
    images = Tensor(np.ones((2, 3, 64, 64), np.float32))
    print(f"compiling a ResNet-50 step: {compile_seconds(training_step(resnet), images):.2f} s")


if __name__ == "__main__":
    main()
