"""Molecular dynamics from AMBER files, with forces from `grad`: first in a heat bath, and then left alone."""

import argparse
import math
from pathlib import Path

import numpy as np
from tqdm import tqdm, trange

import ascus
from amber import files, sample
from amber.force_field import ForceField
from ascus import Parameter, Tensor, nn, ops
from common import charts, running

BOLTZMANN = 0.0019872  # kcal/mol/K
UNIT_OF_TIME_FS = 48.888  # It follows from the other units.
BATH_FRICTION = 0.02  # Per fs.
STEPS_A_REPORT = 100


class Dynamics(nn.Cell):
    """One step of Langevin's equation (Leimkuhler and Matthews, 2013). Without friction, Verlet's."""

    def __init__(
        self, field: ForceField, positions: Tensor, masses: Tensor, femtoseconds: float, kelvin: float
    ) -> None:
        super().__init__()
        self.field, self.slopes = field, ascus.value_and_grad(field)
        self.masses, self.half_step = masses[:, None], femtoseconds / UNIT_OF_TIME_FS / 2
        self.warm_speeds = ops.sqrt(BOLTZMANN * kelvin / self.masses)
        self.positions, self.velocities = Parameter(positions), Parameter(ops.zeros_like(positions))
        self.accelerations = Parameter(ops.zeros_like(positions))

    @ascus.jit
    def relax(self) -> None:
        """A short way downhill, for atoms that start too close."""
        self.positions -= (2e-4 * self.slopes(self.positions)[1]).clamp(-0.05, 0.05)

    def construct(self, kept: Tensor) -> Tensor:
        """`kept` is the share of velocity that friction leaves. Returns the energies, kinetic last."""
        velocities = self.velocities + self.half_step * self.accelerations
        positions = self.positions + self.half_step * velocities
        kicks = self.warm_speeds * ops.randn_like(velocities)
        velocities = kept * velocities + ops.sqrt(1 - kept * kept) * kicks
        ops.assign(self.positions, positions + self.half_step * velocities)
        energies, slopes = self.slopes(self.positions)
        ops.assign(self.accelerations, -slopes / self.masses)
        ops.assign(self.velocities, velocities + self.half_step * self.accelerations)
        return ops.cat([energies, (0.5 * self.masses * self.velocities.square()).sum()[None]])


def simulate(dynamics: Dynamics, steps: int, kept: float, title: str) -> np.ndarray:
    """The energies after each step, some of which it prints."""
    tqdm.write("".join(f"{name:>14}" for name in ("step", *ForceField.KINDS, "kinetic", "total", "kelvin")))
    rows = []
    for step in trange(1, steps + 1, desc=title, unit="step"):
        rows.append(dynamics(Tensor(kept)).asnumpy().astype(float))
        if step % STEPS_A_REPORT == 0:
            kelvin = 2 * rows[-1][-1] / (dynamics.positions.size * BOLTZMANN)
            tqdm.write(f"{step:14}" + "".join(f"{x:14.2f}" for x in (*rows[-1], rows[-1].sum(), kelvin)))
    return np.array(rows)


def main(options: argparse.Namespace) -> None:
    paths = options.files or (options.output / "generated.prmtop", options.output / "generated.inpcrd")
    if not options.files:
        sample.generate(*paths)
    parameters, (positions, box) = files.read_parameters(paths[0]), files.read_coordinates(paths[1])
    if len(positions) != len(parameters["MASS"]):
        raise ValueError(
            f"{paths[0]} has {len(parameters['MASS'])} atoms, but {paths[1]} has {len(positions)}"
        )
    field = ForceField(parameters, box, options.cutoff or min(9, box.min() / 2))
    start, masses = (Tensor(x, ascus.float32) for x in (positions, parameters["MASS"]))
    dynamics, steps = (
        Dynamics(field, start, masses, options.femtoseconds, options.kelvin),
        300 if options.quick else options.steps,
    )
    for _ in trange(100, desc="Relaxing", unit="step"):
        dynamics.relax()
    warm = simulate(dynamics, steps, math.exp(-BATH_FRICTION * options.femtoseconds), "In the bath")
    alone = simulate(dynamics, steps, 1.0, "Left alone")
    totals, kinetic = alone.sum(1), alone[:, -1]
    print(
        f"Left alone, the total energy varies by {totals.std():.3f} kcal/mol, "
        f"and the kinetic energy by {kinetic.std():.1f}"
    )
    files.write_coordinates(
        options.output / "final.inpcrd", "the last step", dynamics.positions.asnumpy(), box
    )

    with charts.figure(options.output / "molecules.png", "Energies in the bath, and then left alone") as axes:
        both = np.concatenate([warm, alone])
        for name, values in {
            "potential": both[:, :-1].sum(1),
            "kinetic": both[:, -1],
            "total": both.sum(1),
        }.items():
            axes.plot(np.arange(len(both)) * options.femtoseconds, values - values[steps:].mean(), label=name)
        axes.set(
            xlabel="fs", ylabel="kcal/mol, from its later mean", ylim=np.array([-12, 12]) * kinetic.std()
        )
        axes.legend()


if __name__ == "__main__":
    parser = running.command_line(__doc__)
    parser.add_argument(
        "--files",
        type=Path,
        nargs=2,
        metavar=("PRMTOP", "INPCRD"),
        help="by default generated ones: propanol in water",
    )
    parser.add_argument("--steps", type=running.count, default=3000, help="in each of the two parts")
    parser.add_argument(
        "--femtoseconds", type=float, default=0.25, help="a step; no bond is held rigid, so it must be short"
    )
    parser.add_argument("--kelvin", type=float, default=300, help="of the bath")
    parser.add_argument("--cutoff", type=float, help="in angstroms; by default 9, or half the box")
    running.run(main, parser)
