"""Quasi-Newton training in the few directions along which earlier weights moved (Li et al., 2021)."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascus import _arguments, _core, nn, ops
from ascus import dtype as dtypes
from ascus._compile._flow import run_if
from ascus._parameter import Parameter, ParameterTuple
from ascus._serialization import load_checkpoint
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import gathered

#: How often the search may shorten a step.
_MOST_TRIES = 20


def _flat(tensors: Sequence[Tensor]) -> Tensor:
    return ops.cat([tensor.float().reshape(-1) for tensor in tensors])


def _shaped_like(tensors: Sequence[Tensor], flat: Tensor) -> tuple[Tensor, ...]:
    parts = flat.split([tensor.size for tensor in tensors])
    return tuple(_core.cast(part.reshape(t.shape), t.dtype) for part, t in zip(parts, tensors, strict=True))


def principal_directions(folder: str, weights: Sequence[Parameter], count: int) -> Tensor:
    """[count, elements]: the main directions in which `weights` vary over the checkpoints in `folder`."""
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".ckpt")]
    if len(paths) <= count:
        raise ValueError(
            f"dim_reduce: {count} components need {count + 1} checkpoints, but {folder!r} has {len(paths)}"
        )
    rows = []
    for path in paths:
        saved = load_checkpoint(path)
        if missing := [weight.name for weight in weights if weight.name not in saved]:
            raise ValueError(f"dim_reduce: {path!r} has no {missing[0]!r}")
        rows.append(_flat([saved[weight.name] for weight in weights]))
    history = ops.stack(rows)
    directions: Tensor = ops.svd(history - history.mean(0))[2]
    return directions.T[:count]


class DimReduce(nn.Cell):
    """One update: BFGS within the rows of `pca_mat_local`, and momentum (`gamma`, rate `alpha`) outside them.

    A step shrinks by `rho` until the loss falls by `sigma` of what the slope promises. The change reaches
    `optimizer` as a gradient, so that SGD with a rate of 1 applies it as it is.
    """

    def __init__(
        self,
        network: Callable[..., Tensor],
        optimizer: nn.Cell,
        weight: Sequence[Parameter],
        pca_mat_local: np.ndarray[Any, Any] | Tensor,
        n_components: int,
        rho: float,
        gamma: float,
        alpha: float,
        sigma: float,
        rank: int,
        rank_size: int,
    ) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.network, self.optimizer = network, optimizer
        self.rho = _arguments.number(owner, "rho", rho, "(0, 1)")
        self.gamma = _arguments.number(owner, "gamma", gamma, "[0, 1)")
        self.alpha = _arguments.number(owner, "alpha", alpha, "[0, inf)")
        self.sigma = _arguments.number(owner, "sigma", sigma, "(0, 1)")
        _arguments.one_of(owner, "rank", rank, _world.get_rank())
        _arguments.one_of(owner, "rank_size", rank_size, _world.get_group_size())
        self._basis = ops.cat(gathered(Tensor(pca_mat_local, dtypes.float32)))
        wanted = (n_components, sum(parameter.size for parameter in weight))
        if self._basis.shape != wanted:
            raise ValueError(f"{owner}: the PCA matrix must have shape {wanted}, but has {self._basis.shape}")
        self.bk = Parameter(ops.eye(n_components), "bk", requires_grad=False)
        self.sk = Parameter(ops.zeros(n_components), "sk", requires_grad=False)
        self.gk_last = Parameter(ops.zeros(n_components), "gk_last", requires_grad=False)
        self.grad_res_momentum = Parameter(ops.zeros(wanted[1]), "grad_res_momentum", requires_grad=False)

    def construct(
        self,
        loss: Tensor,
        old_grad: Sequence[Tensor],
        loss_scale: Tensor | float,
        weight: ParameterTuple,
        weight_clone: Sequence[Tensor],
        *inputs: Any,
    ) -> Tensor:
        gradient = _flat(old_grad) / loss_scale
        reduced = self._basis @ gradient
        self._learn_curvature(reduced)
        for clone, parameter in zip(weight_clone, weight, strict=True):
            clone._write(parameter)
        start, direction = _flat(weight_clone), -(self.bk @ reduced)

        def loss_after(step: Tensor) -> Tensor:
            for parameter, value in zip(
                weight, _shaped_like(weight, start + step @ self._basis), strict=True
            ):
                parameter._write(value)
            return self.network(*inputs).float().reshape(())

        self.sk._write(self._search(loss_after, loss.float().reshape(()), direction, reduced @ direction))
        for parameter, clone in zip(weight, weight_clone, strict=True):
            parameter._write(clone)
        self.grad_res_momentum._write(self.gamma * self.grad_res_momentum + gradient - reduced @ self._basis)
        self.optimizer(_shaped_like(weight, self.alpha * self.grad_res_momentum - self.sk @ self._basis))
        return loss

    def _learn_curvature(self, reduced: Tensor) -> None:
        """BFGS's update of `bk`, the inverse Hessian, wherever it stays positive definite."""
        change = reduced - self.gk_last
        curvature = self.sk @ change

        def update() -> None:
            projection = ops.eye(self.bk.shape[0]) - ops.outer(self.sk, change) / curvature
            self.bk._write(projection @ self.bk @ projection.T + ops.outer(self.sk, self.sk) / curvature)

        run_if(curvature > 1e-20, update)
        self.gk_last._write(reduced)

    def _search(
        self, loss_after: Callable[[Tensor], Tensor], loss: Tensor, direction: Tensor, slope: Tensor
    ) -> Tensor:
        """The longest step that meets Armijo's condition, or none."""

        def is_open(state: tuple[Tensor, Tensor]) -> Tensor:
            length, is_met = state
            return ~is_met & (length > self.rho**_MOST_TRIES)

        def attempt(state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            length = state[0]
            is_met = loss_after(length * direction) < loss + self.sigma * length * slope
            return _core.where(is_met, length, length * self.rho), is_met

        length, is_met = ops.WhileLoop()(is_open, attempt, (Tensor(1.0), Tensor(False)))
        return _core.where(is_met, length * direction, 0.0)
