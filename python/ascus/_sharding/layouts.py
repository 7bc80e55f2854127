"""How tensors lie on ranks: as users say it, and as Parameters and files record it."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ascus import _arguments, _core

#: An axis of the mesh of ranks, as its size and its stride: rank r has the part `r // stride % size`.
Cut = tuple[int, int]
Cuts = tuple[Cut, ...]
Shape = tuple[int, ...]
#: For each axis of a tensor, the device axes that cut it, counted from the right; -1 for none.
TensorMap = tuple[int | tuple[int, ...], ...]


class Layout:
    """Ranks arranged in `device_matrix`, whose axes have the names `alias_name`.

    Calling it with a name for each axis of a tensor says which device axis cuts that one: "None" for none,
    and a tuple for several. `rank_list`, if given, must be consecutive ranks.
    """

    def __init__(
        self, device_matrix: tuple[int, ...], alias_name: tuple[str, ...], rank_list: list[int] | None = None
    ) -> None:
        for size in _arguments.of_type("Layout", "device_matrix", device_matrix, tuple):
            _arguments.integer("Layout", "each of device_matrix", size, at_least=1)
        for name in _arguments.of_type("Layout", "alias_name", alias_name, tuple):
            _arguments.of_type("Layout", "each of alias_name", name, str)
        if len(alias_name) != len(device_matrix) or len({*alias_name, "", "None"}) != len(alias_name) + 2:
            raise ValueError(
                f"Layout: the {len(device_matrix)} axes need as many different "
                "names, other than '' and 'None', "
                f"but got {alias_name}"
            )
        self._device_matrix, self._alias_name = device_matrix, alias_name
        # This axis cuts within a rank, so that the parts' communication can overlap. It places nothing.
        self._sizes = tuple(
            1 if name == "interleaved_parallel" else n
            for n, name in zip(device_matrix, alias_name, strict=True)
        )
        count = math.prod(self._sizes)
        first = (
            rank_list[0]
            if _arguments.of_type("Layout", "rank_list", rank_list, list, type(None)) and rank_list
            else 0
        )
        self._rank_list = list(range(first, first + count))
        if rank_list not in (None, self._rank_list):
            raise ValueError(f"Layout: rank_list must be {count} consecutive ranks, but is {rank_list}")
        self._tensor_map: TensorMap | None = None

    def __call__(self, *tensor_map: str | tuple[str, ...]) -> Layout:
        """The layout of a tensor whose axes are cut along the device axes of these names."""
        for entry in tensor_map:
            _arguments.of_type("Layout", "each entry", entry, str, tuple)
        names = [name for entry in tensor_map for name in _listed(entry) if name != "None"]
        for name in names:
            _arguments.one_of(
                "Layout", "each name", _arguments.of_type("Layout", "each name", name, str), *self._alias_name
            )
        if len(set(names)) < len(names):
            raise ValueError(f"Layout: a device axis can cut only one axis of a tensor, but got {tensor_map}")
        numbers = {"None": -1} | {name: number for number, name in enumerate(self._alias_name[::-1])}
        return self._mapped(
            tuple(
                tuple(map(numbers.__getitem__, e)) if isinstance(e, tuple) else numbers[e] for e in tensor_map
            )
        )

    def _mapped(self, tensor_map: TensorMap) -> Layout:
        mapped = copy.copy(self)
        mapped._tensor_map = tensor_map
        return mapped

    def to_dict(self) -> dict[str, Any]:
        """The settings by name. In `tensor_map`, device axes count from the right, and -1 is none."""
        if self._tensor_map is None:
            raise ValueError("Layout: call it with a name for each axis of the tensor first")
        return {
            "device_matrix": self._device_matrix,
            "tensor_map": self._tensor_map,
            "interleaved_parallel": "interleaved_parallel" in self._alias_name,
            "alias_name": self._alias_name,
            "rank_list": self._rank_list,
        }

    def _on(self, owner: str, rank_count: int) -> _core.Layout:
        if math.prod(self._sizes) != rank_count:
            raise ValueError(
                f"{owner}: the device matrix {self._device_matrix} does not have {rank_count} device(s)"
            )
        return Arrangement.of(self._sizes, self.to_dict()["tensor_map"]).layout

    def __repr__(self) -> str:
        called = "" if self._tensor_map is None else self._tensor_map
        return f"Layout({self._device_matrix}, {self._alias_name}){called}"


def _listed(entry: Any) -> tuple[Any, ...]:
    return tuple(entry) if isinstance(entry, tuple | list) else (entry,)


#: How many parts each axis is to have, or a Layout. None leaves it to the planner.
Wish = tuple[int, ...] | Layout | None


def checked_wish(owner: str, name: str, wish: Any) -> Wish:
    """`wish`, as one. A Layout may be alone in a tuple."""
    if isinstance(wish, tuple) and len(wish) == 1 and isinstance(wish[0], Layout):
        wish = wish[0]
    if isinstance(
        _arguments.of_type(owner, f"each entry of {name}", wish, tuple, Layout, type(None)), Layout
    ):
        wish.to_dict()
    return (
        tuple(_arguments.integer(owner, f"each count in {name}", n, 1) for n in wish)
        if isinstance(wish, tuple)
        else wish
    )


def checked_wishes(owner: str, name: str, wishes: Any) -> tuple[Wish, ...]:
    """One for each tensor."""
    return tuple(checked_wish(owner, name, wish) for wish in _arguments.of_type(owner, name, wishes, tuple))


def _runs(cuts: Cuts) -> Cuts:
    """The same cuts, with those that continue each other as one."""
    joined: list[Cut] = []
    for size, stride in cuts:
        if joined and joined[-1][1] == size * stride:
            joined[-1] = joined[-1][0] * size, stride
        elif size > 1:
            joined.append((size, stride))
    return tuple(joined)


class DeviceForm(NamedTuple):
    """An arrangement in MindSpore's terms.

    The optimizer cuts axis 0 again, among ranks `shard_step` apart.
    """

    device_matrix: tuple[int, ...]
    tensor_map: TensorMap
    shard_step: int = 0
    shard_size: int = 0


class Arrangement(NamedTuple):
    """Where the slices of one tensor are. Its cuts speak of the `stage_size` ranks of one stage."""

    axes: tuple[Cuts, ...]
    stage_size: int
    #: None if every stage has it.
    stage: int | None = None
    #: The optimizer's further cuts, and the axis that they are of.
    further: Cuts = ()
    further_axis: int = 0

    @classmethod
    def of(
        cls, device_matrix: Sequence[int], tensor_map: Sequence[Any], shard_step: int = 0, shard_size: int = 0
    ) -> Arrangement:
        """From the fields of a DeviceForm. Throws ValueError where they make no sense."""
        sizes, count = list(device_matrix)[::-1], math.prod(device_matrix)
        used = [number for entry in tensor_map for number in _listed(entry) if number != -1]
        if (
            min(sizes, default=1) < 1
            or count > 2**20
            or len(set(used)) < len(used)
            or not set(used) <= set(range(len(sizes)))
        ):
            raise ValueError(
                f"the tensor map {list(tensor_map)} does not fit the device matrix {list(device_matrix)}"
            )
        cuts = [(size, math.prod(sizes[:number])) for number, size in enumerate(sizes)]
        axes = tuple(
            tuple(cuts[n] for n in _listed(entry) if n != -1 and sizes[n] > 1) for entry in tensor_map
        )
        if shard_size in (0, 1):
            return cls(axes, count)
        further = (count // max(shard_step, 1) if shard_size == -1 else shard_size, shard_step)
        arranged = cls(axes, count, None, (further,))
        if (
            not axes
            or min(further) < 1
            or count % math.prod(further)
            or len(arranged.holders()) != math.prod(arranged.counts)
        ):
            raise ValueError(
                f"the optimizer's {shard_size} shards, {shard_step} ranks apart, do "
                f"not fit {list(device_matrix)}"
            )
        return arranged

    @classmethod
    def of_residence(cls, residence: _core.Residence, stage_size: int) -> Arrangement:
        stage = None if residence.stage < 0 else residence.stage
        return cls(
            tuple(map(tuple, residence.layout.axes)),
            stage_size,
            stage,
            tuple(residence.further),
            residence.further_axis,
        )

    def residence(self) -> _core.Residence:
        stage = -1 if self.stage is None else self.stage
        return _core.Residence(_core.Layout(self.axes), self.further_axis, self.further, stage)

    @property
    def all_axes(self) -> tuple[Cuts, ...]:
        return tuple(cuts + self.further * (axis == self.further_axis) for axis, cuts in enumerate(self.axes))

    @property
    def layout(self) -> _core.Layout:
        return _core.Layout(self.all_axes)

    @property
    def counts(self) -> Shape:
        """How many parts each axis has."""
        return tuple(math.prod(size for size, _ in cuts) for cuts in self.all_axes)

    def is_on(self, rank: int) -> bool:
        return self.stage in (None, rank // self.stage_size)

    def block_of(self, rank: int) -> Shape:
        """Which part of each axis a rank has."""
        return tuple(self.layout.slice_of(self.counts, rank % self.stage_size)[0])

    def holders(self, stage_count: int = 1) -> dict[Shape, list[int]]:
        """The ranks of the job that have each block."""
        stages = range(stage_count) if self.stage is None else [self.stage]
        layout, counts, found = self.layout, self.counts, dict[Shape, list[int]]()
        for stage, rank in itertools.product(stages, range(self.stage_size)):
            found.setdefault(tuple(layout.slice_of(counts, rank)[0]), []).append(
                stage * self.stage_size + rank
            )
        return found

    def device_form(self) -> DeviceForm:
        axes, further = tuple(map(_runs, self.axes)), _runs(self.further)
        slices = math.prod(size for cuts in axes for size, _ in cuts)
        # MindSpore's two numbers say only this much.
        if len(further) != 1 or self.further_axis != 0 or further[0][1] != slices:
            axes, further = tuple(map(_runs, self.all_axes)), ()
        ends = {
            1,
            self.stage_size,
            *(end for cuts in axes for size, stride in cuts for end in (stride, size * stride)),
        }
        strides = sorted(ends)
        matrix = tuple(high // low for low, high in itertools.pairwise(strides))[::-1] or (1,)
        numbers = [tuple(strides.index(stride) for _, stride in cuts) or (-1,) for cuts in axes]
        tensor_map = tuple(entry if len(entry) > 1 else entry[0] for entry in numbers)
        return DeviceForm(matrix, tensor_map, *(further[0][::-1] if further else ()))

    def as_layout(self) -> Layout:
        """With the optimizer's cuts like any other."""
        matrix, tensor_map, *_ = Arrangement(self.all_axes, self.stage_size).device_form()
        first = (self.stage or 0) * self.stage_size
        names = tuple(f"axis{number}" for number in range(len(matrix)))
        return Layout(matrix, names, list(range(first, first + self.stage_size)))._mapped(tensor_map)


class ParameterLayout(NamedTuple):
    """An entry of `Cell.parameter_layout_dict`."""

    device_matrix: list[int]
    tensor_map: list[int | tuple[int, ...]]
    slice_shape: list[int]
    field_size: int
    uniform_split: bool
    #: Not empty if the optimizer has cut it further.
    opt_shard_group: str
    full_shape: list[int]
    arrangement: Arrangement
