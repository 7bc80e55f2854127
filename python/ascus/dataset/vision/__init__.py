"""Transforms of images, which are arrays of shape (height, width, channels) or (height, width)."""

from ascus import compat
from ascus.dataset._transform import not_random
from ascus.dataset.vision._boxes import (
    BoundingBoxAugment,
    RandomCropWithBBox,
    RandomHorizontalFlipWithBBox,
    RandomResizedCropWithBBox,
    RandomResizeWithBBox,
    RandomVerticalFlipWithBBox,
    ResizeWithBBox,
)
from ascus.dataset.vision._crop import (
    CenterCrop,
    Crop,
    FiveCrop,
    Pad,
    PadToSize,
    RandomCrop,
    SliceMode,
    SlicePatches,
    TenCrop,
)
from ascus.dataset.vision._decode import Decode, RandomCropDecodeResize
from ascus.dataset.vision._files import (
    ImageReadMode,
    encode_jpeg,
    encode_png,
    get_image_num_channels,
    get_image_size,
    read_file,
    read_image,
    write_file,
    write_jpeg,
    write_png,
)
from ascus.dataset.vision._flip import HorizontalFlip, RandomHorizontalFlip, RandomVerticalFlip, VerticalFlip
from ascus.dataset.vision._pixels import HWC2CHW, Normalize, Rescale
from ascus.dataset.vision._resize import RandomResize, RandomResizedCrop, Resize, ResizedCrop
from ascus.dataset.vision._settings import Border, Inter
from ascus.dataset.vision._video import DecodeVideo, VideoDecoder, read_video, read_video_timestamps
from ascus.dataset.vision._warp import (
    Affine,
    Perspective,
    RandomAffine,
    RandomPerspective,
    RandomRotation,
    Rotate,
)

__all__ = [
    "HWC2CHW",
    "Affine",
    "Border",
    "BoundingBoxAugment",
    "CenterCrop",
    "Crop",
    "Decode",
    "DecodeVideo",
    "FiveCrop",
    "HorizontalFlip",
    "ImageReadMode",
    "Inter",
    "Normalize",
    "Pad",
    "PadToSize",
    "Perspective",
    "RandomAffine",
    "RandomCrop",
    "RandomCropDecodeResize",
    "RandomCropWithBBox",
    "RandomHorizontalFlip",
    "RandomHorizontalFlipWithBBox",
    "RandomPerspective",
    "RandomResize",
    "RandomResizeWithBBox",
    "RandomResizedCrop",
    "RandomResizedCropWithBBox",
    "RandomRotation",
    "RandomVerticalFlip",
    "RandomVerticalFlipWithBBox",
    "Rescale",
    "Resize",
    "ResizeWithBBox",
    "ResizedCrop",
    "Rotate",
    "SliceMode",
    "SlicePatches",
    "TenCrop",
    "VerticalFlip",
    "VideoDecoder",
    "encode_jpeg",
    "encode_png",
    "get_image_num_channels",
    "get_image_size",
    "not_random",
    "read_file",
    "read_image",
    "read_video",
    "read_video_timestamps",
    "write_file",
    "write_jpeg",
    "write_png",
]

compat.add_historical_names(__name__)
