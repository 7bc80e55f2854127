"""Reading and writing AMBER's parameter (prmtop) and coordinate (inpcrd, rst7) files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike


class Parameters(dict[str, np.ndarray]):
    """The sections of a file, by their flags."""

    def __missing__(self, flag: str) -> np.ndarray:
        raise ValueError(f"the parameter file has no section {flag}")


def _fields(lines: Sequence[str], width: int) -> list[str]:
    """Numbers may fill their columns, with no space between."""
    return [
        line[i : i + width].strip() for line in map(str.rstrip, lines) for i in range(0, len(line), width)
    ]


def read_parameters(path: Path) -> Parameters:
    sections = Parameters()
    for section in path.read_text("utf-8-sig", "replace").split("%FLAG")[1:]:
        flag, *lines = (line for line in section.splitlines() if not line.startswith("%COMMENT"))
        form = re.match(r"%FORMAT\s*\(\s*\d*([aIEF])(\d+)", lines[0] if lines else "", re.IGNORECASE)
        if form is None:
            raise ValueError(f"{path}: the section {flag.strip()} has no %FORMAT that is understood")
        try:
            kind = {"A": str, "I": np.int64}.get(form[1].upper(), np.float64)
            sections[flag.strip()] = np.array(_fields(lines[1:], int(form[2]))).astype(kind)
        except (OverflowError, ValueError) as error:
            raise ValueError(f"{path}: the section {flag.strip()} is damaged: {error}") from None
    if not sections:
        raise ValueError(f"{path} is not an AMBER parameter file: it has no %FLAG")
    return sections


def read_coordinates(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The atoms' positions, and the sides of the periodic box. Velocities are passed over."""
    try:
        _, head, *lines = path.read_text("utf-8-sig", "replace").rstrip().splitlines()
        count, numbers = int(head.split()[0]), np.array(_fields(lines, 12), float)
    except (IndexError, ValueError):
        raise ValueError(f"{path} is not an AMBER coordinate file in text form") from None
    if len(numbers) not in (3 * count + 6, 6 * count + 6) or not np.allclose(numbers[-3:], 90):
        raise ValueError(
            f"{path} must have {count} positions, and end with a box whose angles are right ones"
        )
    return numbers[: 3 * count].reshape(-1, 3), numbers[-6:-3]


def _lines(texts: Sequence[str], per_line: int) -> str:
    return "".join("".join(texts[i : i + per_line]) + "\n" for i in range(0, max(len(texts), 1), per_line))


def write_parameters(path: Path, sections: Mapping[str, ArrayLike]) -> None:
    forms = {"U": ("20a4", 20, "{:<4}"), "i": ("10I8", 10, "{:8d}"), "f": ("5E16.8", 5, "{:16.8E}")}
    parts = ["%VERSION  VERSION_STAMP = V0001.000\n"]
    for flag, values in sections.items():
        name, per_line, pattern = forms[np.array(values).dtype.kind]
        parts.append(
            f"%FLAG {flag}\n%FORMAT({name})\n{_lines(list(map(pattern.format, np.ravel(values))), per_line)}"
        )
    path.write_text("".join(parts))


def write_coordinates(path: Path, title: str, positions: np.ndarray, box: Iterable[float]) -> None:
    rows = (_lines([f"{x:12.7f}" for x in values], 6) for values in (positions.ravel(), [*box, 90, 90, 90]))
    path.write_text(f"{title}\n{len(positions):6d}\n{''.join(rows)}")
