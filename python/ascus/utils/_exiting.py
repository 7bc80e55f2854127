"""Letting all ranks learn, inside a training step, that one of them was asked to stop."""

from typing import Any

from ascus import ops
from ascus._parameter import Parameter
from ascus._tensor import Tensor


class ExitByRequest:
    """For steps of your own. `OnRequestExit` needs none of it."""

    def exit_by_request(self, grad: Any, init_value: Tensor, exit_value: Parameter) -> Any:
        """Sets `exit_value` to the sum of the ranks' `init_value`, and returns `grad`."""
        ops.assign(exit_value, ops.AllReduce()(init_value))
        return grad
