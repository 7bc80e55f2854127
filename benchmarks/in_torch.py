"""The workloads in PyTorch. Convolutions run channels-last and optimizers fused: its fastest CPU settings."""

import torch
import torch.nn.functional as F
from torch import nn

import workloads as w


def mlp(width, **_):
    return nn.Sequential(
        nn.Linear(784, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 10)
    )


def lenet(**_):
    return nn.Sequential(
        nn.Conv2d(1, 6, 5, bias=False),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(6, 16, 5, bias=False),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(400, 120),
        nn.ReLU(),
        nn.Linear(120, 84),
        nn.ReLU(),
        nn.Linear(84, 10),
    )


def conv_norm(c_in, c_out, kernel, stride, groups=1):
    return nn.Sequential(
        nn.Conv2d(c_in, c_out, kernel, stride, kernel // 2, groups=groups, bias=False), nn.BatchNorm2d(c_out)
    )


class Residual(nn.Module):
    def __init__(self, c_in, c_out, stride):
        super().__init__()
        self.first, self.second = conv_norm(c_in, c_out, 3, stride), conv_norm(c_out, c_out, 3, 1)
        self.skip = conv_norm(c_in, c_out, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        return F.relu(self.second(F.relu(self.first(x))) + self.skip(x))


class ResNet(nn.Module):
    def __init__(self, width, **_):
        super().__init__()
        layers = [conv_norm(3, width, 3, 1), nn.ReLU(), Residual(width, width, 1), Residual(width, width, 1)]
        for c in (width, 2 * width, 4 * width):
            layers += [Residual(c, 2 * c, 2), Residual(2 * c, 2 * c, 1)]
        self.body, self.head = nn.Sequential(*layers), nn.Linear(8 * width, 10)

    def forward(self, x):
        return self.head(self.body(x).mean((2, 3)))


class ImageNetClassifier(nn.Module):
    def __init__(self, layers, width):
        super().__init__()
        self.body, self.head = nn.Sequential(*layers), nn.Linear(width, 1000)

    def forward(self, x):
        return self.head(self.body(x).mean((2, 3)))


class InvertedResidual(nn.Module):
    def __init__(self, c_in, c_out, stride, expansion):
        super().__init__()
        wide = c_in * expansion
        layers = [conv_norm(c_in, wide, 1, 1), nn.ReLU6(inplace=True)] if expansion > 1 else []
        layers += [
            conv_norm(wide, wide, 3, stride, wide),
            nn.ReLU6(inplace=True),
            conv_norm(wide, c_out, 1, 1),
        ]
        self.body, self.has_skip = nn.Sequential(*layers), stride == 1 and c_in == c_out

    def forward(self, x):
        return x + self.body(x) if self.has_skip else self.body(x)


def mobilenet(**_):
    layers, c_in = [conv_norm(3, 32, 3, 2), nn.ReLU6(inplace=True)], 32
    for expansion, c_out, blocks, stride in w.MOBILENET_STAGES:
        for i in range(blocks):
            layers.append(InvertedResidual(c_in, c_out, 1 if i else stride, expansion))
            c_in = c_out
    return ImageNetClassifier([*layers, conv_norm(c_in, 1280, 1, 1), nn.ReLU6(inplace=True)], 1280)


class Bottleneck(nn.Module):
    def __init__(self, c_in, inner, stride):
        super().__init__()
        relu = nn.ReLU(inplace=True)
        layers = [conv_norm(c_in, inner, 1, 1), relu, conv_norm(inner, inner, 3, stride), relu]
        self.body = nn.Sequential(*layers, conv_norm(inner, 4 * inner, 1, 1))
        self.skip = nn.Identity() if c_in == 4 * inner else conv_norm(c_in, 4 * inner, 1, stride)

    def forward(self, x):
        return F.relu(self.body(x) + self.skip(x), inplace=True)


def resnet50(**_):
    layers, c_in = [conv_norm(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)], 64
    for inner, blocks, stride in w.RESNET50_STAGES:
        for i in range(blocks):
            layers.append(Bottleneck(c_in, inner, 1 if i else stride))
            c_in = 4 * inner
    return ImageNetClassifier(layers, c_in)


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x):
        batch, length, width = x.shape
        q, k, v = self.qkv(self.norm1(x)).reshape(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).reshape(batch, length, width))
        return x + self.down(F.gelu(self.up(self.norm2(x)), approximate="tanh"))


def gpt(width, heads, layers, vocab, **_):
    blocks = [Block(width, heads) for _ in range(layers)]
    return nn.Sequential(
        nn.Embedding(vocab, width), *blocks, nn.LayerNorm(width), nn.Linear(width, vocab), nn.Flatten(0, 1)
    )


