"""With the same weights, the examples' networks give what PyTorch's do."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import gpt2
from ascus import Tensor
from common import bert, image_networks
from common.hub import tokenizer_of


@pytest.fixture
def in_pytorch(hub, peer_python, tmp_path):
    python = peer_python("torch")

    def run(model, inputs):
        np.save(tmp_path / "inputs.npy", inputs)
        subprocess.run([python, Path(__file__).with_name("in_pytorch.py"), model, tmp_path], check=True)
        return np.load(tmp_path / "outputs.npz")

    return run


def assert_close(ours, theirs):
    print(f"largest difference: {abs(ours.asnumpy() - theirs).max():.1e}")
    np.testing.assert_allclose(ours.asnumpy(), theirs, atol=1e-3, rtol=0)


def test_resnet50(in_pytorch, mode):
    photos = np.stack([photo[:224, 100:324] for photo in (data.chelsea(), data.astronaut())])
    inputs = np.float32(photos.transpose(0, 3, 1, 2) / 64 - 2)
    network, _ = image_networks.pretrained("resnet50")
    assert_close(network(Tensor(inputs)), in_pytorch("timm/resnet50.a1_in1k", inputs)["logits"])


def test_bert(in_pytorch, mode):
    model, texts = (
        "google-bert/bert-base-uncased",
        ["The [MASK] runs down to the sea, past the old mill.", "Good [MASK]!"],
    )
    inputs = bert.padded(tokenizer_of(model).encode_batch(texts), 16)
    assert_close(bert.WordGuesser(bert.Bert(model))(Tensor(inputs)), in_pytorch(model, inputs)["logits"])


def test_gpt2(in_pytorch, mode):
    model = "openai-community/gpt2"
    prompt = tokenizer_of(model).encode("On the morning after the storm, the harbour").ids
    theirs, network = in_pytorch(model, [prompt]), gpt2.Gpt2(model, len(prompt) + 48)
    assert_close(network(Tensor(prompt), Tensor(np.arange(len(prompt)))), theirs["logits"][0])
    assert [*prompt, *gpt2.generate(network, prompt)] == theirs["text"][0].tolist()
