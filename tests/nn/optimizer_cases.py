"""Runs of the optimizers that MindSpore gets right on the CPU, for either framework.

As a script, it saves MindSpore's results in the file that its argument names.
"""

import sys

import numpy as np

SHAPES = {"kernel": (3, 2, 2), "bias": (3,), "table": (4, 3)}
STEPS = 20
SCALED = {"loss_scale": 8.0}
NN = [
    ("Momentum", {"momentum": 0.9, **SCALED}),
    ("SGD", {"momentum": 0.9, "dampening": 0.5}),
    ("Adam", SCALED),
    ("Adam", {"use_amsgrad": True, "beta2": 0.5}),
    ("LazyAdam", {}),
    ("AdamWeightDecay", {}),
    ("Adadelta", {"epsilon": 0.01, **SCALED}),
    ("Adagrad", SCALED),
    ("AdaMax", SCALED),
    ("ASGD", {"lambd": 0.1, "t0": 5.0}),
    ("ProximalAdagrad", {"l1": 0.1, "l2": 0.2, **SCALED}),
    ("FTRL", {"l2": 0.2, **SCALED}),
    ("RMSProp", {"momentum": 0.5, **SCALED}),
    ("RMSProp", {"centered": True}),
    ("Rprop", {"step_sizes": (0.01, 0.06)}),
    ("AdaFactor", {"relative_step": False}),
]
EXPERIMENTAL = [
    ("SGD", {"momentum": 0.9, "dampening": 0.5, "maximize": True}),
    ("Adam", {"eps": 0.01}),
    ("AdamW", {"eps": 0.01, "amsgrad": True, "betas": (0.9, 0.5)}),
    ("Adadelta", {"eps": 0.01}),
    ("Adagrad", {"lr_decay": 0.1, "initial_accumulator_value": 0.2}),
    ("Adamax", {"eps": 0.01}),
    ("ASGD", {"lambd": 0.1, "t0": 5.0}),
    ("NAdam", {"momentum_decay": 0.1}),
    ("RAdam", {"betas": (0.9, 0.9), "eps": 0.01}),
    ("RMSprop", {"momentum": 0.5, "centered": True, "alpha": 0.9}),
    ("Rprop", {}),
]
SCHEDULERS = [
    ("StepLR", (3, 0.5)),
    ("MultiStepLR", ([2, 5, 5], 0.5)),
    ("ExponentialLR", (0.9,)),
    ("LinearLR", (0.2, 0.8, 6)),
    ("ConstantLR", (0.25, 4)),
    ("PolynomialLR", (9, 2.0)),
    ("CosineAnnealingLR", (6, 0.01)),
    ("CosineAnnealingWarmRestarts", (3, 2, 0.01)),
    ("CyclicLR", (0.01, 0.1, 2, 3, "triangular2")),
    ("CyclicLR", (0.01, 0.1, 3, None, "exp_range", 0.9)),
]


def draw(name, step):
    shape = SHAPES[name]
    return np.random.default_rng([step, *shape]).standard_normal(shape).astype(np.float32)


def weights(ms):
    return [ms.Parameter(ms.Tensor(draw(name, 0)), name) for name in SHAPES]


def trajectory(ms, optimizer):
    visited = []
    for step in range(1, STEPS + 1):
        optimizer(tuple(ms.Tensor(draw(w.name, step)) for w in optimizer.parameters))
        visited.append(np.concatenate([w.asnumpy().ravel() for w in optimizer.parameters]))
    return np.array(visited)


def results(ms, optim):
    found = {}
    for i, (name, settings) in enumerate(NN):
        kernel, bias, table = weights(ms)
        own = {} if name == "FTRL" else {"lr": [0.05 / (1 + step) for step in range(STEPS)]}
        groups = [
            {"params": [kernel], "weight_decay": 0.1},
            {"params": [bias], **own},
            {"params": [table], "weight_decay": 0.0},
        ]
        if name == "AdaFactor":  # MindSpore's fails with groups.
            groups = [kernel, bias, table]
        optimizer = getattr(ms.nn, name)(groups, learning_rate=0.05, weight_decay=0.02, **settings)
        found[f"{i} nn.{name} names"] = np.array([f"{p.name} {p.shape}" for p in optimizer.get_parameters()])
        found[f"{i} nn.{name}"] = trajectory(ms, optimizer)
    for name, settings in EXPERIMENTAL:
        kernel, *rest = weights(ms)
        groups = [{"params": [kernel], "lr": 0.02}, {"params": rest}]
        if name != "Rprop":
            groups[0]["weight_decay"] = 0.1
        found[f"optim.{name}"] = trajectory(ms, getattr(optim, name)(groups, lr=0.05, **settings))
    for i, (name, settings) in enumerate(SCHEDULERS):
        scheduler = getattr(optim.lr_scheduler, name)(optim.SGD(weights(ms), 0.1), *settings)
        rates = []
        for _ in range(STEPS):
            scheduler.step()
            rates.append(float(scheduler.get_last_lr()[0]))
        found[f"{i} {name}"] = np.array(rates)
    return found


if __name__ == "__main__":
    import mindspore
    import mindspore.experimental.optim.lr_scheduler

    np.savez(sys.argv[1], **results(mindspore, mindspore.experimental.optim))
