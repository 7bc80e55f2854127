import json
import random

import numpy as np
import pytest

import ascus
from ascus import nn
from tests.formats import sample

ARRAYS = dict(sorted((name, x) for name, x in sample.ENTRIES.items() if not isinstance(x, str)))
STORED = sample.PATH.with_suffix(".safetensors")


def container(header, data=b"", length=None):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return (len(text) if length is None else length).to_bytes(8, "little") + text + data


def entry(shape=(1,), offsets=(0, 4), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "model.safetensors").write_bytes(data)
        return ascus.load_checkpoint(tmp_path / "model.safetensors", format="safetensors", **options)

    return read


@pytest.mark.parametrize("async_save", [False, True])
def test_the_stored_file_is_what_a_save_gives(tmp_path, async_save):
    ascus.save_checkpoint(ARRAYS, tmp_path / "a", format="safetensors", crc_check=True, async_save=async_save)
    loaded = ascus.load_checkpoint(STORED, format="safetensors", crc_check=True)
    assert sample.describe(loaded) == sample.describe(ARRAYS)
    assert (tmp_path / "a.safetensors").read_bytes() == STORED.read_bytes()


def test_files_cross_both_ways_with_the_safetensors_package(tmp_path):
    package = pytest.importorskip("safetensors.numpy")
    assert sample.describe(dict(sorted(package.load_file(STORED).items()))) == sample.describe(ARRAYS)
    package.save_file(ARRAYS, tmp_path / "theirs.safetensors")
    assert sample.describe(ascus.load_checkpoint(tmp_path / "theirs.safetensors")) == sample.describe(ARRAYS)


@pytest.mark.parametrize("padding", [0, 0x10A])  # With the second, it starts as a .ckpt file does.
def test_another_writers_file(read, padding):
    header = json.dumps({"é": entry(), "__metadata__": None}).encode().ljust(padding)
    assert read(container(header, np.float32(2).tobytes()))["é"].tolist() == [2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (container({"w": entry()}, bytes(3)), "truncated: 'w' ends 1 bytes after"),
        (container({"w": entry()}, bytes(4), length=1 << 31), "claims a header of 2147483648"),
        (container({"w": entry((2,))}, bytes(4)), "needs 8 bytes"),
        (container({"w": entry((1 << 62, 4))}, bytes(4)), "impossible shape"),
        (container({"w": entry((-1,))}, bytes(4)), "is -1"),
        (container({"w": entry(offsets=(4, 0))}, bytes(4)), "impossible"),
        (container({"w": entry(dtype="F33")}, bytes(4)), "unknown type 'F33'"),
        (container({"w": entry(), "v": entry()}, bytes(4)), "overlap"),
        (container({"w": entry()}, bytes(8)), "gap"),
        (container({"w": {"dtype": "F32"}}), "header"),
        (container(b'{"w":' + b"[" * 100_000), "too deeply"),
        (container({"w": entry(), "__metadata__": {"crc_num": "1"}}, bytes(4)), "CRC-32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_named_with_its_fault(read, data, cause):
    with pytest.raises(ValueError, match=rf"model\.safetensors' is .*{cause}"):
        read(data, crc_check=True)


def test_random_damage_gives_values_or_an_error_that_names_the_file(read):
    generator, original, errors = random.Random(0), STORED.read_bytes(), []
    for _ in range(1000):
        data = bytearray(original)
        data[generator.randrange(len(data))] = generator.randrange(256)
        try:
            read(data)
        except ValueError as error:
            errors.append(str(error))
    assert len(errors) > 500
    assert all("model.safetensors" in error for error in errors)


def test_the_converters_follow_folders_names_and_patterns(tmp_path):
    for name in ("rank_0/net", "rank_1/net", "rank_1/other"):
        (tmp_path / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        ascus.save_checkpoint(ARRAYS, tmp_path / "a" / name)
    ascus.ckpt_to_safetensors(tmp_path / "a", tmp_path / "b", {"sliced": "z"}, "^net", processes_num=2)
    made = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.safetensors"))
    assert made == ["b/rank_0/net.safetensors", "b/rank_1/net.safetensors"]
    assert "z" in ascus.load_checkpoint(tmp_path / made[0])
    ascus.safetensors_to_ckpt(tmp_path / made[0], name_map={"z": "sliced"})
    assert sorted(sample.describe(ascus.load_checkpoint(tmp_path / "b/rank_0/net.ckpt"))) == sample.describe(
        ARRAYS
    )
    with pytest.raises(ValueError, match=r"neither a folder nor a \.ckpt"):
        ascus.ckpt_to_safetensors(tmp_path / made[0])


@pytest.mark.parametrize("options", [{"format": "safetensors"}, {"enc_key": bytes(16)}])
def test_training_saves_them_and_encrypted_ones(tmp_path, options):
    net = nn.Dense(2, 1)
    data = ascus.dataset.NumpySlicesDataset((np.ones((3, 1, 2), "f"), np.ones((3, 1, 1), "f")))
    config = ascus.train.CheckpointConfig(keep_checkpoint_max=1, **options)
    saver = ascus.train.ModelCheckpoint("net", tmp_path, config)
    ascus.train.Model(net, nn.MSELoss(), nn.SGD(net.trainable_params())).train(1, data, saver)
    (path,) = tmp_path.glob("net-1*")
    assert path.name == f"net-1_3.{config.format}"
    assert ascus.load_checkpoint(path, dec_key=config.enc_key)["weight"].tolist() == net.weight.tolist()
