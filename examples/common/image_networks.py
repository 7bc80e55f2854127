"""ResNet (He et al., 2016) and MobileNetV2 (Sandler et al., 2018), which take timm's published weights."""

from collections.abc import Sequence
from typing import Any

from ascus import Tensor, nn, ops
from common import hub

PUBLISHED = {
    "resnet50": "timm/resnet50.a1_in1k",
    "resnet18": "timm/resnet18.a1_in1k",
    "mobilenetv2": "timm/mobilenetv2_100.ra_in1k",
}
#: The number of blocks in each stage. The two shallowest are for small images.
DEPTHS = {8: (1, 1, 1), 20: (3, 3, 3), 18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}


def conv(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, "pad", kernel // 2, group=groups)


class Residual(nn.Cell):
    """Two 3x3 convolutions or, as a bottleneck, one between two of 1x1."""

    def __init__(self, inputs: int, width: int, stride: int, is_bottleneck: bool) -> None:
        super().__init__()
        self.outputs = 4 * width if is_bottleneck else width
        if is_bottleneck:
            convs = [conv(inputs, width, 1), conv(width, width, 3, stride), conv(width, self.outputs, 1)]
        else:
            convs = [conv(inputs, width, 3, stride), conv(width, width, 3)]
        self.convs = nn.CellList(convs)
        self.norms = nn.CellList([nn.BatchNorm2d(each.out_channels) for each in convs])
        self.downsample: nn.Cell = nn.Identity()
        if stride > 1 or inputs != self.outputs:
            self.downsample = nn.SequentialCell(
                conv(inputs, self.outputs, 1, stride), nn.BatchNorm2d(self.outputs)
            )

    def construct(self, x: Tensor) -> Tensor:
        y = self.norms[0](self.convs[0](x))
        for layer, norm in zip(self.convs[1:], self.norms[1:], strict=True):
            y = norm(layer(ops.relu(y)))
        return ops.relu(y + self.downsample(x))


class ResNet(nn.Cell):
    """From images to a vector of `width` features each."""

    def __init__(self, depth: int, channels: int = 3) -> None:
        super().__init__()
        is_large = len(DEPTHS[depth]) == 4
        first = self.width = 64 if is_large else 16
        self.conv1 = conv(channels, first, 7, 2) if is_large else conv(channels, first, 3)
        self.bn1, self.pool = (
            nn.BatchNorm2d(first),
            nn.MaxPool2d(3, 2, "pad", 1) if is_large else nn.Identity(),
        )
        self.stages = nn.SequentialCell()
        for stage, count in enumerate(DEPTHS[depth]):
            blocks = []
            for position in range(count):
                blocks.append(
                    Residual(self.width, first << stage, 2 if stage and not position else 1, depth >= 50)
                )
                self.width = blocks[-1].outputs
            self.stages.append(nn.SequentialCell(blocks))

    def construct(self, images: Tensor) -> Tensor:
        return self.stages(self.pool(ops.relu(self.bn1(self.conv1(images))))).mean((2, 3))


class InvertedResidual(nn.Cell):
    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        wide = inputs * expansion
        convs = [conv(inputs, wide, 1)] * (expansion > 1) + [
            conv(wide, wide, 3, stride, wide),
            conv(wide, outputs, 1),
        ]
        self.convs = nn.CellList(convs)
        self.norms = nn.CellList([nn.BatchNorm2d(each.out_channels) for each in convs])
        self.has_skip = stride == 1 and inputs == outputs

    def construct(self, x: Tensor) -> Tensor:
        y = self.norms[0](self.convs[0](x))
        for layer, norm in zip(self.convs[1:], self.norms[1:], strict=True):
            y = norm(layer(ops.relu6(y)))
        return x + y if self.has_skip else y


class MobileNetV2(nn.Cell):
    """From images to a vector of `width` features each."""

    #: Each stage's expansion, channels, blocks and first stride.
    STAGES = (
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    )

    def __init__(self) -> None:
        super().__init__()
        inputs, self.width = 32, 1280
        self.conv_stem, self.bn1 = conv(3, inputs, 3, 2), nn.BatchNorm2d(inputs)
        self.blocks = nn.SequentialCell()
        for expansion, outputs, count, stride in self.STAGES:
            rest = (InvertedResidual(outputs, outputs, 1, expansion) for _ in range(count - 1))
            self.blocks.append(
                nn.SequentialCell([InvertedResidual(inputs, outputs, stride, expansion), *rest])
            )
            inputs = outputs
        self.conv_head, self.bn2 = conv(inputs, self.width, 1), nn.BatchNorm2d(self.width)

    def construct(self, images: Tensor) -> Tensor:
        x = self.blocks(ops.relu6(self.bn1(self.conv_stem(images))))
        return ops.relu6(self.bn2(self.conv_head(x))).mean((2, 3))


def _numbered(names: Sequence[str], place: str, where: str = "") -> dict[str, str]:
    """Renames layers with names of their own to the entries of a list."""
    return {rf"(?<={where}\d\.){name}\.": f"{place}.{position}." for position, name in enumerate(names)}


_RENAMINGS = {
    **{f"^layer{stage + 1}": f"stages.{stage}" for stage in range(4)},
    **_numbered(["conv1", "conv2", "conv3"], "convs"),
    **_numbered(["bn1", "bn2", "bn3"], "norms"),
    **_numbered(["conv_dw", "conv_pw"], "convs", r"blocks\.0\."),
    **_numbered(["conv_pw", "conv_dw", "conv_pwl"], "convs"),
    r"((?:bn|norms\.)\d|downsample\.1)\.weight": r"\1.gamma",
    r"((?:bn|norms\.)\d|downsample\.1)\.bias": r"\1.beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
    r"^(?!fc|classifier)": "0.",
    r"^(fc|classifier)": "1",
}


def pretrained(name: str) -> tuple[nn.SequentialCell, dict[str, Any]]:
    """A backbone followed by its classifier for ImageNet; and how its images are prepared."""
    backbone = MobileNetV2() if name == "mobilenetv2" else ResNet(int(name.removeprefix("resnet")))
    network = nn.SequentialCell(backbone, nn.Dense(backbone.width, 1000))
    hub.fill(network, hub.weights_of(PUBLISHED[name], _RENAMINGS))
    return network.set_train(False), hub.config_of(PUBLISHED[name])["pretrained_cfg"]
