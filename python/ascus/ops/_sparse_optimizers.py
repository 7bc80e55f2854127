"""Optimizer operators whose gradient covers only the rows that `indices` lists.

The gradients of a row that is listed twice add up. An index out of range is an IndexError, except that the
`FusedSparse` and FTRL operators pass over it.
"""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops import _update_rules as rules
from ascus.ops._adapt import Operand, checked_tensor
from ascus.ops._update_rules import State
from ascus.ops._updating import NesterovUpdate, RowUpdate, Rule

__all__ = [
    "FusedSparseAdam", "FusedSparseFtrl", "FusedSparseLazyAdam", "FusedSparseProximalAdagrad",
    "SparseApplyAdadelta", "SparseApplyAdagrad", "SparseApplyAdagradDA", "SparseApplyAdagradV2",
    "SparseApplyCenteredRMSProp", "SparseApplyFtrl", "SparseApplyFtrlV2", "SparseApplyMomentum",
    "SparseApplyProximalAdagrad", "SparseApplyProximalGradientDescent", "SparseApplyRMSProp",
]  # fmt: skip

_ANY, _POSITIVE, _NOT_NEGATIVE = "(-inf, inf)", "(0, inf)", "[0, inf)"


class SparseApplyAdagradV2(RowUpdate):
    """`ApplyAdagradV2` on some rows."""

    def __init__(
        self, lr: float, epsilon: float, use_locking: bool = False, update_slots: bool = True
    ) -> None:
        numbers = {"lr": (lr, _ANY), "epsilon": (epsilon, _ANY)}
        self._configure(numbers, use_locking=use_locking, update_slots=update_slots)

    def __call__(self, var: Tensor, accum: Tensor, grad: Tensor, indices: Tensor) -> State:
        return self._apply_to_rows(
            rules.adagrad, [var, accum], grad, indices, self.lr, self.epsilon, update_slots=self.update_slots
        )


class SparseApplyAdagrad(SparseApplyAdagradV2):
    """`ApplyAdagrad` on some rows."""

    def __init__(self, lr: float, update_slots: bool = True, use_locking: bool = False) -> None:
        super().__init__(lr, 0.0, use_locking, update_slots)


class SparseApplyAdagradDA(RowUpdate):
    """`ApplyAdagradDA` on some rows."""

    _takes_any_numbers = True

    def __call__(
        self,
        var: Tensor,
        grad_accum: Tensor,
        grad_square_accum: Tensor,
        grad: Tensor,
        indices: Tensor,
        lr: Operand,
        l1: Operand,
        l2: Operand,
        global_step: Operand,
    ) -> Tensor:
        state = var, grad_accum, grad_square_accum
        return self._apply_to_rows(
            rules.adagrad_dual_averaging, state, grad, indices, lr, l1, l2, global_step
        )[0]


class SparseApplyAdadelta(RowUpdate):
    """`ApplyAdadelta` on some rows."""

    def __init__(self, epsilon: float, use_locking: bool = False) -> None:
        self._configure({"epsilon": (epsilon, _NOT_NEGATIVE)}, use_locking=use_locking)

    def __call__(
        self,
        var: Tensor,
        accum: Tensor,
        accum_update: Tensor,
        lr: Operand,
        rho: Operand,
        grad: Tensor,
        indices: Tensor,
    ) -> State:
        return self._apply_to_rows(
            rules.adadelta, [var, accum, accum_update], grad, indices, lr, rho, self.epsilon
        )


class SparseApplyMomentum(RowUpdate, NesterovUpdate):
    """`ApplyMomentum` on some rows."""

    _takes_any_numbers = True

    def __call__(
        self, var: Tensor, accum: Tensor, lr: Operand, grad: Tensor, indices: Tensor, momentum: Operand
    ) -> Tensor:
        return self._apply_to_rows(
            rules.momentum, [var, accum], grad, indices, lr, momentum, nesterov=self.use_nesterov
        )[0]


class SparseApplyRMSProp(RowUpdate):
    """`ApplyRMSProp` on some rows."""

    def __init__(self, rho: float, momentum: float, epsilon: float, use_locking: bool = False) -> None:
        numbers = {
            "rho": (rho, "[0, 1]"),
            "momentum": (momentum, _NOT_NEGATIVE),
            "epsilon": (epsilon, _POSITIVE),
        }
        self._configure(numbers, use_locking=use_locking)

    def __call__(
        self, var: Tensor, ms: Tensor, mom: Tensor, lr: Operand, grad: Tensor, indices: Tensor
    ) -> State:
        coefficients = lr, self.rho, self.momentum, self.epsilon
        return self._apply_to_rows(rules.rms_prop, [var, ms, mom], grad, indices, *coefficients)


