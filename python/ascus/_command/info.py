"""`ascus info`."""

import platform
from argparse import Namespace

import numpy as np

import ascus
from ascus import _core, _devices, compat


def info(options: Namespace) -> None:
    """Prints the versions and the devices."""
    gpus, lacks = _devices.gpus()
    print(f"Ascus {ascus.__version__}, with the API of MindSpore {compat.API_LEVEL}")
    print(f"Python {platform.python_version()}, NumPy {np.__version__}, on {platform.machine()}")
    print(f"CPU: {ascus.hal.get_device_name(0, 'CPU')}, {_core.thread_count()} thread(s)")
    for number, gpu in enumerate(gpus):
        print(f"GPU {number}: {gpu.name}, {gpu.memory_bytes / 2**30:.1f} GiB, through {gpu.driver}")
    if not gpus:
        print(f"GPU: none{lacks}")
