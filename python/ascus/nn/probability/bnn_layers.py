"""Layers whose weights are drawn from a learned distribution, and the loss that trains them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._tensor import Tensor
from ascus.initializer import Normal as NormalInit
from ascus.nn import Conv2d, get_activation
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter
from ascus.nn.probability.distribution import Normal
from ascus.ops._adapt import Ints
from ascus.ops._convolution import _convolve
from ascus.ops._draws import working_dtype

__all__ = [
    "ConvReparam", "DenseLocalReparam", "DenseReparam", "NormalPosterior", "NormalPrior", "WithBNNLossCell",
]  # fmt: skip

#: A Cell that is called as a distribution is, or a function that makes one.
Maker = Callable[..., Any]


class NormalPrior(Cell):
    """A fixed normal distribution for weights. It is called as a distribution is: `prior("mean")`."""

    def __init__(self, dtype: dtypes.Type = dtypes.float32, mean: float = 0, std: float = 0.1) -> None:
        super().__init__()
        self.normal = Normal(mean, std, dtype=dtype)

    def construct(self, *inputs: Any) -> Any:
        return self.normal(*inputs)


class NormalPosterior(Cell):
    """A normal distribution for each weight, with the trainable `mean` and `softplus(untransformed_std)`.

    The `loc_*` and `untransformed_scale_*` arguments give the normal distributions that initialize those two.
    """

    def __init__(
        self,
        name: str,
        shape: Sequence[int],
        dtype: dtypes.Type = dtypes.float32,
        loc_mean: float = 0,
        loc_std: float = 0.1,
        untransformed_scale_mean: float = -5,
        untransformed_scale_std: float = 0.1,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        _arguments.of_type(owner, "name", name, str)
        sizes = tuple(_arguments.of_type(owner, "shape", shape, tuple, list))
        loc = NormalInit(
            _arguments.number(owner, "loc_std", loc_std, "[0, inf)"),
            _arguments.number(owner, "loc_mean", loc_mean),
        )
        scale = NormalInit(
            _arguments.number(owner, "untransformed_scale_std", untransformed_scale_std, "[0, inf)"),
            _arguments.number(owner, "untransformed_scale_mean", untransformed_scale_mean),
        )
        self.normal = Normal(dtype=dtype)
        self.mean = make_parameter(f"{name}_mean", loc, sizes, dtype)
        self.untransformed_std = make_parameter(f"{name}_untransformed_std", scale, sizes, dtype)

    def construct(self, *inputs: Any) -> Any:
        if inputs == ("get_dist_type",):
            return self.normal.get_dist_type()
        # The floor keeps the divergence finite where softplus underflows.
        return self.normal(*inputs, mean=self.mean, sd=_core.softplus(self.untransformed_std) + 1e-6)


def normal_post_fn(name: str, shape: Sequence[int]) -> NormalPosterior:
    """The default posterior of a layer."""
    return NormalPosterior(name, shape)


class _Variational(Cell):
    """A layer with a prior and a posterior for its weight and, if it has one, for its bias."""

    weight_prior: Cell
    weight_posterior: Cell
    bias_prior: Cell
    bias_posterior: Cell
    has_bias: bool

    def _add_random(self, part: str, shape: tuple[int, ...], prior_fn: Maker, posterior_fn: Maker) -> None:
        owner = self.cls_name
        for role, maker, arguments in (
            ("prior", prior_fn, {}),
            ("posterior", posterior_fn, {"name": f"bnn_{part}", "shape": list(shape)}),
        ):
            name = f"{part}_{role}"
            is_made = role == "prior" and isinstance(maker, Cell)
            made = maker if is_made else _arguments.function(owner, f"{name}_fn", maker)(**arguments)
            cells = made.cells_and_names() if isinstance(made, Cell) else ()
            if not any(isinstance(cell, Normal) for _, cell in cells):
                raise TypeError(f"{owner}: {name}_fn must give a Cell that is or holds a Normal")
            setattr(self, name, made)

    def _bias(self) -> Tensor | None:
        return self._cast(self.bias_posterior("sample")) if self.has_bias else None

    def compute_kl_loss(self) -> Tensor:
        """KL(prior || posterior), summed over the weights and the bias."""
        total = _divergence(self.weight_prior, self.weight_posterior)
        return total + _divergence(self.bias_prior, self.bias_posterior) if self.has_bias else total

    def _show_posteriors(self) -> str:
        def show(part: str) -> str:
            posterior = getattr(self, f"{part}_posterior")
            if not isinstance(posterior, NormalPosterior):
                return ""
            return f", {part}_mean={posterior.mean}, {part}_std={posterior.untransformed_std}"

        return f"{show('weight')}, has_bias={self.has_bias}{show('bias') if self.has_bias else ''}"


def _divergence(prior: Cell, posterior: Cell) -> Tensor:
    each: Tensor = prior("kl_loss", "Normal", posterior("mean"), posterior("sd"))
    return each.sum()


class _VariationalDense(_Variational):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        activation: str | Callable[[Tensor], Tensor] | None = None,
        has_bias: bool = True,
        weight_prior_fn: Maker = NormalPrior,
        weight_posterior_fn: Maker = normal_post_fn,
        bias_prior_fn: Maker = NormalPrior,
        bias_posterior_fn: Maker = normal_post_fn,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.in_channels = _arguments.integer(owner, "in_channels", in_channels, at_least=1)
        self.out_channels = _arguments.integer(owner, "out_channels", out_channels, at_least=1)
        self.has_bias = _arguments.flag(owner, "has_bias", has_bias)
        self._add_random("weight", (out_channels, in_channels), weight_prior_fn, weight_posterior_fn)
        if has_bias:
            self._add_random("bias", (out_channels,), bias_prior_fn, bias_posterior_fn)
        if not (activation is None or isinstance(activation, str) or callable(activation)):
            raise ValueError(f"{owner}: activation must be a name or a callable, but got {activation!r}")
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def _activated(self, y: Tensor) -> Tensor:
        return y if self.activation is None else self.activation(y)

    def extend_repr(self) -> str:
        text = self._show_settings("in_channels", "out_channels") + self._show_posteriors()
        return text if self.activation is None else f"{text}, activation={self.activation}"


class DenseReparam(_VariationalDense):
    """`Dense` with one draw of its weights for each call (Kingma and Welling, 2013)."""

    def construct(self, x: Tensor) -> Tensor:
        return self._activated(_core.dense(x, self._cast(self.weight_posterior("sample")), self._bias()))


class DenseLocalReparam(_VariationalDense):
    """`DenseReparam` that draws the products instead, anew for each row (Kingma et al., 2015)."""

    def construct(self, x: Tensor) -> Tensor:
        mean, sd = self._cast((self.weight_posterior("mean"), self.weight_posterior("sd")))
        variance = _core.dense(x * x, sd * sd, None)
        # A row of zeros has no spread, and the root has no derivative there.
        is_certain = variance == 0
        spread = _core.where(is_certain, 0.0, _core.sqrt(_core.where(is_certain, 1.0, variance)))
        noise = _core.random_normal(next_key("DenseLocalReparam"), spread.shape, working_dtype(spread.dtype))
        return self._activated(_core.dense(x, mean, self._bias()) + spread * _core.cast(noise, spread.dtype))


class ConvReparam(_Variational):
    """`Conv2d` with one draw of its weights for each call."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_prior_fn: Maker = NormalPrior,
        weight_posterior_fn: Maker = normal_post_fn,
        bias_prior_fn: Maker = NormalPrior,
        bias_posterior_fn: Maker = normal_post_fn,
    ) -> None:
        super().__init__()
        window = kernel_size, stride, pad_mode, padding, dilation
        plain = Conv2d(in_channels, out_channels, *window, group, has_bias, "normal", "zeros")
        self.in_channels, self.out_channels, self.group = in_channels, out_channels, group
        self.kernel_size, self.stride, self.dilation = plain.kernel_size, plain.stride, plain.dilation
        self.pad_mode, self.padding, self.has_bias = pad_mode, padding, has_bias
        # Nothing reads these two, but MindSpore's checkpoints of this layer have them.
        self.weight, self.bias = plain.weight, plain.bias
        for unused in self.get_parameters():
            unused.requires_grad = False
        self._add_random("weight", plain.weight.shape, weight_prior_fn, weight_posterior_fn)
        if has_bias:
            self._add_random("bias", (out_channels,), bias_prior_fn, bias_posterior_fn)

    def construct(self, x: Tensor) -> Tensor:
        weight = self._cast(self.weight_posterior("sample"))
        window = self.stride, self.pad_mode, self.padding, self.dilation
        return _convolve(self.cls_name, 2, x, weight, self._bias(), *window, self.group)

    def extend_repr(self) -> str:
        window = "kernel_size", "stride", "pad_mode", "padding", "dilation"
        return self._show_settings("in_channels", "out_channels", *window, "group") + self._show_posteriors()


class WithBNNLossCell(Cell):
    """`dnn_factor * loss_fn(backbone(x), label)`, plus `bnn_factor` times each layer's `compute_kl_loss`."""

    def __init__(self, backbone: Cell, loss_fn: Maker, dnn_factor: float = 1, bnn_factor: float = 1) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.dnn_factor = _arguments.number(owner, "dnn_factor", dnn_factor, "[0, inf)")
        self.bnn_factor = _arguments.number(owner, "bnn_factor", bnn_factor, "[0, inf)")
        self._backbone = _arguments.of_type(owner, "backbone", backbone, Cell)
        self._loss_fn = _arguments.function(owner, "loss_fn", loss_fn)

    @property
    def backbone_network(self) -> Cell:
        """The network without its loss."""
        return self._backbone

    def construct(self, x: Tensor, label: Tensor) -> Tensor:
        loss: Tensor = self._loss_fn(self._backbone(x), label)
        layers = (cell for _, cell in self._backbone.cells_and_names() if isinstance(cell, _Variational))
        return self.dnn_factor * loss + self.bnn_factor * sum(layer.compute_kl_loss() for layer in layers)
