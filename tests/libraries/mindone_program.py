"""Runs a pretrained model with mindone's transformers or PyTorch's, and saves what it computes.

Usage: mindone_program.py mindone|torch CLASS MODEL RESULT.npz
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TEXTS = ["The river rose all night, and by morning the people of the town had", "Bread is made from"]
NEW_TOKENS = 16


def with_mindone(kind, name):
    import mindspore
    from mindone import transformers

    model = getattr(transformers, kind).from_pretrained(name, dtype=mindspore.float32)
    model.set_train(False)
    return model, mindspore.Tensor


def with_torch(kind, name):
    import torch
    import transformers

    torch.set_grad_enabled(False)
    # In float32 its own rounding would use up most of the tolerance, on GPT-2 padded on the left.
    return getattr(transformers, kind).from_pretrained(name, dtype=torch.float64).eval(), torch.tensor


def padded(rows, on_the_left):
    """The rows at one length, and a mask of their own tokens."""
    width = max(map(len, rows))

    def pad(row):
        return np.pad(row, (width - len(row), 0) if on_the_left else (0, width - len(row)))

    return np.stack([pad(row) for row in rows]), np.stack([pad([1] * len(row)) for row in rows])


def main(library, kind, name, result):
    model, tensor = {"mindone": with_mindone, "torch": with_torch}[library](kind, name)
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    rows = [tokenizer.encode(text).ids for text in TEXTS]

    def logits(ids, mask=None):
        masking = {} if mask is None else {"attention_mask": tensor(mask)}
        return model(input_ids=tensor(ids), **masking)[0].numpy()

    def continued(ids, mask):
        settings = {"max_new_tokens": NEW_TOKENS, "do_sample": False, "pad_token_id": 0}
        # mindone's GPT-2 cannot read the cache that its `generate` makes, on MindSpore either.
        settings["use_cache"] = kind != "GPT2LMHeadModel"
        tokens = model.generate(input_ids=tensor(ids), attention_mask=tensor(mask), **settings)
        return tokens.numpy()[:, ids.shape[1] :]

    results = {"logits": logits(np.array(rows[:1]))}
    for side in ("left", "right"):
        ids, mask = padded(rows, on_the_left=side == "left")
        # What a model gives at the padding itself means nothing.
        results[f"logits padded on the {side}"] = logits(ids, mask)[mask == 1]
    if "Masked" not in kind:
        results["tokens"] = continued(*padded(rows[:1], on_the_left=True))
        results["tokens of a batch"] = continued(*padded(rows, on_the_left=True))
    np.savez(result, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