class SparseApplyCenteredRMSProp(RowUpdate):
    """`ApplyCenteredRMSProp` on some rows."""

    _takes_any_numbers = True

    def __call__(
        self,
        var: Tensor,
        mg: Tensor,
        ms: Tensor,
        mom: Tensor,
        lr: Operand,
        rho: Operand,
        momentum: Operand,
        epsilon: Operand,
        grad: Tensor,
        indices: Tensor,
    ) -> Tensor:
        state = var, mg, ms, mom
        return self._apply_to_rows(rules.centered_rms_prop, state, grad, indices, lr, rho, momentum, epsilon)[
            0
        ]


class SparseApplyProximalGradientDescent(RowUpdate):
    """`ApplyProximalGradientDescent` on some rows."""

    _takes_any_numbers = True

    def __call__(
        self, var: Tensor, alpha: Operand, l1: Operand, l2: Operand, grad: Tensor, indices: Tensor
    ) -> Tensor:
        return self._apply_to_rows(rules.proximal_descent, [var], grad, indices, alpha, l1, l2)[0]


class SparseApplyProximalAdagrad(RowUpdate):
    """`ApplyProximalAdagrad` on some rows."""

    def __call__(
        self, var: Tensor, accum: Tensor, lr: Operand, l1: Operand, l2: Operand, grad: Tensor, indices: Tensor
    ) -> State:
        self._check_numbers(lr=(lr, _POSITIVE), l1=(l1, _NOT_NEGATIVE), l2=(l2, _NOT_NEGATIVE))
        return self._apply_to_rows(rules.proximal_adagrad, [var, accum], grad, indices, lr, l1, l2)


class FusedSparseProximalAdagrad(SparseApplyProximalAdagrad):
    """`ApplyProximalAdagrad` on those of the listed rows that exist."""

    _skips_missing_rows = True


class SparseApplyFtrlV2(RowUpdate):
    """`ApplyFtrl` on some rows, with `2 * l2_shrinkage * var` added to the gradient that `linear` sums."""

    _skips_missing_rows = True

    def __init__(
        self, lr: float, l1: float, l2: float, l2_shrinkage: float, lr_power: float, use_locking: bool = False
    ) -> None:
        numbers = {"lr": (lr, _POSITIVE), "l1": (l1, _NOT_NEGATIVE), "l2": (l2, _NOT_NEGATIVE)}
        numbers |= {"l2_shrinkage": (l2_shrinkage, _ANY), "lr_power": (lr_power, "(-inf, 0]")}
        self._configure(numbers, use_locking=use_locking)

    def __call__(self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, indices: Tensor) -> State:
        coefficients = self.lr, self.l1, self.l2, self.lr_power, self.l2_shrinkage
        return self._apply_to_rows(rules.ftrl, [var, accum, linear], grad, indices, *coefficients)


class SparseApplyFtrl(SparseApplyFtrlV2):
    """`ApplyFtrl` on some rows."""

    def __init__(self, lr: float, l1: float, l2: float, lr_power: float, use_locking: bool = False) -> None:
        super().__init__(lr, l1, l2, 0.0, lr_power, use_locking)


class FusedSparseFtrl(SparseApplyFtrl):
    """Another name for `SparseApplyFtrl`."""


class FusedSparseLazyAdam(RowUpdate, NesterovUpdate):
    """`Adam` on those of the listed rows that exist. The moments of other rows do not decay."""

    _skips_missing_rows = True

    def __call__(
        self,
        var: Tensor,
        m: Tensor,
        v: Tensor,
        beta1_power: Operand,
        beta2_power: Operand,
        lr: Operand,
        beta1: Operand,
        beta2: Operand,
        epsilon: Operand,
        gradient: Tensor,
        indices: Tensor,
    ) -> State:
        coefficients = beta1_power, beta2_power, lr, beta1, beta2, epsilon
        return self._apply_to_rows(
            rules.adam, [var, m, v], gradient, indices, *coefficients, nesterov=self.use_nesterov
        )


class FusedSparseAdam(FusedSparseLazyAdam):
    """`Adam` on all rows, with a gradient of zero for those that are not listed."""

    def _apply_to_rows(
        self,
        rule: Rule,
        state: Sequence[Tensor],
        grad: Tensor,
        indices: Tensor,
        *coefficients: Operand,
        **options: bool,
    ) -> State:
        zeros = _core.constant(checked_tensor(self.name, state[0]).shape, self._working_dtype(state), 0)
        rows, grad, _ = self._listed(zeros, grad, indices)
        dense = _core.scatter(zeros, rows, grad, _core.ScatterMode.Add, 0)
        return self._apply(rule, state, dense, *coefficients, **options)
