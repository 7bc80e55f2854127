"""Tools for looking at data."""

from ascus.dataset._drawing import imshow_det_bbox
from ascus.dataset._line_reader import LineReader

__all__ = ["LineReader", "imshow_det_bbox"]
