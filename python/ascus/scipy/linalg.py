"""Dense linear algebra with SciPy's arguments."""

from ascus.scipy._linalg import *  # noqa: F403
