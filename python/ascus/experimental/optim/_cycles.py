"""The schedulers whose rates fall and rise again."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ascus import _arguments
from ascus.experimental.optim._optimizer import Optimizer
from ascus.experimental.optim._scheduler import LRScheduler, per_group


def _height(progress: float) -> float:
    """One at the start of a cosine's fall, and zero at its end."""
    return (1 + math.cos(math.pi * progress)) / 2


class CosineAnnealingLR(LRScheduler):
    """A cosine from the first rates down to `eta_min` over `T_max` epochs, and back up over as many."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max = _arguments.integer("CosineAnnealingLR", "T_max", T_max, at_least=1)
        self.eta_min = _arguments.number("CosineAnnealingLR", "eta_min", eta_min)
        self._has_started = False
        super().__init__(optimizer, last_epoch)
        self._has_started = True

    def get_lr(self) -> list[float]:
        epoch = self._epoch()
        if epoch == 0:
            return self._rates()
        # While falling, the present rates are scaled, which keeps what other schedulers did to them.
        # On the way up that would magnify their rounding.
        if epoch > self.T_max or not self._has_started:
            return self._rates_from_start()
        ratio = _height(epoch / self.T_max) / _height((epoch - 1) / self.T_max)
        return [self.eta_min + (rate - self.eta_min) * ratio for rate in self._rates()]

    def _rates_from_start(self) -> list[float]:
        height = _height(self._epoch() / self.T_max)
        return [self.eta_min + (rate - self.eta_min) * height for rate in self._bases()]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Cosines from the first rates down to `eta_min`: one of `T_0` epochs, and each next `T_mult` as long.

    `step` also takes a fraction of an epoch.
    """

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0, last_epoch: int = -1
    ) -> None:
        owner = type(self).__name__
        for name, count in (("T_0", T_0), ("T_mult", T_mult)):
            if not isinstance(count, int) or count < 1:
                raise ValueError(f"{owner}: {name} must be a positive int, but got {count!r}")
        self.T_0, self.T_mult = T_0, T_mult
        self.eta_min = _arguments.number(owner, "eta_min", eta_min)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        position, period = self._epoch(), self.T_0
        while self.T_mult > 1 and position >= period:
            position, period = position - period, period * self.T_mult
        height = _height(position % period / period)
        return [self.eta_min + (rate - self.eta_min) * height for rate in self._bases()]


class CyclicLR(LRScheduler):
    """Straight lines from `base_lr` up to `max_lr` and down again (Smith, 2017).

    Their height is constant ("triangular"), halves with each cycle ("triangular2") or is `gamma**step`
    ("exp_range"). `scale_fn` gives it instead, from the "cycle", counted from one, or the "iterations".
    """

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: float | Sequence[float],
        max_lr: float | Sequence[float],
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
    ) -> None:
        owner = type(self).__name__
        self._lows, self.max_lrs = (
            [
                _arguments.number(owner, name, rate, "[0, inf)")
                for rate in per_group(owner, name, rates, optimizer)
            ]
            for name, rates in (("base_lr", base_lr), ("max_lr", max_lr))
        )
        self._up = _arguments.number(owner, "step_size_up", step_size_up, "(0, inf)")
        down = step_size_up if step_size_down is None else step_size_down
        self._down = _arguments.number(owner, "step_size_down", down, "[0, inf)")
        self.gamma = _arguments.number(owner, "gamma", gamma, "[0, inf)")
        self.scale_mode = _arguments.one_of(owner, "scale_mode", scale_mode, "cycle", "iterations")
        self._own_scale = None if scale_fn is None else _arguments.function(owner, "scale_fn", scale_fn)
        self.mode = mode
        if scale_fn is None:
            _arguments.one_of(owner, "mode", mode, "triangular", "triangular2", "exp_range")
            self.scale_mode = "iterations" if mode == "exp_range" else "cycle"
        if last_epoch == -1:
            for group, rate in zip(optimizer.param_groups, self._lows, strict=True):
                group["lr"] = rate
        super().__init__(optimizer, last_epoch)

    def scale_fn(self, x: float) -> float:
        """The height at a cycle or an iteration, as a share of the whole."""
        if self._own_scale is not None:
            return self._own_scale(x)
        if self.mode == "exp_range":
            return math.pow(self.gamma, x)
        return math.pow(0.5, x - 1) if self.mode == "triangular2" else 1

    def get_lr(self) -> list[float]:
        done, position = divmod(self._epoch(), self._up + self._down)
        height = position / self._up if position <= self._up else 1 - (position - self._up) / self._down
        height *= self.scale_fn(done + 1 if self.scale_mode == "cycle" else self._epoch())
        return [low + (high - low) * height for low, high in zip(self._lows, self.max_lrs, strict=True)]
