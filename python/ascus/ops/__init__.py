"""Operators, as functions and as classes. Each module holds one family."""

# ruff: noqa: F403
import typing as _typing

from ascus import compat as _compat
from ascus._autodiff import GradOperation as GradOperation
from ascus._autodiff import custom_vjp as custom_vjp
from ascus._autodiff import derivative as derivative
from ascus._autodiff import get_grad as get_grad
from ascus._autodiff import grad as grad
from ascus._autodiff import jacfwd as jacfwd
from ascus._autodiff import jacrev as jacrev
from ascus._autodiff import jet as jet
from ascus._autodiff import jvp as jvp
from ascus._autodiff import linearize as linearize
from ascus._autodiff import value_and_grad as value_and_grad
from ascus._autodiff import vjp as vjp
from ascus._autodiff import vmap as vmap
from ascus._compile import constexpr as constexpr
from ascus.ops import _mint_names
from ascus.ops._activations import *
from ascus.ops._adam_optimizers import *
from ascus.ops._adaptive_pooling import *
from ascus.ops._alignment_losses import *
from ascus.ops._assembly import *
from ascus.ops._attention import *
from ascus.ops._bands import *
from ascus.ops._blocks import *
from ascus.ops._boxes import *
from ascus.ops._candidates import *
from ascus.ops._class_losses import *
from ascus.ops._collectives import *
from ascus.ops._colors import *
from ascus.ops._comparisons import *
from ascus.ops._complex import *
from ascus.ops._contractions import *
from ascus.ops._control import *
from ascus.ops._convolution import *
from ascus.ops._creation import *
from ascus.ops._crop_gradients import *
from ascus.ops._cropping import *
from ascus.ops._custom import *
from ascus.ops._decoding import *
from ascus.ops._diagonals import *
from ascus.ops._differences import *
from ascus.ops._distances import *
from ascus.ops._distributions import *
from ascus.ops._dropout import *
from ascus.ops._effects import *
from ascus.ops._einsum import *
from ascus.ops._elementary import *
from ascus.ops._elementwise import *
from ascus.ops._embedding import *
from ascus.ops._extremes import *
from ascus.ops._factorizations import *
from ascus.ops._filtered_resizing import *
from ascus.ops._float_status import *
from ascus.ops._fourier import *
from ascus.ops._fractional_pooling import *
from ascus.ops._gathering import *
from ascus.ops._gradient_hooks import *
from ascus.ops._histograms import *
from ascus.ops._indexed_updates import *
from ascus.ops._inference_attention import *
from ascus.ops._integers import *
from ascus.ops._losses import *
from ascus.ops._mapping import *
from ascus.ops._margin_losses import *
from ascus.ops._matrix_functions import *
from ascus.ops._messages import *
from ascus.ops._norm_clipping import *
from ascus.ops._normalization import *
from ascus.ops._norms import *
from ascus.ops._optimizers import *
from ascus.ops._padding import *
from ascus.ops._patches import *
from ascus.ops._pooling import *
from ascus.ops._position_pooling import *
from ascus.ops._primitive import *
from ascus.ops._products import *
from ascus.ops._quantiles import *
from ascus.ops._queries import *
from ascus.ops._queues import *
from ascus.ops._random import *
from ascus.ops._random_fills import *
from ascus.ops._recording import *
from ascus.ops._recurrent import *
from ascus.ops._reductions import *
from ascus.ops._resizing import *
from ascus.ops._sampling import *
from ascus.ops._scans import *
from ascus.ops._scattering import *
from ascus.ops._searching import *
from ascus.ops._segments import *
from ascus.ops._selection import *
from ascus.ops._sharded_tables import *
from ascus.ops._signal_windows import *
from ascus.ops._slicing import *
from ascus.ops._solvers import *
from ascus.ops._sorting import *
from ascus.ops._sparse import *
from ascus.ops._sparse_optimizers import *
from ascus.ops._special import *
from ascus.ops._statistics import *
from ascus.ops._stft import *
from ascus.ops._structure import *
from ascus.ops._suppression import *
from ascus.ops._tokens import *
from ascus.ops._unique import *
from ascus.ops._unpooling import *
from ascus.ops._variants import *
from ascus.ops._views import *
from ascus.ops._warping import *

# isort: split
from ascus.ops import communication as communication

if not _typing.TYPE_CHECKING:  # Type checkers follow the imports above, but not a computed list.
    __all__ = [name for name in dir() if not name.startswith("_")]
    __getattr__ = _mint_names.look_up

_compat.add_historical_names(__name__)
