"""What MindSpore offers as experimental."""

from ascus import compat as _compat
from ascus.experimental import optim

__all__ = ["optim"]

_compat.add_historical_names(__name__)
