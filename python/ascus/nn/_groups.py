"""Reads an optimizer's `params` argument into the settings of each Parameter."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from ascus import _arguments
from ascus._parameter import Parameter
from ascus.nn._cell import Cell
from ascus.nn._schedules import rate_source

Params: TypeAlias = Iterable[Parameter] | Iterable[dict[str, Any]]

_KEYS = ("params", "lr", "weight_decay", "grad_centralization", "order_params")


class Treatment(NamedTuple):
    """How one Parameter is updated."""

    parameter: Parameter
    rate: Parameter | Cell
    decay: float | Cell
    centralized: bool


def checked_decay(owner: str, decay: float | Cell) -> float | Cell:
    """`decay`, if it is a schedule or a number that is not negative."""
    return decay if isinstance(decay, Cell) else _arguments.number(owner, "weight_decay", decay, "[0, inf)")


def of_list(parameters: list[Parameter], rate: Parameter | Cell, decay: float | Cell) -> list[Treatment]:
    """All alike, except that the scales and shifts of normalisations do not decay."""
    return [
        Treatment(p, rate, 0.0 if "beta" in p.name or "gamma" in p.name else decay, False) for p in parameters
    ]


def of_groups(
    owner: str, groups: list[dict[str, Any]], rate: Parameter | Cell, decay: float | Cell
) -> list[Treatment]:
    """Each group's own settings, with `rate` and `decay` for those that it leaves out."""
    by_name: dict[str, Treatment] = {}
    order = None
    for index, group in enumerate(groups):
        if unknown := [key for key in group if key not in _KEYS]:
            raise KeyError(
                f"{owner}: unknown key {unknown[0]!r} in a group. The keys are: {', '.join(_KEYS)}"
            )
        if "order_params" in group:
            if len(group) > 1:
                raise ValueError(f"{owner}: 'order_params' must be the only key of its group")
            order = _parameters(owner, group["order_params"])
            continue
        members = _parameters(owner, group.get("params", ()))
        if not members:
            raise ValueError(f"{owner}: group {index} has no 'params'")
        settings = (
            rate_source(owner, group["lr"], f"learning_rate_group_{index}") if "lr" in group else rate,
            checked_decay(owner, group.get("weight_decay", decay)),
            _arguments.flag(owner, "grad_centralization", group.get("grad_centralization", False)),
        )
        for parameter in members:
            if parameter.name in by_name:
                raise RuntimeError(f"{owner}: the name {parameter.name!r} appears twice in the groups")
            by_name[parameter.name] = Treatment(parameter, *settings)
    if order is None:
        return list(by_name.values())
    if sorted(parameter.name for parameter in order) != sorted(by_name):
        raise ValueError(f"{owner}: 'order_params' must list each Parameter of the groups exactly once")
    return [by_name[parameter.name] for parameter in order]


def _parameters(owner: str, items: Iterable[Parameter]) -> list[Parameter]:
    return [_arguments.of_type(owner, "each of a group's params", item, Parameter) for item in items]
