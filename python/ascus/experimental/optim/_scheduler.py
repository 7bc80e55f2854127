"""The base of schedulers, and the two that follow no formula of the epoch."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from ascus import _arguments
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.experimental.optim._optimizer import Optimizer


def per_group(owner: str, name: str, value: Any, optimizer: Optimizer) -> list[Any]:
    """One value for each group, from one for all or a list of them."""
    count = len(_arguments.of_type(owner, "optimizer", optimizer, Optimizer).param_groups)
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{owner}: got {len(value)} values of {name} for {count} groups")
    return list(value)


def read(x: Tensor | float) -> float:
    """A number on the host. Unlike `float`, this never becomes part of a graph."""
    return float(x.item() if isinstance(x, Tensor) else x)


class _OfRates:
    def __init__(self, optimizer: Optimizer) -> None:
        self._name = type(self).__name__
        self.optimizer = _arguments.of_type(self._name, "optimizer", optimizer, Optimizer)
        # Schedulers written for MindSpore read this.
        self._last_lr = self.get_last_lr()

    def get_last_lr(self) -> list[Tensor]:
        """The learning rate of each group."""
        return [
            Tensor(rate, group["lr"].dtype)
            for rate, group in zip(self._rates(), self.optimizer.param_groups, strict=True)
        ]

    def _rates(self) -> list[float]:
        return [read(group["lr"]) for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[Tensor | float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"].set_data(rate)
        self._last_lr = self.get_last_lr()


class LRScheduler(_OfRates):
    """The base. Subclasses define `get_lr`, from `last_epoch` and the groups' first rates, `base_lrs`.

    To resume, pass the last epoch that was finished as `last_epoch`; each group then needs an `initial_lr`.
    """

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        super().__init__(optimizer)
        _arguments.integer(self._name, "last_epoch", last_epoch, at_least=-1)
        for i, (group, rate) in enumerate(zip(optimizer.param_groups, self.get_last_lr(), strict=True)):
            if last_epoch == -1:
                group.setdefault("initial_lr", rate)
            elif "initial_lr" not in group:
                raise KeyError(f"{self._name}: resuming needs an 'initial_lr' in group {i}")
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.last_epoch = Parameter(float(last_epoch), f"last_epoch_{self._name}")
        self.step()

    def get_lr(self) -> Sequence[Tensor | float]:
        """The rate of each group at `last_epoch`."""
        raise NotImplementedError(f"{self._name} does not define get_lr")

    def step(self, epoch: int | None = None) -> None:
        """Moves to the next epoch, or to `epoch`, and sets the rates."""
        if epoch is None:
            self.last_epoch.set_data(read(self.last_epoch) + 1)
            self._set_rates(self.get_lr())
        else:
            self.last_epoch.set_data(_arguments.number(self._name, "epoch", read(epoch), "[0, inf)"))
            self._set_rates(self._rates_from_start())

    def _rates_from_start(self) -> Sequence[Tensor | float]:
        """`get_lr`, with no regard to the present rates."""
        return self.get_lr()

    def _epoch(self) -> float:
        epoch = read(self.last_epoch)
        return int(epoch) if epoch.is_integer() else epoch

    def _bases(self) -> list[float]:
        return [read(rate) for rate in self.base_lrs]


class SequentialLR(_OfRates):
    """Follows `schedulers[0]`, and starts the next from its own epoch zero at each of `milestones`."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(optimizer)
        for scheduler in schedulers:
            if (
                _arguments.of_type(self._name, "each scheduler", scheduler, LRScheduler).optimizer
                is not optimizer
            ):
                raise ValueError(f"{self._name}: each scheduler must belong to the optimizer that is given")
        if len(milestones) != len(schedulers) - 1 or list(milestones) != sorted(milestones):
            raise ValueError(
                f"{self._name}: {len(schedulers)} schedulers need one rising milestone less: {milestones}"
            )
        self._schedulers, self._starts = list(schedulers), [0, *milestones]
        epoch = _arguments.integer(self._name, "last_epoch", last_epoch, at_least=-1) + 1
        self.last_epoch = Parameter(float(epoch), f"last_epoch_{self._name}")
        # Each scheduler has changed the rates as it was built.
        self._set_rates([group["initial_lr"] for group in optimizer.param_groups])
        scheduler, own_epoch = self._running()
        scheduler.step(own_epoch)

    def _running(self) -> tuple[LRScheduler, int]:
        epoch = int(read(self.last_epoch))
        index = bisect_right(self._starts, epoch) - 1
        return self._schedulers[index], epoch - self._starts[index]

    def step(self) -> None:
        """Moves to the next epoch, and sets the rates."""
        self.last_epoch.set_data(read(self.last_epoch) + 1)
        scheduler, own_epoch = self._running()
        scheduler.step(None if own_epoch else 0)


class ReduceLROnPlateau(_OfRates):
    """Multiplies the rates by `factor` when a metric has not improved for more than `patience` epochs.

    An improvement must exceed `threshold`. Epochs of `cooldown` after a reduction are not counted. No rate
    falls below `min_lr`, or by less than `eps`.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(optimizer)
        owner = self._name
        self.mode = _arguments.one_of(owner, "mode", mode, "min", "max")
        self.factor = _arguments.number(owner, "factor", factor, "[0, 1)")
        self.patience = _arguments.integer(owner, "patience", patience, at_least=0)
        self.threshold = _arguments.number(owner, "threshold", threshold)
        self.threshold_mode = _arguments.one_of(owner, "threshold_mode", threshold_mode, "rel", "abs")
        self.cooldown = _arguments.integer(owner, "cooldown", cooldown, at_least=0)
        self.min_lrs = [
            _arguments.number(owner, "min_lr", r) for r in per_group(owner, "min_lr", min_lr, optimizer)
        ]
        self.eps = _arguments.number(owner, "eps", eps)
        self.best = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.wait = self.cooldown_counter = 0

    @property
    def in_cooldown(self) -> bool:
        """Whether a reduction is too recent for epochs to count."""
        return self.cooldown_counter > 0

    def step(self, metrics: Tensor | float) -> None:
        """Takes an epoch's metric, and reduces the rates if it is time."""
        rates, metric, sign = self._rates(), read(metrics), -1 if self.mode == "min" else 1
        margin = sign * self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        self.last_epoch += 1
        self.best, self.wait = (metric, 0) if sign * metric > sign * bar else (self.best, self.wait + 1)
        if self.in_cooldown:
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self.wait > self.patience:
            lowered = (
                max(rate * self.factor, least) for rate, least in zip(rates, self.min_lrs, strict=True)
            )
            self._set_rates(
                [new if old - new > self.eps else old for old, new in zip(rates, lowered, strict=True)]
            )
            self.cooldown_counter, self.wait = self.cooldown, 0
