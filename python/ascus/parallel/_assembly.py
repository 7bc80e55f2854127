"""Putting tensors together from the slices that ranks saved."""

from __future__ import annotations

import itertools
import math
import operator
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ascus import _core
from ascus._parameter import Parameter
from ascus._sharding.files import Path, Strategy
from ascus._sharding.layouts import Arrangement, Shape
from ascus._tensor import Tensor

#: The entries of each rank's checkpoint.
Saved = Mapping[int, Mapping[str, Any]]


def blocks_for(source: Arrangement, target: Arrangement | None, rank: int) -> list[range]:
    """Along each axis, the parts of `source` that the slice of a rank under `target` lies in."""
    if target is None:
        return [range(count) for count in source.counts]
    if len(source.counts) != len(target.counts):
        raise ValueError(f"the strategies give it {len(source.counts)} and {len(target.counts)} axes")
    spans = zip(source.counts, target.counts, target.block_of(rank), strict=True)
    return [range(own * count // parts, -(-(own + 1) * count // parts)) for count, parts, own in spans]


def _joined(block_at: Callable[[Shape], Tensor], spans: list[range], place: Shape = ()) -> Tensor:
    if len(place) == len(spans):
        return block_at(place)
    parts = [_joined(block_at, spans, (*place, index)) for index in spans[len(place)]]
    return parts[0] if len(parts) == 1 else _core.concatenate(parts, len(place))


def assembled(
    name: str, pieces: Mapping[int, Tensor], source: Strategy, target: Arrangement | None, rank: int
) -> Tensor:
    """The slice of a rank under `target`, or with None the whole, from the ranks' `pieces` under `source`."""
    first = next(iter(pieces.values()))
    if (cut := source.arrangements.get(name)) is None:
        cut, pieces = Arrangement(((),) * first.ndim, 1), {0: first}
    try:
        if len(cut.axes) != first.ndim:
            raise ValueError(
                f"the strategy gives it {len(cut.axes)} axes, but it has the shape {first.shape}"
            )
        holders, spans = cut.holders(source.stage_count), blocks_for(cut, target, rank)

        def block_at(place: Shape) -> Tensor:
            if not (found := [pieces[holder] for holder in holders[place] if holder in pieces]):
                raise ValueError(
                    f"a slice is missing, which one of the ranks {holders[place]} should have saved"
                )
            return found[0]

        if target is None:
            return _joined(block_at, spans)
        if len({piece.shape for piece in pieces.values()}) > 1:
            # A table whose rows were shared out by hand.
            return assembled(
                name, {0: _joined(block_at, blocks_for(cut, None, 0))}, Strategy({}), target, rank
            )
        whole = tuple(size * count for size, count in zip(first.shape, cut.counts, strict=True))
        target.layout.check(whole, target.stage_size, "the new strategy")
        starts, sizes = target.layout.slice_of(whole, rank % target.stage_size)
        offsets = [
            start - span[0] * size for start, span, size in zip(starts, spans, first.shape, strict=True)
        ]
        return _joined(block_at, spans)[
            tuple(slice(at, at + size) for at, size in zip(offsets, sizes, strict=True))
        ]
    except ValueError as error:
        raise ValueError(f"cannot put {name!r} together: {error}") from None


def shapes_in(saved: Saved) -> dict[str, Shape]:
    """The shape that each tensor was saved with."""
    return {
        name: x.shape for entries in saved.values() for name, x in entries.items() if isinstance(x, Tensor)
    }


def converted(saved: Saved, source: Strategy, target: Strategy, rank: int) -> Iterator[tuple[str, Any]]:
    """The entries of the checkpoint of a rank under `target`."""
    shapes = shapes_in(saved)
    source = source.with_states(shapes)
    # What has just proved to be no state is none under `target` either.
    wholes = {
        name: tuple(map(operator.mul, shape, cut.counts)) if (cut := source.of(name)) else shape
        for name, shape in shapes.items()
        if name in source.arrangements or source.of(name) is None
    }
    target = target.with_states(wholes)
    for name in dict.fromkeys(itertools.chain.from_iterable(saved.values())):
        pieces = {holder: entries[name] for holder, entries in saved.items() if name in entries}
        first, wanted = next(iter(pieces.values())), target.arrangements.get(name)
        if not isinstance(first, Tensor):
            yield name, first
        elif wanted is None or wanted.is_on(rank):
            yield name, Parameter._holding(assembled(name, pieces, source, wanted, rank), name)


def ranks_needed(source: Strategy, target: Strategy, rank: int) -> list[int]:
    """Ranks of `source` whose checkpoints together hold all that a rank under `target` has."""
    own = rank % source.rank_count
    needed = set()
    for cut, wanted in {(each, target.of(name)) for name, each in source.arrangements.items()}:
        if wanted is None or wanted.is_on(rank):
            holders = cut.holders(source.stage_count)
            for place in itertools.product(*blocks_for(cut, wanted, rank)):
                # Different ranks read different copies.
                needed.add(min(holders[place], key=lambda holder: abs(holder - own)))
    return sorted(needed or {own})


def files_by_rank(folder: Path, suffixes: tuple[str, ...]) -> dict[int, str]:
    """In each `rank_<r>` under `folder`, the last file with one of the suffixes, in natural order."""
    if not os.path.isdir(folder):
        raise NotADirectoryError(f"{os.fspath(folder)!r} is not a folder")
    found = {}
    for entry in os.scandir(folder):
        if (match := re.fullmatch(r"rank_(\d+)", entry.name)) and entry.is_dir():
            names = [name for name in os.listdir(entry) if any(_ends_in(name, each) for each in suffixes)]
            if names:
                found[int(match[1])] = os.path.join(entry.path, max(names, key=_natural_order))
    if not found:
        raise ValueError(
            f"{os.fspath(folder)!r} has no folder rank_<r> with a file that ends in {' or '.join(suffixes)}"
        )
    return dict(sorted(found.items()))


def _ends_in(name: str, suffix: str) -> bool:
    """The epoch and step "1_5" are not the end of "net-11_5"."""
    return name.endswith(suffix) and not (suffix[0].isdecimal() and name[: -len(suffix)][-1:].isdecimal())


def _natural_order(name: str) -> list[tuple[float, str]]:
    return [(int(part), "") if part.isdecimal() else (math.inf, part) for part in re.split(r"(\d+)", name)]