class CachedBlock(Block):
    def __init__(self, width, heads, length):
        super().__init__(width, heads)
        for name in ("past_keys", "past_values"):
            self.register_buffer(name, torch.zeros(1, heads, length, width // heads))

    def forward(self, x, position, mask):
        q, k, v = self.qkv(self.norm1(x)).reshape(3, 1, self.heads, 1, -1)
        self.past_keys[:, :, position], self.past_values[:, :, position] = k, v
        mixed = F.scaled_dot_product_attention(q, self.past_keys, self.past_values, mask)
        x = x + self.out(mixed.reshape(1, -1))
        return x + self.down(F.gelu(self.up(self.norm2(x)), approximate="tanh"))


class Decoder(nn.Module):
    def __init__(self, width, heads, layers, length, vocab):
        super().__init__()
        self.embed = nn.Embedding(vocab, width)
        self.blocks = nn.ModuleList(CachedBlock(width, heads, length) for _ in range(layers))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, vocab)
        self.register_buffer("mask", torch.full((length, length), -1e9).triu(1))

    def forward(self, token, position):
        x, mask = self.embed(token), self.mask[position]
        for block in self.blocks:
            x = block(x, position, mask)
        logits = self.head(self.norm(x))
        return logits.argmax(-1), logits.max()


class Sentiment(nn.Module):
    def __init__(self, width, vocab, **_):
        super().__init__()
        self.embed, self.head = nn.Embedding(vocab, width), nn.Linear(2 * width, 2)
        self.lstm = nn.LSTM(width, width, 2, batch_first=True, bidirectional=True)

    def forward(self, tokens):
        return self.head(self.lstm(self.embed(tokens))[0].mean(1))


def pinn(width, **_):
    return nn.Sequential(
        nn.Linear(1, width),
        nn.Tanh(),
        nn.Linear(width, width),
        nn.Tanh(),
        nn.Linear(width, width),
        nn.Tanh(),
        nn.Linear(width, 1),
    )


NETS = {
    "mlp": mlp,
    "lenet": lenet,
    "resnet": ResNet,
    "infer": ResNet,
    "mobilenet": mobilenet,
    "resnet50": resnet50,
    "gpt": gpt,
    "decode": Decoder,
    "lstm": Sentiment,
    "pinn": pinn,
}


COMPILE_OPTIONS = {}


def use_gpu(replays):
    """With `replays`, compiled steps are CUDA graphs. TF32 is as in Ascus: for convolutions only."""
    torch.set_default_device("cuda")
    COMPILE_OPTIONS["triton.cudagraphs"] = replays


def join_job():
    torch.distributed.init_process_group("gloo")


def build(workload, size, compiled, is_shared=False):
    """Returns a function that runs one step and gives its result as a float."""
    jit = (lambda f: torch.compile(f, options=COMPILE_OPTIONS)) if compiled else lambda f: f
    data = [
        torch.as_tensor(a).long() if a.dtype.kind == "i" else torch.as_tensor(a)
        for a in w.inputs(workload, size)
    ]
    if workload == "stencil":
        advance = jit(w.shallow_water)
        return lambda: float(advance(*data)[1][0, 0])
    if workload == "chain":
        run = jit(lambda x: w.chain(x, size["ops"]).sum())
        return lambda: float(run(*data))

    net, draw = NETS[workload](**size), w.Weights()
    with torch.no_grad():
        for name, p in net.named_parameters():
            if p.ndim > 1:
                p.copy_(torch.from_numpy(draw(*p.shape)))
            elif "bias" in name:
                p.zero_()
    # A mode that sets the device intercepts every call, which would be timed too.
    torch.set_default_device(None)
    if data[0].ndim == 4:
        net, data[0] = (
            net.to(memory_format=torch.channels_last),
            data[0].contiguous(memory_format=torch.channels_last),
        )
    if workload == "decode":
        torch.set_grad_enabled(False)
        next_token, positions = jit(net.eval()), [p[None] for p in data[1]]
        return lambda: float(w.decode(next_token, data[0], positions))
    if workload == "infer":
        torch.set_grad_enabled(False)
        forward = (
            torch.compile(net.eval(), options={"freezing": True, **COMPILE_OPTIONS})
            if compiled
            else net.eval()
        )
        return lambda: float(forward(*data).sum())

    def poisson(x, source):
        slope = torch.func.grad(lambda x: net(x).sum())
        return ((torch.func.grad(lambda x: slope(x).sum())(x) - source) ** 2).mean()

    if is_shared:
        net = nn.parallel.DistributedDataParallel(net, broadcast_buffers=False, gradient_as_bucket_view=True)
    loss_of = jit(poisson if workload == "pinn" else lambda x, y: F.cross_entropy(net(x), y))
    if workload in w.MOMENTUM_RATES:
        optimizer = torch.optim.SGD(net.parameters(), w.MOMENTUM_RATES[workload], w.MOMENTUM, fused=True)
    else:
        optimizer = torch.optim.Adam(net.parameters(), w.ADAM_RATE, fused=True)

    def step():
        optimizer.zero_grad()
        loss = loss_of(*data)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step
