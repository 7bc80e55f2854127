"""Extending the graph compiler."""

from __future__ import annotations

import os

from ascus import _arguments, _core, log
from ascus._compile._state import outdate_every_graph

__all__ = ["register_custom_pass"]


def register_custom_pass(pass_name: str, plugin_so_path: str, device: str = "all", stage: str = "") -> bool:
    """Adds a pass from a shared library (see `ascus/pass_plugin.h`) to the compiler for `device`.

    If it cannot, it logs why and returns False. `stage` is reserved: passes run before the built-in ones.
    """
    path = os.path.abspath(plugin_so_path)
    for name, value in {"pass_name": pass_name, "device": device, "stage": stage}.items():
        _arguments.of_type("register_custom_pass", name, value, str)
    try:
        _arguments.one_of("register_custom_pass", "device", device.lower(), "cpu", "gpu", "ascend", "all")
        _core.register_custom_pass(
            pass_name, path, device.lower() in ("cpu", "all"), device.lower() in ("gpu", "all")
        )
    except (RuntimeError, ValueError) as error:
        log.error("the pass %r was not registered: %s", pass_name, error)
        return False
    outdate_every_graph()
    return True
