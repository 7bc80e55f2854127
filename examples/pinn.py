"""A physics-informed network learns how a rod cools from the heat equation alone."""

import argparse
import math

from tqdm import trange

import ascus
from ascus import Tensor, nn, ops
from common import charts, running

DIFFUSIVITY = 0.05


def exact(x: Tensor, t: Tensor) -> Tensor:
    """Two sine waves, each of which fades at its own rate."""
    slow, fast = (
        ops.sin(k * math.pi * x) * ops.exp(-DIFFUSIVITY * (k * math.pi) ** 2 * t) / k for k in (1, 3)
    )
    return slow + fast


class Temperature(nn.Cell):
    """Its form has the right values at the start and at both ends, whatever the weights are."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        hidden = [nn.Dense(inputs, width, "xavier_normal", activation="tanh") for inputs in (2, width, width)]
        self.layers = nn.SequentialCell([*hidden, nn.Dense(width, 1)])

    def construct(self, x: Tensor, t: Tensor) -> Tensor:
        change = self.layers(ops.stack([4 * x - 2, 2 * t - 1], -1))[..., 0]
        return exact(x, 0 * t) + 4 * x * (1 - x) * t * change


def main(options: argparse.Namespace) -> None:
    network, steps = Temperature(), 1000 if options.quick else options.steps
    warming, curvature = ascus.grad(network, 1), ascus.grad(ascus.grad(network))
    optimizer = nn.Adam(network.trainable_params(), running.one_cycle(0.01, steps))

    def residual(x: Tensor, t: Tensor) -> Tensor:
        return (warming(x, t) - DIFFUSIVITY * curvature(x, t)).square().mean()

    @ascus.jit
    def step() -> Tensor:
        loss, gradients = ascus.value_and_grad(residual, None, optimizer.parameters)(*ops.rand(2, 512))
        optimizer(gradients)
        return loss

    losses = [float(step()) for _ in trange(steps, desc="Training", unit="step")]
    t, x = ops.meshgrid(ops.linspace(0, 1, 21), ops.linspace(0, 1, 101), indexing="ij")
    found, wanted = network(x, t), exact(x, t)
    print(f"Relative error: {float(ops.norm(found - wanted) / ops.norm(wanted)):.1e}")

    with charts.figure(options.output / "pinn.png", "The heat equation", columns=2) as (left, right):
        for row in (0, 4, 10, 20):
            left.plot(x[row].asnumpy(), found[row].asnumpy(), label=f"network, t = {float(t[row, 0]):.1f}")
            left.plot(
                x[row, ::5].asnumpy(), wanted[row, ::5].asnumpy(), "k.", label="exact" if row == 20 else None
            )
        left.set(xlabel="position", ylabel="temperature")
        left.legend()
        right.semilogy(losses, color="navy")
        right.set(xlabel="step", ylabel="the equation's mean square residual")


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument("--steps", type=running.count, default=8000, help="of training")
    running.run(main, parser)
