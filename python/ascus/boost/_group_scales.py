"""A loss scale for each group of layers, so that one group's overflow does not starve the others."""

from collections.abc import Sequence
from typing import Any, Self

from ascus import _arguments, _callbacks, _core, nn
from ascus import dtype as dtypes
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn._loss_scaling import all_finite, next_scale, scaled, unscaled

#: The clean steps after which a scale doubles.
_WINDOW = 1000


class GroupLossScaleManager(nn.Cell):
    """Scales the gradients of each of `loss_scale_groups`, lists of Parameters in the order of their use.

    The network marks each border with `x = manager(x, before, after)`. The groups count from 1; 0 is the
    input, and one past the last is the loss.
    """

    def __init__(self, init_loss_scale: float, loss_scale_groups: Sequence[Sequence[Parameter]]) -> None:
        super().__init__(auto_prefix=False)
        self._first_scale = _arguments.number(self.cls_name, "init_loss_scale", init_loss_scale, "(0, inf)")
        self.loss_scale_groups = _arguments.of_type(
            self.cls_name, "loss_scale_groups", loss_scale_groups, list, tuple
        )
        self.loss_scale_number = 0
        self.layer_loss_scale = ParameterTuple(())
        self._clean_steps = ParameterTuple(())

    def set_loss_scale_status(self, loss_scale_number: int, init_loss_scale: float) -> None:
        """Starts that many scales. Until then, the marks do nothing."""
        count = _arguments.integer(self.cls_name, "loss_scale_number", loss_scale_number, at_least=1)
        first = _arguments.number(self.cls_name, "init_loss_scale", init_loss_scale, "(0, inf)")
        self.loss_scale_number = count
        self.layer_loss_scale = ParameterTuple(
            Parameter(Tensor(scale, dtypes.float32), f"layer_loss_scale_{i}", requires_grad=False)
            for i, scale in enumerate([1.0, *[first] * count, 1.0])
        )
        self._clean_steps = ParameterTuple(
            Parameter(Tensor(0, dtypes.int32), f"layer_clean_steps_{i + 1}", requires_grad=False)
            for i in range(count)
        )

    def update_loss_scale_status(self, layer: int, update_ratio: float) -> Tensor:
        """Multiplies the scale of `loss_scale_groups[layer]` by `update_ratio`, and returns it."""
        _arguments.one_of(self.cls_name, "layer", layer, *range(self.loss_scale_number))
        scale = self.layer_loss_scale[layer + 1]
        scale._write(scale * update_ratio)
        return _core.copy(scale)

    def get_loss_scale(self) -> float:
        """The scale that every group starts from."""
        return self._first_scale

    def get_update_cell(self) -> Self:
        """This manager, which `BoostTrainOneStepWithLossScaleCell` takes as its `scale_sense`."""
        return self

    def construct(self, x: Tensor, layer1: int, layer2: int) -> Tensor:
        if not (self.loss_scale_number and _callbacks.is_recording()):
            return x
        for layer in (layer1, layer2):
            _arguments.one_of(self.cls_name, "a layer", layer, *range(len(self.layer_loss_scale)))
        ratio = self.layer_loss_scale[layer1] / self.layer_loss_scale[layer2]
        return _callbacks.with_gradient([x, ratio], [x], _rescale)[0]

    def _groups_of(self, weights: Sequence[Parameter]) -> list[int]:
        """The position in `loss_scale_groups` of each weight."""
        groups = {id(parameter): i for i, group in enumerate(self.loss_scale_groups) for parameter in group}
        for weight in weights:
            if id(weight) not in groups:
                raise ValueError(f"{self.cls_name}: {weight.name!r} is in none of loss_scale_groups")
        return [groups[id(weight)] for weight in weights]

    def _unscaled(self, grads: Sequence[Tensor], groups: Sequence[int]) -> tuple[Tensor, ...]:
        return tuple(unscaled(g, self.layer_loss_scale[i + 1]) for g, i in zip(grads, groups, strict=True))

    def _adjust(self, grads: Sequence[Tensor], groups: Sequence[int]) -> Tensor:
        """Adjusts the scales, and returns whether any group overflowed."""
        later = Tensor(False)
        for group in reversed(range(self.loss_scale_number)):
            overflow = ~all_finite([g for g, i in zip(grads, groups, strict=True) if i == group])
            scale, clean = self.layer_loss_scale[group + 1], self._clean_steps[group]
            # An infinity flows back into the earlier groups, whose scales are not to blame for it.
            is_blamed, is_due = overflow & ~later, (clean + 1 >= _WINDOW) & ~overflow
            scale._write(next_scale(scale, 2, is_blamed, is_due))
            clean._write(_core.where(is_blamed | is_due, 0, clean + 1))
            later = later | overflow
        return later


def _rescale(operands: Sequence[Tensor], results: Any, gradients: Sequence[Tensor]) -> list[Tensor | None]:
    return [scaled(gradients[0], operands[1]), None]
