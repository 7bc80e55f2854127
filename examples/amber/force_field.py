"""The potential energy of atoms in a periodic box (Cornell et al., 1995)."""

import itertools
import math

import numpy as np

import ascus
from amber.files import Parameters
from ascus import Tensor, nn, ops

#: Of the Ewald sum: what each of its two parts leaves out, relative to its largest terms.
_TOLERANCE = 1e-5
_UNKNOWN = ("CMAP_COUNT", "CHARMM_UREY_BRADLEY_COUNT", "POLARIZABILITY", "LENNARD_JONES_CCOEF")


def _floats(values: object) -> Tensor:
    return Tensor(np.asarray(values), ascus.float32)


def _terms(file: Parameters, kind: str, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The atoms of each term, signed as in the file, and the row of its constants."""
    rows = (
        np.concatenate([file[f"{kind}_INC_HYDROGEN"], file[f"{kind}_WITHOUT_HYDROGEN"]])
        .astype(int)
        .reshape(-1, size + 1)
    )
    return rows[:, :size] // 3, rows[:, size] - 1


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1).sqrt()


class ForceField(nn.Cell):
    """From positions to each kind of energy. It looks at all pairs, so it is for a few thousand atoms."""

    KINDS = ("bond", "angle", "dihedral", "Lennard-Jones", "Coulomb")

    def __init__(self, file: Parameters, box: np.ndarray, cutoff: float) -> None:
        super().__init__()
        if unknown := [flag for flag in _UNKNOWN if flag in file]:
            raise ValueError(f"this force field has no term for {unknown[0]}")
        if file["MASS"].min() <= 0:
            raise ValueError("this force field has no term for atoms without mass")
        if not 2 < cutoff <= box.min() / 2:
            raise ValueError(
                f"the cutoff must be above 2, and at most half of the box's side of {box.min():g}"
            )
        self.box, self.cutoff = _floats(box), cutoff
        atoms, rows = _terms(file, "BONDS", 2)
        self.bonds = (
            Tensor(atoms.T),
            *(_floats(file[f"BOND_{x}"][rows]) for x in ("FORCE_CONSTANT", "EQUIL_VALUE")),
        )
        atoms, rows = _terms(file, "ANGLES", 3)
        self.angles = (
            Tensor(atoms.T),
            *(_floats(file[f"ANGLE_{x}"][rows]) for x in ("FORCE_CONSTANT", "EQUIL_VALUE")),
        )
        atoms, rows = _terms(file, "DIHEDRALS", 4)
        constants = (_floats(file[f"DIHEDRAL_{x}"][rows]) for x in ("FORCE_CONSTANT", "PERIODICITY", "PHASE"))
        self.dihedrals = Tensor(abs(atoms).T), *constants
        # A negative atom marks a dihedral whose ends are paired by another, or are no 1-4 pair.
        is_paired = (atoms[:, 2:] >= 0).all(1)
        self._pair_up(file, atoms[is_paired], rows[is_paired])
        self._choose_waves(box, file["CHARGE"])

    def _pair_up(self, file: Parameters, dihedrals: np.ndarray, rows: np.ndarray) -> None:
        """Tables of all pairs. Those that bonds join are left out, and the ends of dihedrals are scaled."""
        charges, types, count = file["CHARGE"], file["ATOM_TYPE_INDEX"] - 1, len(file["CHARGE"])
        owners, others = (
            np.repeat(np.arange(count), file["NUMBER_EXCLUDED_ATOMS"]),
            file["EXCLUDED_ATOMS_LIST"] - 1,
        )
        joined = owners[others >= 0], others[others >= 0]
        is_free = ~np.eye(count, dtype=bool)
        is_free[joined] = is_free[joined[::-1]] = False
        entries = file["NONBONDED_PARM_INDEX"].reshape(file["POINTERS"][1], -1)[np.ix_(types, types)] - 1
        # A negative entry is a hydrogen bond of the oldest force fields, which today's give no energy.
        repulsion, attraction = (file[f"LENNARD_JONES_{x}COEF"][entries] * (entries >= 0) for x in "AB")
        products = np.outer(charges, charges)
        self.is_free, self.tables = Tensor(is_free), tuple(map(_floats, (repulsion, attraction, products)))
        self.joined = Tensor(np.array(joined)), _floats(products[joined])
        ends, usual = (dihedrals[:, 0], dihedrals[:, 3]), np.ones(len(file["DIHEDRAL_PHASE"]))
        electric, steric = (
            file.get(f"{x}_SCALE_FACTOR", usual * by)[rows] for x, by in (("SCEE", 1.2), ("SCNB", 2))
        )
        scaled = repulsion[ends] / steric, attraction[ends] / steric, products[ends] / electric
        self.ends = Tensor(np.array(ends)), *map(_floats, scaled)

    def _choose_waves(self, box: np.ndarray, charges: np.ndarray) -> None:
        """Of each wave and its opposite only one is kept, and counts twice."""
        reach = math.sqrt(-math.log(_TOLERANCE))
        self.alpha, volume = reach / self.cutoff, box.prod()
        counts = (range(-n, n + 1) for n in np.ceil(self.alpha * reach * box / math.pi).astype(int))
        waves = (
            2 * math.pi * np.array([each for each in itertools.product(*counts) if each > (0, 0, 0)]) / box
        )
        waves = waves[np.linalg.norm(waves, axis=1) <= 2 * self.alpha * reach]
        squares = (waves**2).sum(1)
        self.waves, self.charges = _floats(waves.T), _floats(charges)
        self.weights = _floats(4 * math.pi / volume * np.exp(-squares / (4 * self.alpha**2)) / squares)
        # Each charge with itself, and with the background that makes the box neutral.
        own = self.alpha / math.sqrt(math.pi) * (charges**2).sum()
        self.constant = float(-own - math.pi * charges.sum() ** 2 / (2 * volume * self.alpha**2))

    def bonded(self, x: Tensor) -> list[Tensor]:
        (i, j), stiffness, rest = self.bonds
        bonds = (stiffness * (_length(x[i] - x[j]) - rest).square()).sum()
        (i, j, k), stiffness, rest = self.angles
        a, b = x[i] - x[j], x[k] - x[j]
        angles = (
            stiffness * (ops.atan2(_length(ops.cross(a, b, -1)), (a * b).sum(-1)) - rest).square()
        ).sum()
        (i, j, k, m), height, folds, phase = self.dihedrals
        first, axis, last = x[j] - x[i], x[k] - x[j], x[m] - x[k]
        a, b = ops.cross(first, axis, -1), ops.cross(axis, last, -1)
        twist = ops.atan2(_length(axis) * (first * b).sum(-1), (a * b).sum(-1))
        return [bonds, angles, (height * (1 + ops.cos(folds * twist - phase))).sum()]

    def unbonded(self, x: Tensor) -> list[Tensor]:
        gaps = (along[:, None] - along for along in x.T)
        squares = sum(
            (gap - side * ops.round(gap / side)).square() for gap, side in zip(gaps, self.box, strict=True)
        )
        is_near = self.is_free & (squares < self.cutoff**2)
        r, (repulsion, attraction, products) = ops.where(is_near, squares, 1).sqrt(), self.tables
        # Over its last angstrom the energy fades smoothly, since a jump would not conserve it.
        s = (r - self.cutoff + 1).clamp(0, 1)
        steric = (repulsion / r**6 - attraction) / r**6 * (1 - s**3 * (10 - 15 * s + 6 * s * s))
        steric, electric = (
            0.5 * ops.where(is_near, each, 0).sum()
            for each in (steric, products * (1 - ops.erf(self.alpha * r)) / r)
        )

        phases = x @ self.waves
        electric += (
            self.weights * sum((self.charges @ f(phases)).square() for f in (ops.cos, ops.sin))
        ).sum()
        # The waves count every pair, so those that bonds join are taken out again.
        (i, j), products = self.joined
        r = _length(x[i] - x[j])
        electric += self.constant - (products * ops.erf(self.alpha * r) / r).sum()
        (i, j), repulsion, attraction, products = self.ends
        r = _length(x[i] - x[j])
        return [steric + ((repulsion / r**6 - attraction) / r**6).sum(), electric + (products / r).sum()]

    def construct(self, positions: Tensor) -> Tensor:
        return ops.stack(self.bonded(positions) + self.unbonded(positions))
