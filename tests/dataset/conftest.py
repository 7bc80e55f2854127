import pytest

from ascus.dataset import config


@pytest.fixture(autouse=True)
def default_config(monkeypatch):
    """Each test starts unseeded, with the same settings on any machine, and leaves them as it found them."""
    monkeypatch.setattr(config, "_settings", config._Settings(workers=3))
