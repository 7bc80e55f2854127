"""Parameters of which a rank holds only a slice."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _core
from ascus._sharding.layouts import Arrangement, ParameterLayout, Shape
from ascus._tensor import Generation, Tensor
from ascus.communication import _world
from ascus.communication._collectives import Meeting, like

if TYPE_CHECKING:
    from ascus._parameter import Parameter
    from ascus._sharding.settings import Settings


class Slice(NamedTuple):
    """Which part of the whole a Parameter holds. It is a `Part`."""

    whole: Shape
    arrangement: Arrangement
    rank: int
    #: Those of the plan that placed it.
    settings: Settings

    @property
    def is_present(self) -> bool:
        return self.arrangement.is_on(self.rank)

    @property
    def shape(self) -> Shape:
        """That of the slice, on the ranks that have one."""
        return tuple(size // count for size, count in zip(self.whole, self.arrangement.counts, strict=True))

    def copies(self) -> tuple[int, ...]:
        """The ranks that have this very slice."""
        arrangement = self.arrangement
        return tuple(arrangement.holders(self.settings.pipeline_stages)[arrangement.block_of(self.rank)])

    def cut_from(self, whole: Tensor) -> Tensor:
        if not self.is_present:
            return like((0, *self.shape[1:]), whole.dtype)
        starts, sizes = self.arrangement.layout.slice_of(self.whole, self.rank % self.arrangement.stage_size)
        return whole[tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))]

    def accepts(self, shape: Shape) -> bool:
        return shape in (self.whole, self.shape)

    def take(self, parameter: Parameter, value: Tensor) -> Tensor:
        return value if self.is_present and value.shape == self.shape else self.cut_from(value)

    def saved(self, parameter: Parameter, is_integrated: bool) -> Tensor | None:
        """An integrated save is a collective of the stage."""
        if not (self.is_present and is_integrated):
            return parameter if self.is_present else None
        own = self.rank % self.arrangement.stage_size
        return _core.gather_whole(parameter, self.whole, self.arrangement.layout, self.rank - own, own)

    def described(self) -> ParameterLayout:
        matrix, tensor_map, *_ = self.arrangement.device_form()
        group = "optimizer" if self.arrangement.further else ""
        return ParameterLayout(
            list(matrix),
            list(tensor_map),
            list(self.shape),
            0,
            True,
            group,
            list(self.whole),
            self.arrangement,
        )


def placeholder(shape: Shape, dtype: Any) -> Tensor:
    """A tensor that has no elements, nor any way to get them."""
    x = Tensor.__new__(Tensor)
    x._become_placeholder(shape, dtype, None)
    return x


def slice_of(parameter: Any) -> Slice | None:
    return part if isinstance(part := parameter._part, Slice) else None


def settle(placed: Sequence[tuple[Parameter, Slice]], others: Sequence[Tensor]) -> None:
    """Leaves each Parameter with its slice.

    Ranks that began with different values end with those of the first. `others` is the rest of the function's
    state, such as random keys, which must be the same everywhere too.
    """
    fills = [parameter._swap_fill(None) for parameter, _ in placed]
    seeds = [fill.seed if isinstance(fill, Generation) else None for fill in fills]
    meeting = Meeting("placing Parameters") if _world.is_connected() else None
    all_seeds = meeting.all_gather_objects(seeds) if meeting else [seeds]
    if any(len(each) != len(seeds) for each in all_seeds):
        raise RuntimeError(
            f"the ranks' programs have different numbers of Parameters: {list(map(len, all_seeds))}"
        )
    for (parameter, part), fill, drawn in zip(placed, fills, zip(*all_seeds, strict=True), strict=True):
        is_generated = None not in drawn
        parameter._hold(part)
        parameter.sliced = True
        if not part.is_present:
            parameter._replace(_core.copy(part.cut_from(parameter)))
        elif is_generated:
            parameter._replace(placeholder(part.shape, parameter.dtype))
            parameter._swap_fill(partial(_generated, fill._replace(seed=drawn[0]), part))
        else:
            value = _core.copy(part.cut_from(parameter if fill is None else fill()))
            copies = part.copies() if meeting else ()
            parameter._replace(
                Meeting("placing Parameters", copies).broadcast(value, copies[0])
                if len(copies) > 1
                else value
            )
    for x in others if meeting else ():
        x._write(Meeting("placing Parameters").broadcast(x, 0))


def _generated(fill: Generation, part: Slice) -> Tensor:
    from ascus._streams import key_from

    if not fill.init._is_traceable():
        return _core.copy(part.cut_from(fill()))
    size = part.arrangement.stage_size
    return _core.generate_slice(
        lambda key: fill.init._from_key(fill.shape, fill.dtype, key),
        key_from(fill.seed),
        part.arrangement.layout,
        size,
        part.rank % size,
    )
