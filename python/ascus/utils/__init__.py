"""Exchange with other libraries, by DLPack."""

from ascus import compat as _compat
from ascus._tensor import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]

_compat.add_historical_names(__name__)
