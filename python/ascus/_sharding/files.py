"""Strategy files, which say how a job's Parameters are cut, and the other files that a plan can leave."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ascus import _io
from ascus._sharding.layouts import Arrangement, ParameterLayout
from ascus._text_files import read_json

if TYPE_CHECKING:
    from ascus._parameter import Parameter
    from ascus._sharding.settings import Settings
    from ascus._sharding.slices import Slice

Path: TypeAlias = str | os.PathLike[str]


class Dims(NamedTuple):
    """A list of numbers, as MindSpore's message has it."""

    dim: list[int]


class SavedLayout(NamedTuple):
    """One Parameter's entry in a strategy file, with the fields of MindSpore's message."""

    dev_matrix: list[Dims]
    tensor_map: list[Dims]
    param_split_shape: list[Dims]
    indices_offset: list[Dims]
    field: int
    opt_weight_shard_step: int
    opt_weight_shard_size: int
    stage: int | None

    def arrangement(self) -> Arrangement:
        if self.field:
            raise ValueError("a table that is cut by field is not supported")
        maps = [dims.dim for dims in self.tensor_map]
        tensor_map = maps[0] if len(maps) == 1 else list(filter(None, maps))
        step, size = self.opt_weight_shard_step, self.opt_weight_shard_size
        return Arrangement.of(self.dev_matrix[0].dim, tensor_map, step, size)._replace(stage=self.stage)


class Strategy(NamedTuple):
    """How a job holds its Parameters. One that is not listed is whole on every rank."""

    arrangements: dict[str, Arrangement]

    @property
    def stage_count(self) -> int:
        return max((each.stage or 0 for each in self.arrangements.values()), default=0) + 1

    @property
    def rank_count(self) -> int:
        return max((each.stage_size for each in self.arrangements.values()), default=1) * self.stage_count

    def of(self, name: str) -> Arrangement | None:
        """An optimizer's state, such as `moment1.<name>`, is cut as its weight is, unless it is listed."""
        return self.arrangements.get(name) or self.arrangements.get(name.partition(".")[2])

    def with_states(self, shapes: Mapping[str, Sequence[int]]) -> Strategy:
        """Also lists the entries of a checkpoint that `of` takes for states, if their `shapes` agree.

        A name alone may mislead: `teacher.<name>` is not listed if it is whole, and not trained.
        """
        states = {
            name: each
            for name, shape in shapes.items()
            if (each := self.of(name))
            and len(each.axes) == len(shape)
            and shapes.get(name.partition(".")[2], shape) == shape
        }
        return Strategy(self.arrangements | states)

    def twins(self, rank: int) -> list[int]:
        """The ranks that have the same slice of everything."""
        found = set(range(self.rank_count))
        for each in set(self.arrangements.values()):
            if each.is_on(rank):
                found &= set(each.holders(self.stage_count)[each.block_of(rank)])
        return sorted(found)


def strategy_from(given: Path | Mapping[str, Any] | None) -> Strategy:
    """From a file, from what `build_searched_strategy` or `parameter_layout_dict` gives, or from None."""
    if isinstance(given, str | os.PathLike):
        return load_strategy(given)
    if not isinstance(given, Mapping | None):
        raise TypeError(f"a strategy must be a path, a dict or None, but got {type(given).__name__}")
    return Strategy({name: _arrangement_of(name, entry) for name, entry in (given or {}).items()})


def _arrangement_of(name: str, entry: Any) -> Arrangement:
    try:
        if isinstance(entry, ParameterLayout):
            return entry.arrangement
        return entry.arrangement() if isinstance(entry, SavedLayout) else Arrangement.of(entry[0], entry[1])
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"the layout of {name!r} is not valid: {error}") from None


def load_strategy(path: Path) -> Strategy:
    return strategy_from(read_layouts(path))


def read_layouts(path: Path) -> dict[str, SavedLayout]:
    """A path that ends in .json is read as JSON. Throws ValueError for a file that is missing or damaged."""
    path = os.fspath(path)
    if not os.path.isfile(path):
        raise ValueError(f"the strategy file {path!r} does not exist")
    if path.lower().endswith(".json"):
        file = _from_json(read_json(path, "the strategy file"), path)
    else:
        with open(path, "rb") as stream:
            try:
                file = _io.parse_strategy_file(stream.read())
            except ValueError as error:
                raise ValueError(f"{path!r} is {error}") from None
    stages = {name: entry.stage for name, entry in file.operators}
    if not all(0 <= stage < 4096 for stage in stages.values()):
        raise ValueError(f"{path!r} is damaged: it has a stage outside 0 to 4095")
    return {
        name: SavedLayout(
            [Dims(entry.device_matrix)],
            [Dims(numbers) for numbers in entry.tensor_maps],
            [Dims(entry.split_shape)],
            [Dims(entry.indices_offset)],
            entry.field,
            entry.shard_step,
            entry.shard_size,
            stages.get(name),
        )
        for name, entry in file.layouts
    }


