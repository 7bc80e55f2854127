"""The files that commands read."""

from argparse import Namespace
from typing import Any

import ascus
from ascus._export import FuncGraph


def key_of(options: Namespace) -> dict[str, Any]:
    """The arguments that decrypt the source."""
    if options.key_file is None:
        return {}
    key = options.key_file.read_bytes()
    # An editor adds these to a key that is typed. One of random bytes has a right length as it is.
    if len(key) not in (16, 24, 32):
        key = key.removeprefix(b"\xef\xbb\xbf").rstrip()
    return {"dec_key": key, "dec_mode": options.mode}


def is_model(options: Namespace) -> bool:
    """Whether the source is a model, rather than a checkpoint."""
    if options.source.suffix.lower() == ".onnx":
        raise ValueError(f"'{options.source}' is an ONNX file, which Ascus writes but does not read")
    return bool(options.source.suffix.lower() == ".mindir")


def model_of(options: Namespace) -> FuncGraph:
    """The source, which must be a model."""
    is_model(options)
    return ascus.load(options.source, **key_of(options))


def values_of(options: Namespace) -> dict[str, Any]:
    """The Parameters and strings of the source, whichever kind it is."""
    if is_model(options):
        return dict(ascus.nn.GraphCell(model_of(options)).parameters_dict())
    return ascus.load_checkpoint(options.source, **key_of(options))
