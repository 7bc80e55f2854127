"""Prepares networks and Models for `nn.thor`."""

from __future__ import annotations

from typing import Any

from ascus import _arguments, nn
from ascus.nn._thor import Thor
from ascus.nn._thor_layers import measure_layers
from ascus.train._feeding import DatasetHelper
from ascus.train._model import Model


class ThorDatasetHelper(DatasetHelper):
    """A `DatasetHelper`. `thor` picks its own steps to measure at, so steps are never sunk in runs."""

    def __init__(
        self,
        dataset: Any,
        dataset_sink_mode: bool = True,
        sink_size: int = -1,
        epoch_num: int = 1,
        iter_first_order: int = 1,
    ) -> None:
        if dataset_sink_mode and iter_first_order != 1:
            raise NotImplementedError(
                "DatasetHelper: iter_first_order must be 1. Set thor's frequency instead."
            )
        super().__init__(dataset, dataset_sink_mode, sink_size, epoch_num)


class ConvertNetUtils:
    """Converts networks for `nn.thor`, which does so itself."""

    def convert_to_thor_net(self, net: nn.Cell) -> None:
        """Makes the Dense, Conv2d and Embedding layers of `net` measure their curvature, in place."""
        measure_layers(_arguments.of_type("convert_to_thor_net", "net", net, nn.Cell))


class ConvertModelUtils:
    """Converts Models for `nn.thor`."""

    @staticmethod
    def convert_to_thor_model(
        model: Model,
        network: nn.Cell,
        loss_fn: nn.Cell | None = None,
        optimizer: nn.Optimizer | None = None,
        metrics: Any = None,
        amp_level: str = "O0",
        loss_scale_manager: Any = None,
        keep_batchnorm_fp32: bool = False,
    ) -> Model:
        """A Model of these arguments if `optimizer` is THOR, and otherwise `model` itself.

        The factors are measured from scaled gradients, so the scale must be fixed, and be the optimizer's.
        """
        if not isinstance(optimizer, Thor):
            return model
        manager = loss_scale_manager
        scale = 1 if manager is None else manager.get_loss_scale()
        if scale != optimizer.loss_scale or (manager is not None and manager.get_drop_overflow_update()):
            raise ValueError(
                f"convert_to_thor_model: thor divides by a loss scale of {optimizer.loss_scale}, so it needs "
                f"FixedLossScaleManager({optimizer.loss_scale}, drop_overflow_update=False)"
            )
        options = {"loss_scale_manager": manager, "keep_batchnorm_fp32": keep_batchnorm_fp32}
        return Model(network, loss_fn, optimizer, metrics, amp_level=amp_level, **options)
