"""GPT-2 and BERT in `transformers` on PyTorch, for applications.py."""

import torch
import transformers


def generating(model, prompt, count):
    network, inputs = transformers.AutoModelForCausalLM.from_pretrained(model), torch.tensor([prompt])

    @torch.inference_mode()
    def run():
        network.generate(inputs, do_sample=False, min_new_tokens=count, max_new_tokens=count, pad_token_id=0)

    return run


def fine_tuning(model, tokens, labels):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model).train()
    optimizer = torch.optim.AdamW(network.parameters(), 2e-5, fused=True)
    tokens, labels = torch.from_numpy(tokens), torch.from_numpy(labels).long()

    def run():
        network(tokens, attention_mask=tokens != 0, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return run
