"""Learning-rate schedules as lists, with one rate for each step. The rate changes between epochs."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments
from ascus.nn._decay_schedules import cosine_range


def _epochs(owner: str, total_step: int, step_per_epoch: int, **spans: int) -> list[int]:
    """The epoch of each step, if all the counts are positive."""
    for name, count in {"total_step": total_step, "step_per_epoch": step_per_epoch, **spans}.items():
        _arguments.integer(owner, name, count, at_least=1)
    return [step // step_per_epoch for step in range(total_step)]


def _decay_epochs(
    owner: str,
    rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    period: int,
    is_stair: bool,
) -> list[int]:
    """For each step, the epochs that count: with `is_stair`, those of whole periods."""
    _arguments.number(owner, "learning_rate", rate, "(0, inf)")
    _arguments.number(owner, "decay_rate", decay_rate, "(0, inf)")
    epochs = _epochs(owner, total_step, step_per_epoch, decay_epoch=period)
    return [e - e % period for e in epochs] if _arguments.flag(owner, "is_stair", is_stair) else epochs


def piecewise_constant_lr(milestone: Sequence[int], learning_rates: Sequence[float]) -> list[float]:
    """Each rate for the steps from the milestone before its own up to its own."""
    owner = "piecewise_constant_lr"
    _arguments.of_type(owner, "milestone", milestone, list, tuple)
    _arguments.of_type(owner, "learning_rates", learning_rates, list, tuple)
    if len(milestone) != len(learning_rates):
        raise ValueError(f"{owner}: got {len(milestone)} milestones for {len(learning_rates)} rates")
    rates: list[float] = []
    for end, rate in zip(milestone, learning_rates, strict=True):
        if _arguments.integer(owner, "each milestone", end, at_least=1) < len(rates):
            raise ValueError(f"{owner}: the milestones must rise, but are {milestone}")
        rates += [_arguments.number(owner, "each learning rate", rate)] * (end - len(rates))
    return rates


def exponential_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """`learning_rate * decay_rate ** (epoch / decay_epoch)`. `is_stair` rounds the exponent down."""
    settings = learning_rate, decay_rate, total_step, step_per_epoch, decay_epoch, is_stair
    epochs = _decay_epochs("exponential_decay_lr", *settings)
    return [learning_rate * decay_rate ** (epoch / decay_epoch) for epoch in epochs]


def natural_exp_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """`learning_rate * exp(-decay_rate * epoch)`. `is_stair` rounds the epoch down to whole `decay_epoch`."""
    settings = learning_rate, decay_rate, total_step, step_per_epoch, decay_epoch, is_stair
    epochs = _decay_epochs("natural_exp_decay_lr", *settings)
    return [learning_rate * math.exp(-decay_rate * epoch) for epoch in epochs]


def inverse_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """`learning_rate / (1 + decay_rate * (epoch / decay_epoch))`. `is_stair` rounds the ratio down."""
    settings = learning_rate, decay_rate, total_step, step_per_epoch, decay_epoch, is_stair
    epochs = _decay_epochs("inverse_decay_lr", *settings)
    return [learning_rate / (1 + decay_rate * epoch / decay_epoch) for epoch in epochs]


def cosine_decay_lr(
    min_lr: float, max_lr: float, total_step: int, step_per_epoch: int, decay_epoch: int
) -> list[float]:
    """Half a cosine from `max_lr` down to `min_lr` over `decay_epoch` epochs, and then `min_lr`."""
    low, high = cosine_range("cosine_decay_lr", min_lr, max_lr)
    return [
        low + (high - low) / 2 * (1 + math.cos(math.pi * min(epoch, decay_epoch) / decay_epoch))
        for epoch in _epochs("cosine_decay_lr", total_step, step_per_epoch, decay_epoch=decay_epoch)
    ]


def polynomial_decay_lr(
    learning_rate: float,
    end_learning_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    power: float,
    update_decay_epoch: bool = False,
) -> list[float]:
    """The rates of `PolynomialDecayLR`, by epoch."""
    owner = "polynomial_decay_lr"
    start = _arguments.number(owner, "learning_rate", learning_rate, "(0, inf)")
    end = _arguments.number(owner, "end_learning_rate", end_learning_rate, "[0, inf)")
    _arguments.number(owner, "power", power, "(0, inf)")
    _arguments.flag(owner, "update_decay_epoch", update_decay_epoch)
    rates = []
    for epoch in _epochs(owner, total_step, step_per_epoch, decay_epoch=decay_epoch):
        horizon = max(epoch + -epoch % decay_epoch, decay_epoch) if update_decay_epoch else decay_epoch
        rates.append((start - end) * max(1 - epoch / horizon, 0) ** power + end)
    return rates


def warmup_lr(learning_rate: float, total_step: int, step_per_epoch: int, warmup_epoch: int) -> list[float]:
    """Rises evenly from zero to `learning_rate` over `warmup_epoch` epochs, and stays there."""
    rate = _arguments.number("warmup_lr", "learning_rate", learning_rate, "[0, inf)")
    epochs = _epochs("warmup_lr", total_step, step_per_epoch, warmup_epoch=warmup_epoch)
    return [rate * min(epoch, warmup_epoch) / warmup_epoch for epoch in epochs]
