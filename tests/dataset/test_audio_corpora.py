"""The corpora of sound, and the WAV and SPHERE readers beneath them."""

import json
import struct

import numpy as np
import pytest

from ascus import dataset as ds
from tests.dataset.helpers import arrays

SAMPLES = np.array([1000, -32768, 32767, 5], "<i2")
WAVEFORM = (SAMPLES[None] / np.float32(32767)).tolist()
YES_NO = "0_1_0_1_0_1_0_1.wav"


def chunk(name, contents, size=None):
    return name + struct.pack("<I", size or len(contents)) + contents + b"\0" * (len(contents) % 2)


def wav(data=None, channels=1, bits=16, tag=1, extension=b"", extra=b"", size=None):
    frame = channels * bits // 8
    header = struct.pack("<HHIIHH", tag, channels, 8000, 8000 * frame, frame, bits) + extension
    samples = chunk(b"data", SAMPLES.tobytes() if data is None else data, size)
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", header) + extra + samples)


def sphere(order="01", count=200, coding="pcm"):
    header = f"NIST_1A\n   1024\nsample_count -i {count}\nsample_rate -i 100\nsample_coding -s3 {coding}\n"
    header += f"sample_byte_format -s2 {order}\nend_head\n"
    return header.encode().ljust(1024) + np.arange(200, dtype="<i2" if order == "01" else ">i2").tobytes()


def write(folder, files):
    """A file whose contents are None is a WAV file of `SAMPLES`."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            contents.encode() if isinstance(contents, str) else wav() if contents is None else contents
        )
    return folder


def rows(data, **dtypes):
    """The rows as lists. `dtypes` names the columns after the waveform, each with its dtype's kind."""
    found = list(arrays(data))
    assert len(data) == len(found)
    if dtypes:
        assert data.get_col_names() == ["waveform", *dtypes]
        assert ["U" if x.dtype.kind == "U" else x.dtype.str[1:] for x in found[0]] == ["f4", *dtypes.values()]
    return [[x.tolist() for x in row] for row in found]


