"""Dense layers and normalisation by a norm."""

from __future__ import annotations

from ascus.ops import dense as linear

__all__ = ["linear"]
