"""Convolution and pooling layers, against loops in NumPy."""

import numpy as np
import pytest

from ascus import Tensor, nn
from tests.nn.helpers import assert_close, normal, value


def windows(x, window, stride, widths, fill, dilation=1):
    """[batch, channels, positions..., window...]."""
    rank = len(window)
    x = np.pad(x, [(0, 0), (0, 0), *widths], constant_values=fill)
    spans = [(size - 1) * dilation + 1 for size in window]
    views = np.lib.stride_tricks.sliding_window_view(x, spans, range(2, 2 + rank))
    return views[(..., *[slice(None, None, stride)] * rank, *[slice(None, None, dilation)] * rank)]


@pytest.mark.parametrize(
    ("kind", "window", "settings", "widths"),
    [
        (nn.Conv1d, (4,), {}, [(1, 2)]),
        (nn.Conv1d, (3,), {"pad_mode": "pad", "padding": 2, "stride": 2, "dilation": 2}, [(2, 2)]),
        (nn.Conv2d, (3, 3), {"stride": 2}, [(0, 1), (0, 1)]),
        (nn.Conv2d, (3, 2), {"dilation": 2, "group": 2}, [(2, 2), (1, 1)]),
        (nn.Conv2d, (3, 3), {"pad_mode": "valid"}, [(0, 0), (0, 0)]),
        (nn.Conv2d, (1, 3), {"pad_mode": "pad", "padding": (1, 2, 3, 0)}, [(1, 2), (3, 0)]),
        (nn.Conv3d, (1, 2, 3), {"group": 2}, [(0, 0), (0, 1), (1, 1)]),
    ],
)
def test_convolution(mode, kind, window, settings, widths):
    rank, groups = len(window), settings.get("group", 1)
    layer, x = kind(4, 6, window, has_bias=True, **settings), normal(2, 4, *[6] * rank)
    patches = windows(x, window, settings.get("stride", 1), widths, 0, settings.get("dilation", 1))
    kernels = value(layer.weight).reshape(6, 4 // groups, *window)
    parts = [
        np.tensordot(part, kernel, ([1, *range(-rank, 0)], range(1, 2 + rank)))
        for part, kernel in zip(np.split(patches, groups, 1), np.split(kernels, groups), strict=True)
    ]
    assert_close(layer(Tensor(x)), np.moveaxis(np.concatenate(parts, -1) + value(layer.bias), -1, 1))


def test_a_one_dimensional_weight_has_four_axes():
    layer = nn.Conv1d(2, 4, 3, weight_init=Tensor(normal(4, 2, 3)))
    assert_close(layer.weight, normal(4, 2, 3)[:, :, None])
    assert layer.bias is None


@pytest.mark.parametrize(
    ("settings", "widths"),
    [
        ({}, (0, 0)),
        ({"stride": 2, "pad_mode": "same"}, (0, 1)),
        ({"stride": 2, "pad_mode": "pad", "padding": 1, "ceil_mode": True}, (1, 2)),
        ({"pad_mode": "pad", "padding": 1, "dilation": 2}, (1, 1)),
    ],
)
def test_max_pool(mode, settings, widths):
    # Rounding makes ties, and the clip makes the best value zero, which padding must not pass for.
    x = normal(2, 3, 6, 6).round().clip(max=0)
    slide = (3, 3), settings.get("stride", 1), [widths] * 2
    patches = windows(x, *slide, -np.inf, settings.get("dilation", 1))
    places = windows(
        np.broadcast_to(np.arange(36).reshape(6, 6), x.shape), *slide, -1, settings.get("dilation", 1)
    )
    patches, places = (t.reshape(*t.shape[:4], 9) for t in (patches, places))
    assert_close(nn.MaxPool2d(3, **settings)(Tensor(x)), patches.max(-1))
    _, indices = nn.MaxPool2d(3, return_indices=True, **settings)(Tensor(x[0]))
    assert_close(indices, np.take_along_axis(places, patches.argmax(-1, keepdims=True), -1)[0, ..., 0])


@pytest.mark.parametrize(
    ("settings", "zeros", "uncounted"),
    [
        ({}, 0, (0, 0)),
        ({"pad_mode": "same"}, 0, (0, 1)),
        ({"pad_mode": "pad", "padding": 1, "ceil_mode": True}, 1, (0, 1)),
        ({"pad_mode": "pad", "padding": 1, "count_include_pad": False}, 0, (1, 1)),
    ],
)
def test_avg_pool(mode, settings, zeros, uncounted):
    x = normal(2, 3, 6, 6)
    patches = windows(np.pad(x, [(0, 0)] * 2 + [(zeros, zeros)] * 2), (3, 3), 2, [uncounted] * 2, np.nan)
    assert_close(nn.AvgPool2d(3, 2, **settings)(Tensor(x)), np.nanmean(patches, (4, 5)))
    assert_close(
        nn.AvgPool2d(3, 2, divisor_override=5, **settings)(Tensor(x)), np.nansum(patches, (4, 5)) / 5
    )


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: nn.Conv2d(3, 4, 3, group=2), "group=2 must divide"),
        (lambda: nn.Conv2d(3, 4, 3, padding=1), "needs pad_mode='pad'"),
        (lambda: nn.Conv2d(3, 4, 0), "kernel_size"),
        (lambda: nn.Conv2d(3, 4, 3, data_format="NHWC"), "data_format"),
        (lambda: nn.Conv2d(3, 4, 3)(Tensor(normal(3, 5, 5))), "Conv2d.*2 spatial axes"),
        (lambda: nn.Conv2d(3, 4, 3)(Tensor(normal(1, 2, 5, 5))), "channels"),
        (lambda: nn.MaxPool2d(2, 2, "pad", 2), "more than half"),
        (lambda: nn.AvgPool2d(2, ceil_mode=True), "ceil_mode"),
    ],
)
def test_errors(mode, act, message):
    with pytest.raises(ValueError, match=message):
        act()
