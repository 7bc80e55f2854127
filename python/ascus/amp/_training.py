"""Builds a whole step of training from a level of mixed precision."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _arguments, nn, ops
from ascus import dtype as dtypes
from ascus.amp import _casting
from ascus.amp._managers import DynamicLossScaleManager, LossScaleManager

if TYPE_CHECKING:
    from ascus import boost

_OPTIONS = ("boost_config_dict", "cast_model_type", "keep_batchnorm_fp32", "loss_scale_manager")


class _WithFloat32Loss(nn.WithLossCell):
    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), ops.mixed_precision_cast(dtypes.float32, label))


class Recipe(NamedTuple):
    """A level of mixed precision, with the options that override it settled."""

    level: str
    dtype: dtypes.Type
    manager: LossScaleManager | boost.GroupLossScaleManager | None
    #: None unless one of its methods is switched on.
    boosting: boost.AutoBoost | None

    def boosted(self, network: nn.Cell, optimizer: Any) -> tuple[nn.Cell, Any]:
        """The network and the optimizer, if there is one, as the boost level changes them."""
        if self.boosting is None:
            return network, optimizer
        if optimizer is None:
            return self.boosting.network_auto_process_eval(network), optimizer
        return self.boosting.network_auto_process_train(network, optimizer)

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
        plain: Callable[..., nn.Cell]
        checked: Callable[..., nn.Cell]
        plain, checked = nn.TrainOneStepCell, nn.TrainOneStepWithLossScaleCell
        if self.boosting is not None:
            from ascus import boost

            plain, checked = boost.BoostTrainOneStepCell, boost.BoostTrainOneStepWithLossScaleCell
        if self.manager is None:
            return plain(with_loss, optimizer)
        if (update := self.manager.get_update_cell()) is None:
            return plain(with_loss, optimizer, self.manager.get_loss_scale())
        return checked(with_loss, optimizer, update)


def _boosting(owner: str, level: str, config: Any, manager: object) -> boost.AutoBoost | None:
    """What boosts the steps, if anything asks for that. Other programs never load the package."""
    if level == "O0" and not config and isinstance(manager, LossScaleManager | None):
        return None
    from ascus import boost

    _arguments.of_type(
        owner, "loss_scale_manager", manager, LossScaleManager, boost.GroupLossScaleManager, type(None)
    )
    boosting = boost.AutoBoost(level, config)
    is_wanted = any(boosting.boost_config.values()) or isinstance(manager, boost.GroupLossScaleManager)
    return boosting if is_wanted else None


def recipe(owner: str, level: str, boost_level: str, options: Mapping[str, Any]) -> Recipe:
    """Checks a level and its options, and settles what they mean together."""
    _arguments.one_of(owner, "the level of mixed precision", level, *_casting.LEVELS)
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
    boosting = _boosting(owner, boost_level, options.get("boost_config_dict"), manager)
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
