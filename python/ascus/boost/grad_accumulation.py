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

    # Subclasses written for MindSpore expect this of their base, and the private attributes by these names.
    hyper_map = ops.HyperMap()

    def __init__(self, max_accumulation_step: int, optimizer: nn.Optimizer) -> None:
        super().__init__(auto_prefix=False)
        self._max_accumulation_step = _arguments.integer(
            self.cls_name, "max_accumulation_step", max_accumulation_step, at_least=1
        )
        self.optimizer = _arguments.of_type(self.cls_name, "optimizer", optimizer, nn.Cell)
        self.weights = ParameterTuple(optimizer.parameters)
        self._grad_accumulation = self.weights.clone("grad_accumulation", "zeros")
        self._accumulation_step = Parameter(Tensor(0, dtypes.int32), "accumulation_step")

    def construct(self, loss: Any, grads: Sequence[Tensor]) -> Any:
        if [gradient.shape for gradient in grads] != [total.shape for total in self._grad_accumulation]:
            raise ValueError(
                f"{self.cls_name}: grads must match the optimizer's parameters in number and shape"
            )
        for total, gradient in zip(self._grad_accumulation, grads, strict=True):
            _add_share(self._max_accumulation_step, total, gradient)
        self._accumulation_step._write((self._accumulation_step + 1) % self._max_accumulation_step)
        run_if(self._accumulation_step == 0, self._update)
        return loss

    def _update(self) -> None:
        self.optimizer(tuple(map(_core.copy, self._grad_accumulation)))
        for total in self._grad_accumulation:
            _clear(total)
