"""A small transformer and a small CNN, their data, and the ways to shard them by hand."""

import numpy as np

import ascus
from ascus import Tensor, nn, ops


class Block(nn.Cell):
    def __init__(self, width, heads, dropout):
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm((width,)), nn.LayerNorm((width,))
        self.query, self.key, self.value, self.out = (
            nn.Dense(width, width, has_bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Dense(width, 4 * width), nn.Dense(4 * width, width)
        self.scores, self.mix = ops.BatchMatMul(transpose_b=True), ops.BatchMatMul()
        self.dropout = nn.Dropout(p=dropout)

    def construct(self, x):
        batch, length, width = x.shape
        y = self.norm1(x)
        q, k, v = (
            f(y).reshape(batch, length, self.heads, -1).swapaxes(1, 2)
            for f in (self.query, self.key, self.value)
        )
        mask = ops.triu(ops.full((length, length), -1e9, dtype=x.dtype), 1)
        y = self.mix(ops.softmax(self.scores(q, k) * (width // self.heads) ** -0.5 + mask), v)
        x = x + self.dropout(self.out(y.swapaxes(1, 2).reshape(x.shape)))
        return x + self.down(ops.gelu(self.up(self.norm2(x))))

    def shard_by_hand(self, data, model):
        """As in Megatron-LM (Shoeybi et al., 2019): by columns, and then by rows."""
        for layer in (self.query, self.key, self.value, self.up):
            layer.matmul.shard(((data, 1), (model, 1)))
        for layer in (self.out, self.down):
            layer.matmul.shard(((data, model), (1, model)))
        for product in (self.scores, self.mix):
            product.shard(((data, model, 1, 1),) * 2)
        for norm in (self.norm1, self.norm2):
            norm.layer_norm.shard(((data, 1, 1), (1,), (1,)))


class Transformer(nn.Cell):
    """It returns its loss."""

    def __init__(self, width=32, heads=4, layers=4, words=64, dropout=0.0, is_tied=False):
        super().__init__()
        self.embedding = nn.Embedding(words, width, embedding_table=ascus.initializer.Normal(0.3))
        self.blocks = nn.CellList([Block(width, heads, dropout) for _ in range(layers)])
        self.head = nn.Dense(width, words, has_bias=False)
        if is_tied:
            self.head.weight = self.embedding.embedding_table

    def logits(self, tokens):
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x)
        return self.head(x)

    def construct(self, tokens, targets):
        logits = self.logits(tokens)
        return ops.cross_entropy(logits.reshape(-1, logits.shape[-1]), targets.reshape(-1))

    def shard_by_hand(self, data, model):
        self.embedding.gather.shard(((model, 1), (data,)) if data == 1 else ((1, 1), (data,)))
        self.head.matmul.shard(((data, 1), (model, 1)))
        for block in self.blocks:
            block.shard_by_hand(data, model)

    def in_order(self):
        return [
            [self.embedding, self.blocks[0]],
            [self.blocks[1]],
            [self.blocks[2]],
            [self.blocks[3], self.head],
        ]

    @staticmethod
    def batch(step, size=16):
        tokens = np.random.default_rng(step).integers(0, 64, (size, 8), np.int32)
        return tokens, (tokens * 3 + 1) % 64

    def optimizer(self):
        return nn.Adam(self.trainable_params(), 3e-3, eps=1e-4)


class Cnn(nn.Cell):
    """It returns its loss."""

    def __init__(self, norm=nn.BatchNorm2d):
        super().__init__()
        self.conv1, self.norm = nn.Conv2d(3, 8, 3), norm(8)
        self.conv2, self.conv3 = (
            nn.Conv2d(8, 16, 3, has_bias=True, weight_init="he_normal"),
            nn.Conv2d(16, 16, 3, group=16, weight_init="he_normal"),
        )
        self.head = nn.Dense(64, 8)

    def construct(self, images, labels):
        x = ops.max_pool2d(ops.relu(self.norm(self.conv1(images))), 2)
        x = ops.avg_pool2d(self.conv3(ops.tanh(self.conv2(x))), 2, 2)
        return ops.cross_entropy(self.head(x.flatten(start_dim=1)), labels)

    def shard_by_hand(self, data, model):
        self.conv1.conv2d.shard(((data, 1, 1, 1), (model, 1, 1, 1)))
        self.conv2.conv2d.shard(((data, model, 1, 1), (1, model, 1, 1)))
        self.conv3.conv2d.shard(((data, model, 1, 1), (model, 1, 1, 1)))
        self.head.matmul.shard(((data, model), (1, model)))

    def in_order(self):
        return [[self.conv1, self.norm], [self.conv2], [self.conv3], [self.head]]

    @staticmethod
    def batch(step, size=16):
        random = np.random.default_rng(step)
        labels = random.integers(0, 8, size, np.int32)
        return (random.normal(size=(size, 3, 8, 8)) + labels[:, None, None, None] / 2).astype(
            np.float32
        ), labels

    def optimizer(self):
        return nn.Momentum(self.trainable_params(), 0.05, 0.9, weight_decay=1e-3)


def built(kind, **settings):
    ascus.set_seed(0)
    return kind(**settings).set_train()


def place_in_stages(net, stages, is_interleaved=False):
    for position, cells in enumerate(net.in_order()):
        for cell in cells:
            cell.pipeline_stage = position % stages if is_interleaved else position * stages // 4


def losses(step, kind, steps=range(10), share=(0, 1)):
    """Of each step, on one of some equal shares of each batch."""
    index, count = share
    return [float(step(*(Tensor(np.split(x, count)[index]) for x in kind.batch(number)))) for number in steps]
