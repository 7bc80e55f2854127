"""`in_pytorch.py MODEL FOLDER` turns the folder's inputs.npy into outputs.npz, with the published weights."""

import sys
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

model, folder = sys.argv[1], Path(sys.argv[2])
inputs = torch.from_numpy(np.load(folder / "inputs.npy"))
torch.set_grad_enabled(False)
if "resnet" in model:
    network = torchvision.models.resnet50().eval()
    network.load_state_dict(load_file(hf_hub_download(model, "model.safetensors")))
    outputs = {"logits": network(inputs)}
elif "bert" in model:
    network = transformers.AutoModelForMaskedLM.from_pretrained(model)
    outputs = {"logits": network(inputs, attention_mask=inputs != 0).logits}
else:
    network = transformers.AutoModelForCausalLM.from_pretrained(model)
    outputs = {
        "logits": network(inputs).logits,
        "text": network.generate(inputs, max_new_tokens=48, do_sample=False),
    }
np.savez(folder / "outputs.npz", **{name: value.numpy() for name, value in outputs.items()})
