"""An idealised, closed basin of layered water, which the wind drives into two gyres.

Each layer obeys the shallow-water equations, on a staggered grid: thickness in the cells, and velocity on
their faces. Water only moves from cell to cell through those, so each layer's mass is conserved to rounding.
"""

import argparse
import math
from typing import Any

import numpy as np
from tqdm import trange

import ascus
from ascus import Parameter, Tensor, nn, ops
from common import charts, running

SIDE_M = 2e6
#: Of each layer at rest; and gravity, reduced by the step in density below it. Deeper water lies still.
DEPTHS_M, GRAVITIES = (300.0, 400.0, 800.0), (0.02, 0.012, 0.006)
CORIOLIS, BETA = 7e-5, 2e-11
WIND = 1e-4  # Its stress, over the water's density.
STEPS_A_CALL, DAY_S = 30, 86400
Y, X = -2, -1


def pairs(field: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    length = field.shape[axis] - 1
    return field.narrow(axis, 0, length), field.narrow(axis, 1, length)


def between(field: Tensor, axis: int) -> Tensor:
    before, after = pairs(field, axis)
    return 0.5 * (before + after)


def across(field: Tensor, axis: int) -> Tensor:
    before, after = pairs(field, axis)
    return after - before


def walled(field: Tensor, axis: int) -> Tensor:
    """With zeros on both coasts."""
    return ops.pad(field, (1, 1) if axis == X else (0, 0, 1, 1))


class Ocean(nn.Cell):
    """Its fields are [layer, y, x]. Velocities are of the inner faces only, since none crosses a coast."""

    def __init__(self, cells: int) -> None:
        super().__init__()
        layers, self.spacing = len(DEPTHS_M), SIDE_M / cells
        fastest_wave = math.sqrt(sum(DEPTHS_M) * sum(GRAVITIES))
        self.seconds = min(0.4 * self.spacing / fastest_wave, 1800)
        self.viscosity = max(
            BETA * self.spacing**3, 0.1 * self.spacing
        )  # The western current is then resolved.
        self.rest = Tensor(DEPTHS_M).reshape(-1, 1, 1)
        # Deviations keep more digits than thicknesses would.
        self.swell = Parameter(ops.zeros((layers, cells, cells)))
        self.u, self.v = (
            Parameter(ops.zeros((layers, cells, cells - 1))),
            Parameter(ops.zeros((layers, cells - 1, cells))),
        )
        north = (ops.arange(cells, dtype=ascus.float32)[:, None] + 0.5) / cells
        self.coriolis = CORIOLIS + BETA * SIDE_M * north
        self.wind = -WIND * ops.cos(2 * math.pi * north) * (ops.arange(layers) == 0).reshape(-1, 1, 1)
        below = np.cumsum(GRAVITIES[::-1])[::-1]
        self.coupling = Tensor(np.minimum.outer(below, below), ascus.float32)

    def pressure(self, swell: Tensor) -> Tensor:
        """Over density: the weight of the swell of every layer."""
        return ops.tensor_dot(self.coupling, swell, 1)

    def friction(self, flow: Tensor) -> Tensor:
        bends = across(across(walled(flow, X), X), X) + across(across(walled(flow, Y), Y), Y)
        return self.viscosity * bends / self.spacing**2

    def advance(self, swell: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each field is updated from the newest of the others, which keeps waves and rotation stable."""
        outflow = sum(
            across(walled(between(self.rest + swell, axis) * flow, axis), axis)
            for flow, axis in ((u, X), (v, Y))
        )
        swell = swell - self.seconds / self.spacing * outflow
        energy = 0.5 * (between(walled(u * u, X), X) + between(walled(v * v, Y), Y))
        head = (self.pressure(swell) + energy) / self.spacing
        spin = (across(v, X) - across(u, Y)) / self.spacing + between(
            self.coriolis, Y
        )  # At the inner corners.
        push = self.wind / between(self.rest + swell, X) + self.friction(u) - across(head, X)
        u = u + self.seconds * (push + between(walled(spin * between(v, X), Y), Y))
        push = self.friction(v) - across(head, Y)
        return swell, u, v + self.seconds * (push - between(walled(spin * between(u, Y), X), X))

    def construct(self) -> None:
        state: tuple[Any, ...] = self.swell, self.u, self.v
        for _ in range(STEPS_A_CALL):
            state = self.advance(*state)
        self.swell, self.u, self.v = state

    def masses(self) -> Tensor:
        """Each layer's, as a mean thickness."""
        return self.rest.flatten() + self.swell.astype(ascus.float64).mean((Y, X))


def main(options: argparse.Namespace) -> None:
    ocean = Ocean(24 if options.quick else options.cells)
    before = ocean.masses()
    calls = math.ceil((60 if options.quick else options.days) * DAY_S / ocean.seconds / STEPS_A_CALL)
    for call in trange(1, calls + 1, desc="Simulating", unit="call"):
        ocean()
        if call % options.save_every == 0 or call == calls:
            np.save(options.output / f"u_{call}.npy", ocean.u.asnumpy())
            np.save(options.output / f"v_{call}.npy", ocean.v.asnumpy())
    u, v = (between(walled(flow[0], axis), axis).asnumpy() for flow, axis in ((ocean.u, X), (ocean.v, Y)))
    speed = np.hypot(u, v)
    print(
        f"Fastest current: {speed.max():.2f} m/s, "
        f"{(speed.argmax() % len(u) + 0.5) * ocean.spacing / 1e3:.0f} km from the western coast"
    )
    print(
        f"Largest relative change in a layer's mass: {float((ocean.masses() / before - 1).abs().max()):.1e}"
    )

    with charts.figure(options.output / "ocean.png", "The sea's surface and its currents") as axes:
        km = (np.arange(len(u)) + 0.5) * ocean.spacing / 1e3
        height = axes.contourf(km, km, ocean.pressure(ocean.swell)[0].asnumpy() / 9.81, 20, cmap="RdBu_r")
        axes.streamplot(km, km, u, v, color="black", linewidth=0.3 + 2 * speed / speed.max(), arrowsize=0.6)
        axes.figure.colorbar(height, label="height, m")
        axes.set(xlabel="km east", ylabel="km north", aspect="equal")


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument("--cells", type=running.count, default=128, help="along each side")
    parser.add_argument("--days", type=running.count, default=730, help="to simulate")
    parser.add_argument(
        "--save-every",
        type=running.count,
        default=500,
        help=f"calls of {STEPS_A_CALL} steps between saved fields",
    )
    running.run(main, parser)
