"""Rewrites a function's control flow as calls into `_flow`, with each block an inner function.

    if x > 0:                       def .1():
        return x                        .frame.returns(x)
    y = f(x)                        .frame.branch(x > 0, .1)
                                    def .2():
                                        nonlocal y
                                        y = f(x)
                                    .frame.proceed(.2)

The names that it adds are not identifiers, so they clash with none of the user's. Every node keeps its line.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from ascus._compile import _flow

N = TypeVar("N", bound=ast.AST)

#: A constant that stands for the module `_flow`, which the function's globals do not hold.
FLOW = "<ascus flow>"
_FRAME = ".frame"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_SUSPENSIONS = (ast.Yield, ast.YieldFrom, ast.Await)


def _own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes, and those below them that are in the same function."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that the nodes assign in the function that they are part of."""
    names = set()
    for node in _own_nodes(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.MatchMapping) and node.rest:
            names.add(node.rest)
        elif isinstance(name := getattr(node, "name", None), str):
            names.add(name)
    return names


def _may_jump(
    statements: Iterable[ast.AST], kinds: tuple[type, ...] = (ast.Return, ast.Break, ast.Continue)
) -> bool:
    """Whether the statements may be left by a jump of these kinds."""
    for node in statements:
        if isinstance(node, kinds):
            return True
        if isinstance(node, ast.For | ast.While):
            if _may_jump(node.orelse, kinds) or (ast.Return in kinds and _may_jump(node.body, (ast.Return,))):
                return True
        elif not isinstance(node, (*_SCOPES, ast.expr)) and _may_jump(ast.iter_child_nodes(node), kinds):
            return True
    return False


def _at(place: ast.AST, node: N) -> N:
    """`node`, on the first line of `place`, where a traceback will show it."""
    ast.copy_location(node, place)
    if isinstance(place, ast.stmt) and place.end_lineno != place.lineno:
        node.end_lineno, node.end_col_offset = place.lineno, place.col_offset  # type: ignore[attr-defined]
    return ast.fix_missing_locations(node) if not isinstance(node, ast.FunctionDef) else node


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _call(owner: ast.expr, method: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(owner, method, ast.Load()), list(args), [])


def _flow_call(place: ast.AST, function: str, *args: ast.expr) -> ast.Call:
    return _at(place, _call(ast.Constant(FLOW), function, *args))


def _frame_call(place: ast.AST, method: str, *args: ast.expr) -> ast.stmt:
    return _at(place, ast.Expr(_call(_name(_FRAME), method, *args)))


def _thunk(value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Lambda(_parameters(), value), value)


def _can_defer(values: Iterable[ast.AST]) -> bool:
    """Whether the expressions mean the same inside a lambda."""
    return not any(isinstance(node, (ast.NamedExpr, *_SUSPENSIONS)) for node in _own_nodes(values))


