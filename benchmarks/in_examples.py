"""GPT-2 and BERT as the examples have them, for applications.py."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "examples"))

import ascus
import gpt2
from ascus import Tensor, nn
from common import bert

ascus.set_context(mode=ascus.GRAPH_MODE)


def generating(model, prompt, count):
    network = gpt2.Gpt2(model, len(prompt) + count)
    return lambda: list(gpt2.generate(network, prompt))


def fine_tuning(model, tokens, labels):
    network = bert.Classifier(bert.Bert(model), 2)
    optimizer = nn.AdamWeightDecay(network.trainable_params(), 2e-5, weight_decay=0.01)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.CrossEntropyLoss()), optimizer).set_train()
    return lambda: float(step(Tensor(tokens), Tensor(labels)))
