import pytest

from ascus import mindrecord
from tests.dataset.conftest import default_config  # noqa: F401
from tests.mindrecord.helpers import make_rows, write


@pytest.fixture(autouse=True)
def no_encryption():
    yield
    mindrecord.set_enc_key(None)
    mindrecord.set_enc_mode()
    mindrecord.set_dec_mode()


@pytest.fixture
def ten(tmp_path):
    """The first of four shards, which hold rows 0-2, 3-5, 6-7 and 8-9."""
    return write(tmp_path / "ten", make_rows(range(10)), shards=4)
