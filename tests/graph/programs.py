"""Seeded random programs: broadcasts, reductions, views, writes, control flow, Parameters and random ops.

Run as a module to check many: `python -m tests.graph.programs 10000`.
"""

import linecache
import random
import sys
import warnings

import numpy as np

import ascus
from ascus import Parameter, Tensor, ops

SHAPES = [(), (3,), (4,), (3, 1), (1, 4), (3, 4), (4, 3), (2, 3, 4)]
# All keep their values moderate, and are smooth enough that rounding cannot tip a later comparison.
UNARY = [
    "ops.tanh({})",
    "ops.sin({})",
    "ops.sigmoid({})",
    "(-{})",
    "({} * 0.75 + 0.125)",
    "ops.exp(-ops.square({}))",
]
BINARY = ["({} + {})", "({} - 0.625 * {})", "({} * ops.cos({}))", "({} / (2 + ops.sin({})))"]


class Program:
    """Python source for `f(a, b, c)`, which reads and writes the Parameters `p` and `q`."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shapes = {name: self.random.choice(SHAPES[1:]) for name in "abcpq"}
        self.lines = ["def f(a, b, c):"]
        self.count = 0
        self.block(dict(self.shapes), 1, self.random.randint(3, 9), in_loop=False, results=None)
        self.source = "\n".join(self.lines) + "\n"

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def view(self, names):
        """An expression that shares a variable's memory, and its shape."""
        text = self.random.choice(list(names))
        like = np.empty(names[text])
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            if like.ndim == 0:
                break
            options = ["[0]", "[-1]", "[::-1]", "[None]", "[..., ::2]", "[..., :1]", ".swapaxes(0, -1)"]
            step = self.random.choice(options + ["[1:]"] * (len(like) > 1))
            text, like = text + step, np.asarray(eval(f"like{step}"))
        return text, like.shape

    def fitted(self, text, shape, target):
        if shape == target:
            return text
        if np.prod(shape) == np.prod(target):
            return f"({text} * 1).reshape({target})"
        if len(shape) > len(target) or any(
            a not in (1, b) for a, b in zip(shape[::-1], target[::-1], strict=False)
        ):
            text = f"{text}.mean()"
        return f"({text} + ops.zeros({target}, ascus.float64))"

    def expression(self, names, depth):
        kind = (
            self.random.choice(["unary", "binary", "binary", "reduce", "matmul", "other"])
            if depth
            else "view"
        )
        if kind == "view":
            return self.view(names)
        text, shape = self.expression(names, depth - 1)
        if kind == "binary":
            other, other_shape = self.expression(names, self.random.randrange(depth))
            try:
                shape = np.broadcast_shapes(shape, other_shape)
            except ValueError:
                other = self.fitted(other, other_shape, shape)
            return self.random.choice(BINARY).format(text, other), shape
        if kind == "reduce" and shape:
            axis, keeps = self.random.randrange(len(shape)), self.random.random() < 0.5
            function = self.random.choice(["ops.sum", "ops.mean", "ops.logsumexp"])
            return f"{function}({text}, {axis}, {keeps})", np.empty(shape).sum(axis, keepdims=keeps).shape
        if kind == "matmul" and shape:
            other = self.fitted(*self.expression(names, depth - 1), (shape[-1], 3))
            return f"ops.tanh(ops.matmul({text}, {other}))", (*shape[:-1], 3)
        if kind == "other" and shape:
            return self.random.choice([
                (f"ops.softmax({text}, -1)", shape),
                (f"ops.dropout({text}, 0.25)", shape),
                (f"({text} * ops.rand({shape}, dtype=ascus.float64))", shape),
                (f"ops.concat([{text}, ops.cos({text})], 0)", (2 * shape[0], *shape[1:])),
                (f"{text}[[0, -1, 0]]", (3, *shape[1:])),
                (f"ops.where({text} > 0.3217, {text}, {text} * 0.5)", shape),
            ])  # fmt: skip
        return self.random.choice(UNARY).format(text), shape

    def value(self, names, shape):
        return self.fitted(*self.expression(names, self.random.randint(0, 2)), shape)

    def condition(self, names):
        def comparison():
            return f"ops.sin(7 * {self.view(names)[0]}.sum() + 0.3) > {self.random.uniform(-0.6, 0.6):.3f}"

        joiner = self.random.choice(["", "", "", " and ", " or not "])
        return comparison() + (joiner + comparison() if joiner else "")

    def block(self, names, depth, length, in_loop, results):
        is_top = results is None
        results = results or [self.random.choice(SHAPES) for _ in range(2)]
        for _ in range(length):
            self.statement(names, depth, in_loop, results)
        if is_top:
            everything = " + ".join(f"ops.sin({name}).sum()" for name in names)
            first, second = (self.value(names, shape) for shape in results)
            self.emit(depth, f"return {first} + ({everything}), {second}")

    def emit(self, depth, line):
        self.lines.append("    " * depth + line)

    def statement(self, names, depth, in_loop, results):
        kinds = ["new"] * 3 + ["rebind"] * 2 + ["write"] * 2 + ["alias"]
        kinds += ["if", "if", "while", "for", "jump"] if depth < 4 else []
        kind = self.random.choice(kinds)

        def body(in_loop=in_loop):
            self.block(dict(names), depth + 1, self.random.randint(1, 3), in_loop, results)

        if kind in ("new", "alias"):
            text, shape = self.expression(names, 0 if kind == "alias" else self.random.randint(1, 3))
            self.emit(depth, f"{(name := self.name())} = {text}")
            names[name] = shape
        elif kind == "rebind":
            name = self.random.choice([name for name in names if name not in "pq"])
            self.emit(depth, f"{name} = {self.value(names, names[name])}")
        elif kind == "write":
            target, shape = self.view(names)
            form = self.random.choice(
                ["{}[...] = {}", "ops.assign({}, {})", "ops.assign_add({}, ops.tanh({}))"]
            )
            self.emit(depth, form.format(target, self.value(names, shape)))
        elif kind == "jump":
            self.emit(depth, f"if {self.condition(names)}:")
            leaves = "return " + ", ".join(self.value(names, shape) for shape in results)
            self.emit(
                depth + 1, self.random.choice([leaves, *(["break", "continue"] * 2 if in_loop else [])])
            )
        elif kind == "if":
            self.emit(depth, f"if {self.condition(names)}:")
            body()
            if self.random.random() < 0.5:
                self.emit(depth, "else:")
                body()
        elif kind == "for":
            self.emit(depth, "for _ in range(2):")
            body(in_loop=True)
        else:
            self.emit(depth, f"{(counter := self.name())} = 0")
            self.emit(depth, f"while {counter} < 3 and ({self.condition(names)}):")
            self.emit(depth + 1, f"{counter} += 1")
            body(in_loop=True)

    def outcomes(self, seed, wrap):
        """All that three calls return and change, as arrays. `wrap` makes each function to call from `f`."""
        draw = np.random.default_rng(seed)
        parameters = {name: Parameter(Tensor(draw.normal(size=self.shapes[name])), name) for name in "pq"}
        file = f"<program {seed}>"
        linecache.cache[file] = len(self.source), None, self.source.splitlines(keepends=True), file
        namespace = {"ascus": ascus, "ops": ops, "__name__": "program", **parameters}
        exec(compile(self.source, file, "exec"), namespace)
        function = wrap(namespace["f"], list(parameters.values()))
        ascus.set_seed(seed)
        seen = []
        for _ in range(3):
            inputs = [Tensor(draw.normal(size=self.shapes[name])) for name in "abc"]
            results = ascus._tree.tensors((function(*inputs), inputs, parameters))
            seen += [x.asnumpy().copy() for x in results]
        del linecache.cache[file]
        return seen


def _differentiated(f, weights):
    return ascus.value_and_grad(f, (0, 1, 2), weights)


#: Each eager form, with the compiled forms that must equal it.
FORMS = [
    (lambda f, _: f, [lambda f, _: ascus.jit(f)]),
    (
        _differentiated,
        [lambda f, w: ascus.jit(_differentiated(f, w)), lambda f, w: _differentiated(ascus.jit(f), w)],
    ),
]


def check(seed):
    """Raises unless the program has the same values and gradients compiled. Returns why it fell back."""
    program = Program(seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ascus.FallbackWarning)
        for eager, compiled_forms in FORMS:
            expected = program.outcomes(seed, eager)
            for compiled in compiled_forms:
                for got, want in zip(program.outcomes(seed, compiled), expected, strict=True):
                    np.testing.assert_allclose(
                        got, want, rtol=1e-7, atol=1e-9, strict=True, err_msg=program.source
                    )
    return {str(warning.message) for warning in caught}


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1:]))
    fallbacks = sum(bool(check(seed)) for seed in seeds)
    print(f"{len(seeds)} programs agree; {fallbacks} of them fell back to eager mode")
