"""Splits statements into nodes of one operation each, in the order in which Python evaluates them."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Sequence
from typing import Any

from ascus.nn import Cell, CellList, SequentialCell
from ascus.ops import Primitive
from ascus.rewrite._node import Node, NodeType, slot
from ascus.rewrite._source import Source
from ascus.rewrite._values import Names, ScopedValue, ValueType


def kind_of_call(callee: Any) -> NodeType:
    """The kind of node that calls `callee`."""
    if isinstance(callee, SequentialCell) and type(callee).construct is SequentialCell.construct:
        return NodeType.CellContainer
    if isinstance(callee, Cell):
        is_builtin = type(callee).construct.__module__.partition(".")[0] == "ascus"
        return NodeType.CallCell if is_builtin else NodeType.Tree
    return NodeType.CallPrimitive if isinstance(callee, Primitive) else NodeType.CallFunction


def _path(code: ast.expr) -> ScopedValue | None:
    """The name `a.b.c`, if that is all that `code` is."""
    if isinstance(code, ast.Name):
        return ScopedValue.create_naming_value(code.id)
    if isinstance(code, ast.Attribute) and (scope := _path(code.value)) is not None:
        return ScopedValue.create_naming_value(code.attr, str(scope))
    return None


def _contains(code: ast.AST, kind: type) -> bool:
    return any(isinstance(part, kind) for part in ast.walk(code))


def _stem(code: ast.expr) -> str:
    """What the node for `code`, and the variable for its result, are named after."""
    match code:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
        case ast.BinOp(op=op) | ast.UnaryOp(op=op):
            return type(op).__name__.lower()
    return type(code).__name__.lower()


class Flattener:
    """Turns the statements of `source`, the `construct` of `cell`, into nodes."""

    def __init__(self, cell: Cell, source: Source, node_names: Names) -> None:
        self._cell, self._source, self._node_names = cell, source, node_names
        self._globals = source.namespace()
        self._members = {id(member) for _, member in cell.cells_and_names()}
        self._nodes: list[Node] = []

    def flatten(self) -> list[Node]:
        """The inputs, and then the body."""
        for parameter in self._source.parameters()[1:]:
            target = ScopedValue.create_naming_value(parameter.arg)
            self._add(NodeType.Input, f"input_{parameter.arg}", None, targets=[target])
        definition = self._source.definition
        for statement in definition.body[ast.get_docstring(definition) is not None :]:
            self._statement(statement)
        return self._nodes

    def _add(self, kind: NodeType, name: str, template: ast.stmt | None, **parts: Any) -> Node:
        self._nodes.append(Node(kind, self._node_names.fresh(name), template, **parts))
        return self._nodes[-1]

    def _block(self, statements: Sequence[ast.stmt]) -> list[Node]:
        outer, self._nodes = self._nodes, []
        for statement in statements:
            self._statement(statement)
        inner, self._nodes = self._nodes, outer
        return inner

    def _statement(self, code: ast.stmt) -> None:
        match code:
            case ast.If(test=test):
                self._control("if_node", code, ast.If(slot(0), [], []), [self._operand(test)])
            case ast.For(target=target, iter=items):
                self._control(
                    "for_node", code, ast.For(target, slot(0), [], [], lineno=0), [self._operand(items)]
                )
            case ast.While(test=test):
                # The test runs again at each turn, so it cannot move before the loop.
                self._control("while_node", code, ast.While(test, [], []), [])
            case ast.Return(value=value):
                result = self._operand(value or ast.Constant(None))
                self._add(NodeType.Output, "return", ast.Return(slot(0)), args=[result])
            case (
                ast.Assign(targets=[target], value=value)
                | ast.AnnAssign(target=target, value=ast.expr() as value)
            ):
                self._assign(target, value)
            case _:
                self._add(NodeType.Python, type(code).__name__, code)

    def _control(
        self, name: str, code: ast.If | ast.For | ast.While, template: ast.stmt, args: list[ScopedValue]
    ) -> None:
        node = self._add(NodeType.ControlFlow, name, template, args=args)
        node._bodies = self._block(code.body), self._block(code.orelse)

    def _operand(self, code: ast.expr, must_read_now: bool = False) -> ScopedValue:
        """A constant or a name for the value of `code`, after adding the nodes that compute it."""
        if isinstance(code, ast.Constant):
            return ScopedValue(ValueType.ConstantValue, "", code.value)
        if (path := _path(code)) is not None and not (must_read_now and path.scope):
            return path
        name = self._source.scope.fresh(f"{_stem(code)}_var")
        self._source.locals.add(name)
        self._assign(ast.Name(name, ast.Store()), code)
        return ScopedValue.create_naming_value(name)

    def _operands(self, codes: Sequence[ast.expr]) -> list[ScopedValue]:
        # A later call may assign an attribute that an earlier operand reads.
        last_call = max((i for i, code in enumerate(codes) if _contains(code, ast.Call)), default=0)
        return [self._operand(code, i < last_call) for i, code in enumerate(codes)]

    def _assign(self, target: ast.expr, code: ast.expr) -> None:
        paths = [
            _path(part) for part in (target.elts if isinstance(target, ast.Tuple | ast.List) else [target])
        ]
        kind, name, template, parts = self._operation(code)
        # An assignment expression binds a name of its own, which `targets` would hide.
        targets = paths if all(paths) and not _contains(template, ast.NamedExpr) else []
        self._add(kind, name, ast.Assign([target], template, lineno=0), targets=targets, **parts)

    def _operation(self, code: ast.expr) -> tuple[NodeType, str, ast.expr, dict[str, Any]]:
        """The kind, name, template and arguments of the node that does the outermost operation of `code`."""
        kind, template = NodeType.MathOps, code
        is_plain = not _contains(code, ast.NamedExpr) and not any(
            isinstance(part, ast.Starred) or (isinstance(part, ast.keyword) and part.arg is None)
            for part in ast.iter_child_nodes(code)
        )
        match code if is_plain else None:
            case ast.Call() as call:
                return self._call(call)
            case ast.BinOp(left, op, right):
                name, template, operands = (
                    f"binop_{_stem(code)}",
                    ast.BinOp(slot(0), op, slot(1)),
                    [left, right],
                )
            case ast.UnaryOp(unary, operand):
                name, template, operands = f"unaryop_{_stem(code)}", ast.UnaryOp(unary, slot(0)), [operand]
            case ast.Compare(left, [test], [right]):
                name = f"compare_{type(test).__name__.lower()}"
                template, operands = ast.Compare(slot(0), [test], [slot(1)]), [left, right]
            case ast.Tuple(operands) | ast.List(operands):
                kind, name = NodeType.CallMethod, _stem(code)
                container = ast.Tuple if isinstance(code, ast.Tuple) else ast.List
                template = container([*map(slot, range(len(operands)))], ast.Load())
            case ast.Name() | ast.Attribute() | ast.Constant() if isinstance(code, ast.Constant) or _path(
                code
            ):
                kind, name, template, operands = NodeType.CallMethod, f"{_stem(code)}_assign", slot(0), [code]
            case ast.Attribute(value, attribute):
                kind, name, operands = NodeType.CallMethod, "attribute_assign", [value]
                template = ast.Attribute(slot(0), attribute, ast.Load())
            case ast.Subscript(value, index):
                kind, name, operands = NodeType.CallMethod, "subscript_var", [value]
                template = ast.Subscript(slot(0), index, ast.Load())
            case _:
                # Such as `and`, `a if b else c` and comprehensions, whose parts may not run, or run often.
                kind, name, operands = NodeType.Python, "Assign", []
        return kind, name, template, {"args": self._operands(operands)}

    def _call(self, code: ast.Call) -> tuple[NodeType, str, ast.expr, dict[str, Any]]:
        function, callee = code.func, self._resolved(code.func)
        if callee is None and _path(function) is None:
            if isinstance(function, ast.Attribute):
                receiver = self._source.scope.expression(self._operand(function.value))
                function = ast.Attribute(receiver, function.attr, ast.Load())
            else:
                function = self._source.scope.expression(self._operand(function))
        keys, count = [str(keyword.arg) for keyword in code.keywords], len(code.args)
        values = self._operands([*code.args, *(keyword.value for keyword in code.keywords)])
        template = ast.Call(
            function, [*map(slot, range(count))], [ast.keyword(key, slot(key)) for key in keys]
        )
        parts = {"args": values[:count], "kwargs": dict(zip(keys, values[count:], strict=True))}
        kind = kind_of_call(callee)
        if isinstance(callee, Cell) and id(callee) not in self._members:
            # Only members are replaced in the new network, so edits to any other Cell would be lost.
            kind = NodeType.CallCell
        return kind, _stem(code), template, {**parts, "instance": callee}

    def _resolved(self, code: ast.expr) -> Any:
        """What `code` stands for, where that is known without running any of the network; otherwise None."""
        match code:
            case ast.Name(id=name) if name == self._source.self_name:
                return self._cell
            case ast.Name(id=name) if name not in self._source.locals:
                return self._globals.get(name)
            case ast.Attribute(value, attribute) if (holder := self._resolved(value)) is not None:
                is_property = isinstance(inspect.getattr_static(holder, attribute, None), property)
                return None if is_property else getattr(holder, attribute, None)
            case ast.Subscript(value, ast.Constant(int(index))) if isinstance(
                cells := self._resolved(value), CellList | SequentialCell
            ):
                return cells[index] if index < len(cells) else None
        return None
