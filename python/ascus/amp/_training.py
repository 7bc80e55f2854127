"""Builds a whole step of training from a level of mixed precision."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ascus import _arguments, boost, nn, ops
from ascus import dtype as dtypes
from ascus.amp import _casting
from ascus.amp._managers import DynamicLossScaleManager, LossScaleManager

_OPTIONS = ("boost_config_dict", "cast_model_type", "keep_batchnorm_fp32", "loss_scale_manager")
_STEPS = nn.TrainOneStepCell, nn.TrainOneStepWithLossScaleCell
_BOOSTED_STEPS = boost.BoostTrainOneStepCell, boost.BoostTrainOneStepWithLossScaleCell


class _WithFloat32Loss(nn.WithLossCell):
    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), ops.mixed_precision_cast(dtypes.float32, label))


class Recipe(NamedTuple):
    """A level of mixed precision, with the options that override it settled."""

    level: str
    dtype: dtypes.Type
    manager: LossScaleManager | boost.GroupLossScaleManager | None
    boosting: boost.AutoBoost

    def boosted(self, network: nn.Cell, optimizer: Any) -> tuple[nn.Cell, Any]:
        """The network and the optimizer, if there is one, as the boost level changes them."""
        if optimizer is None or not self._is_boosted():
            return self.boosting.network_auto_process_eval(network), optimizer
        return self.boosting.network_auto_process_train(network, optimizer)

    def _is_boosted(self) -> bool:
        return any(self.boosting.boost_config.values()) or isinstance(
            self.manager, boost.GroupLossScaleManager
        )

    def convert(self, network: nn.Cell) -> nn.Cell:
        """`network` in this precision."""
        if self.dtype is dtypes.float32:
            return network
        converted: nn.Cell = _casting.auto_mixed_precision(network, self.level, self.dtype)
        return converted

    def with_loss(self, converted: nn.Cell, loss_fn: Callable[..., Any] | None) -> nn.Cell:
        """The Cell that returns the loss, which is never computed in low precision."""
        if loss_fn is None:
            return converted
        return (nn.WithLossCell if self.level == "O0" else _WithFloat32Loss)(converted, loss_fn)

    def step(self, with_loss: nn.Cell, optimizer: nn.Optimizer) -> nn.Cell:
        """The Cell that takes one step."""
        plain, checked = _BOOSTED_STEPS if self._is_boosted() else _STEPS
        if self.manager is None:
            return plain(with_loss, optimizer)
        if (update := self.manager.get_update_cell()) is None:
            return plain(with_loss, optimizer, self.manager.get_loss_scale())
        return checked(with_loss, optimizer, update)


def recipe(owner: str, level: str, boost_level: str, options: Mapping[str, Any]) -> Recipe:
    """Checks a level and its options, and settles what they mean together."""
    _arguments.one_of(owner, "the level of mixed precision", level, *_casting.LEVELS)
    boosting = boost.AutoBoost(boost_level, options.get("boost_config_dict"))
    for name in options:
        if name not in _OPTIONS:
            raise ValueError(f"{owner}: there is no argument named {name!r}")

    dtype = options.get("cast_model_type")
    _arguments.one_of(owner, "cast_model_type", dtype, None, dtypes.float16, dtypes.bfloat16, dtypes.float32)
    keeps_norms = _arguments.flag(
        owner, "keep_batchnorm_fp32", options.get("keep_batchnorm_fp32", level != "O3")
    )
    scales_by_default = level == "O2" and dtype in (None, dtypes.float16)
    manager = options.get("loss_scale_manager", DynamicLossScaleManager() if scales_by_default else None)
    _arguments.of_type(
        owner, "loss_scale_manager", manager, LossScaleManager, boost.GroupLossScaleManager, type(None)
    )
    if level in ("O2", "O3") or (level == "O0" and dtype in (dtypes.float16, dtypes.bfloat16)):
        level = "O2" if keeps_norms else "O3"
    return Recipe(level, dtypes.float16 if dtype is None else dtype, manager, boosting)


def build_train_network(
    network: nn.Cell,
    optimizer: nn.Optimizer,
    loss_fn: nn.Cell | None = None,
    level: str = "O0",
    boost_level: str = "O0",
    **kwargs: Any,
) -> nn.Cell:
    """The Cell that takes one step of training at a `level` of `auto_mixed_precision`. O2 scales the loss.

    `cast_model_type`, `keep_batchnorm_fp32` and `loss_scale_manager` override what the level implies.
    `boost_level` and `boost_config_dict` are those of `boost.AutoBoost`.
    """
    _arguments.of_type("build_train_network", "network", network, nn.Cell)
    _arguments.of_type("build_train_network", "optimizer", optimizer, nn.Cell)
    chosen = recipe("build_train_network", level, boost_level, kwargs)
    network, optimizer = chosen.boosted(network, optimizer)
    return chosen.step(chosen.with_loss(chosen.convert(network), loss_fn), optimizer).set_train()
