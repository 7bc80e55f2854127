"""The GPU's settings, for cuBLASLt and cuDNN. They are also under `op_precision` and `op_tuning`."""

from ascus import _arguments, _devices, compat, hal

__all__ = [
    "conv_allow_tf32",
    "conv_dgrad_algo",
    "conv_fprop_algo",
    "conv_wgrad_algo",
    "device_count",
    "is_available",
    "matmul_allow_tf32",
]

_FOR_EVERY_PASS = ("normal", "performance", "fft", "fft_tiling", "winograd_nonfused")


def is_available() -> bool:
    """Whether `set_device("GPU")` has a GPU to use."""
    return hal.is_available("GPU")


def device_count() -> int:
    """How many it has to choose from."""
    return hal.device_count("GPU")


def matmul_allow_tf32(value: bool) -> None:
    """Whether Float32 products may round their operands to TF32. At first they may not."""
    _devices.settings.matmul_allows_tf32 = _arguments.flag("matmul_allow_tf32", "value", value)
    _devices.configure()


def conv_allow_tf32(value: bool) -> None:
    """Whether Float32 convolutions may round their operands to TF32. At first they may."""
    _devices.settings.conv_allows_tf32 = _arguments.flag("conv_allow_tf32", "value", value)
    _devices.configure()


def _choose_algorithm(owner: str, position: int, mode: str, *own: str) -> None:
    algorithms = _devices.settings.conv_algorithms
    algorithms[position] = _arguments.one_of(owner, "mode", mode, *_FOR_EVERY_PASS, *own)
    _devices.settings.conv_algorithms = algorithms
    _devices.configure()


def conv_fprop_algo(mode: str) -> None:
    """Names cuDNN's algorithm for a convolution. "normal" takes its guess; "performance" times them all."""
    _choose_algorithm(
        "conv_fprop_algo", 2, mode, "implicit_gemm", "precomp_gemm", "gemm", "direct", "winograd"
    )


def conv_dgrad_algo(mode: str) -> None:
    """The same for the gradient of a convolution's input."""
    _choose_algorithm("conv_dgrad_algo", 0, mode, "algo_0", "algo_1", "winograd")


def conv_wgrad_algo(mode: str) -> None:
    """The same for the gradient of a convolution's weight."""
    _choose_algorithm("conv_wgrad_algo", 1, mode, "algo_0", "algo_1", "algo_3")


compat.add_historical_names(__name__)
