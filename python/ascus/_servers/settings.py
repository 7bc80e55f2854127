"""Whether the job has parameter servers."""

from typing import Any

from ascus import _arguments
from ascus.communication import _launch

_DEFAULTS = {
    "enable_ps": False,
    "enable_ssl": False,
    "config_file_path": "",
    "server_mode": "PARAMETER_SERVER",
}
_values = dict(_DEFAULTS)


def set_ps_context(**kwargs: Any) -> None:
    """With `enable_ps=True`, before `init`, the job's servers keep the Parameters of `set_param_ps`.

    The other keys take only their defaults: traffic is not encrypted, and a server that fails ends the job.
    """
    for key, value in kwargs.items():
        _arguments.one_of("set_ps_context", "each key", key, *_DEFAULTS)
        _arguments.of_type("set_ps_context", key, value, type(_DEFAULTS[key]))
        _arguments.one_of(
            "set_ps_context", key, value, *((False, True) if key == "enable_ps" else (_DEFAULTS[key],))
        )
    _values.update(kwargs)


def get_ps_context(attr_key: str) -> Any:
    """The value of a key of `set_ps_context`, or of `ms_role`, `worker_num` or `server_num`."""
    launch = _launch.described()
    known = _values | {
        "ms_role": launch.role,
        "worker_num": launch.worker_count,
        "server_num": launch.server_count,
    }
    return known[_arguments.one_of("get_ps_context", "attr_key", attr_key, *known)]


def reset_ps_context() -> None:
    """Gives every key of `set_ps_context` its first value."""
    _values.update(_DEFAULTS)


def is_enabled() -> bool:
    return bool(_values["enable_ps"])
