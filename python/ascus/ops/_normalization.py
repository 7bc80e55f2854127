"""Functions that bring activations to a standard scale."""

from __future__ import annotations

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor, widened
from ascus.ops._primitive import Primitive

__all__ = ["L2Normalize", "batch_norm", "layer_norm"]


def layer_norm(
    input: Tensor,
    normalized_shape: Ints,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Zero mean and unit variance over the last axes, whose sizes are given; then `* weight + bias`."""
    shape = as_ints(normalized_shape)
    begin = checked_tensor("layer_norm", input).ndim - len(shape)
    if not shape or begin < 0 or input.shape[begin:] != shape:
        raise ValueError(f"layer_norm: the shape {input.shape} does not end in normalized_shape {shape}")
    gamma = _core.constant(shape, input.dtype, 1) if weight is None else weight
    beta = _core.constant(shape, input.dtype, 0) if bias is None else bias
    return _core.layer_norm(input, gamma, beta, begin, eps)


def batch_norm(
    input_x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Zero mean and unit variance in each channel (axis 1); then `* weight + bias`.

    In training the statistics are the batch's, and the running ones move `momentum` of the way to them.
    """
    if not training:
        return _core.batch_norm_inference(input_x, weight, bias, running_mean, running_var, eps)
    result, mean, variance = _core.batch_norm_training(input_x, weight, bias, eps)
    for running in (running_mean, running_var):
        if checked_tensor("batch_norm", running).shape != mean.shape:
            raise ValueError(
                f"batch_norm: the input has {mean.size} channels, "
                f"but a running statistic has shape {running.shape}"
            )
    count = input_x.size // max(mean.size, 1)
    unbiased = variance + variance / (count - 1) if count > 1 else variance
    for running, current in ((running_mean, mean), (running_var, unbiased)):
        running._write(_core.stop_gradient(running * (1 - momentum) + current * momentum))
    return result


class L2Normalize(Primitive):
    """Divides by the Euclidean norm along `axis`, whose square counts as at least `epsilon`."""

    def __init__(self, axis: Ints = 0, epsilon: float = 1e-4) -> None:
        super().__init__("L2Normalize", axis=axis, epsilon=epsilon)

    def __call__(self, x: Tensor) -> Tensor:
        wide = widened(checked_tensor("L2Normalize", x))
        squares = _core.sum(_core.square(wide), as_ints(self.axis), True)
        result = wide * _core.rsqrt(_core.maximum(squares, self.epsilon))
        return _core.cast(result, x.dtype) if x.is_floating_point() else result
