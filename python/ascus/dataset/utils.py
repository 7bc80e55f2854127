"""Tools for looking at data."""

from ascus.dataset._drawing import imshow_det_bbox

__all__ = ["imshow_det_bbox"]
