"""Functions that bring activations to a standard scale."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor, positive_axis, widened
from ascus.ops._guards import of_rank
from ascus.ops._images import channels_first, checked_format, floating, in_format, of_shape
from ascus.ops._primitive import PlainPrimitive, Primitive

__all__ = [
    "LRN", "BatchNorm", "InstanceNorm", "InstanceNormV2", "LayerNorm", "LayerNormExt", "RmsNorm",
    "add_layer_norm", "add_rms_norm", "batch_norm", "group_norm", "layer_norm", "lrn", "rms_norm",
]  # fmt: skip


def or_filled(
    op: str, name: str, given: Tensor | None, shape: Sequence[int], x: Tensor, value: int
) -> Tensor:
    """A weight or a bias of this shape. One that is missing holds `value`, in the dtype of `x`."""
    return _core.constant(shape, x.dtype, value) if given is None else of_shape(op, name, given, *shape)


def moments(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The mean and the biased variance over `axes`, which are kept."""
    wide = widened(x)
    mean = _core.mean(wide, axes, True)
    return mean, _core.mean(_core.square(wide - mean), axes, True)


def _moments_from(x: Tensor, begin: int) -> tuple[Tensor, Tensor]:
    return moments(x, tuple(range(begin, x.ndim)))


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
    gamma = or_filled("layer_norm", "weight", weight, shape, input, 1)
    return _core.layer_norm(input, gamma, or_filled("layer_norm", "bias", bias, shape, input, 0), begin, eps)


def _wide_sum(op: str, x1: Tensor, x2: Tensor) -> Tensor:
    return widened(floating(op, "x1", x1)) + of_shape(op, "x2", floating(op, "x2", x2), *x1.shape)


