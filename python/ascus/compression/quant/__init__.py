"""Quantisation, during training or after it."""

from ascus.compression.quant._after_training import PostTrainingQuantization
from ascus.compression.quant._aware_training import (
    OptimizeOption,
    QuantizationAwareTraining,
    create_quant_config,
)
from ascus.compression.quant._loading import load_nonquant_param_into_quant_net

__all__ = [
    "OptimizeOption",
    "PostTrainingQuantization",
    "QuantizationAwareTraining",
    "create_quant_config",
    "load_nonquant_param_into_quant_net",
]
