"""Making networks smaller and faster."""

from ascus.compression import common, quant

__all__ = ["common", "quant"]
