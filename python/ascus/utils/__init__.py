"""Exchange with other libraries by DLPack, dry runs, and checks of a job's health."""

from ascus import compat as _compat
from ascus._observing.order import comm_exec_order_check, runtime_execution_order_check
from ascus._tensor import from_dlpack, to_dlpack
from ascus.tools import get_sdc_detect_result, sdc_detect_start, sdc_detect_stop, stress_detect
from ascus.utils import dryrun
from ascus.utils._exiting import ExitByRequest

__all__ = [
    "ExitByRequest",
    "comm_exec_order_check",
    "dryrun",
    "from_dlpack",
    "get_sdc_detect_result",
    "runtime_execution_order_check",
    "sdc_detect_start",
    "sdc_detect_stop",
    "stress_detect",
    "to_dlpack",
]

_compat.add_historical_names(__name__)
