"""The operator classes of `ascus.scipy`."""

from ascus.scipy._operators import *  # noqa: F403
