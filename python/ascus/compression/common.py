"""What the ways of compressing share."""

from ascus.dtype import QuantDtype

__all__ = ["QuantDtype"]
