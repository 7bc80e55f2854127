"""Which of boost's methods a level and a configuration switch on, and with what settings."""

import os
from collections.abc import Mapping
from typing import Any

from ascus import _arguments
from ascus._text_files import read_json

_SWITCHES = ("less_bn", "grad_freeze", "adasum", "grad_accumulation", "dim_reduce", "loss_scale_group")
_LEVELS = {"O0": (), "O1": _SWITCHES[:2], "O2": _SWITCHES[:3]}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "boost": {"mode": "auto", **dict.fromkeys(_SWITCHES, False)},
    "common": {"gradient_split_groups": None, "device_number": 8},
    "less_bn": {"fn_flag": True, "gc_flag": True},
    "grad_freeze": {"param_groups": 10, "freeze_type": 1, "freeze_p": 0.7, "total_steps": 65536},
    "adasum": {"device_number": 8},
    "grad_accumulation": {"grad_accumulation_step": 1},
    "dim_reduce": {
        "rho": 0.55,
        "gamma": 0.9,
        "alpha": 0.001,
        "sigma": 0.4,
        "n_components": 32,
        "pca_mat_path": None,
        "weight_load_dir": None,
        "timeout": 1800,
    },
}

Config = Mapping[str, Mapping[str, Any]] | str | os.PathLike[str] | None


class Settings:
    """`config` is a dict of sections, or the path of a JSON file that holds one."""

    def __init__(self, level: str = "O0", config: Config = None) -> None:
        _arguments.one_of("boost", "boost_level", level, *_LEVELS)
        given = _sections(config)
        self.sections = {name: {**defaults, **given.get(name, {})} for name, defaults in _DEFAULTS.items()}
        self.device_number = given.get("adasum", self["common"]).get(
            "device_number", self["common"]["device_number"]
        )
        chosen = {
            "auto": _LEVELS[level],
            "manual": tuple(
                name for name in _SWITCHES if _arguments.flag("boost", name, self["boost"][name])
            ),
            "enable_all": _SWITCHES,
            "disable_all": (),
        }
        switches = chosen[_arguments.one_of("boost", "mode", self["boost"]["mode"], *chosen)]
        # Its directions were found for the network and the steps as they are.
        self.switches = ("dim_reduce",) if "dim_reduce" in switches else switches

    def __getitem__(self, section: str) -> dict[str, Any]:
        return self.sections[section]


def _sections(config: Config) -> Mapping[str, Mapping[str, Any]]:
    if config and isinstance(config, str | os.PathLike):
        config = read_json(os.fspath(config), "boost's configuration")
    sections: Any = _arguments.of_type("boost", "boost_config_dict", config or {}, dict)
    for name, section in sections.items():
        _arguments.one_of("boost", "each section of boost_config_dict", name, *_DEFAULTS)
        for key in _arguments.of_type("boost", f"the section {name!r}", section, dict):
            _arguments.one_of("boost", f"each key of the section {name!r}", key, *_DEFAULTS[name])
    return dict(sections)
