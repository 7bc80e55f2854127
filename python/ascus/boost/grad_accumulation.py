"""Updating the weights once for several batches."""

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core, nn, ops
from ascus import dtype as dtypes
from ascus._compile._flow import run_if
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor

__all__ = ["GradientAccumulation", "gradient_accumulation_op", "gradient_clear_op"]

#: `(steps, total, gradient)`: adds one step's share of the gradient to the total.
gradient_accumulation_op = ops.MultitypeFuncGraph("gradient_accumulation_op")
#: `(total)`: sets it to zero.
gradient_clear_op = ops.MultitypeFuncGraph("gradient_clear_op")


@gradient_accumulation_op.register("Number", "Tensor", "Tensor")
def _add_share(steps: int, total: Tensor, gradient: Tensor) -> Tensor:
    total._write(total + _core.cast(gradient, total.dtype) / steps)
    return total


@gradient_clear_op.register("Tensor")
def _clear(total: Tensor) -> Tensor:
    total._write(_core.zeros_like(total))
    return total


class GradientAccumulation(nn.Cell):
    """Takes `(loss, grads)` and returns the loss. Every so many calls, `optimizer` gets the mean gradient."""

    def __init__(self, max_accumulation_step: int, optimizer: nn.Optimizer) -> None:
        super().__init__(auto_prefix=False)
        self._steps = _arguments.integer(
            self.cls_name, "max_accumulation_step", max_accumulation_step, at_least=1
        )
        self.optimizer = _arguments.of_type(self.cls_name, "optimizer", optimizer, nn.Cell)
        self.weights = ParameterTuple(optimizer.parameters)
        self._totals = self.weights.clone("grad_accumulation", "zeros")
        self._calls = Parameter(Tensor(0, dtypes.int32), "accumulation_step")

    def construct(self, loss: Any, grads: Sequence[Tensor]) -> Any:
        if [gradient.shape for gradient in grads] != [total.shape for total in self._totals]:
            raise ValueError(
                f"{self.cls_name}: grads must match the optimizer's parameters in number and shape"
            )
        for total, gradient in zip(self._totals, grads, strict=True):
            _add_share(self._steps, total, gradient)
        self._calls._write((self._calls + 1) % self._steps)
        run_if(self._calls == 0, self._update)
        return loss

    def _update(self) -> None:
        self.optimizer(tuple(map(_core.copy, self._totals)))
        for total in self._totals:
            _clear(total)
