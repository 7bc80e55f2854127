"""Transposed convolution layers, which enlarge their inputs."""

from __future__ import annotations

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._conv import Conv1d, _Conv
from ascus.ops._adapt import Ints
from ascus.ops._convolution import _biased, _output_padding, _spread
from ascus.ops._guards import of_rank
from ascus.ops._windows import Sliding, checked_padding, per_axis


class _Transposed(_Conv):
    _IS_TRANSPOSED = True
    output_padding: Ints = 0

    def _set_output_padding(self, value: Ints) -> None:
        if (
            any(per_axis(self.cls_name, "output_padding", value, self._RANK, 0))
            and self.pad_mode.lower() != "pad"
        ):
            raise ValueError(
                f"{self.cls_name}: output_padding needs pad_mode='pad', but the mode is {self.pad_mode!r}"
            )
        self.output_padding = value

    def _extras(self) -> tuple[int, ...]:
        """How far the result goes on into what `padding` would cut."""
        return (0,) * self._RANK

    def construct(self, x: Tensor) -> Tensor:
        owner, rank, mode = self.cls_name, self._RANK, self.pad_mode.lower()
        weight, bias = self._cast((self._kernel(), self.bias))
        strides, gaps = self.stride[-rank:], self.dilation[-rank:]
        before, after = checked_padding(owner, mode, self.padding, rank)
        extras = self._extras()
        if mode != "pad":
            # Windows that overlap their neighbours overhang the ends; those with room between leave some too.
            spare = [
                step - (k - 1) * gap - 1 for k, step, gap in zip(weight.shape[2:], strides, gaps, strict=True)
            ]
            extras = tuple(max(room, 0) for room in spare)
            if mode == "same":
                before, after = (tuple(max(odd - room, 0) // 2 for room in spare) for odd in (0, 1))
        of_rank(owner, "the input", x, rank + 2)
        return _biased(
            owner, _spread(x, weight, Sliding(strides, gaps, before, after), extras, self.group), bias
        )


class Conv1dTranspose(_Transposed, Conv1d):
    """`Conv2dTranspose` for inputs [batch, channels, length]. Its weight is [in, out / group, 1, width]."""


class Conv2dTranspose(_Transposed):
    """The transpose of `Conv2d`, with a weight [in, out / group, height, width].

    With "same" each axis grows `stride` times. With "pad", `padding` is cut from the result's sides, and
    `output_padding` rows and columns of zeros are added at its end, after the bias.
    """

    _RANK = 2

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        output_padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, "NCHW", dtype
        )
        self._set_output_padding(output_padding)

    def construct(self, x: Tensor) -> Tensor:
        y, zeros = super().construct(x), per_axis(self.cls_name, "output_padding", self.output_padding, 2, 0)
        return _core.pad(y, (0,) * 4, (0, 0, *zeros)) if any(zeros) else y


class Conv3dTranspose(_Transposed):
    """`Conv2dTranspose` for inputs [batch, channels, depth, height, width].

    Here `output_padding` keeps values that `padding` would cut, and adds no zeros.
    """

    _RANK = 3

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
        output_padding: Ints = 0,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        data_format: str = "NCDHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, weight_init, bias_init, data_format, dtype
        )
        self._set_output_padding(output_padding)
        self._extras()

    def _extras(self) -> tuple[int, ...]:
        return _output_padding(self.cls_name, self.output_padding, self.stride, self.dilation)
