"""The schedulers that multiply each group's first rate by a function of the epoch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ascus import _arguments
from ascus.experimental.optim._optimizer import Optimizer
from ascus.experimental.optim._scheduler import LRScheduler, per_group

Factors = Callable[[float], float] | Sequence[Callable[[float], float]]


class _Chained(LRScheduler):
    """Each step multiplies the present rates, so that several schedulers can share an optimizer."""

    def _factor(self, epoch: float) -> float:
        """The rate at `epoch`, over the first rate."""
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        epoch = self._epoch()
        before = self._factor(epoch - 1) if epoch else 1
        if before == 0:
            return self._rates_from_start()
        return [rate * (self._factor(epoch) / before) for rate in self._rates()]

    def _rates_from_start(self) -> list[float]:
        return [rate * self._factor(self._epoch()) for rate in self._bases()]


class ExponentialLR(_Chained):
    """Multiplies the rates by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = _arguments.number(type(self).__name__, "gamma", gamma, "[0, inf)")
        super().__init__(optimizer, last_epoch)

    def _decays(self, epoch: float) -> float:
        """How many times `gamma` has been applied by `epoch`."""
        return epoch

    def _factor(self, epoch: float) -> float:
        return math.pow(self.gamma, self._decays(epoch))


class StepLR(ExponentialLR):
    """Multiplies the rates by `gamma` every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size = _arguments.integer("StepLR", "step_size", step_size, at_least=1)
        super().__init__(optimizer, gamma, last_epoch)

    def _decays(self, epoch: float) -> float:
        return epoch // self.step_size


class MultiStepLR(ExponentialLR):
    """Multiplies the rates by `gamma` at each epoch in `milestones`."""

    def __init__(
        self, optimizer: Optimizer, milestones: Sequence[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        _arguments.of_type("MultiStepLR", "milestones", milestones, list, tuple, range)
        self.milestones = [
            _arguments.integer("MultiStepLR", "each milestone", m, at_least=0) for m in milestones
        ]
        super().__init__(optimizer, gamma, last_epoch)

    def _decays(self, epoch: float) -> float:
        return sum(milestone <= epoch for milestone in self.milestones)


class ConstantLR(_Chained):
    """The rates times `factor` for the first `total_iters` epochs."""

    def __init__(
        self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1
    ) -> None:
        self.factor = _arguments.number("ConstantLR", "factor", factor, "[0, 1]")
        self.total_iters = _arguments.integer("ConstantLR", "total_iters", total_iters, at_least=0)
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return self.factor if epoch < self.total_iters else 1


class LinearLR(_Chained):
    """The rates times a factor that moves evenly from `start_factor` to `end_factor` over `total_iters`."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self.start_factor = _arguments.number("LinearLR", "start_factor", start_factor, "(0, 1]")
        self.end_factor = _arguments.number("LinearLR", "end_factor", end_factor, "[0, 1]")
        self.total_iters = _arguments.integer("LinearLR", "total_iters", total_iters, at_least=1)
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return self.start_factor + (self.end_factor - self.start_factor) * min(epoch / self.total_iters, 1)


class PolynomialLR(_Chained):
    """The rates times `(1 - epoch / total_iters) ** power`, and then zero."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters = _arguments.integer("PolynomialLR", "total_iters", total_iters, at_least=1)
        self.power = _arguments.number("PolynomialLR", "power", power, "[0, inf)")
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: float) -> float:
        return math.pow(max(1 - epoch / self.total_iters, 0), self.power)


class LambdaLR(LRScheduler):
    """The first rates times `lr_lambda(epoch)`. That is one function, or a list with one for each group."""

    def __init__(self, optimizer: Optimizer, lr_lambda: Factors, last_epoch: int = -1) -> None:
        owner = type(self).__name__
        functions = per_group(owner, "lr_lambda", lr_lambda, optimizer)
        self.lr_lambdas = [_arguments.function(owner, "lr_lambda", function) for function in functions]
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return self._scaled(self._bases())

    def _scaled(self, rates: list[float]) -> list[float]:
        return [rate * factor(self._epoch()) for rate, factor in zip(rates, self.lr_lambdas, strict=True)]


class MultiplicativeLR(LambdaLR):
    """Multiplies the rates by `lr_lambda(epoch)` at each epoch after the first."""

    def get_lr(self) -> list[float]:
        return self._scaled(self._rates()) if self._epoch() else self._rates()

    def _rates_from_start(self) -> list[float]:
        epochs = range(1, int(self._epoch()) + 1)
        return [
            rate * math.prod(map(factor, epochs))
            for rate, factor in zip(self._bases(), self.lr_lambdas, strict=True)
        ]
