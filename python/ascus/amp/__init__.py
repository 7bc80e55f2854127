"""Mixed precision: which parts of a network compute in 16 bits, and the scaling that keeps gradients."""

from ascus.amp._casting import auto_mixed_precision, custom_mixed_precision, get_black_list, get_white_list
from ascus.amp._managers import DynamicLossScaleManager, FixedLossScaleManager, LossScaleManager
from ascus.amp._scalers import DynamicLossScaler, LossScaler, StaticLossScaler

# Scalers written for MindSpore import these two.
from ascus.amp._scalers import _grad_scale_map as _grad_scale_map
from ascus.amp._scalers import _grad_unscale_map as _grad_unscale_map
from ascus.amp._training import build_train_network
from ascus.compat import add_historical_names
from ascus.nn._loss_scaling import all_finite

__all__ = [
    "DynamicLossScaleManager",
    "DynamicLossScaler",
    "FixedLossScaleManager",
    "LossScaleManager",
    "LossScaler",
    "StaticLossScaler",
    "all_finite",
    "auto_mixed_precision",
    "build_train_network",
    "custom_mixed_precision",
    "get_black_list",
    "get_white_list",
]

add_historical_names(__name__)
