"""A video file as FFmpeg's programs read it. They are processes, so a crash in them harms nothing."""

import json
import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from fractions import Fraction
from functools import cached_property
from io import BufferedReader
from typing import Any, cast

import numpy as np

from ascus.dataset._columns import Array

# Playlists are left out, since they make FFmpeg open whichever files or addresses they name.
_FORMATS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,h264,hevc,m4v,mpegvideo,ivf,yuv4mpegpipe,gif"
#: Containers that give each frame a packet with its time, and can be entered at any key frame.
_INDEXED = ("mov", "matroska")
#: Keeps a selection within the system's limit on the length of an argument.
_MOST_RUNS = 1000
#: Seconds beyond the end of any video, which FFmpeg can still count in samples.
_LATEST = 1e10
#: The raw format and the dtype for each of FFmpeg's kinds of audio sample.
_SAMPLES = {"u8": ("u8", "u1"), "s16": ("s16le", "<i2"), "s32": ("s32le", "<i4"), "dbl": ("f64le", "<f8")}


def _ratio(text: str) -> Fraction:
    """FFmpeg writes an unknown ratio as "0/0"."""
    return Fraction(0) if text.endswith("/0") else Fraction(text)


def _runs(indices: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers in a sorted sequence."""
    runs: list[tuple[int, int]] = []
    for index in indices:
        first = runs.pop()[0] if runs and runs[-1][1] == index - 1 else index
        runs.append((first, index))
    return runs


def _within(variable: str, runs: Sequence[tuple[int, int]]) -> str:
    """An expression of FFmpeg's. It is a balanced tree, since the parser limits the depth."""
    if len(runs) == 1:
        return f"between({variable},{runs[0][0]},{runs[0][1]})"
    before, after = runs[: len(runs) // 2], runs[len(runs) // 2 :]
    return f"if(lt({variable},{after[0][0]}),{_within(variable, before)},{_within(variable, after)})"


class Video:
    """The first video stream and the first audio stream of a file. Errors call it `title`, after `owner`."""

    def __init__(self, owner: str, path: str, title: str | None = None) -> None:
        self._owner = owner
        self._url = f"file:{os.path.abspath(path)}"
        self._title = title or f"'{path}'"
        found = self._probe("format=format_name:stream:packet=stream_index,pts,dts,flags")
        streams = [stream for stream in found["streams"] if not stream["disposition"]["attached_pic"]]
        firsts: dict[str, dict[str, Any]] = {stream.get("codec_type"): stream for stream in reversed(streams)}
        self._picture, self._sound = firsts.get("video", {}), firsts.get("audio", {})
        self.width: int = self._picture.get("width", 1)
        self.height: int = self._picture.get("height", 1)
        self.time_base = _ratio(self._picture.get("time_base", "0"))
        average, base = (_ratio(self._picture.get(name, "0")) for name in ("avg_frame_rate", "r_frame_rate"))
        self.frame_rate = average or base
        self.sample_rate = int(self._sound.get("sample_rate", 0))
        if not (self.width and self.height and self.time_base if self._picture else self._sound):
            raise self._error("it holds no video that can be decoded")

        packets = [p for p in found.get("packets", []) if p["stream_index"] == self._picture.get("index")]
        self._keys = [packet for packet in packets if "K" in packet["flags"]]
        # An edit list may mark packets to be decoded and then discarded.
        shown = [packet.get("pts") for packet in packets if "D" not in packet["flags"]]
        self._is_indexed = (
            found["format"]["format_name"].startswith(_INDEXED)
            and self._picture.get("codec_name") != "vp8"  # It has packets that show no frame.
            and None not in shown
            and len(set(shown)) == len(shown)
        )
        if self._is_indexed or not self._picture:
            self.stamps = sorted(shown)

    @cached_property
    def stamps(self) -> list[int]:
        """When each frame is shown, in units of `time_base`. Without an index, this decodes the file."""
        found = self._probe("frame=best_effort_timestamp", "-select_streams", str(self._picture["index"]))
        step = max(round(1 / (self.frame_rate * self.time_base)), 1) if self.frame_rate else 1
        stamps: list[int] = []
        for frame in found.get("frames", []):
            stamps.append(frame.get("best_effort_timestamp", stamps[-1] + step if stamps else 0))
        return stamps

    def span(self, first: int, last: int) -> tuple[float, float]:
        """The seconds at which one frame appears, and another goes."""
        start = float(self.stamps[first] * self.time_base)
        if last + 1 < len(self.stamps):
            return start, float(self.stamps[last + 1] * self.time_base)
        return start, math.inf

    def frames(self, indices: Sequence[int]) -> Array:
        """RGB pixels `(frames, height, width, 3)` for indices that are sorted and distinct."""
        pixels = np.empty((len(indices), self.height, self.width, 3), np.uint8)
        runs, done = _runs(indices), 0
        for start in range(0, len(runs), _MOST_RUNS):
            some = runs[start : start + _MOST_RUNS]
            count = sum(last - first + 1 for first, last in some)
            self._fill(some, pixels[done : done + count])
            done += count
        return pixels

    def samples(self, start: float = 0, end: float = math.inf) -> Array:
        """The sound `(channels, time)` between two times in seconds, in the dtype that its codec gives."""
        if not (channels := self._sound.get("channels")):
            return np.empty((1, 0), np.float32)
        raw, dtype = _SAMPLES.get(self._sound.get("sample_fmt", "").removesuffix("p"), ("f32le", "<f4"))
        if start >= end or start >= _LATEST:
            return np.empty((channels, 0), dtype)
        trim = (
            "anull"
            if (start, end) == (0, math.inf)
            else f"atrim=start={start:.6f}:end={min(end, _LATEST):.6f}"
        )
        output = ["-af", trim, "-ac", str(channels), "-f", raw]
        with self._converting(self._sound, [], output) as pipe:
            data = pipe.read()
        return np.frombuffer(data, dtype).reshape(-1, channels).T.copy()

    def _fill(self, runs: list[tuple[int, int]], pixels: Array) -> None:
        if not self._is_indexed:
            return self._decode(_within("n", runs), [], pixels)
        chosen = _within("pts", [(self.stamps[first], self.stamps[last]) for first, last in runs])
        earlier = [key for key in self._keys if key.get("pts", math.inf) <= self.stamps[runs[0][0]]]
        if len(earlier) > 1:
            # Some containers seek by the time of decoding, which is the earlier one.
            time = float(earlier[-1].get("dts", earlier[-1]["pts"]) * self.time_base)
            seek = ["-noaccurate_seek", "-seek_timestamp", "1", "-ss", f"{time:.6f}"]
            # Not every frame that is marked as a key is enough to start from.
            with suppress(RuntimeError):
                return self._decode(chosen, seek, pixels)
        return self._decode(chosen, [], pixels)

    def _decode(self, chosen: str, seek: list[str], pixels: Array) -> None:
        filters = f"select='{chosen}',scale={self.width}:{self.height}:flags=bilinear"
        output = [
            "-vf",
            filters,
            "-fps_mode",
            "passthrough",
            "-frames:v",
            str(len(pixels)),
            "-pix_fmt",
            "rgb24",
        ]
        # A filter that starts afresh when the picture changes size would count frames from 0 again.
        options = [*seek, "-noautorotate", "-reinit_filter", "0"]
        with self._converting(self._picture, options, [*output, "-f", "rawvideo"]) as pipe:
            size = pipe.readinto(pixels.data.cast("B"))
        if size < pixels.nbytes:
            raise self._error(f"only {size // pixels[0].nbytes} of {len(pixels)} frames could be decoded")

    def _probe(self, entries: str, *options: str) -> dict[str, Any]:
        shown = ["-show_entries", f"{entries}:stream_disposition=attached_pic", "-of", "json=compact=1"]
        with self._running("ffprobe", options, shown, tolerates_complaints=False) as pipe:
            text = pipe.read()
        return cast(dict[str, Any], json.loads(text.decode(errors="replace")))

    def _converting(
        self, stream: dict[str, Any], options: list[str], output: list[str]
    ) -> AbstractContextManager[BufferedReader]:
        # Decoders complain harmlessly after a seek; -xerror still makes a damaged frame fatal.
        options = ["-nostdin", "-xerror", "-copyts", *options]
        output = ["-map", f"0:{stream['index']}", *output, "pipe:1"]
        return self._running("ffmpeg", options, output, tolerates_complaints=True)

    @contextmanager
    def _running(
        self, name: str, options: Sequence[str], output: Sequence[str], tolerates_complaints: bool
    ) -> Iterator[BufferedReader]:
        """The program's standard output, which the caller reads to its end."""
        if (program := shutil.which(name)) is None:
            raise RuntimeError(
                f"{self._owner}: reading video needs FFmpeg 5.1 or later, but {name} is not on the PATH. "
                "On Debian or Ubuntu: sudo apt-get install --no-install-recommends ffmpeg"
            )
        limits = ["-v", "error", "-protocol_whitelist", "file", "-format_whitelist", _FORMATS]
        command = [program, *limits, *options, "-i", self._url, *output]
        with (
            tempfile.TemporaryFile() as log,
            subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
            ) as process,
        ):
            try:
                pipe = cast(BufferedReader, process.stdout)
                yield pipe
                pipe.read()
                process.wait()
            finally:
                process.kill()
            log.seek(0)
            complaint = os.fsdecode(log.readline()).strip()
        if "not on whitelist" in complaint:
            raise self._error(f"its format is none of {_FORMATS.replace(',', ', ')}")
        if process.returncode or (complaint and not tolerates_complaints):
            cause = re.sub(r"^(\[.*? @ \w+\] )+", "", complaint).replace(f"{self._url}: ", "")
            raise self._error(cause or f"{name} ended with the status {process.returncode}")

    def _error(self, cause: str) -> RuntimeError:
        return RuntimeError(f"{self._owner}: cannot read {self._title}: {cause}")
