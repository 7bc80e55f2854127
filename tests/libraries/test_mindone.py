"""The mindone package, unmodified and as a black box, runs pretrained models on Ascus as PyTorch does."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ascus

PROGRAM = Path(__file__).with_name("mindone_program.py")
#: Installs Ascus in mindone's environment for one run, as its `.pth` file would.
ON_ASCUS = """
import runpy, site, sys
site.addsitedir(sys.argv.pop(1))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""
LOGITS = ["logits", "logits padded on the left", "logits padded on the right"]
TOKENS = ["tokens", "tokens of a batch"]


@pytest.fixture
def run(hub, peer_python, tmp_path):
    launchers = {
        "mindone": [peer_python("mindone"), "-c", ON_ASCUS, Path(ascus.__file__).parent.parent],
        "torch": [peer_python("torch")],
    }

    def run(library, kind, name):
        saved = tmp_path / f"{library}.npz"
        command = [*launchers[library], PROGRAM, library, kind, name, saved]
        environment = os.environ | {"PYTHONPATH": ""}
        result = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, f"{library}: {result.stderr[-3000:]}"
        with np.load(saved) as arrays:
            return dict(arrays)

    return run


@pytest.mark.parametrize(
    ("kind", "name", "generated"),
    [
        ("GPT2LMHeadModel", "openai-community/gpt2", TOKENS),
        ("BertForMaskedLM", "google-bert/bert-base-uncased", []),
        ("LlamaForCausalLM", "HuggingFaceTB/SmolLM2-135M-Instruct", TOKENS),
    ],
    ids=["gpt2", "bert", "llama"],
)
def test_a_pretrained_model_gives_the_logits_and_text_of_pytorch(run, kind, name, generated):
    ours, theirs = run("mindone", kind, name), run("torch", kind, name)
    for key in LOGITS:
        np.testing.assert_allclose(ours[key], theirs[key], rtol=0, atol=1e-3, equal_nan=False, err_msg=key)
    for key in generated:
        assert ours[key].tolist() == theirs[key].tolist(), key
