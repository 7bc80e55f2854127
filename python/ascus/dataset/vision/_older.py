"""The transforms whose `c_transforms` or `py_transforms` spelling means something else than today's."""

from collections.abc import Sequence

from ascus._arguments import flag
from ascus.dataset.vision._decode import Decode
from ascus.dataset.vision._pixels import Normalize


class ArrayDecode(Decode):
    """`c_transforms.Decode`: decodes to an RGB array."""

    def __init__(self, rgb: bool = True) -> None:
        self.rgb = flag("Decode", "rgb", rgb)
        if not rgb:
            raise ValueError("Decode: rgb must be True. For BGR, follow it with ConvertColor")
        super().__init__(to_pil=False)


class PillowDecode(Decode):
    """`py_transforms.Decode`: decodes to an RGB Pillow image."""

    def __init__(self) -> None:
        super().__init__(to_pil=True)


class ChannelsFirstNormalize(Normalize):
    """`py_transforms.Normalize`: normalises (channels, height, width), as `ToTensor` gives."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__(mean, std, is_hwc=False)
