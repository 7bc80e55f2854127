"""One statement of a `construct`."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any

from ascus import _arguments
from ascus._compile._rewriting import bound_names
from ascus.nn import Cell
from ascus.ops import Primitive
from ascus.rewrite._values import Scope, ScopedValue, ValueType, is_name, scoped, variables

if TYPE_CHECKING:
    from ascus.rewrite._tree import SymbolTree


class NodeType(Enum):
    """The kinds of statement. `Tree` calls a Cell that can be edited in turn; `Python` is kept as written."""

    Unknown = 0
    CallCell = 1
    CallPrimitive = 2
    CallModule = 3
    CallFunction = 4
    CallMethod = 5
    Python = 6
    Input = 7
    Output = 8
    Tree = 9
    CellContainer = 10
    MathOps = 11
    ControlFlow = 12


class Slot(ast.expr):
    """The place in a statement's template for an argument, by position or by keyword."""

    _fields = ("key",)
    key: int | str


def slot(key: int | str) -> Slot:
    """The place for the argument `key`."""
    place = Slot()
    place.key = key
    return place


class Node:
    """A statement `targets = operation(*args, **kwargs)`. Trees and the `create_*` methods make them."""

    def __init__(
        self,
        kind: NodeType,
        name: str,
        template: ast.stmt | None = None,
        args: Sequence[ScopedValue] = (),
        kwargs: Mapping[str, ScopedValue] | None = None,
        targets: Sequence[ScopedValue] = (),
        instance: Any = None,
    ) -> None:
        self._kind, self._name, self._template, self._instance = kind, name, template, instance
        self._args, self._kwargs, self._targets = list(args), dict(kwargs or {}), list(targets)
        self._tree: SymbolTree | None = None
        #: Whether what it calls came with it, rather than from the source.
        self._is_made = False
        #: The list that this node is in, and for control flow the lists of its body and of its `else`.
        self._block: list[Node] | None = None
        self._bodies: tuple[list[Node], ...] = ()

    @staticmethod
    def create_call_cell(
        cell: Cell,
        targets: list[ScopedValue | str],
        args: list[ScopedValue] | None = None,
        kwargs: dict[str, ScopedValue] | None = None,
        name: str = "",
        is_sub_net: bool = False,
    ) -> Node:
        """A node for `targets = self.name(*args, **kwargs)`. With `is_sub_net`, `cell` can be edited too."""
        owner = "Node.create_call_cell"
        _arguments.of_type(owner, "cell", cell, Cell, Primitive)
        if _arguments.of_type(owner, "name", name, str) and not is_name(name):
            raise ValueError(f"{owner}: name must be an identifier, but got {name!r}")
        kind = NodeType.Tree if _arguments.flag(owner, "is_sub_net", is_sub_net) else NodeType.CallCell
        kind = kind if isinstance(cell, Cell) else NodeType.CallPrimitive
        return _call(owner, kind, name or type(cell).__name__, cell, targets, args, kwargs)

    @staticmethod
    def create_call_function(
        function: Callable[..., Any],
        targets: list[ScopedValue | str],
        args: list[ScopedValue] | None = None,
        kwargs: dict[str, ScopedValue] | None = None,
    ) -> Node:
        """A node for `targets = function(*args, **kwargs)`."""
        owner = "Node.create_call_function"
        if isinstance(_arguments.function(owner, "function", function), Cell):
            raise TypeError(f"{owner}: function cannot be a Cell; use create_call_cell")
        name = getattr(function, "__name__", "")
        name = name if is_name(name) else "function"
        return _call(owner, NodeType.CallFunction, name, function, targets, args, kwargs)

    def get_name(self) -> str:
        """The node's name, which is unique in its tree."""
        return self._name

    def get_node_type(self) -> NodeType:
        """The kind of statement."""
        return self._kind

    def get_instance(self) -> Any:
        """The Cell, operator or function that is called, or None."""
        return self._instance

    def get_instance_type(self) -> type:
        """The type of `get_instance()`."""
        return type(self._instance)

    def get_args(self) -> list[ScopedValue]:
        """The positional arguments."""
        return list(self._args)

    def get_kwargs(self) -> dict[str, ScopedValue]:
        """The keyword arguments."""
        return dict(self._kwargs)

    def get_targets(self) -> list[ScopedValue]:
        """The variables that are assigned."""
        return list(self._targets)

    def get_symbol_tree(self) -> SymbolTree | None:
        """The tree that the node is in, if any."""
        return self._tree

    def get_sub_tree(self) -> SymbolTree:
        """The tree of the Cell that a `Tree` node calls."""
        if self._kind != NodeType.Tree:
            raise TypeError(f"Node.get_sub_tree: {self._name} is a {self._kind.name} node, not a Tree")
        if self._tree is None:
            raise AttributeError(f"Node.get_sub_tree: {self._name} has not been inserted into a tree")
        return self._tree._tree_of(self._instance)

    def get_inputs(self) -> list[Node]:
        """For each variable that this node reads, the nodes whose value it may have."""
        return [] if self._tree is None else self._tree._providers().get(self, [])

    def get_users(self) -> list[Node]:
        """The nodes that may read what this one assigns."""
        providers = {} if self._tree is None else self._tree._providers()
        return [node for node, sources in providers.items() if self in sources]

    def set_arg(self, index: int, arg: ScopedValue | str) -> None:
        """Replaces a positional argument. A string names a variable."""
        value = scoped("Node.set_arg", "arg", arg)
        if not 0 <= _arguments.integer("Node.set_arg", "index", index) < len(self._args):
            raise ValueError(
                f"Node.set_arg: {self._name} has {len(self._args)} arguments, but index is {index}"
            )
        if self._tree is not None and self._tree._is_in_container(self):
            raise ValueError(
                f"Node.set_arg: in a SequentialCell, {self._name} gets the previous Cell's result"
            )
        self._args[index] = value

    def set_arg_by_node(self, arg_idx: int, src_node: Node, out_idx: int | None = None) -> None:
        """Makes an argument a target of `src_node`; `out_idx` says which, if it has several."""
        owner = "Node.set_arg_by_node"
        targets = _arguments.of_type(owner, "src_node", src_node, Node)._targets
        index = 0 if out_idx is None else _arguments.integer(owner, "out_idx", out_idx)
        if not 0 <= index < len(targets) or (out_idx is None and len(targets) > 1):
            raise ValueError(
                f"{owner}: {src_node._name} has {len(targets)} targets, but out_idx is {out_idx}"
            )
        self.set_arg(arg_idx, targets[index])

    def __repr__(self) -> str:
        return f"Node({self._name}, {self._kind.name})"

    def _call_as(self, callee: ScopedValue) -> None:
        """Gives a made node its statement, once the tree has named what it calls."""
        keywords = [ast.keyword(key, slot(key)) for key in self._kwargs]
        call = ast.Call(
            ast.parse(str(callee), mode="eval").body, [*map(slot, range(len(self._args)))], keywords
        )
        names = [ast.parse(f"{target} = 0").body[0].targets[0] for target in self._targets]  # type: ignore[attr-defined]
        target = names[0] if len(names) == 1 else ast.Tuple(names, ast.Store())
        self._template = ast.Assign([target], call, lineno=0) if names else ast.Expr(call)

    def _names_in_template(self) -> Iterator[ast.Name]:
        return (part for part in ast.walk(self._template or ast.Pass()) if isinstance(part, ast.Name))

    def _argument_variables(self) -> list[str]:
        return list(variables([*self._args, *self._kwargs.values()]))

    def _reads(self) -> list[str]:
        updates = isinstance(self._template, ast.AugAssign)
        names = (name.id for name in self._names_in_template() if updates or isinstance(name.ctx, ast.Load))
        return [*self._argument_variables(), *names]

    def _writes(self) -> list[str]:
        if self._targets:
            return [str(target) for target in self._targets]
        return sorted(bound_names([self._template])) if self._template else []

    def _statement(self, scope: Scope) -> ast.stmt:
        """The statement, with its arguments in place, but not yet the bodies of control flow."""
        arguments: dict[int | str, ScopedValue] = dict([*enumerate(self._args), *self._kwargs.items()])

        class Fill(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                return (
                    scope.expression(arguments[node.key]) if isinstance(node, Slot) else super().visit(node)
                )

        statement: ast.stmt = Fill().visit(copy.deepcopy(self._template or ast.Pass()))
        return statement


def _call(
    owner: str,
    kind: NodeType,
    name: str,
    instance: Any,
    targets: list[ScopedValue | str],
    args: list[ScopedValue] | None,
    kwargs: dict[str, ScopedValue] | None,
) -> Node:
    _arguments.of_type(owner, "targets", targets, list)
    _arguments.of_type(owner, "args", args, list, type(None))
    _arguments.of_type(owner, "kwargs", kwargs, dict, type(None))
    outputs = [scoped(owner, "each target", target) for target in targets]
    if any(target.type != ValueType.NamingValue for target in outputs):
        raise ValueError(f"{owner}: targets must be names, but got {outputs}")
    for value in (*(args or ()), *(kwargs or {}).values()):
        scoped(owner, "each argument", _arguments.of_type(owner, "each argument", value, ScopedValue))
    for key in kwargs or ():
        if not is_name(_arguments.of_type(owner, "each keyword", key, str)):
            raise ValueError(f"{owner}: each keyword must be an identifier, but got {key!r}")
    return Node(kind, name, None, args or (), kwargs, outputs, instance)
