"""The simulations keep what nature keeps, and meet what is known exactly."""

import numpy as np
import pytest

import ascus
from amber import files, sample
from amber.force_field import ForceField
from ascus import Tensor


@pytest.fixture
def molecule(tmp_path):
    sample.generate(*(paths := (tmp_path / "a.prmtop", tmp_path / "a.inpcrd")))
    return paths


def test_the_ocean_keeps_its_mass(example):
    output = example("ocean")
    assert output.figure("layer's mass:") < 1e-5 and output.figure("Fastest current:") > 0.01


def test_the_network_meets_the_exact_solution(example):
    assert example("pinn").figure("Relative error:") < 0.02


def test_molecules_left_alone_keep_their_energy(example):
    output = example("molecules")
    assert output.figure("total energy varies by") < output.figure("kinetic energy by") / 100


def test_the_ewald_sum_gives_madelungs_constant(molecule):
    """Of rock salt, with the sample's atoms as its ions, or as nothing where there are too many."""
    file = files.read_parameters(molecule[0])
    count, sites = len(file["MASS"]), np.indices((4, 4, 4)).reshape(3, -1).T
    file["CHARGE"] = np.pad((-1.0) ** sites.sum(1), (count - 64, 0))
    file["NUMBER_EXCLUDED_ATOMS"], file["EXCLUDED_ATOMS_LIST"] = (
        np.ones(count, int),
        np.pad([2], (0, count - 1)),
    )
    positions = np.concatenate([np.random.default_rng(0).uniform(0, 12, (count - 64, 3)), 3 * sites])
    energies = ForceField(file, np.full(3, 12.0), 6)(Tensor(positions, ascus.float32))
    assert float(energies[-1]) == pytest.approx(-1.747565 * 32 / 3, rel=1e-4)


def test_the_energies_and_forces_are_openmms(molecule):
    openmm, app = pytest.importorskip("openmm"), pytest.importorskip("openmm.app")
    positions, box = files.read_coordinates(molecule[1])
    positions += np.random.default_rng(0).normal(0, 0.05, positions.shape)
    field = ForceField(files.read_parameters(molecule[0]), box, 7.5)
    energies, slopes = ascus.value_and_grad(field)(Tensor(positions, ascus.float32))

    system = app.AmberPrmtopFile(str(molecule[0])).createSystem(
        app.Ewald, 0.75, rigidWater=False, ewaldErrorTolerance=1e-6, switchDistance=0.65
    )
    (unbonded,) = (force for force in system.getForces() if isinstance(force, openmm.NonbondedForce))
    unbonded.setUseDispersionCorrection(False)
    context = openmm.Context(
        system, openmm.VerletIntegrator(1e-3), openmm.Platform.getPlatformByName("Reference")
    )
    context.setPositions(positions / 10)
    state, unit = context.getState(getEnergy=True, getForces=True), openmm.unit.kilocalorie_per_mole
    assert float(energies.sum()) == pytest.approx(state.getPotentialEnergy() / unit, abs=0.1)
    forces = state.getForces(True).value_in_unit(unit / openmm.unit.angstrom)
    np.testing.assert_allclose(-slopes.asnumpy(), forces, atol=0.02, rtol=1e-4)


def test_amber_files_may_come_from_windows(molecule):
    wanted = files.read_parameters(molecule[0]), files.read_coordinates(molecule[1])
    for path in molecule:
        path.write_text(path.read_text() + "\n", "utf-8-sig", newline="\r\n")
    np.testing.assert_equal((files.read_parameters(molecule[0]), files.read_coordinates(molecule[1])), wanted)


def test_amber_files_in_the_wrong_order_are_refused(example, molecule):
    assert "is not an AMBER parameter file" in example("molecules", "--files", *molecule[::-1], fails=True)
