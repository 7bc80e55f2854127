"""The functions of neural networks, with PyTorch's names, arguments and defaults."""

# ruff: noqa: F403
from ascus import compat as _compat
from ascus.mint.nn.functional._activations import *
from ascus.mint.nn.functional._dropout import *
from ascus.mint.nn.functional._linalg import *
from ascus.mint.nn.functional._losses import *
from ascus.mint.nn.functional._shapes import *
from ascus.mint.nn.functional._windows import *

_compat.add_historical_names(__name__)
