"""Training with a scaled loss, so that small gradients survive float16, and skipping steps that overflow."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ascus import _arguments, _core, _tree, ops
from ascus import dtype as dtypes
from ascus._compile._flow import run_if
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn._optimizer import Optimizer
from ascus.nn._wrappers import TrainOneStepCell


def all_finite(inputs: Any) -> Tensor:
    """A Bool scalar: whether these tensors are free of NaN and infinity."""
    items = _plain(inputs)
    for item in items if isinstance(items, tuple | list) else (items,):
        if _tree.children(item) is None:
            _arguments.of_type("all_finite", "each input", item, Tensor, type(None))
    floats = [x for x in _tree.tensors(items) if x.is_floating_point()]
    overflow: Tensor = ops.AllFinite()(floats)
    return ~overflow


def _plain(values: Any) -> Any:
    return _tree.map_leaves(lambda leaf: tuple(leaf) if isinstance(leaf, ParameterTuple) else leaf, values)


def _with_scale(operation: Callable[[Tensor, Tensor], Tensor], values: Any, scale: Tensor) -> Any:
    # The scale is often beyond float16's range, so the arithmetic is done in float32.
    factor = _core.reshape(scale, ())
    return _tree.map_tensors(
        lambda x: _core.cast(operation(x, factor), x.dtype) if x.is_floating_point() else x, _plain(values)
    )


def scaled(values: Any, scale: Tensor) -> Any:
    """The floating tensors in `values` times `scale`, each in its own dtype."""
    return _with_scale(_core.multiply, values, scale)


def unscaled(values: Any, scale: Tensor) -> Any:
    """The floating tensors in `values` divided by `scale`, each in its own dtype."""
    return _with_scale(_core.divide, values, scale)


def as_flag(value: Tensor | bool) -> Tensor:
    """A Bool scalar."""
    return _core.reshape(_core.cast(value if isinstance(value, Tensor) else Tensor(value), dtypes.bool_), ())


def next_scale(scale: Tensor, factor: float, overflow: Tensor, may_grow: Tensor) -> Tensor:
    """Smaller after an overflow, though never below 1; larger if it may grow, though never infinite."""
    larger = scale * factor
    kept = _core.where(may_grow & larger.isfinite(), larger, scale)
    return _core.where(overflow, _core.maximum(scale / factor, 1.0), kept)


class FixedLossScaleUpdateCell(Cell):
    """Tells `TrainOneStepWithLossScaleCell` to keep the scale `loss_scale_value`."""

    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        _arguments.number(self.cls_name, "loss_scale_value", loss_scale_value, "(0, inf)")
        self.loss_scale_value = loss_scale_value

    def get_loss_scale(self) -> float:
        """The scale."""
        return self.loss_scale_value

    def construct(self, _: Tensor, overflow: Any) -> Any:
        return overflow


class DynamicLossScaleUpdateCell(Cell):
    """Divides a scale by `scale_factor` at an overflow; multiplies it after `scale_window` clean steps."""

    def __init__(self, loss_scale_value: float, scale_factor: int, scale_window: int) -> None:
        super().__init__()
        _arguments.number(self.cls_name, "loss_scale_value", loss_scale_value, "(0, inf)")
        self.loss_scale_value = loss_scale_value
        self.scale_factor = _arguments.number(self.cls_name, "scale_factor", scale_factor, "(0, inf)")
        self.scale_window = _arguments.integer(self.cls_name, "scale_window", scale_window, at_least=1)
        self.cur_iter = Parameter(Tensor(1, dtypes.int32), "current_iterator_step")
        # Despite its name, the last step at which the scale changed in either direction.
        self.last_overflow_iter = Parameter(Tensor(0, dtypes.int32), "last_overflow_iterator_step")

    def get_loss_scale(self) -> float:
        """The first scale."""
        return self.loss_scale_value

    def construct(self, loss_scale: Tensor, overflow: Any) -> Any:
        has_overflowed = as_flag(overflow)
        is_due = self.cur_iter - self.last_overflow_iter >= self.scale_window
        loss_scale._write(next_scale(loss_scale, self.scale_factor, has_overflowed, is_due))
        self.last_overflow_iter._write(
            _core.where(has_overflowed | is_due, self.cur_iter, self.last_overflow_iter)
        )
        self.cur_iter._write(self.cur_iter + 1)
        return overflow


class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """A step that differentiates the scaled loss, and skips the update if a gradient is not finite.

    `scale_sense` is the scale, or a Cell that adjusts it. It returns `(loss, overflow, the scale it used)`.
    """

    # Steps written for MindSpore expect these of their base.
    hyper_map = ops.HyperMap()
    less_equal = ops.LessEqual()
    reduce_sum = ops.ReduceSum()
    gpu_target = False

    def __init__(self, network: Cell, optimizer: Optimizer, scale_sense: Tensor | Cell) -> None:
        super().__init__(network, optimizer)
        self.base, self.is_distributed = Tensor(1, dtypes.float32), self.reducer_flag
        _arguments.of_type(self.cls_name, "scale_sense", scale_sense, Tensor, Cell)
        self.loss_scaling_manager = scale_sense if isinstance(scale_sense, Cell) else None
        if not isinstance(scale_sense, Tensor):
            update: Any = scale_sense
            scale_sense = Tensor(update.get_loss_scale(), dtypes.float32)
        if scale_sense.shape not in ((), (1,)):
            raise ValueError(
                f"{self.cls_name}: scale_sense must have the shape () or (1,), but has {scale_sense.shape}"
            )
        self.scale_sense = Parameter(scale_sense, "scale_sense")

    def construct(self, *inputs: Any) -> Any:
        scale = _core.copy(self.scale_sense)
        loss, grads = self._reduced_gradients(self._scaled_objective, inputs)
        grads = unscaled(grads, scale)
        overflow = self.get_overflow_status(None, grads)
        update = partial(self._apply_gradients, loss, grads, inputs)
        run_if(~as_flag(self.process_loss_scale(overflow)), update)
        return loss, overflow, scale

    def _scaled_objective(self, *inputs: Any) -> tuple[Tensor, Any]:
        total, loss = self._objective(*inputs)
        return total * _core.reshape(_core.cast(self.scale_sense, dtypes.float32), ()), loss

    def set_sense_scale(self, sens: Tensor) -> None:
        """Changes the scale."""
        self.scale_sense.set_data(_arguments.of_type(self.cls_name, "sens", sens, Tensor))

    def start_overflow_check(self, pre_cond: Any, compute_input: Any) -> tuple[Any, Any]:
        """Returns a status for `get_overflow_status`, and `compute_input`. There are no flags to clear."""
        return Tensor([0] * 8, dtypes.int32), compute_input

    def get_overflow_status(self, status: Any, compute_output: Any) -> Tensor:
        """A Bool scalar: whether `compute_output` holds a NaN or an infinity, on any rank."""
        overflow = ~all_finite(compute_output)
        return ops.AllReduce("max")(overflow) if self.is_distributed else overflow

    def process_loss_scale(self, overflow: Any) -> Any:
        """Adjusts the scale, if a Cell was given for that, and returns whether to skip the update."""
        if self.loss_scaling_manager is None:
            return overflow
        return self.loss_scaling_manager(self.scale_sense, overflow)
