"""The loss-scaling policies that `Model` and `build_train_network` take."""

from ascus import _arguments, nn

_MOST_OVERFLOWS_IN_A_ROW = 1000


class LossScaleManager:
    """The base of policies for the factor by which the loss is multiplied before it is differentiated."""

    def get_loss_scale(self) -> float:
        """The current scale."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_loss_scale")

    def update_loss_scale(self, overflow: bool) -> None:
        """Hears whether a step's gradients overflowed."""

    def get_update_cell(self) -> nn.Cell | None:
        """The Cell that adjusts the scale inside each step, or None if steps are not checked."""
        return None

    def get_drop_overflow_update(self) -> bool:
        """Whether a step that overflows leaves the weights alone."""
        return self.get_update_cell() is not None


class FixedLossScaleManager(LossScaleManager):
    """A constant scale.

    Without `drop_overflow_update`, nothing is checked and the gradients reach the optimizer still scaled,
    so it needs the same `loss_scale`.
    """

    def __init__(self, loss_scale: float = 128.0, drop_overflow_update: bool = True) -> None:
        _arguments.number("FixedLossScaleManager", "loss_scale", loss_scale, "[1, inf)")
        self._loss_scale = loss_scale
        self._drop_overflow_update = drop_overflow_update

    def get_loss_scale(self) -> float:
        """The scale."""
        return self._loss_scale

    def get_drop_overflow_update(self) -> bool:
        """Whether a step that overflows leaves the weights alone."""
        return self._drop_overflow_update

    def get_update_cell(self) -> nn.Cell | None:
        """A `FixedLossScaleUpdateCell`, or None if steps are not checked."""
        return nn.FixedLossScaleUpdateCell(self._loss_scale) if self._drop_overflow_update else None


class DynamicLossScaleManager(LossScaleManager):
    """Divides the scale by `scale_factor` at an overflow; multiplies it after `scale_window` clean steps."""

    def __init__(
        self, init_loss_scale: float = 2**24, scale_factor: int = 2, scale_window: int = 2000
    ) -> None:
        owner = "DynamicLossScaleManager"
        _arguments.number(owner, "init_loss_scale", init_loss_scale, "[1, inf)")
        _arguments.number(owner, "scale_factor", scale_factor, "(0, inf)")
        self.loss_scale = init_loss_scale
        self.scale_factor = scale_factor
        self.scale_window = _arguments.integer(owner, "scale_window", scale_window, at_least=1)
        self._clean_steps = self._overflows = 0

    def get_loss_scale(self) -> float:
        """The current scale."""
        return self.loss_scale

    def update_loss_scale(self, overflow: bool) -> None:
        """Adjusts the scale after a step. Over 1,000 overflows in a row are a RuntimeError."""
        if not overflow:
            self._clean_steps, self._overflows = self._clean_steps + 1, 0
            if self._clean_steps % self.scale_window == 0:
                self.loss_scale *= self.scale_factor
            return
        self._clean_steps, self._overflows = 0, self._overflows + 1
        self.loss_scale = max(self.loss_scale / self.scale_factor, 1)
        if self._overflows > _MOST_OVERFLOWS_IN_A_ROW:
            raise RuntimeError(
                f"DynamicLossScaleManager: gradients have overflowed {self._overflows} times in a row, so "
                "scaling is not the cause. Look for NaN in the data or the weights."
            )

    def get_drop_overflow_update(self) -> bool:
        """True: a step that overflows leaves the weights alone."""
        return True

    def get_update_cell(self) -> nn.Cell:
        """A `DynamicLossScaleUpdateCell` that starts from the current scale."""
        return nn.DynamicLossScaleUpdateCell(self.loss_scale, self.scale_factor, self.scale_window)
