"""Video through FFmpeg. The tests that need its programs skip without them."""

import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset import vision
from tests.dataset.helpers import arrays

# Twenty frames at ten a second, each of one colour, and two seconds of stereo.
COLOURS = np.array([(10 * i + 20, 220 - 8 * i, 90) for i in range(20)], np.uint8)
FRAMES = np.tile(COLOURS[:, None, None], (1, 16, 32, 1))
SOUND = np.stack([np.arange(16000), -np.arange(16000)]).astype(np.int16)
# MPEG-4 with B-frames stores frames out of their order, and most need others to be decoded first.
REORDERED = ["-c:v", "mpeg4", "-q:v", "1", "-g", "6", "-bf", "2"]
ENCODINGS = {
    "exact.mkv": ["-c:v", "ffv1", "-c:a", "pcm_s16le"],
    "reordered.mp4": [*REORDERED, "-an", "-movflags", "faststart"],
    "unindexed.avi": [*REORDERED, "-an"],
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        pytest.skip("needs FFmpeg")
    folder = tmp_path_factory.mktemp("videos")
    FRAMES.tofile(folder / "frames")
    SOUND.T.tofile(folder / "sound")
    inputs = "-f rawvideo -pix_fmt rgb24 -s 32x16 -r 10 -i frames -f s16le -ar 8000 -ac 2 -i sound"
    outputs = [word for name, options in ENCODINGS.items() for word in (*options, name)]
    outputs += ["-vn", "-c:a", "pcm_s16le", "sound.mka"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs.split(), *outputs], cwd=folder, check=True)
    return folder


def test_a_whole_file_is_read_exactly(videos):
    frames, sound, rates = vision.read_video(videos / "exact.mkv")
    np.testing.assert_array_equal(frames, FRAMES, strict=True)
    np.testing.assert_array_equal(sound, SOUND, strict=True)
    assert rates == {"video_fps": 10, "audio_fps": 8000}


@pytest.mark.parametrize("times", [(0.45, 1.2, "sec"), (Fraction(1, 2), Fraction(5, 4), "sec"), (500, 1200)])
def test_a_part_has_the_sound_of_its_frames(videos, times):
    frames, sound, _ = vision.read_video(videos / "exact.mkv", *times)
    np.testing.assert_array_equal(frames, FRAMES[5:13])
    np.testing.assert_array_equal(sound, SOUND[:, 4000:10400])


def test_a_part_after_the_end_is_empty(videos):
    frames, sound, _ = vision.read_video(videos / "exact.mkv", 5, 6, "sec")
    assert (frames.shape, sound.shape) == ((0, 16, 32, 3), (2, 0))


def test_a_file_without_pictures_gives_its_sound(videos):
    frames, sound, rates = vision.read_video(videos / "sound.mka", 0.5, 1, "sec")
    np.testing.assert_array_equal(sound, SOUND[:, 4000:8000])
    assert (frames.shape, rates) == ((0, 1, 1, 3), {"audio_fps": 8000})
    assert vision.read_video_timestamps(videos / "sound.mka") == ([], None)


def test_timestamps(videos):
    assert vision.read_video_timestamps(videos / "exact.mkv") == (list(range(0, 2000, 100)), 10)
    assert vision.read_video_timestamps(videos / "reordered.mp4", "sec") == ([i / 10 for i in range(20)], 10)


@pytest.mark.parametrize("name", ENCODINGS)
def test_chosen_frames(videos, name):
    decoder = vision.VideoDecoder(videos / name)
    assert decoder.metadata == {
        "width": 32,
        "height": 16,
        "duration_seconds": 2,
        "num_frames": 20,
        "average_fps": 10,
    }
    for indices in [19, 5, 11, 5, 10, 13], [11, 17], [0, 2], []:
        np.testing.assert_allclose(decoder.get_frames_at(indices), FRAMES[indices].astype(int), atol=4)
    with pytest.raises(ValueError, match="from 0 to 19"):
        decoder.get_frames_at([20])


def test_decoding_in_a_pipeline(videos):
    data = ds.NumpySlicesDataset(np.fromfile(videos / "exact.mkv", np.uint8)[None], "file")
    ((frames, sound),) = arrays(data.map(vision.DecodeVideo(), "file", ["frames", "sound"]))
    np.testing.assert_array_equal(frames, FRAMES)
    np.testing.assert_array_equal(sound, SOUND)


@pytest.mark.usefixtures("videos")
def test_a_bad_file_names_itself_in_a_pipeline(tmp_path):
    (tmp_path / "cats").mkdir()
    (tmp_path / "cats/bad.mp4").write_bytes(b"no video")
    data = ds.ImageFolderDataset(tmp_path).map(vision.DecodeVideo(), "image", ["frames", "sound"])
    with pytest.raises(RuntimeError, match=r"DecodeVideo: cannot read.*bad\.mp4"):
        list(data)


def test_any_file_name_is_only_a_name(videos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "-pipe:0 %d é.mp4"
    shutil.copy(videos / "reordered.mp4", name)
    frames, sound, rates = vision.read_video(name)
    assert (frames.shape, sound.size, rates) == (FRAMES.shape, 0, {"video_fps": 10})


@pytest.mark.parametrize(("name", "kept"), [("exact.mkv", 0.5), ("reordered.mp4", 0.9), ("reordered.mp4", 0)])
def test_a_truncated_file_names_itself(videos, tmp_path, name, kept):
    contents = (videos / name).read_bytes()
    (tmp_path / name).write_bytes(contents[: int(len(contents) * kept)])
    with pytest.raises(RuntimeError, match=f"cannot read .*{name}"):
        vision.read_video(tmp_path / name)


def test_a_playlist_does_not_lead_to_other_files(videos):
    (videos / "list.mp4").write_text("ffconcat version 1.0\nfile exact.mkv\n")
    with pytest.raises(RuntimeError, match=r"list\.mp4.*its format is none of"):
        vision.read_video(videos / "list.mp4")


def test_without_ffmpeg_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match=r"DecodeVideo.*FFmpeg.*apt-get install"):
        vision.DecodeVideo()(np.zeros(9, np.uint8))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: vision.read_video("absent.mp4"), RuntimeError, "absent.mp4' does not exist"),
        (lambda: vision.read_video(3), TypeError, "name"),
        (lambda: vision.read_video("a.mp4", 2, 1), ValueError, "end_pts"),
        (lambda: vision.read_video("a.mp4", -1), ValueError, "start_pts"),
        (lambda: vision.read_video_timestamps("a.mp4", "ms"), ValueError, "pts_unit"),
        (lambda: vision.VideoDecoder("absent.mp4"), ValueError, "absent.mp4"),
        (lambda: vision.DecodeVideo()(np.zeros(3)), RuntimeError, "uint8 vector"),
    ],
)
def test_a_mistake_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
