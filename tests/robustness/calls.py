"""A call of an op whose arguments can be replaced, and the calls that the op table and the API offer."""

import inspect
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module

import ascus
from tests.ops.laws import tensors, usual_dtype
from tests.ops.row import substitute
from tests.ops.table import listed, ops_of
from tests.ops.test_coverage import NAMESPACES
from tests.robustness.spoiling import described

_SETTINGS = {}


@dataclass(frozen=True)
class Call:
    """`op(**arguments)`, or for a class `op(**settings)(**arguments)`. A key may be a position."""

    op: object
    arguments: dict
    settings: dict = field(default_factory=dict)

    @property
    def name(self):
        return getattr(self.op, "__qualname__", getattr(self.op, "__name__", type(self.op).__name__))

    def __str__(self):
        def listing(values):
            return ", ".join(f"{key}=" * isinstance(key, str) + described(x) for key, x in values.items())

        return f"{self.name}{f'({listing(self.settings)})' * self.is_of_a_class}({listing(self.arguments)})"

    @property
    def is_of_a_class(self):
        return isinstance(self.op, type) and issubclass(self.op, ascus.ops.Primitive)

    @cached_property
    def is_of_a_method(self):
        return any(self.op is getattr(ascus.Tensor, name) for name in dir(ascus.Tensor))

    def __call__(self):
        return _apply(_apply(self.op, self.settings) if self.is_of_a_class else self.op, self.arguments)

    def with_defaults(self):
        """The same call, which also names the optional arguments that it left out."""
        if not self.is_of_a_class:
            return replace(self, arguments=_completed(self.op, self.arguments))
        return replace(self, settings=_completed(self.op, self.settings))


def _apply(function, values):
    named = {key: value for key, value in values.items() if isinstance(key, str)}
    return function(*(value for key, value in values.items() if key not in named), **named)


def _parameters(function):
    if isinstance(function, type):
        return _parameters(function.__init__)[1:]
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:
        return []


def _completed(function, values):
    rest = _parameters(function)[sum(isinstance(key, int) for key in values) :]
    optional = (p for p in rest if p.default is not p.empty and p.kind is not p.POSITIONAL_ONLY)
    return {**{p.name: p.default for p in optional}, **values}


@cache
def _remember_settings():
    """Has each operator that the table builds keep its constructor's arguments, to be built again."""

    def new(cls, *arguments, **keywords):
        op = object.__new__(cls)
        _SETTINGS[id(op)] = op, {**dict(enumerate(arguments)), **keywords}
        return op

    ascus.ops.Primitive.__new__ = new


def _call_of(op, arguments, keywords):
    arguments = {**dict(enumerate(arguments)), **keywords}
    return Call(type(op), arguments, _SETTINGS[id(op)][1]) if id(op) in _SETTINGS else Call(op, arguments)


def valid_calls(family):
    """One for each row of a family of the op table."""
    _remember_settings()
    for row in ops_of(family):
        inputs = tensors(row.draw(usual_dtype(row)))
        supply = iter([row.prepare(inputs[0]), *inputs[1:]] if row.prepare else inputs)
        yield _call_of(row.op, *substitute(row.arguments, lambda _, supply=supply: next(supply)))
    for op, arguments, *_ in listed("DRAWS", [family]) + listed("SELECTIONS", [family]):
        yield _call_of(op, arguments, {})


def _public_ops():
    for namespace in [*(import_module(f"ascus.{name}") for name in NAMESPACES), ascus.Tensor]:
        for name in dir(namespace):
            op = getattr(namespace, name)
            is_op = issubclass(op, ascus.ops.Primitive) if isinstance(op, type) else callable(op)
            if is_op and not name.startswith("_"):
                yield op


def guessed_calls():
    """One for every public op and Tensor method, with a matrix for each argument that it needs."""

    def required(parameters):
        count = sum(p.default is p.empty and p.kind <= p.VAR_POSITIONAL for p in parameters)
        return dict(enumerate(ascus.ops.ones((3, 3)) for _ in range(count)))

    for op in {id(op): op for op in _public_ops()}.values():
        if isinstance(op, type):
            is_static = isinstance(inspect.getattr_static(op, "__call__"), staticmethod)
            arguments = required(_parameters(op.__call__)[0 if is_static else 1 :])
            yield Call(op, arguments, dict.fromkeys(required(_parameters(op)), 2))
        else:
            yield Call(op, required(_parameters(op)) or {0: ascus.ops.ones((3, 3))})
