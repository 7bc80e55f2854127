"""Reads a `construct` in a form that means the same when it is compiled in a subclass."""

from __future__ import annotations

import ast
import inspect
from contextlib import suppress
from typing import Any

from ascus.nn import Cell
from ascus.rewrite._values import Scope


class Source:
    """The definition of a Cell's `construct`, and what its free names stand for."""

    def __init__(self, cell: Cell) -> None:
        owner = next(cls for cls in type(cell).__mro__ if "construct" in vars(cls))
        what = f"SymbolTree: {cell.cls_name}.construct"
        if owner is Cell or "construct" in vars(cell):
            raise ValueError(f"{what} is not defined by the Cell's class")
        self._function = function = inspect.unwrap(vars(owner)["construct"])
        try:
            text = inspect.getsource(function)
            # Removing the indentation would also change strings of several lines.
            module = ast.parse(f"if 1:\n{text}" if text[0].isspace() else text)
        except (OSError, TypeError, SyntaxError) as error:
            raise ValueError(f"{what} has no source to read: {error}") from None
        first = module.body[0]
        definition = first.body[0] if isinstance(first, ast.If) else first
        if not isinstance(definition, ast.FunctionDef) or not function.__code__.co_argcount:
            raise ValueError(f"{what} must be a method written with `def`")
        parts = list(ast.walk(definition))
        if any(isinstance(part, ast.Global) for part in parts) or any(
            isinstance(part, ast.Nonlocal) and set(part.names) & set(function.__code__.co_freevars)
            for part in parts
        ):
            raise ValueError(f"{what} assigns variables outside itself, which a rewritten one cannot reach")
        self.definition, self.self_name = definition, function.__code__.co_varnames[0]
        self.scope = Scope(
            [*function.__code__.co_varnames, *(p.id for p in parts if isinstance(p, ast.Name))]
        )
        self.locals = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self._detach_signature()
        self._detach_from_class(owner, parts)

    def _detach_signature(self) -> None:
        """Annotations and defaults were evaluated in a scope that may be gone."""
        self.definition.name, self.definition.returns = "construct", None
        signature, function = self.definition.args, self._function
        for parameter in self.parameters():
            parameter.annotation = None
        signature.defaults = [self.scope.expression(value) for value in function.__defaults__ or ()]
        defaults = function.__kwdefaults__ or {}
        signature.kw_defaults = [
            self.scope.expression(defaults[key.arg]) if key.arg in defaults else None
            for key in signature.kwonlyargs
        ]

    def _detach_from_class(self, owner: type, parts: list[ast.AST]) -> None:
        """`super()` and private attributes depend on the class that they are written in."""
        for part in parts:
            if isinstance(part, ast.Call) and ast.unparse(part) == "super()":
                part.args = [
                    ast.Name(name, ast.Load()) for name in (self.scope.name_of(owner), self.self_name)
                ]
            elif (
                isinstance(part, ast.Attribute)
                and part.attr.startswith("__")
                and not part.attr.endswith("__")
            ):
                part.attr = f"_{owner.__name__.lstrip('_')}{part.attr}"

    def parameters(self) -> list[ast.arg]:
        """All parameters, `self` first."""
        given = self.definition.args
        every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
        return [parameter for parameter in every if parameter is not None]

    def namespace(self) -> dict[str, Any]:
        """The globals for a rewritten `construct`, as they are now."""
        names = dict(self._function.__globals__)
        for name, cell in zip(
            self._function.__code__.co_freevars, self._function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The enclosing function has not assigned it yet.
                names[name] = cell.cell_contents
        return names | self.scope.objects
