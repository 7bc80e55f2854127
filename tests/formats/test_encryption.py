import numpy as np
import pytest

import ascus
from tests.formats import sample

KEY = bytes(range(16))
MODES = ["AES-GCM", "AES-CBC", "SM4-CBC"]


def saved(folder, entries=sample.ENTRIES, key=KEY, **options):
    ascus.save_checkpoint(entries, folder / "secret.ckpt", enc_key=key, **options)
    return folder / "secret.ckpt"


@pytest.mark.parametrize(("mode", "size"), [(mode, 16) for mode in MODES] + [(MODES[0], 24), (MODES[1], 32)])
def test_only_the_right_key_and_mode_read_it(tmp_path, mode, size):
    key = bytes(range(size))
    path = saved(tmp_path, key=key, enc_mode=mode, crc_check=True)
    assert b"sliced" not in path.read_bytes()
    loaded = ascus.load_checkpoint(path, dec_key=key, dec_mode=mode, crc_check=True)
    assert sample.describe(loaded) == sample.describe(sample.ENTRIES)
    for wrong in range(300):
        with pytest.raises(ValueError, match=r"secret\.ckpt.*key is wrong"):
            ascus.load_checkpoint(path, dec_key=wrong.to_bytes(size), dec_mode=mode)
    with pytest.raises(ValueError, match=f"encrypted with {mode}; give its key"):
        ascus.load_checkpoint(path)
    with pytest.raises(ValueError, match=f"encrypted with {mode}, but the mode given"):
        ascus.load_checkpoint(path, dec_key=KEY, dec_mode=MODES[MODES.index(mode) - 1])


@pytest.mark.parametrize("mode", MODES[:2])
def test_a_tensor_may_span_pieces(tmp_path, mode):
    array = np.arange(17_000_000, dtype=np.int32)
    path = saved(tmp_path, {"long": array, "after": array[:5]}, enc_mode=mode)
    loaded = ascus.load_checkpoint(path, dec_key=KEY, dec_mode=mode)
    assert np.array_equal(loaded["long"].asnumpy(), array)
    assert loaded["after"].tolist() == [0, 1, 2, 3, 4]


def test_every_cut_and_every_changed_byte_is_noticed(tmp_path):
    whole = saved(tmp_path, {"w": np.ones(3)}).read_bytes()
    unused = range(40, 44)  # GCM takes twelve of the sixteen random bytes.
    changed = [
        whole[:i] + bytes([whole[i] ^ 0x40]) + whole[i + 1 :] for i in range(len(whole)) if i not in unused
    ]
    for data in changed + [whole[:size] for size in range(len(whole))]:
        (tmp_path / "bad.ckpt").write_bytes(data)
        with pytest.raises(ValueError, match=r"bad\.ckpt"):
            ascus.load_checkpoint(tmp_path / "bad.ckpt", dec_key=KEY)


@pytest.mark.parametrize(("name", "mode"), list(zip(["encrypted", "aes-cbc", "sm4-cbc"], MODES, strict=True)))
def test_the_stored_file_still_opens(name, mode):
    loaded = ascus.load_checkpoint(sample.PATH.with_name(f"sample-{name}.ckpt"), dec_key=KEY, dec_mode=mode)
    assert sample.describe(loaded) == sample.describe(sample.ENTRIES)
