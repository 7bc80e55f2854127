"""The operators with PyTorch's names, arguments and defaults. Each module adapts one family of `ops`."""

# ruff: noqa: F403
from ascus import compat as _compat
from ascus.mint import distributed as distributed
from ascus.mint import linalg as linalg
from ascus.mint import nn as nn
from ascus.mint import optim as optim
from ascus.mint import special as special
from ascus.mint._batch_statistics import *
from ascus.mint._elementwise import *
from ascus.mint._linalg import *
from ascus.mint._ordering import *
from ascus.mint._random import *
from ascus.mint._reductions import *
from ascus.mint._shapes import *

_compat.add_historical_names(__name__)
