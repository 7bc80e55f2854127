"""NumPy's functions on tensors, with Float32 and Int32 as the default dtypes."""

# ruff: noqa: F403
import typing as _typing
from math import inf as inf
from math import nan as nan
from math import pi as pi

from ascus import compat as _compat
from ascus.numpy import fft as fft
from ascus.numpy._applying import *
from ascus.numpy._assembly import *
from ascus.numpy._calculus import *
from ascus.numpy._creation import *
from ascus.numpy._diagonals import *
from ascus.numpy._dtypes import *
from ascus.numpy._elementwise import *
from ascus.numpy._indexing import *
from ascus.numpy._logic import *
from ascus.numpy._padding import *
from ascus.numpy._polynomials import *
from ascus.numpy._products import *
from ascus.numpy._ranges import *
from ascus.numpy._reductions import *
from ascus.numpy._searching import *
from ascus.numpy._shapes import *
from ascus.numpy._statistics import *

PINF = inf
NINF = -inf

if not _typing.TYPE_CHECKING:  # Type checkers follow the imports above, but not a computed list.
    __all__ = [name for name in dir() if not name.startswith("_")]

_compat.add_historical_names(__name__)
