"""Checkpoints. The file format itself is in `ascus._io`."""

from ascus._serialization.background import async_ckpt_thread_status
from ascus._serialization.convert import ckpt_to_safetensors, safetensors_to_ckpt
from ascus._serialization.load import check_checkpoint, load_checkpoint, load_checkpoint_async
from ascus._serialization.restore import load_param_into_net
from ascus._serialization.save import save_checkpoint

__all__ = [
    "async_ckpt_thread_status",
    "check_checkpoint",
    "ckpt_to_safetensors",
    "load_checkpoint",
    "load_checkpoint_async",
    "load_param_into_net",
    "safetensors_to_ckpt",
    "save_checkpoint",
]
