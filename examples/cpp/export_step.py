"""Writes step.mindir for train.cpp: a small network with its loss and its optimizer."""

import mindspore as ms
from mindspore import nn, ops

BATCH = 128

network = nn.SequentialCell(nn.Dense(2, 32), nn.ReLU(), nn.Dense(32, 2))
optimizer = nn.Adam(network.trainable_params(), learning_rate=0.02)
step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.CrossEntropyLoss()), optimizer).set_train()
ms.export(step, ops.zeros((BATCH, 2)), ops.zeros(BATCH, ms.int32), file_name="step", file_format="MINDIR")