def add_layer_norm(
    x1: Tensor,
    x2: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float = 1e-5,
    additional_output: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """`layer_norm` of `x1 + x2` over its last axis; then the mean, one over the deviation, and that sum.

    The sum is given even where `additional_output` does not ask for it.
    """
    op = "add_layer_norm"
    _arguments.flag(op, "additional_output", additional_output)
    x = _wide_sum(op, x1, x2)
    y = layer_norm(x, x.shape[-1:], checked_tensor(op, gamma), checked_tensor(op, beta), epsilon)
    mean, variance = _moments_from(x, x.ndim - 1)
    return _core.cast(y, x1.dtype), mean, _core.rsqrt(variance + epsilon), _core.cast(x, x1.dtype)


class LayerNorm(Primitive):
    """Normalises over the axes from `begin_norm_axis` on. Gives the result, the mean and the variance.

    `gamma` and `beta` have the shape of the axes from `begin_params_axis` on.
    """

    def __init__(self, begin_norm_axis: int = 1, begin_params_axis: int = 1, epsilon: float = 1e-7) -> None:
        super().__init__(
            "LayerNorm",
            begin_norm_axis=_arguments.integer("LayerNorm", "begin_norm_axis", begin_norm_axis),
            begin_params_axis=_arguments.integer("LayerNorm", "begin_params_axis", begin_params_axis),
            epsilon=_arguments.number("LayerNorm", "epsilon", epsilon, "[0, inf)"),
        )

    def __call__(self, input_x: Tensor, gamma: Tensor, beta: Tensor) -> tuple[Tensor, ...]:
        name = self.name
        begin = positive_axis(name, input_x, self.begin_norm_axis)
        shape = input_x.shape[positive_axis(name, input_x, self.begin_params_axis) :]
        parameters = of_shape(name, "gamma", gamma, *shape), of_shape(name, "beta", beta, *shape)
        return _core.layer_norm(input_x, *parameters, begin, self.epsilon), *_moments_from(input_x, begin)


class LayerNormExt(PlainPrimitive):
    """`layer_norm`; then the mean, and one over the deviation."""

    def __call__(
        self,
        input: Tensor,
        normalized_shape: Ints,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        eps: float = 1e-5,
    ) -> tuple[Tensor, Tensor, Tensor]:
        y = layer_norm(input, normalized_shape, weight, bias, eps)
        mean, variance = _moments_from(input, input.ndim - len(as_ints(normalized_shape)))
        return y, mean, _core.rsqrt(variance + eps)


def rms_norm(x: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """`x * scale * gamma`, and that `scale`: one over the root mean square of the axes that `gamma` spans."""
    op = "rms_norm"
    begin = floating(op, "x", x).ndim - floating(op, "gamma", gamma).ndim
    if begin < 0 or x.shape[begin:] != gamma.shape:
        raise ValueError(f"{op}: the shape {x.shape} does not end in that of gamma, {gamma.shape}")
    wide = widened(x)
    squares = _core.mean(_core.square(wide), tuple(range(begin, x.ndim)), True)
    scale = _core.rsqrt(squares + _arguments.number(op, "epsilon", epsilon, "(0, 1]"))
    return _core.cast(wide * scale * gamma, x.dtype), scale


def add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, ...]:
    """The results of `rms_norm` for `x1 + x2`, and then that sum."""
    x = _wide_sum("add_rms_norm", x1, x2)
    y, scale = rms_norm(x, gamma, epsilon)
    return _core.cast(y, x1.dtype), scale, _core.cast(x, x1.dtype)


class RmsNorm(Primitive):
    """`rms_norm` with a fixed epsilon."""

    def __init__(self, epsilon: float = 1e-6) -> None:
        super().__init__("RmsNorm", epsilon=_arguments.number("RmsNorm", "epsilon", epsilon, "(0, 1]"))

    def __call__(self, x: Tensor, gamma: Tensor) -> tuple[Tensor, Tensor]:
        return rms_norm(x, gamma, self.epsilon)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Zero mean and unit variance in each sample's groups of channels; then `* weight + bias` by channel."""
    op = "group_norm"
    _arguments.integer(op, "num_groups", num_groups, at_least=1)
    if checked_tensor(op, input).ndim < 2 or input.shape[1] % num_groups:
        raise ValueError(f"{op}: axis 1 of the shape {input.shape} does not split into {num_groups} groups")
    batch, channels, *spatial = input.shape
    groups = num_groups, channels // num_groups
    gamma, beta = (
        _core.reshape(or_filled(op, name, given, (channels,), input, value), (*groups, 1))
        for name, given, value in (("weight", weight, 1), ("bias", bias, 0))
    )
    grouped = _core.reshape(input, (batch, *groups, math.prod(spatial)))
    return _core.reshape(_core.layer_norm(grouped, gamma, beta, 2, eps), input.shape)


def move_running(running: Tensor, current: Tensor, momentum: float | Tensor) -> None:
    """Moves a running statistic `momentum` of the way to `current`."""
    running._write(_moved(running, current, momentum))


def _moved(running: Tensor, current: Tensor, momentum: float | Tensor) -> Tensor:
    return _core.stop_gradient(running * (1 - momentum) + current * momentum)


def _unbiased(variance: Tensor, count: int) -> Tensor:
    return variance + variance / (count - 1) if count > 1 else variance


def _batch_norm(
    x: Tensor,
    gamma: Tensor,
    beta: Tensor,
    running: tuple[Tensor, Tensor],
    training: bool,
    momentum: float,
    epsilon: float,
) -> tuple[Tensor, ...]:
    """The result, and the mean and the variance that it used."""
    if not _arguments.flag("batch_norm", "training", training):
        return _core.batch_norm_inference(x, gamma, beta, *running, epsilon), *running
    result, mean, variance = _core.batch_norm_training(x, gamma, beta, epsilon)
    for statistic in running:
        if checked_tensor("batch_norm", statistic).shape != mean.shape:
            raise ValueError(
                f"batch_norm: the input has {mean.size} channels, "
                f"but a running statistic has shape {statistic.shape}"
            )
    for statistic, current in zip(
        running, (mean, _unbiased(variance, x.size // max(mean.size, 1))), strict=True
    ):
        move_running(statistic, current, momentum)
    return result, mean, variance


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
    return _batch_norm(input_x, weight, bias, (running_mean, running_var), training, momentum, eps)[0]


class BatchNorm(Primitive):
    """`batch_norm` with fixed settings. The result is followed by the mean and variance used, twice."""

    def __init__(
        self,
        is_training: bool = False,
        epsilon: float = 1e-5,
        momentum: float = 0.1,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(
            "BatchNorm",
            is_training=_arguments.flag("BatchNorm", "is_training", is_training),
            epsilon=_arguments.number("BatchNorm", "epsilon", epsilon, "(0, 1]"),
            momentum=_arguments.number("BatchNorm", "momentum", momentum, "[0, 1]"),
            data_format=checked_format("BatchNorm", data_format, "NCHW", "NHWC"),
        )

    def __call__(
        self, input_x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
    ) -> tuple[Tensor, ...]:
        layout = self.data_format if checked_tensor(self.name, input_x).ndim != 2 else "NCHW"
        x = channels_first(self.name, layout, input_x)
        y, *used = _batch_norm(
            x, scale, bias, (mean, variance), self.is_training, self.momentum, self.epsilon
        )
        return in_format(layout, y), *(_core.copy(statistic) for statistic in used * 2)


class InstanceNorm(Primitive):
    """Normalises each channel of each sample, and moves the running statistics `momentum` towards theirs.

    After the result come the mean and the variance as each sample alone would have left them, flattened.
    """

    def __init__(self, epsilon: float = 1e-5, momentum: float = 0.1) -> None:
        super().__init__(
            "InstanceNorm",
            epsilon=_arguments.number("InstanceNorm", "epsilon", epsilon, "(0, 1]"),
            momentum=_arguments.number("InstanceNorm", "momentum", momentum, "[0, 1]"),
        )

    def __call__(
        self, input_x: Tensor, gamma: Tensor, beta: Tensor, mean: Tensor, variance: Tensor
    ) -> tuple[Tensor, ...]:
        batch, channels, *spatial = of_rank(self.name, "the input", input_x, 3, 4, 5).shape
        running = [of_shape(self.name, "a running statistic", t, channels) for t in (mean, variance)]
        results = [group_norm(input_x, channels, gamma, beta, self.epsilon)]
        means, variances = _moments_from(input_x, 2)
        for statistic, current in zip(
            running, (means, _unbiased(variances, math.prod(spatial))), strict=True
        ):
            each = _moved(statistic, _core.reshape(current, (batch, channels)), self.momentum)
            if batch:
                statistic._write(_core.mean(each, (0,)))
            results.append(_core.reshape(each, (batch * channels,)))
        return tuple(results)


class InstanceNormV2(Primitive):
    """Normalises over axes 2 and 3. The other operands have the shape of `x`, but for ones on those axes.

    In training it moves `mean` and `variance`, and also gives the means and one over the deviations.
    Otherwise it normalises by `mean` and `variance`, and the two further results are zeros.
    """

    def __init__(self, is_training: bool = True, momentum: float = 0.1, epsilon: float = 1e-5) -> None:
        name = "InstanceNormV2"
        super().__init__(
            name,
            is_training=_arguments.flag(name, "is_training", is_training),
            momentum=_arguments.number(name, "momentum", momentum, "[0, 1]"),
            epsilon=_arguments.number(name, "epsilon", epsilon, "[0, 1)"),
        )

    def __call__(
        self, x: Tensor, gamma: Tensor, beta: Tensor, mean: Tensor, variance: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        op = self.name
        batch, channels, height, width, *block = of_rank(op, "x", floating(op, "x", x), 4, 5).shape
        for name, operand in {"gamma": gamma, "beta": beta, "mean": mean, "variance": variance}.items():
            of_shape(op, name, floating(op, name, operand), batch, channels, 1, 1, *block)
        centre, spread = moments(x, (2, 3)) if self.is_training else (widened(mean), widened(variance))
        scale = _core.rsqrt(spread + self.epsilon)
        y = _core.cast((widened(x) - centre) * scale * gamma + beta, x.dtype)
        if not self.is_training:
            return y, _core.zeros_like(mean), _core.zeros_like(variance)
        move_running(mean, centre, self.momentum)
        move_running(variance, _unbiased(spread, height * width), self.momentum)
        return y, _core.cast(centre, mean.dtype), _core.cast(scale, variance.dtype)


class LRN(Primitive):
    """`lrn` with fixed settings."""

    def __init__(
        self,
        depth_radius: int = 5,
        bias: float = 1.0,
        alpha: float = 1.0,
        beta: float = 0.5,
        norm_region: str = "ACROSS_CHANNELS",
    ) -> None:
        _arguments.of_type("LRN", "norm_region", norm_region, str)
        numbers = {"bias": bias, "alpha": alpha, "beta": beta}
        super().__init__(
            "LRN",
            depth_radius=_arguments.integer("LRN", "depth_radius", depth_radius, at_least=0),
            **{name: _arguments.number("LRN", name, value) for name, value in numbers.items()},
            norm_region=_arguments.one_of("LRN", "norm_region", norm_region, "ACROSS_CHANNELS"),
        )

    def __call__(self, x: Tensor) -> Tensor:
        wide = widened(floating("LRN", "x", of_rank("LRN", "x", x, 4)))
        channels = x.shape[1]
        radius = min(self.depth_radius, channels)
        squares = _core.pad(_core.square(wide), (0, radius, 0, 0), (0, radius, 0, 0))
        terms = [_core.narrow(squares, 1, shift, channels) for shift in range(2 * radius + 1)]
        return _core.cast(wide * (sum(terms[1:], terms[0]) * self.alpha + self.bias) ** -self.beta, x.dtype)


def lrn(
    x: Tensor,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
    norm_region: str = "ACROSS_CHANNELS",
) -> Tensor:
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares of the channels within `depth_radius`."""
    return LRN(depth_radius, bias, alpha, beta, norm_region)(x)