class _Expressions(ast.NodeTransformer):
    """Rewrites the expressions of one function, and the functions inside it."""

    def __init__(self, first_parameter: str | None) -> None:
        self._self = first_parameter

    def _test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters."""
        node.only_truth = True  # type: ignore[attr-defined]
        return self.visit(node)  # type: ignore[no-any-return]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return rewrite(node)

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        node.test.only_truth = True  # type: ignore[attr-defined]
        return self.generic_visit(node)

    visit_While = visit_If

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter = self.visit(node.iter)
        node.ifs = [_flow_call(test, "decided", self._test(test)) for test in node.ifs]
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        error = ast.Call(_name("AssertionError"), [node.msg] if node.msg else [], [])
        check = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise(error)], [])
        return self.visit(_at(node, check)) if __debug__ else _at(node, ast.Pass())

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        self.generic_visit(node)
        if node.exc is not None and _can_defer([node.exc]):
            node.exc = _flow_call(node.exc, "raising", _thunk(node.exc))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        # An annotated name cannot be nonlocal.
        return self.visit(_at(node, ast.Assign([node.target], node.value) if node.value else ast.Pass()))  # type: ignore[no-any-return]

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if not isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return _flow_call(node, "negation", self._test(node.operand))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        if not _can_defer(node.values[1:]):
            return self.generic_visit(node)
        only_truth = hasattr(node, "only_truth")
        *firsts, result = [self._test(value) if only_truth else self.visit(value) for value in node.values]
        for first in reversed(firsts):
            function = "both" if isinstance(node.op, ast.And) else "either"
            result = _flow_call(first, function, first, _thunk(result), ast.Constant(only_truth))
        return result

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not _can_defer([node.body, node.orelse]):
            return self.generic_visit(node)
        return _flow_call(
            node,
            "choose",
            self._test(node.test),
            _thunk(self.visit(node.body)),
            _thunk(self.visit(node.orelse)),
        )

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.In | ast.NotIn):
            found = _flow_call(node, "contains", node.left, node.comparators[0])
            return found if isinstance(node.ops[0], ast.In) else _flow_call(node, "negation", found)
        if len(node.ops) == 1 or not _can_defer(node.comparators):
            return node
        links: list[ast.expr] = [
            ast.Tuple(
                [
                    ast.Lambda(_parameters("a", "b"), ast.Compare(_name("a"), [op], [_name("b")])),
                    _thunk(right),
                ],
                ast.Load(),
            )
            for op, right in zip(node.ops, node.comparators, strict=True)
        ]
        return _flow_call(
            node, "compare", node.left, ast.List(links, ast.Load()), ast.Constant(hasattr(node, "only_truth"))
        )

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or isinstance(node.slice, ast.Slice | ast.Tuple | ast.Constant):
            return node
        return _flow_call(node, "subscript", node.value, node.slice)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = node.func.id if isinstance(node.func, ast.Name) else None
        if name == "super" and not node.args and self._self is not None:
            # Without arguments it would look for `self` in the inner function.
            node.args = [_at(node, _name("__class__")), _at(node, _name(self._self))]
        if name in _flow.BUILTINS:
            node.args.insert(0, node.func)
            node.func = _at(node.func, ast.Attribute(ast.Constant(FLOW), "call", ast.Load()))
        return node


class _Statements:
    """Rewrites the statements of one function."""

    def __init__(self, function: ast.FunctionDef) -> None:
        own = list(_own_nodes(function.body))
        self._globals = {name for node in own if isinstance(node, ast.Global) for name in node.names}
        self._nonlocals = {name for node in own if isinstance(node, ast.Nonlocal) for name in node.names}
        self._locals = bound_names(function.body) - self._globals - self._nonlocals
        self._function = function
        self._numbers = itertools.count(1)

    def run(self) -> list[ast.stmt]:
        function = self._function
        variables = sorted(self._locals)
        # An annotation makes a name local without binding it.
        head: list[ast.stmt] = [
            ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(None), None, 1) for name in variables
        ]
        head += self._declarations(self._nonlocals)
        frame = _call(
            ast.Constant(FLOW),
            "Frame",
            ast.Lambda(_parameters(), ast.Tuple([*map(_name, variables)], ast.Load())),
        )
        head.append(ast.Assign([ast.Name(_FRAME, ast.Store())], frame))
        last = function.body[-1]
        never_ends = (
            isinstance(last, ast.While)
            and getattr(last.test, "value", None) is True
            and not _may_jump(last.body, (ast.Break,))
        )
        body = self._block(function.body if never_ends else [*function.body, _at(last, ast.Return())])
        return [
            *(_at(function.body[0], line) for line in head),
            *body,
            _at(last, ast.Return(_call(_name(_FRAME), "finish"))),
        ]

    def _declarations(self, nonlocals: set[str]) -> list[ast.stmt]:
        kinds: list[tuple[Any, set[str]]] = [(ast.Global, self._globals), (ast.Nonlocal, nonlocals)]
        return [kind(sorted(names)) for kind, names in kinds if names]

    def _define(
        self, into: list[ast.stmt], statements: list[ast.stmt], *parameters: str, as_is: bool = False
    ) -> ast.expr:
        """Adds a function that runs the statements, and returns its name."""
        if not statements:
            return ast.Constant(None)
        declarations = self._declarations(bound_names(statements) - self._globals)
        body = [
            *(_at(statements[0], line) for line in declarations),
            *(statements if as_is else self._block(statements)),
        ]
        name = f".{next(self._numbers)}"
        function = ast.FunctionDef(
            name, _parameters(*parameters), body, decorator_list=[], **_NO_TYPE_PARAMETERS
        )
        into.append(_at(statements[0], function))
        return _name(name)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block: list[ast.stmt] = []
        for position, statement in enumerate(statements):
            may_jump = _may_jump([statement])
            self._statement(block, statement)
            if may_jump:
                rest = statements[position + 1 :]
                if rest and not isinstance(statement, ast.Return | ast.Break | ast.Continue):
                    block.append(_frame_call(rest[0], "proceed", self._define(block, rest)))
                break
        return block

    def _statement(self, block: list[ast.stmt], node: ast.stmt) -> None:
        match node:
            case ast.Return():
                line = _frame_call(node, "returns", node.value or ast.Constant(None))
            case ast.Break() | ast.Continue():
                line = _frame_call(node, "breaks" if isinstance(node, ast.Break) else "continues")
            case ast.Global() | ast.Nonlocal():
                line = _at(node, ast.Pass())
            case ast.If():
                arms = [self._define(block, arm) for arm in (node.body, node.orelse) if arm]
                line = _frame_call(node, "branch", node.test, *arms)
            case ast.While():
                test = self._define(block, [_at(node.test, ast.Return(node.test))], as_is=True)
                line = _frame_call(
                    node, "while_loop", test, self._define(block, node.body), self._define(block, node.orelse)
                )
            case ast.For():
                body = self._define(
                    block, [_at(node, ast.Assign([node.target], _name(".item"))), *node.body], ".item"
                )
                line = _frame_call(node, "for_loop", node.iter, body, self._define(block, node.orelse))
            case _:
                line = self._compound(node)
        block.append(line)

    def _compound(self, node: ast.stmt) -> ast.stmt:
        if isinstance(node, ast.Try | ast.TryStar) and node.orelse:
            rest, node.orelse = node.orelse, []
            node.orelse.append(_frame_call(rest[0], "proceed", self._define(node.orelse, rest)))
        if not isinstance(node, _SCOPES):
            # A `finally` is left as it is, because it runs while a jump is under way.
            for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                if hasattr(holder, "body"):
                    holder.body = self._block(holder.body)
        return node


_NO_TYPE_PARAMETERS: dict[str, Any] = {"type_params": []} if "type_params" in ast.FunctionDef._fields else {}


def rewrite(function: N) -> N:
    """Rewrites a `def` or a lambda in place, with the functions inside it."""
    assert isinstance(function, ast.FunctionDef | ast.Lambda)
    parameters = [*function.args.posonlyargs, *function.args.args]
    expressions = _Expressions(parameters[0].arg if parameters else None)
    if isinstance(function, ast.Lambda):
        function.body = expressions.visit(function.body)
        return function
    function.body = [expressions.visit(statement) for statement in function.body]
    own = list(_own_nodes(function.body))
    is_generator = any(isinstance(node, _SUSPENSIONS) for node in own)
    if not is_generator and not any(_may_jump(getattr(node, "finalbody", ())) for node in own):
        function.body = _Statements(function).run()
        return function
    # Its blocks cannot become functions.
    for node in own:
        if isinstance(node, ast.If | ast.While):
            node.test = _flow_call(node.test, "decided", node.test)
    return function
