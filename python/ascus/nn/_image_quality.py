"""How alike two batches of images [batch, channels, height, width] are: one value for each pair."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import as_inexact, checked_tensor, widened
from ascus.ops._guards import of_rank


def _pair(owner: str, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    if of_rank(owner, "img1", first, 4).shape != checked_tensor(owner, second).shape:
        raise ValueError(f"{owner}: the images have different shapes, {first.shape} and {second.shape}")
    return widened(as_inexact(owner, first)), widened(as_inexact(owner, second))


class PSNR(Cell):
    """The peak signal-to-noise ratio in decibels, for pixels that range over `max_val`."""

    def __init__(self, max_val: float = 1.0) -> None:
        super().__init__()
        self.max_val = _arguments.number(self.cls_name, "max_val", max_val, "(0, inf)")

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        x, y = _pair("PSNR", img1, img2)
        return 10 * ops.log10(self.max_val**2 / ops.square(x - y).mean((1, 2, 3)))


class SSIM(Cell):
    """The structural similarity (Wang et al., 2004), under a Gaussian window."""

    def __init__(
        self,
        max_val: float = 1.0,
        filter_size: int = 11,
        filter_sigma: float = 1.5,
        k1: float = 0.01,
        k2: float = 0.03,
    ) -> None:
        super().__init__()
        self.max_val = _arguments.number(self.cls_name, "max_val", max_val, "(0, inf)")
        self.filter_size = _arguments.integer(self.cls_name, "filter_size", filter_size, at_least=1)
        self.filter_sigma = _arguments.number(self.cls_name, "filter_sigma", filter_sigma, "(0, inf)")
        self.k1 = _arguments.number(self.cls_name, "k1", k1)
        self.k2 = _arguments.number(self.cls_name, "k2", k2)

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        return self._compare(*_pair(self.cls_name, img1, img2))[0].mean(1)

    def _compare(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """For each channel, the similarity, and that of contrast and structure alone."""
        offsets = _core.iota(self.filter_size, x.dtype) - (self.filter_size - 1) / 2
        taps = _core.softmax(-0.5 * ops.square(offsets / self.filter_sigma), 0)
        window = (taps[:, None] * taps).tile((x.shape[1], 1, 1, 1))
        mean_x, mean_y, squares, product = (
            ops.conv2d(term, window, groups=x.shape[1]) for term in (x, y, x * x + y * y, x * y)
        )
        c1, c2 = (self.k1 * self.max_val) ** 2, (self.k2 * self.max_val) ** 2
        cross, power = 2 * mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
        structure = (2 * product - cross + c2) / (squares - power + c2)
        return ((cross + c1) / (power + c1) * structure).mean((2, 3)), structure.mean((2, 3))


class MSSSIM(SSIM):
    """`SSIM` over scales that halve (Wang et al., 2003), one for each exponent in `power_factors`."""

    def __init__(
        self,
        max_val: float = 1.0,
        power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
        filter_size: int = 11,
        filter_sigma: float = 1.5,
        k1: float = 0.01,
        k2: float = 0.03,
    ) -> None:
        super().__init__(max_val, filter_size, filter_sigma, k1, k2)
        self.power_factors = _arguments.of_type("MSSSIM", "power_factors", power_factors, tuple, list)
        _arguments.integer("MSSSIM", "the number of power_factors", len(power_factors), at_least=1)

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        x, y = _pair("MSSSIM", img1, img2)
        finer: Tensor | float = 1.0
        for exponent in self.power_factors[:-1]:
            finer = finer * ops.relu(self._compare(x, y)[1]) ** exponent
            x, y = ops.avg_pool2d(x, 2, 2), ops.avg_pool2d(y, 2, 2)
        return (finer * ops.relu(self._compare(x, y)[0]) ** self.power_factors[-1]).mean(1)
