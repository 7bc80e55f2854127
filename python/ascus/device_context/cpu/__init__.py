"""The CPU's settings. They are also under `op_tuning`."""

from ascus import _arguments, compat, context, hal

__all__ = ["device_count", "is_available", "threads_num"]


def is_available() -> bool:
    """Whether there is a CPU, as there always is."""
    return hal.is_available("CPU")


def device_count() -> int:
    """One: all cores together count as one device."""
    return hal.device_count("CPU")


def threads_num(num: int) -> None:
    """Sets how many threads a kernel may use."""
    context.set_context(runtime_num_threads=_arguments.integer("threads_num", "num", num, at_least=1))


compat.add_historical_names(__name__)
