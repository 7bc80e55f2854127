"""Cells that join a network to its loss and its optimizer. They leave Parameters their names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._autodiff import GradOperation, value_and_grad
from ascus._compile._function import Options
from ascus._compile._state import is_tracing
from ascus._parameter import Parameter, ParameterTuple
from ascus._servers import settings as servers
from ascus._sharding import settings
from ascus._tensor import Tensor
from ascus.nn._basic import Identity
from ascus.nn._cell import Cell
from ascus.nn._optimizer import Optimizer
from ascus.nn._ranks import DistributedGradReducer


class WithLossCell(Cell):
    """`loss_fn(backbone(data), label)`."""

    def __init__(self, backbone: Cell, loss_fn: Callable[..., Any]) -> None:
        super().__init__(auto_prefix=False)
        self._backbone = backbone
        self._loss_fn = loss_fn

    @property
    def backbone_network(self) -> Cell:
        """The network without its loss."""
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class WithEvalCell(Cell):
    """Returns `(loss, outputs, label)`. With `add_cast_fp32`, the loss sees floats as float32."""

    def __init__(self, network: Cell, loss_fn: Callable[..., Any], add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network = network
        self._loss_fn = loss_fn
        self.add_cast_fp32 = _arguments.flag(self.cls_name, "add_cast_fp32", add_cast_fp32)

    def construct(self, data: Any, label: Any) -> tuple[Any, Any, Any]:
        outputs = self._network(data)
        if self.add_cast_fp32:
            outputs, label = ops.mixed_precision_cast(dtypes.float32, (outputs, label))
        return self._loss_fn(outputs, label), outputs, label


class TrainOneStepCell(Cell):
    """One step of training `network`, which returns its loss. It returns the loss from before the update.

    `sens` multiplies the gradients. With `return_grad`, a dict of them by Parameter name follows the loss.
    """

    def __init__(
        self, network: Cell, optimizer: Optimizer, sens: float | None = None, return_grad: bool = False
    ) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.network = _arguments.of_type(owner, "network", network, Cell)
        self.optimizer = _arguments.of_type(owner, "optimizer", optimizer, Cell)
        self.weights = optimizer.parameters
        self.sens = 1.0 if sens is None else _arguments.number(owner, "sens", sens)
        self.return_grad = _arguments.flag(owner, "return_grad", return_grad)
        chosen = settings.current
        self.parallel_mode, self.mean, self.degree = (
            chosen.parallel_mode,
            chosen.gradients_mean,
            chosen.get("device_num"),
        )
        self.reducer_flag = chosen.is_data_parallel or servers.is_enabled()
        self.grad_reducer: Callable[..., Any] = (
            DistributedGradReducer(self.weights) if self.reducer_flag else Identity()
        )
        # Subclasses write the step as `network(*inputs)` and then `grad(network, weights)(*inputs, sens)`.
        self.grad = GradOperation(get_by_list=True, sens_param=True)
        network.set_grad()
        if network._is_divided():
            self._jit_options = Options()
        broadcast_if_asked(self)

    def construct(self, *inputs: Any) -> Any:
        loss, grads = self._reduced_gradients(self._objective, inputs)
        self._apply_gradients(loss, grads, inputs)
        if self.return_grad:
            return loss, {weight.name: grad for weight, grad in zip(self.weights, grads, strict=True)}
        return loss

    def _reduced_gradients(
        self, objective: Callable[..., Any], inputs: Sequence[Any]
    ) -> tuple[Any, Sequence[Tensor]]:
        """The loss, and the gradients of `objective` once they have been through `grad_reducer`."""
        differentiated, reducer = (
            value_and_grad(objective, None, self.weights, has_aux=True),
            self.grad_reducer,
        )
        # The compiler moves the sums forward by itself.
        if type(reducer) is DistributedGradReducer and not is_tracing() and reducer._is_for(self.weights):
            with reducer._during_backward():
                (_, loss), grads = differentiated(*inputs)
            return loss, grads
        (_, loss), grads = differentiated(*inputs)
        return loss, reducer(grads)

    def _apply_gradients(self, loss: Any, grads: Sequence[Tensor], inputs: Sequence[Any]) -> None:
        """The update. Some of `boost`'s need the loss and the inputs too."""
        self.optimizer(grads)

    def _objective(self, *inputs: Any) -> tuple[Tensor, Any]:
        loss = self.network(*inputs)
        first, *rest = loss if isinstance(loss, tuple | list) else (loss,)
        # Every output is differentiated, with a cotangent of ones.
        total = sum((_total(part) for part in rest), _total(first)) if rest else first
        return (total if self.sens == 1 else total * self.sens), loss


