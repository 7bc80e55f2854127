"""Marking ops for dumps, and checking the hardware."""

from ascus._observing.checksums import get_sdc_detect_result, sdc_detect_start, sdc_detect_stop
from ascus._observing.dump import set_dump
from ascus._observing.health import stress_detect

__all__ = ["get_sdc_detect_result", "sdc_detect_start", "sdc_detect_stop", "set_dump", "stress_detect"]
