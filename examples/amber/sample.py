"""Generates the files of one propanol molecule in flexible water, with its CH groups as single atoms.

The constants are plausible, and were not fitted to anything.
"""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from amber import files

_SITES, _SPACING = 5, 3.15
#: Charges are stored times the root of Coulomb's constant.
_CHARGE_UNIT = 18.2223
#: For each type of atom: its mass, atomic number, half the distance at its least energy, and that energy.
_TYPES = {"C": (14.03, 6, 2.19, 0.118), "O": (16.0, 8, 1.768, 0.152), "H": (1.008, 1, 0.0, 0.0)}
#: By the types in them, in either order: stiffness, and length or degrees.
_BONDS = {"CC": (260, 1.526), "CO": (386, 1.425), "HO": (553, 0.957)}
_ANGLES = {"CCC": (63, 112.4), "CCO": (80, 109.5), "COH": (55, 108.5), "HOH": (100, 104.5)}
#: The height of a threefold barrier.
_DIHEDRALS = {"CCCO": 1.4, "CCOH": 0.5}
#: Each is a chain: its name, and its atoms' types, charges and positions.
_PROPANOL = (
    "PRO",
    "CCCOH",
    (0, 0, 0.265, -0.7, 0.435),
    [(-2.2, 0.4, 0), (-0.9, -0.4, 0), (0.4, 0.4, 0), (1.55, -0.4, 0), (2.3, 0.15, 0.2)],
)
_WATER = "WAT", "HOH", (0.417, -0.834, 0.417), [(0.757, 0.586, 0), (0, 0, 0), (-0.757, 0.586, 0)]


def _terms(chains: list[range], types: str, table: Mapping[str, object], name: str) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {f"{name}_INC_HYDROGEN": [], f"{name}_WITHOUT_HYDROGEN": []}
    size = len(next(iter(table)))
    for atoms in (chain[i : i + size] for chain in chains for i in range(len(chain) - size + 1)):
        key = types[atoms.start : atoms.stop]
        row = list(table).index(key if key in table else key[::-1]) + 1
        found[f"{name}_{'INC' if 'H' in key else 'WITHOUT'}_HYDROGEN"] += [*(3 * atom for atom in atoms), row]
    return found


def generate(parameters: Path, coordinates: Path) -> None:
    random, middle = np.random.default_rng(0), _SITES // 2
    sites = [
        site
        for site in itertools.product(range(_SITES), repeat=3)
        if site[1:] != (middle, middle) or abs(site[0] - middle) > 1
    ]
    molecules = [_PROPANOL, *[_WATER] * len(sites)]
    turned = (
        np.array(_WATER[3]) @ np.linalg.qr(random.normal(size=(3, 3)))[0] + _SPACING * np.array(site)
        for site in sites
    )
    positions = np.concatenate([np.array(_PROPANOL[3]) + _SPACING * middle, *turned])
    box = [_SITES * _SPACING] * 3
    files.write_coordinates(coordinates, "propanol in water, generated", positions, box)

    types = "".join(molecule[1] for molecule in molecules)
    chains = list(
        itertools.starmap(
            range, itertools.pairwise(itertools.accumulate((len(m[1]) for m in molecules), initial=0))
        )
    )
    excluded = [
        [other + 1 for other in chain if 0 < other - atom <= 3] or [0] for chain in chains for atom in chain
    ]
    masses, numbers, radii, depths = zip(*_TYPES.values(), strict=True)
    pairs = [(i, j) for i in range(len(_TYPES)) for j in range(i + 1)]
    wells = np.array([(radii[i] + radii[j], math.sqrt(depths[i] * depths[j])) for i, j in pairs]).T
    kinds = [list(_TYPES).index(each) for each in types]
    terms = (
        _terms(chains, types, _BONDS, "BONDS")
        | _terms(chains, types, _ANGLES, "ANGLES")
        | _terms(chains, types, _DIHEDRALS, "DIHEDRALS")
    )
    counts = [len(entries) // size for entries, size in zip(terms.values(), (3, 3, 4, 4, 5, 5), strict=True)]
    pointers = [len(types), len(_TYPES), *counts, 0, 0, sum(map(len, excluded)), len(chains), *counts[1::2]]
    pointers += [len(_BONDS), len(_ANGLES), len(_DIHEDRALS), len(_TYPES), *[0] * 8, 1, len(chains[0]), 0, 0]
    sections = {
        "POINTERS": pointers,
        "ATOM_NAME": [f"{types[atom]}{atom - chain.start + 1}" for chain in chains for atom in chain],
        "AMBER_ATOM_TYPE": list(types),
        "CHARGE": [charge * _CHARGE_UNIT for molecule in molecules for charge in molecule[2]],
        "ATOMIC_NUMBER": [numbers[kind] for kind in kinds],
        "MASS": [masses[kind] for kind in kinds],
        "ATOM_TYPE_INDEX": [kind + 1 for kind in kinds],
        "NUMBER_EXCLUDED_ATOMS": list(map(len, excluded)),
        "EXCLUDED_ATOMS_LIST": list(itertools.chain(*excluded)),
        "NONBONDED_PARM_INDEX": [
            pairs.index((max(i, j), min(i, j))) + 1 for i in range(len(_TYPES)) for j in range(len(_TYPES))
        ],
        "RESIDUE_LABEL": [molecule[0] for molecule in molecules],
        "RESIDUE_POINTER": [chain.start + 1 for chain in chains],
        "BOND_FORCE_CONSTANT": [float(k) for k, _ in _BONDS.values()],
        "BOND_EQUIL_VALUE": [length for _, length in _BONDS.values()],
        "ANGLE_FORCE_CONSTANT": [float(k) for k, _ in _ANGLES.values()],
        "ANGLE_EQUIL_VALUE": [math.radians(angle) for _, angle in _ANGLES.values()],
        "DIHEDRAL_FORCE_CONSTANT": list(_DIHEDRALS.values()),
        "DIHEDRAL_PERIODICITY": [3.0] * len(_DIHEDRALS),
        "DIHEDRAL_PHASE": [0.0] * len(_DIHEDRALS),
        "LENNARD_JONES_ACOEF": wells[1] * wells[0] ** 12,
        "LENNARD_JONES_BCOEF": 2 * wells[1] * wells[0] ** 6,
        "HBOND_ACOEF": [],
        "HBOND_BCOEF": [],
        "BOX_DIMENSIONS": [90.0, *box],
    }
    files.write_parameters(parameters, sections | terms)
