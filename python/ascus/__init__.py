"""Ascus: a deep-learning framework with MindSpore's API.

Each name loads its module on first use, so a program pays only for the parts that it touches.
"""

import os as _os
from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ascus import compat

__version__ = "0.1.0"

# OpenMP reads this once, as it loads. By default an idle thread spins for milliseconds, and where programs
# share cores each then burns the time that the other's threads need.
if "OMP_WAIT_POLICY" not in _os.environ:
    _os.environ.setdefault("GOMP_SPINCOUNT", "5000")

_SUBMODULES = (
    "_checkparam",
    "amp",
    "boost",
    "communication",
    "compression",
    "context",
    "dataset",
    "device_context",
    "dtype",
    "experimental",
    "graph",
    "hal",
    "initializer",
    "log",
    "mindrecord",
    "mint",
    "nn",
    "numpy",
    "onnx",
    "ops",
    "parallel",
    "profiler",
    "rewrite",
    "runtime",
    "scipy",
    "tools",
    "train",
    "utils",
    "version",
)
# Besides these, every name of `dtype.__all__` is here. The imports below repeat them for type checkers.
_EXPORTS = {
    "_autodiff": (
        "_Function",
        "_no_grad",
        "get_grad",
        "grad",
        "jacfwd",
        "jacrev",
        "jvp",
        "recompute",
        "value_and_grad",
        "vjp",
        "vmap",
    ),
    "_compile": (
        "FallbackWarning",
        "JitConfig",
        "Symbol",
        "constexpr",
        "enable_dynamic",
        "explain",
        "jit",
        "jit_class",
        "lazy_inline",
        "mutable",
        "no_inline",
    ),
    "_devices": ("HostFallbackWarning",),
    "_export": ("convert_model", "export", "load", "load_mindir", "save_mindir"),
    "_generator": (
        "Generator",
        "default_generator",
        "get_rng_state",
        "initial_seed",
        "manual_seed",
        "seed",
        "set_rng_state",
    ),
    "_obfuscation": ("load_obf_params_into_net", "obfuscate_ckpt"),
    "_observing.dump": ("set_dump",),
    "_observing.health": ("run_check",),
    "_observing.print_file": ("parse_print",),
    "_parameter": ("Parameter", "ParameterTuple"),
    "_seed": ("get_seed", "set_seed"),
    "_serialization": (
        "async_ckpt_thread_status",
        "check_checkpoint",
        "ckpt_to_safetensors",
        "load_checkpoint",
        "load_checkpoint_async",
        "load_param_into_net",
        "safetensors_to_ckpt",
        "save_checkpoint",
    ),
    "_servers.settings": ("get_ps_context", "reset_ps_context", "set_ps_context"),
    "_sharding.settings": (
        "get_algo_parameters",
        "get_auto_parallel_context",
        "reset_algo_parameters",
        "reset_auto_parallel_context",
        "set_algo_parameters",
        "set_auto_parallel_context",
    ),
    "_summary": ("summary",),
    "_tensor": ("Tensor", "from_dlpack", "from_numpy", "is_tensor", "tensor", "to_dlpack"),
    "context": (
        "COMPATIBLE",
        "GRAPH_MODE",
        "LAX",
        "PYNATIVE_MODE",
        "STRICT",
        "ParallelMode",
        "get_context",
        "get_current_device",
        "get_offload_context",
        "ms_memory_recycle",
        "set_context",
        "set_deterministic",
        "set_device",
        "set_offload_context",
        "set_recursion_limit",
    ),
    "train._feeding": ("DatasetHelper", "connect_network_with_dataset", "data_sink"),
    "log": ("get_level", "get_log_config"),
    "ops._sparse._tensors": ("COOTensor", "CSRTensor", "RowTensor", "SparseTensor"),
}

if TYPE_CHECKING:
    from ascus import (
        _checkparam,
        amp,
        boost,
        communication,
        compression,
        context,
        dataset,
        device_context,
        dtype,
        experimental,
        graph,
        hal,
        initializer,
        log,
        mindrecord,
        mint,
        nn,
        numpy,
        onnx,
        ops,
        parallel,
        profiler,
        rewrite,
        runtime,
        scipy,
        tools,
        train,
        utils,
        version,
    )
    from ascus._autodiff import (
        _Function,
        _no_grad,
        get_grad,
        grad,
        jacfwd,
        jacrev,
        jvp,
        recompute,
        value_and_grad,
        vjp,
        vmap,
    )
    from ascus._compile import (
        FallbackWarning,
        JitConfig,
        Symbol,
        constexpr,
        enable_dynamic,
        explain,
        jit,
        jit_class,
        lazy_inline,
        mutable,
        no_inline,
    )
    from ascus._devices import HostFallbackWarning
    from ascus._export import convert_model, export, load, load_mindir, save_mindir
    from ascus._generator import (
        Generator,
        default_generator,
        get_rng_state,
        initial_seed,
        manual_seed,
        seed,
        set_rng_state,
    )
    from ascus._obfuscation import load_obf_params_into_net, obfuscate_ckpt
    from ascus._observing.dump import set_dump
    from ascus._observing.health import run_check
    from ascus._observing.print_file import parse_print
    from ascus._parameter import Parameter, ParameterTuple
    from ascus._seed import get_seed, set_seed
    from ascus._serialization import (
        async_ckpt_thread_status,
        check_checkpoint,
        ckpt_to_safetensors,
        load_checkpoint,
        load_checkpoint_async,
        load_param_into_net,
        safetensors_to_ckpt,
        save_checkpoint,
    )
    from ascus._servers.settings import get_ps_context, reset_ps_context, set_ps_context
    from ascus._sharding.settings import (
        get_algo_parameters,
        get_auto_parallel_context,
        reset_algo_parameters,
        reset_auto_parallel_context,
        set_algo_parameters,
        set_auto_parallel_context,
    )
    from ascus._summary import summary
    from ascus._tensor import Tensor, from_dlpack, from_numpy, is_tensor, tensor, to_dlpack
    from ascus.context import (
        COMPATIBLE,
        GRAPH_MODE,
        LAX,
        PYNATIVE_MODE,
        STRICT,
        ParallelMode,
        get_context,
        get_current_device,
        get_offload_context,
        ms_memory_recycle,
        set_context,
        set_deterministic,
        set_device,
        set_offload_context,
        set_recursion_limit,
    )
    from ascus.dtype import *
    from ascus.log import get_level, get_log_config
    from ascus.ops._sparse._tensors import COOTensor, CSRTensor, RowTensor, SparseTensor
    from ascus.train._feeding import DatasetHelper, connect_network_with_dataset, data_sink
else:
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

    def _load(module: str) -> object:
        return _import_module(f"{__name__}.{module}")

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            value = _load(name)
        elif name in _HOMES:
            value = getattr(_load(_HOMES[name]), name)
        elif name == "__all__":
            value = [*_HOMES, *_load("dtype").__all__]
        elif not name.startswith("_") and name in (*_load("dtype").__all__, *_load("dtype")._LIKE_BUILTINS):
            value = getattr(_load("dtype"), name)
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *_load("dtype")._LIKE_BUILTINS, *globals(), *_SUBMODULES})


compat.add_historical_names(__name__)

_TOOL_VARIABLES = "ASCUS_DEBUG MINDSPORE_DUMP_CONFIG MS_PROFILER_OPTIONS MS_RDR_ENABLE MS_SIMULATION_LEVEL"
if any(map(_os.environ.get, _TOOL_VARIABLES.split())):
    _import_module("ascus._observing.start_up").start()
