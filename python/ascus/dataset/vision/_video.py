"""Video. Frames are uint8 RGB, `(frames, height, width, 3)`, and sound is `(channels, time)`."""

import math
import os
import tempfile
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ascus._arguments import number, of_type, one_of
from ascus.dataset._checks import bounded
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName
from ascus.dataset._samplers import ArgumentError
from ascus.dataset._transform import BuiltIn, Function

if TYPE_CHECKING:
    from ascus.dataset.vision._ffmpeg import Video


def _opened(owner: str, path: PathName, title: str | None = None) -> "Video":
    from ascus.dataset.vision._ffmpeg import Video

    name = os.fspath(of_type(owner, "the file's name", path, str, os.PathLike))
    if not os.path.isfile(name):
        raise ArgumentError(f"{owner}: '{name}' does not exist, or is not a regular file")
    return Video(owner, name, title)


def _is_in_seconds(owner: str, pts_unit: str) -> bool:
    return one_of(owner, "pts_unit", of_type(owner, "pts_unit", pts_unit, str), "pts", "sec") == "sec"


def read_video(
    filename: PathName,
    start_pts: float | Fraction = 0,
    end_pts: float | Fraction | None = None,
    pts_unit: str = "pts",
) -> tuple[Array, Array, dict[str, Any]]:
    """The frames from `start_pts` to `end_pts`, their sound, and a dict of "video_fps" and "audio_fps".

    The times are in the video's own ticks, as `read_video_timestamps` gives them, or with "sec" in seconds.
    """
    owner = "read_video"
    in_seconds = _is_in_seconds(owner, pts_unit)
    start = number(owner, "start_pts", cast(float, start_pts), "[0, inf)")
    end = math.inf if end_pts is None else number(owner, "end_pts", cast(float, end_pts), "[0, inf]")
    if end < start:
        raise ValueError(f"{owner}: end_pts ({end_pts}) cannot be less than start_pts ({start_pts})")
    video = _opened(owner, filename)
    # Each time means the nearest tick.
    tick = float(video.time_base) if in_seconds and video.time_base else 1
    first, last = start / tick - 0.5, end / tick + 0.5
    chosen = [index for index, stamp in enumerate(video.stamps) if first < stamp <= last]
    if (start, end) == (0, math.inf):
        sound = video.samples()
    elif not video.stamps:
        if not in_seconds:
            raise ValueError(f"{owner}: '{filename}' has no frames to count ticks by; use pts_unit='sec'")
        sound = video.samples(start, end)
    else:
        sound = video.samples(*video.span(chosen[0], chosen[-1])) if chosen else video.samples(0, 0)
    rates = {"video_fps": float(video.frame_rate), "audio_fps": video.sample_rate}
    return video.frames(chosen), sound, {name: rate for name, rate in rates.items() if rate}


def read_video_timestamps(
    filename: PathName, pts_unit: str = "pts"
) -> tuple[list[int] | list[float], float | None]:
    """When each frame is shown, in the video's own ticks or with "sec" in seconds, and the frame rate."""
    in_seconds = _is_in_seconds("read_video_timestamps", pts_unit)
    video = _opened("read_video_timestamps", filename)
    times = [float(stamp * video.time_base) for stamp in video.stamps] if in_seconds else video.stamps
    return times, float(video.frame_rate) or None


class DecodeVideo(BuiltIn):
    """Turns the bytes of a video file, a uint8 vector, into two columns: all its frames, and its sound."""

    def _steps(self) -> list[Function]:
        return [_decode_video]


def _decode_video(contents: Array) -> tuple[Array, Array]:
    of_type("DecodeVideo", "the input", contents, np.ndarray)
    if contents.dtype != np.uint8 or contents.ndim != 1:
        raise RuntimeError(
            f"DecodeVideo: expected a uint8 vector, but got {contents.dtype} of shape {contents.shape}"
        )
    # Not a pipe: many containers keep their index at the end.
    with tempfile.NamedTemporaryFile(prefix="ascus-video-") as file:
        file.write(np.ascontiguousarray(contents).data)
        file.flush()
        video = _opened("DecodeVideo", file.name, f"the {contents.size} bytes")
        return video.frames(range(len(video.stamps))), video.samples()


class VideoDecoder:
    """Chosen frames of the video file `source`."""

    def __init__(self, source: PathName) -> None:
        self.source = source
        self._video = _opened("VideoDecoder", source)

    @property
    def metadata(self) -> dict[str, Any]:
        """The "width", "height", "duration_seconds", "num_frames" and "average_fps"."""
        video = self._video
        count = len(video.stamps)
        return {
            "width": video.width,
            "height": video.height,
            "duration_seconds": float(count / video.frame_rate) if video.frame_rate else 0.0,
            "num_frames": count,
            "average_fps": float(video.frame_rate),
        }

    def get_frames_at(self, indices: list[int]) -> Array:
        """The frames with these numbers, in this order. A number may repeat."""
        owner = "VideoDecoder.get_frames_at"
        last = len(self._video.stamps) - 1
        wanted = [
            bounded(owner, "each index", i, 0, last) for i in of_type(owner, "indices", indices, list, tuple)
        ]
        places = {index: place for place, index in enumerate(sorted(set(wanted)))}
        frames = self._video.frames(list(places))
        return frames if wanted == list(places) else frames[[places[index] for index in wanted]]
