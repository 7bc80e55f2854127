"""Published weights, from Hugging Face or from a folder with the same files."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import ascus
from ascus import Parameter, Tensor, nn


def file_of(model: str, name: str) -> str:
    if Path(model).is_dir():
        return str(Path(model, name))
    try:
        return hf_hub_download(model, name)
    except Exception as error:
        raise OSError(
            f"cannot get {name} of {model!r} from Hugging Face: {str(error).splitlines()[0]}"
        ) from None


def config_of(model: str) -> dict[str, Any]:
    return dict(json.loads(Path(file_of(model, "config.json")).read_text()))


def tokenizer_of(model: str) -> Tokenizer:
    """It neither pads nor cuts."""
    tokenizer = Tokenizer.from_file(file_of(model, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def weights_of(model: str, renamings: Mapping[str, str]) -> dict[str, Parameter]:
    """Each pattern of `renamings` is replaced in every name, in order."""
    weights = ascus.load_checkpoint(file_of(model, "model.safetensors"), format="safetensors")
    for pattern, replacement in renamings.items():
        weights = {re.sub(pattern, replacement, name): value for name, value in weights.items()}
    return weights


def fill(network: nn.Cell, weights: Mapping[str, Tensor]) -> None:
    """Every Parameter of the network must be among them."""
    for path, parameter in network.parameters_and_names():
        if path not in weights:
            raise ValueError(f"the published weights have no {path}, which {network.cls_name} needs")
        parameter.set_data(weights[path])
