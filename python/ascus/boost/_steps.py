"""Steps of training that apply the methods which `AutoBoost` noted on their optimizer."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ascus import _core, nn
from ascus._autodiff import value_and_grad
from ascus._compile._flow import choose, run_if
from ascus._parameter import ParameterTuple
from ascus._tensor import Tensor
from ascus.boost._adasum import AdaSum
from ascus.boost._group_scales import GroupLossScaleManager
from ascus.boost._settings import Settings
from ascus.boost._subspace import DimReduce
from ascus.boost.grad_accumulation import GradientAccumulation
from ascus.boost.grad_freeze import FreezeOpt, freeze_cell
from ascus.communication import _world


class _Boosted(nn.TrainOneStepCell):
    """What the steps with and without a loss scale share."""

    def _set_up_boosting(self) -> None:
        optimizer: Any = self.optimizer
        settings = self._settings = getattr(optimizer, "_boost_settings", None) or Settings()
        self.freeze = isinstance(optimizer, FreezeOpt)
        self.max_accumulation_step = settings["grad_accumulation"]["grad_accumulation_step"]
        self.use_grad_accumulation = "grad_accumulation" in settings.switches
        if self.use_grad_accumulation:
            self.grad_accumulation = GradientAccumulation(self.max_accumulation_step, optimizer)
        rank, size = _world.get_rank(), _world.get_group_size()
        devices = min(size, settings.device_number)
        if size % devices and "adasum" not in settings.switches:
            devices = size
        self.adasum = AdaSum(rank, devices, size // devices, self.weights)
        if self.check_dim_reduce_enable():
            options = (
                settings["dim_reduce"][key] for key in ("n_components", "rho", "gamma", "alpha", "sigma")
            )
            self.dim_reduce = DimReduce(
                self.network, optimizer, self.weights, optimizer._pca_matrix, *options, rank, size
            )  # type: ignore[call-arg]
            self.weights_clone = ParameterTuple(self.weights).clone("weights_clone")

    def check_adasum_enable(self) -> bool:
        """Whether AdaSum is switched on, and the job has several groups of ranks for it to join."""
        return "adasum" in self._settings.switches and self.adasum.group_number > 1

    def check_dim_reduce_enable(self) -> bool:
        """Whether `DimReduce` makes the updates."""
        return "dim_reduce" in self._settings.switches

    def gradient_accumulation_process(
        self, loss: Any, grads: Sequence[Tensor], sens: Any, *inputs: Any
    ) -> Any:
        """Keeps `grads` for an update with their mean, and returns the loss. `sens` is already in them."""
        if not self.use_grad_accumulation:
            raise RuntimeError(f"{self.cls_name}: grad_accumulation is not switched on")
        return self.grad_accumulation(loss, grads)

    def adasum_process(self, loss: Any, grads: Sequence[Tensor]) -> Any:
        """Updates the weights, joins that change with the other ranks', and returns the loss."""
        old = tuple(map(_core.copy, self.weights))
        self.optimizer(grads)
        self.adasum(tuple(new - was for new, was in zip(self.weights, old, strict=True)), self.weights, old)
        return loss

    def _apply_gradients(self, loss: Any, grads: Sequence[Tensor], inputs: Sequence[Any]) -> None:
        if self.check_dim_reduce_enable():
            self.dim_reduce(loss, grads, self.sens, self.weights, self.weights_clone, *inputs)
        elif self.use_grad_accumulation:
            self.gradient_accumulation_process(loss, grads, self.sens, *inputs)
        elif self.check_adasum_enable():
            self.adasum_process(loss, grads)
        else:
            self.optimizer(grads)


class BoostTrainOneStepCell(_Boosted):
    """`nn.TrainOneStepCell` with boost's methods. With a `FreezeOpt`, frozen layers have no backward pass."""

    def __init__(self, network: nn.Cell, optimizer: Any, sens: float | None = None) -> None:
        super().__init__(network, optimizer, sens)
        self._set_up_boosting()
        if self.freeze:
            steps = freeze_cell(False, network, optimizer, self.sens, self.grad, False)
            self.freeze_nets = nn.CellList(steps, auto_prefix=False)

    def construct(self, *inputs: Any) -> Any:
        # Accumulating and joining need every gradient at every step.
        if self.freeze and not (self.use_grad_accumulation or self.check_adasum_enable()):
            return self.gradient_freeze_process(*inputs)
        return super().construct(*inputs)

    def gradient_freeze_process(self, *inputs: Any) -> Any:
        """Takes the step of the group whose turn it is, and returns the loss."""
        if not isinstance(self.optimizer, FreezeOpt):
            raise RuntimeError(f"{self.cls_name}: the optimizer is not a FreezeOpt")
        group = self.optimizer._next_group()

        def step_from(i: int) -> Any:
            step = partial(self.freeze_nets[i], *inputs)
            return (
                step()
                if i + 1 == len(self.freeze_nets)
                else choose(group == i, step, partial(step_from, i + 1))
            )

        return step_from(0)


class BoostTrainOneStepWithLossScaleCell(_Boosted, nn.TrainOneStepWithLossScaleCell):
    """The step that scales its loss, with boost's methods. `scale_sense` may be a `GroupLossScaleManager`."""

    def __init__(self, network: nn.Cell, optimizer: Any, scale_sense: Tensor | nn.Cell) -> None:
        super().__init__(network, optimizer, scale_sense)
        self._set_up_boosting()
        if isinstance(scale_sense, GroupLossScaleManager):
            self._scale_groups = scale_sense._groups_of(self.weights)
            scale_sense.set_loss_scale_status(
                len(scale_sense.loss_scale_groups), scale_sense.get_loss_scale()
            )

    def construct(self, *inputs: Any) -> Any:
        manager = self.loss_scaling_manager
        if not isinstance(manager, GroupLossScaleManager):
            return super().construct(*inputs)
        scale = _core.copy(manager.layer_loss_scale[-2])
        # The network's marks do the scaling.
        (_, loss), grads = value_and_grad(self._objective, None, self.weights, has_aux=True)(*inputs)
        grads = self.grad_reducer(manager._unscaled(grads, self._scale_groups))
        overflow = manager._adjust(grads, self._scale_groups)
        run_if(~overflow, partial(self._apply_gradients, loss, grads, inputs))
        return loss, overflow, scale