def _maps(tensor_map: Sequence[Any]) -> list[list[int]]:
    """One list; or, if an axis has several cuts, one for each axis, padded with an empty one to two."""
    if all(isinstance(entry, int) for entry in tensor_map):
        return [list(tensor_map)]
    return [[entry] if isinstance(entry, int) else list(entry) for entry in tensor_map] + [[]] * (
        len(tensor_map) == 1
    )


def _from_json(tree: Any, path: str) -> _io.StrategyFile:
    file = _io.StrategyFile()
    try:
        file.operators = [
            (name, _io.OperatorStrategy(entry["stage"], []))
            for name, entry in tree.get("parallel_strategy_item", {}).items()
        ]
        file.layouts = [
            (
                name,
                _io.ParameterLayout(
                    entry["dev_matrix"],
                    _maps(entry["tensor_map"]),
                    *(entry.get(key, []) for key in ("param_split_shape", "indices_offset")),
                    *(
                        entry.get(key, 0)
                        for key in ("field", "opt_weight_shard_step", "opt_weight_shard_size")
                    ),
                ),
            )
            for name, entry in tree["parallel_layout_item"].items()
        ]
    except (AttributeError, KeyError, TypeError):
        raise ValueError(
            f"{path!r} is not a strategy file: it needs a parallel_layout_item, with "
            "a dev_matrix and a tensor_map "
            "of integers for each Parameter"
        ) from None
    return file


def write_strategy(path: Path, strategy: Strategy, shapes: Mapping[str, Sequence[int]]) -> None:
    """`shapes`, where they are known, go into the JSON form."""
    forms = {name: each.device_form() for name, each in strategy.arrangements.items()}
    is_staged = strategy.stage_count > 1
    # Being in no stage's list is what puts a Parameter on every stage.
    staged = {
        name: each for name, each in strategy.arrangements.items() if each.stage is not None or not is_staged
    }
    if os.fspath(path).lower().endswith(".json"):
        tree = {
            "current_stage": strategy.stage_count,
            "parallel_strategy_item": {
                name: {"stage": each.stage or 0, "parallel_strategy": [each.counts]}
                for name, each in staged.items()
            },
            "parallel_layout_item": {
                name: {
                    "dev_matrix": form.device_matrix,
                    "tensor_map": form.tensor_map,
                    "field": 0,
                    "opt_weight_shard_step": form.shard_step,
                    "opt_weight_shard_size": form.shard_size,
                    **({"tensor_shape": shapes[name]} if name in shapes else {}),
                }
                for name, form in forms.items()
            },
        }
        write_whole(path, json.dumps(tree, indent=1).encode())
        return
    file = _io.StrategyFile()
    file.current_stage = strategy.stage_count
    file.operators = [
        (name, _io.OperatorStrategy(each.stage or 0, [each.counts])) for name, each in staged.items()
    ]
    file.layouts = [
        (
            name,
            _io.ParameterLayout(
                form.device_matrix, _maps(form.tensor_map), [], [], 0, form.shard_step, form.shard_size
            ),
        )
        for name, form in forms.items()
    ]
    write_whole(path, file.serialize())


def write_whole(path: Path, contents: bytes) -> None:
    """All ranks may write the same file at once, and no reader sees a part of it."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    with open(draft, "wb") as file:
        file.write(contents)
    os.replace(draft, path)


def load_choices(path: str) -> list[int]:
    """What the planner chose for each op, from an operator strategy file."""
    tree = read_json(path, "the operator strategy file")
    choices = tree.get("choices") if isinstance(tree, dict) and tree.get("ascus_plan") == 1 else None
    if not (
        isinstance(choices, list)
        and choices
        and all(type(each) is int and 0 <= each < 2**64 for each in choices)
    ):
        raise ValueError(f"{path!r} is not an operator strategy file that Ascus saved")
    return choices


def save_wanted(settings: Settings, parts: Iterable[tuple[Parameter, Slice]], choices: Sequence[int]) -> None:
    """Writes the files that the settings name.

    A later plan adds its Parameters to those of the earlier ones.
    """
    settings._placed.update({parameter.name: (part, parameter.requires_grad) for parameter, part in parts})
    # Whatever is cut must be listed, trained or not, for a checkpoint to make sense.
    listed = {
        name: part
        for name, (part, is_trained) in settings._placed.items()
        if is_trained
        or not settings.only_trainable_params
        or math.prod(part.arrangement.counts) > 1
        or part.arrangement.stage is not None
    }
    strategy = Strategy({name: part.arrangement for name, part in listed.items() if part.whole})
    if settings.strategy_ckpt_save_file:
        write_strategy(
            settings.strategy_ckpt_save_file, strategy, {name: part.whole for name, part in listed.items()}
        )
    if group_file := settings.group_ckpt_save_file or os.environ.get("GROUP_INFO_FILE"):
        write_whole(group_file, _io.serialize_group_file(strategy.twins(settings.get("global_rank"))))
    if settings.operator_strategy_save_file:
        write_whole(
            settings.operator_strategy_save_file, json.dumps({"ascus_plan": 1, "choices": choices}).encode()
        )
