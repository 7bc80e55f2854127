"""The release of MindSpore whose API this is. Ascus's own release is `ascus.__version__`."""

from ascus.compat import API_LEVEL

__version__ = API_LEVEL
