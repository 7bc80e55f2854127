"""The workloads as a MindSpore user writes them. Runs unchanged on MindSpore and on Ascus."""

import mindspore as ms
import numpy as np
from mindspore import nn, ops

import workloads as w


def mlp(width, **_):
    return nn.SequentialCell(
        nn.Dense(784, width), nn.ReLU(), nn.Dense(width, width), nn.ReLU(), nn.Dense(width, 10)
    )


def lenet(**_):
    return nn.SequentialCell(
        nn.Conv2d(1, 6, 5, pad_mode="valid"),
        nn.ReLU(),
        nn.MaxPool2d(2, 2),
        nn.Conv2d(6, 16, 5, pad_mode="valid"),
        nn.ReLU(),
        nn.MaxPool2d(2, 2),
        nn.Flatten(),
        nn.Dense(400, 120),
        nn.ReLU(),
        nn.Dense(120, 84),
        nn.ReLU(),
        nn.Dense(84, 10),
    )


def conv_norm(c_in, c_out, kernel, stride, groups=1):
    return nn.SequentialCell(
        nn.Conv2d(c_in, c_out, kernel, stride, "pad", kernel // 2, group=groups), nn.BatchNorm2d(c_out)
    )


class Residual(nn.Cell):
    def __init__(self, c_in, c_out, stride):
        super().__init__()
        self.first, self.second = conv_norm(c_in, c_out, 3, stride), conv_norm(c_out, c_out, 3, 1)
        self.skip = conv_norm(c_in, c_out, 1, stride) if stride > 1 else nn.Identity()

    def construct(self, x):
        return ops.relu(self.second(ops.relu(self.first(x))) + self.skip(x))


class ResNet(nn.Cell):
    def __init__(self, width, **_):
        super().__init__()
        layers = [conv_norm(3, width, 3, 1), nn.ReLU(), Residual(width, width, 1), Residual(width, width, 1)]
        for c in (width, 2 * width, 4 * width):
            layers += [Residual(c, 2 * c, 2), Residual(2 * c, 2 * c, 1)]
        self.body, self.head = nn.SequentialCell(layers), nn.Dense(8 * width, 10)

    def construct(self, x):
        return self.head(self.body(x).mean((2, 3)))


class ImageNetClassifier(nn.Cell):
    def __init__(self, layers, width):
        super().__init__()
        self.body, self.head = nn.SequentialCell(layers), nn.Dense(width, 1000)

    def construct(self, x):
        return self.head(self.body(x).mean((2, 3)))


class InvertedResidual(nn.Cell):
    def __init__(self, c_in, c_out, stride, expansion):
        super().__init__()
        wide = c_in * expansion
        layers = [conv_norm(c_in, wide, 1, 1), nn.ReLU6()] if expansion > 1 else []
        layers += [conv_norm(wide, wide, 3, stride, wide), nn.ReLU6(), conv_norm(wide, c_out, 1, 1)]
        self.body, self.has_skip = nn.SequentialCell(layers), stride == 1 and c_in == c_out

    def construct(self, x):
        return x + self.body(x) if self.has_skip else self.body(x)


def mobilenet(**_):
    layers, c_in = [conv_norm(3, 32, 3, 2), nn.ReLU6()], 32
    for expansion, c_out, blocks, stride in w.MOBILENET_STAGES:
        for i in range(blocks):
            layers.append(InvertedResidual(c_in, c_out, 1 if i else stride, expansion))
            c_in = c_out
    return ImageNetClassifier([*layers, conv_norm(c_in, 1280, 1, 1), nn.ReLU6()], 1280)


class Bottleneck(nn.Cell):
    def __init__(self, c_in, inner, stride):
        super().__init__()
        layers = [conv_norm(c_in, inner, 1, 1), nn.ReLU(), conv_norm(inner, inner, 3, stride), nn.ReLU()]
        self.body = nn.SequentialCell([*layers, conv_norm(inner, 4 * inner, 1, 1)])
        self.skip = nn.Identity() if c_in == 4 * inner else conv_norm(c_in, 4 * inner, 1, stride)

    def construct(self, x):
        return ops.relu(self.body(x) + self.skip(x))


def resnet50(**_):
    layers, c_in = [conv_norm(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, "pad", 1)], 64
    for inner, blocks, stride in w.RESNET50_STAGES:
        for i in range(blocks):
            layers.append(Bottleneck(c_in, inner, 1 if i else stride))
            c_in = 4 * inner
    return ImageNetClassifier(layers, c_in)


class Block(nn.Cell):
    def __init__(self, width, heads, length):
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.mask = ms.Tensor(np.triu(np.full((length, length), -1e9, np.float32), 1))
        self.norm1, self.norm2 = nn.LayerNorm((width,), epsilon=1e-5), nn.LayerNorm((width,), epsilon=1e-5)
        self.qkv, self.out = nn.Dense(width, 3 * width), nn.Dense(width, width)
        self.up, self.down = nn.Dense(width, 4 * width), nn.Dense(4 * width, width)

    def construct(self, x):
        batch, length, width = x.shape
        qkv = self.qkv(self.norm1(x)).reshape(batch, length, 3, self.heads, -1).transpose(2, 0, 3, 1, 4)
        scores = ops.matmul(qkv[0], qkv[1].swapaxes(-1, -2)) * self.scale + self.mask
        mixed = ops.matmul(ops.softmax(scores, -1), qkv[2])
        x = x + self.out(mixed.swapaxes(1, 2).reshape(batch, length, width))
        return x + self.down(ops.gelu(self.up(self.norm2(x)), approximate="tanh"))


class GPT(nn.Cell):
    def __init__(self, width, heads, layers, length, vocab, **_):
        super().__init__()
        blocks = [Block(width, heads, length) for _ in range(layers)]
        self.body = nn.SequentialCell(
            nn.Embedding(vocab, width), *blocks, nn.LayerNorm((width,), epsilon=1e-5)
        )
        self.head = nn.Dense(width, vocab)

    def construct(self, tokens):
        x = self.body(tokens)
        return self.head(x.reshape(-1, x.shape[-1]))


class CachedBlock(Block):
    def __init__(self, width, heads, length):
        super().__init__(width, heads, length)
        empty = np.zeros((heads, length, width // heads), np.float32)
        self.keys, self.values = (ms.Parameter(empty, requires_grad=False) for _ in range(2))

    def construct(self, x, position, mask):
        q, k, v = self.qkv(self.norm1(x)).reshape(3, self.heads, 1, -1)
        self.keys[:, position], self.values[:, position] = k, v
        scores = ops.matmul(q, self.keys.swapaxes(-1, -2)) * self.scale + mask
        x = x + self.out(ops.matmul(ops.softmax(scores, -1), self.values).reshape(1, -1))
        return x + self.down(ops.gelu(self.up(self.norm2(x)), approximate="tanh"))


class Decoder(nn.Cell):
    def __init__(self, width, heads, layers, length, vocab):
        super().__init__()
        self.embed = nn.Embedding(vocab, width)
        self.blocks = nn.CellList([CachedBlock(width, heads, length) for _ in range(layers)])
        self.norm, self.head = nn.LayerNorm((width,), epsilon=1e-5), nn.Dense(width, vocab)

    def construct(self, token, position):
        x, mask = self.embed(token), self.blocks[0].mask[position]
        for block in self.blocks:
            x = block(x, position, mask)
        logits = self.head(self.norm(x))
        return logits.argmax(-1).astype(ms.int32), logits.max()


class Sentiment(nn.Cell):
    def __init__(self, width, vocab, **_):
        super().__init__()
        self.embed, self.head = nn.Embedding(vocab, width), nn.Dense(2 * width, 2)
        self.lstm = nn.LSTM(width, width, 2, batch_first=True, bidirectional=True)

    def construct(self, tokens):
        return self.head(self.lstm(self.embed(tokens))[0].mean(1))


def pinn(width, **_):
    return nn.SequentialCell(
        nn.Dense(1, width),
        nn.Tanh(),
        nn.Dense(width, width),
        nn.Tanh(),
        nn.Dense(width, width),
        nn.Tanh(),
        nn.Dense(width, 1),
    )


NETS = {
    "mlp": mlp,
    "lenet": lenet,
    "resnet": ResNet,
    "infer": ResNet,
    "mobilenet": mobilenet,
    "resnet50": resnet50,
    "gpt": GPT,
    "decode": Decoder,
    "lstm": Sentiment,
    "pinn": pinn,
}


def use_gpu(**_):
    ms.set_device("GPU")


def join_job():
    ms.communication.init()
    ms.set_auto_parallel_context(parallel_mode="data_parallel", gradients_mean=True)


def build(workload, size, compiled, is_shared=False):
    """Returns a function that runs one step and gives its result as a float."""
    jit = ms.jit if compiled else lambda f: f
    data = [ms.Tensor(a) for a in w.inputs(workload, size)]
    if workload == "stencil":
        advance = jit(w.shallow_water)
        return lambda: float(advance(*data)[1].asnumpy()[0, 0])
    if workload == "chain":
        count = size["ops"]

        @jit
        def run(x):
            return w.chain(x, count).sum()

        return lambda: float(run(*data).asnumpy())

    net, draw = NETS[workload](**size), w.Weights()
    for p in sorted(
        net.trainable_params(), key=lambda p: p.name.partition("h_l")[2]
    ):  # LSTM weights layer by layer
        if p.ndim > 1:
            p.set_data(ms.Tensor(draw(*p.shape)))
        elif "bias" in p.name:
            p.set_data(ms.Tensor(np.zeros(p.shape, np.float32)))
    net.set_train(workload not in ("infer", "decode"))
    if workload == "decode":

        @jit
        def next_token(token, position):
            return net(token, position)

        positions = [ms.Tensor(p[None]) for p in data[1].asnumpy()]
        return lambda: float(w.decode(next_token, data[0], positions).asnumpy())
    if workload == "infer":

        @jit
        def forward(x):
            return net(x).sum()

        return lambda: float(forward(*data).asnumpy())

    criterion = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    curvature = ms.grad(ms.grad(net))

    def poisson(x, source):
        return ((curvature(x) - source) ** 2).mean()

    def cross_entropy(x, y):
        return criterion(net(x), y)

    if workload in w.MOMENTUM_RATES:
        optimizer = nn.Momentum(net.trainable_params(), w.MOMENTUM_RATES[workload], w.MOMENTUM)
    else:
        optimizer = nn.Adam(net.trainable_params(), w.ADAM_RATE)
    loss_and_grads = ms.value_and_grad(
        poisson if workload == "pinn" else cross_entropy, None, optimizer.parameters
    )
    averaged = nn.DistributedGradReducer(optimizer.parameters) if is_shared else None

    @jit
    def step(x, y):
        loss, grads = loss_and_grads(x, y)
        optimizer(averaged(grads) if is_shared else grads)
        return loss

    return lambda: float(step(*data).asnumpy())