def broadcast_if_asked(network: Cell) -> None:
    """Gives all ranks the first one's Parameters, if the context has `parameter_broadcast`."""
    if settings.current.parameter_broadcast and settings.current.is_data_parallel:
        from ascus._serialization.copies import share_among_copies

        share_among_copies(network.get_parameters())


def _total(x: Tensor) -> Tensor:
    return _core.sum(x, tuple(range(x.ndim)), False)


class ForwardValueAndGrad(Cell):
    """Returns `network`'s output, and the gradients that `ops.GradOperation` gives with these settings."""

    def __init__(
        self,
        network: Callable[..., Any],
        weights: ParameterTuple | None = None,
        get_all: bool = False,
        get_by_list: bool = False,
        sens_param: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.network = _arguments.function(owner, "network", network)
        self.get_all = _arguments.flag(owner, "get_all", get_all)
        self.get_by_list = _arguments.flag(owner, "get_by_list", get_by_list)
        self.sens_param = _arguments.flag(owner, "sens_param", sens_param)
        self.weights = (
            _arguments.of_type(owner, "weights", weights, ParameterTuple) if get_by_list else weights
        )
        self.grad = GradOperation(get_all, get_by_list, sens_param)
        # As a Cell that keeps its forward pass, even a plain function runs only once.
        self._forward = _Calling(network, weights).set_grad()

    def construct(self, *inputs: Any) -> tuple[Any, Any]:
        forward = self._forward
        output = forward(*(inputs[:-1] if self.sens_param else inputs))
        gradient = self.grad(forward, self.weights) if self.get_by_list else self.grad(forward)
        return output, gradient(*inputs)


class _Calling(Cell):
    def __init__(self, function: Callable[..., Any], weights: ParameterTuple | None) -> None:
        super().__init__(auto_prefix=False)
        self.function = function
        self.weights = weights

    def construct(self, *inputs: Any) -> Any:
        return self.function(*inputs)


class WithGradCell(Cell):
    """Returns the gradients of the loss for `network`'s trainable Parameters. `sens` is its cotangent."""

    def __init__(self, network: Cell, loss_fn: Callable[..., Any] | None = None, sens: Any = None) -> None:
        super().__init__(auto_prefix=False)
        self.network = _arguments.of_type(self.cls_name, "network", network, Cell)
        self.loss_fn = loss_fn
        self.sens = _arguments.of_type(self.cls_name, "sens", sens, Tensor, int, float, tuple, type(None))
        self.weights = ParameterTuple(network.trainable_params())
        self.grad = GradOperation(get_by_list=True, sens_param=sens is not None)
        self.network_with_loss = (network if loss_fn is None else WithLossCell(network, loss_fn)).set_train()

    def construct(self, *inputs: Any) -> Any:
        cotangent = () if self.sens is None else (self.sens,)
        return self.grad(self.network_with_loss, self.weights)(*inputs, *cotangent)


class GetNextSingleOp(Cell):
    """`ops.GetNext` as a Cell."""

    def __init__(
        self, dataset_types: Sequence[dtypes.Type], dataset_shapes: Sequence[Sequence[int]], queue_name: str
    ) -> None:
        super().__init__()
        self.get_next = ops.GetNext(dataset_types, dataset_shapes, len(dataset_types), queue_name)

    def construct(self) -> tuple[Tensor, ...]:
        return self.get_next()


class ParameterUpdate(Cell):
    """Writes its input into `param`, and returns it."""

    def __init__(self, param: Parameter) -> None:
        super().__init__(auto_prefix=False)
        self._param = _arguments.of_type(self.cls_name, "param", param, Parameter)

    def construct(self, x: Tensor) -> Tensor:
        ops.assign(self._param, x)
        return x
