import pytest

from ascus.dataset import config


@pytest.fixture(autouse=True)
def default_config(monkeypatch):
    """Each test starts unseeded, with the same settings on any machine, and leaves them as it found them."""
    monkeypatch.setattr(config, "_chosen_seed", None)
    monkeypatch.setattr(config, "_workers", 3)
    monkeypatch.setattr(config, "_prefetch_size", 16)