def decoded(folder, contents):
    return rows(ds.YesNoDataset(write(folder, {YES_NO: contents})))[0][0]


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (wav(), WAVEFORM),
        (wav(extra=chunk(b"LIST", b"odd")) + chunk(b"id3 ", b"tags"), WAVEFORM),
        (wav(size=0xFFFFFFFF), WAVEFORM),
        (wav(tag=0xFFFE, extension=struct.pack("<HHIH14x", 22, 16, 4, 1)), WAVEFORM),
        (wav(channels=2), np.reshape(WAVEFORM, (2, 2)).T),
        (wav(bytes([128, 255, 1]), bits=8), [[0, 1, -1]]),
        (wav(b"\xff\xff\x7f\x01\x00\x80", bits=24), [[1, -1]]),
        (wav(struct.pack("<2i", 2**30, -(2**31)), bits=32), [[0.5, -1]]),
        (wav(struct.pack("<2f", 0.25, -3), bits=32, tag=3), [[0.25, -3]]),
        (wav(struct.pack("<2d", 0.25, -3), bits=64, tag=3), [[0.25, -3]]),
        (wav(b""), [[]]),
    ],
    ids=["plain", "tags", "piped", "extensible", "stereo", "u8", "i24", "i32", "f32", "f64", "silent"],
)
def test_wav_files_of_every_kind(tmp_path, contents, expected):
    assert decoded(tmp_path, contents) == np.asarray(expected).tolist()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not a WAV file"),
        (b"ID3" + bytes(99), "not a WAV file"),
        (wav()[:-2], "6 of its 8 bytes"),
        (wav()[:30], "cut short"),
        (wav()[:38], "ends before its samples"),
        (wav(tag=85), "format 85"),
        (wav(channels=0), "0 channels"),
        (wav().replace(b"fmt ", b"junk"), "no format chunk"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_wav_file_names_itself_and_the_cause(tmp_path, contents, cause):
    with pytest.raises(RuntimeError, match=f"{cause}.*{YES_NO}"):
        decoded(tmp_path, contents)


@pytest.mark.parametrize("byte", [0, 255])
def test_any_damaged_byte_gives_samples_or_the_files_name(tmp_path, byte):
    for place in range(44):
        try:
            outcome = decoded(tmp_path, wav()[:place] + bytes([byte]) + wav()[place + 1 :])
        except RuntimeError as error:
            outcome = str(error)
        assert YES_NO in outcome if isinstance(outcome, str) else np.size(outcome) <= len(SAMPLES)


def test_yes_no(tmp_path):
    write(tmp_path, {"1_1_0_0_0_0_0_1.WAV": None, YES_NO: None, "README": "", f"._{YES_NO}": ""})
    assert rows(ds.YesNoDataset(tmp_path, shuffle=False), sample_rate="i4", label="i4") == [
        [WAVEFORM, 8000, [0, 1] * 4],
        [WAVEFORM, 8000, [1, 1, 0, 0, 0, 0, 0, 1]],
    ]
    with pytest.raises(RuntimeError, match=r"stray\.wav' is not of the form"):
        len(ds.YesNoDataset(write(tmp_path, {"stray.wav": None})))


def test_cmu_arctic(tmp_path):
    lines = '( arctic_b0002 "Say "hi"." )\r\n\r\n( arctic_a0001 "One." )\r\n'
    files = {"etc/txt.done.data": lines, "wav/arctic_a0001.wav": None, "wav/arctic_b0002.wav": None}
    write(tmp_path / "cmu_us_slt_arctic", files)
    data = ds.CMUArcticDataset(tmp_path, "slt", shuffle=False)
    assert rows(data, sample_rate="u4", transcript="U", utterance_id="U") == [
        [WAVEFORM, 8000, 'Say "hi".', "b0002"],
        [WAVEFORM, 8000, "One.", "a0001"],
    ]
    with pytest.raises(RuntimeError, match="cmu_us_aew_arctic"):
        len(ds.CMUArcticDataset(tmp_path))


def test_gtzan(tmp_path):
    write(tmp_path, {f"{genre}/{genre}.{n:05}.wav": None for genre in ("blues", "rock") for n in range(100)})
    data = ds.GTZANDataset(tmp_path, shuffle=False)
    assert rows(data, sample_rate="u4", label="U")[99:101] == [
        [WAVEFORM, 8000, "blues"],
        [WAVEFORM, 8000, "rock"],
    ]
    assert [len(ds.GTZANDataset(tmp_path, usage)) for usage in ("train", "valid", "test")] == [
        46 + 44,
        23 + 24,
        31 + 32,
    ]


def test_libri_tts(tmp_path):
    for part, speaker in ("dev-clean", 19), ("train-other-500", 7):
        table = f"{speaker}_198_0_1\tDr. No\tDoctor No\n{speaker}_198_0_2\tdropped\tdropped\n"
        write(
            tmp_path / f"{part}/{speaker}/198",
            {f"{speaker}_198.trans.tsv": table, f"{speaker}_198_0_1.wav": None},
        )
    texts = {"sample_rate": "u4", "original_text": "U", "normalized_text": "U"}
    data = ds.LibriTTSDataset(tmp_path, "dev-clean")
    assert rows(data, **texts, speaker_id="u4", chapter_id="u4", utterance_id="U") == [
        [WAVEFORM, 8000, "Dr. No", "Doctor No", 19, 198, "19_198_0_1"]
    ]
    assert [row[4] for row in rows(ds.LibriTTSDataset(tmp_path, shuffle=False))] == [19, 7]


def test_lj_speech(tmp_path):
    write(tmp_path, {"metadata.csv": '\ufeffLJ2|"Müller, 2|"Müller, two\nLJ1|a|b\n', "wavs/LJ2.wav": None})
    data = ds.LJSpeechDataset(tmp_path, shuffle=False, num_samples=1)
    assert rows(data, sample_rate="i4", transcription="U", normalized_transcription="U") == [
        [WAVEFORM, 8000, '"Müller, 2', '"Müller, two']
    ]
    with pytest.raises(RuntimeError, match=r"LJ1\.wav.*No such file"):
        rows(ds.LJSpeechDataset(tmp_path))
    with pytest.raises(RuntimeError, match=r"line 2 of .*metadata\.csv"):
        len(ds.LJSpeechDataset(write(tmp_path, {"metadata.csv": "a|b|c\nd\n"})))


def test_speech_commands(tmp_path):
    names = "up/a_nohash_12", "up/b_nohash_0", "bed/c_nohash_1", "_background_noise_/white"
    lists = {"testing_list.txt": "up/b_nohash_0.wav\n", "validation_list.txt": "./bed/c_nohash_1.wav\r\n"}
    write(tmp_path, {f"{name}.wav": None for name in names} | lists)
    data = ds.SpeechCommandsDataset(tmp_path, "train")
    assert rows(data, sample_rate="i4", label="U", speaker_id="U", utterance_number="i4") == [
        [WAVEFORM, 8000, "up", "a", 12]
    ]
    for usage, speakers in (None, "cab"), ("test", "b"), ("valid", "c"):
        assert [row[3] for row in rows(ds.SpeechCommandsDataset(tmp_path, usage, shuffle=False))] == list(
            speakers
        )


@pytest.mark.parametrize("order", ["01", "10"])
@pytest.mark.parametrize(
    ("release", "usage", "part"), [("release1", "dev", "dev"), ("release3", None, "data")]
)
def test_tedlium(tmp_path, order, release, usage, part):
    lines = ";; a comment\nT 1 me 0.25 0.5 <o,f0,male> hello there\nT 1 you 1.5 2.01 <o> bye\n"
    write(tmp_path / part, {"stm/T.stm": lines, "sph/T.nist": sphere(order)})
    data = ds.TedliumDataset(tmp_path, release, usage, ".nist", shuffle=False)
    found = rows(data, sample_rate="i4", transcript="U", talk_id="U", speaker_id="U", identifier="U")
    assert [row[1:] for row in found] == [
        [100, "hello there", "T", "me", "<o,f0,male>"],
        [100, "bye", "T", "you", "<o>"],
    ]
    np.testing.assert_allclose(found[0][0], [np.arange(25, 50) / 32767], rtol=1e-6)
    np.testing.assert_allclose(found[1][0], [np.arange(150, 200) / 32767], rtol=1e-6)


@pytest.mark.parametrize(
    ("contents", "times", "cause"),
    [
        (b"", "0 1", "not a SPHERE file"),
        (sphere()[:500], "0 1", "not a SPHERE file"),
        (sphere(count=201), "0 1", "200 of its 201"),
        (sphere(coding="pcm,embedded-shorten-v2.00"), "0 1", "uncompressed"),
        (sphere(), "3 4", "no part from 3 to 4"),
        (sphere(), "1 0.5", "no part from 1 to 0.5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_talk_names_itself_and_the_cause(tmp_path, contents, times, cause):
    write(tmp_path / "data", {"stm/T.stm": f"T 1 me {times} <o> hi", "sph/T.sph": contents})
    with pytest.raises(RuntimeError, match=rf"{cause}.*T\.sph"):
        rows(ds.TedliumDataset(tmp_path, "release3"))


@pytest.mark.parametrize(("corpus", "folder"), [("GTZAN", "testGTZANData"), ("YesNo", "testYesNoData")])
def test_real_files(samples, corpus, folder):
    files = json.loads((samples / "expected.json").read_text())["files"]
    expected = [(x["rate"], x["frames"], x["abs_sum"]) for name, x in sorted(files.items()) if folder in name]
    found = rows(getattr(ds, f"{corpus}Dataset")(samples / "data/dataset" / folder, shuffle=False))
    assert [
        (rate, len(wave[0]), np.abs(np.multiply(wave, 32767).round()).sum()) for wave, rate, _ in found
    ] == expected
