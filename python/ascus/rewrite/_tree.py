"""A `construct` as a list of nodes that can be edited."""

from __future__ import annotations

import ast
import copy
import itertools
import linecache
from collections.abc import Iterator
from dataclasses import dataclass, field

from ascus import _arguments
from ascus.nn import Cell
from ascus.rewrite._flatten import Flattener, kind_of_call
from ascus.rewrite._flow import reaching, walk
from ascus.rewrite._node import Node, NodeType
from ascus.rewrite._source import Source
from ascus.rewrite._values import Names, ScopedValue

_file_numbers = itertools.count()


@dataclass(frozen=True)
class Position:
    """A place next to a node."""

    node: Node
    is_before: bool


@dataclass
class _Opened:
    """The Cells of one network that have been opened for editing, by their ids."""

    trees: dict[int, SymbolTree] = field(default_factory=dict)
    containers: dict[int, list[Node]] = field(default_factory=dict)


class SymbolTree:
    """The statements of a Cell's `construct`. `create` makes one, and `get_network` gives the edited Cell."""

    def __init__(self, network: Cell, opened: _Opened) -> None:
        self._network, self._opened = network, opened
        self._source, self._node_names = Source(network), Names()
        self._body = Flattener(network, self._source, self._node_names).flatten()
        self._adopt(self._body)
        opened.trees[id(network)] = self

    @classmethod
    def create(cls, network: Cell) -> SymbolTree:
        """Reads the source of `network.construct`, and splits it into statements of one operation each."""
        return cls(_arguments.of_type("SymbolTree.create", "network", network, Cell), _Opened())

    def _adopt(self, block: list[Node]) -> None:
        for node in block:
            node._tree, node._block = self, block
            for body in node._bodies:
                self._adopt(body)

    def _tree_of(self, cell: Cell) -> SymbolTree:
        return self._opened.trees.get(id(cell)) or SymbolTree(cell, self._opened)

    def _members(self, container: Node) -> list[Node]:
        """A node for each Cell of the SequentialCell that `container` calls."""
        key = id(container._instance)
        if key not in self._opened.containers:
            block = self._opened.containers[key] = []
            for cell in container._instance:
                name = self._node_names.fresh(cell.cls_name)
                block.append(Node(kind_of_call(cell), name, None, container._args, {}, container._args, cell))
            self._adopt(block)
        return self._opened.containers[key]

    def _is_in_container(self, node: Node) -> bool:
        return any(node._block is block for block in self._opened.containers.values())

    def _descend(self, block: list[Node], into_trees: bool, seen: set[int]) -> Iterator[Node]:
        for node in walk(block):
            yield node
            # The caller may just have erased it.
            if node._tree is None or id(node._instance) in seen:
                continue
            if node._kind == NodeType.CellContainer:
                seen.add(id(node._instance))
                yield from self._descend(self._members(node), into_trees, seen)
            elif node._kind == NodeType.Tree and into_trees:
                seen.add(id(node._instance))
                tree = node.get_sub_tree()
                yield from tree._descend(tree._body, into_trees, seen)

    def nodes(self, all_nodes: bool = False) -> Iterator[Node]:
        """The nodes in order; with `all_nodes`, those inside control flow, containers and subtrees too."""
        if _arguments.flag("SymbolTree.nodes", "all_nodes", all_nodes):
            return self._descend(self._body, True, {id(self._network)})
        return iter(list(self._body))

    def get_node(self, node_name: str) -> Node | None:
        """The node of that name, or None. Subtrees have names of their own, and are not searched."""
        _arguments.of_type("SymbolTree.get_node", "node_name", node_name, str)
        return next(
            (node for node in self._descend(self._body, False, set()) if node._name == node_name), None
        )

    def unique_name(self, name: str = "output") -> str:
        """A name for a new variable: `name`, with a number after it if it is taken."""
        return self._source.scope.fresh(_arguments.of_type("SymbolTree.unique_name", "name", name, str))

    def _providers(self) -> dict[Node, list[Node]]:
        found = {
            node: [source for name in node._reads() for source in state.get(name, ())]
            for node, state in reaching(self._body).items()
        }
        for block in self._opened.containers.values():
            found.update((later, [earlier]) for earlier, later in itertools.pairwise(block))
        return found

    def _find(self, method: str, node: Node | str) -> Node | None:
        """`node`, if it is in this tree or another of the same network."""
        _arguments.of_type(f"SymbolTree.{method}", "node", node, Node, str)
        if isinstance(node, str):
            return self.get_node(node)
        return node if node._tree is not None and node._tree._opened is self._opened else None

    def _own(self, method: str, node: Node | str) -> Node:
        if (found := self._find(method, node)) is None:
            raise ValueError(f"SymbolTree.{method}: {node!r} is not in this tree")
        return found

    def before(self, node: Node | str) -> Position:
        """The place just before a node, for `insert`."""
        return Position(self._own("before", node), True)

    def after(self, node: Node | str) -> Position:
        """The place just after a node, for `insert`."""
        return Position(self._own("after", node), False)

    def _check_insertion(self, method: str, neighbour: Node, node: Node) -> None:
        owner = f"SymbolTree.{method}"
        if _arguments.of_type(owner, "a new node", node, Node)._tree is not None:
            raise ValueError(f"{owner}: {node._name} is already in a tree")
        is_chained = isinstance(node._instance, Cell) and len(node._args) <= 1 and not node._kwargs
        if self._is_in_container(neighbour) and not is_chained:
            raise ValueError(
                f"{owner}: a SequentialCell holds only Cells of one argument, unlike {node._name}"
            )

    def insert(self, position: Position, node: Node) -> Node:
        """Puts `node` at a place that `before` or `after` gave, and returns it."""
        neighbour = self._own(
            "insert", _arguments.of_type("SymbolTree.insert", "position", position, Position).node
        )
        self._check_insertion("insert", neighbour, node)
        tree, block = neighbour._tree, neighbour._block
        assert tree is not None
        assert block is not None
        inputs = sum(other._kind == NodeType.Input for other in block)
        block.insert(max(inputs, block.index(neighbour) + (not position.is_before)), node)
        tree._adopt(block)
        tree._name_new(node)
        return node

    def _name_new(self, node: Node) -> None:
        source = self._source
        for added in walk([node]):
            source.scope.taken.update(added._writes())
            source.locals.update(added._writes())
        if node._template is not None and not node._is_made:
            # It was erased, and has its name already.
            return
        if node._kind == NodeType.CallFunction:
            node._name = self._node_names.fresh(node._name)
            node._call_as(ScopedValue.create_naming_value(source.scope.name_of(node._instance)))
        else:
            self._node_names.taken.update(dir(self._network))
            node._name = self._node_names.fresh(node._name)
            node._call_as(ScopedValue.create_naming_value(node._name, source.self_name))
        node._is_made = True

    def erase(self, node: Node | str) -> Node | None:
        """Removes a node and returns it, or None if it is not in the tree."""
        found = self._find("erase", node)
        if found is not None and found._block is not None:
            if found._kind == NodeType.Input:
                raise ValueError(f"SymbolTree.erase: {found._name} is a parameter of construct")
            found._block.remove(found)
            for gone in walk([found]):
                gone._tree = None
            found._block = None
        return found

    def replace(self, old_node: Node, new_nodes: list[Node]) -> Node:
        """Puts `new_nodes` in the place of `old_node`, and returns the last of them."""
        owner = "SymbolTree.replace"
        self._own("replace", _arguments.of_type(owner, "old_node", old_node, Node))
        for node in _arguments.of_type(owner, "new_nodes", new_nodes, list):
            self._check_insertion("replace", old_node, node)
        if not new_nodes or len(set(new_nodes)) < len(new_nodes) or old_node._kind == NodeType.Input:
            raise ValueError(
                f"{owner}: needs one or more distinct new nodes, and an old one that is no input"
            )
        for node in new_nodes:
            self.insert(self.before(old_node), node)
        self.erase(old_node)
        return new_nodes[-1]

    def print_node_tabulate(self, all_nodes: bool = False) -> None:
        """Prints each node's kind, name and code, and the nodes that feed it and that it feeds."""
        rows = [("node type", "name", "codes", "arg providers", "target users")]
        for node in self.nodes(all_nodes):
            scope = (node._tree or self)._source.scope
            code = ast.unparse(node._statement(scope)).partition("\n")[0] if node._template else ""
            inputs, users = (
                ", ".join(map(Node.get_name, near)) for near in (node.get_inputs(), node.get_users())
            )
            rows.append((str(node._kind), node._name, code, inputs, users))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())

    def _statements(self, block: list[Node]) -> list[ast.stmt]:
        statements = []
        for node in block:
            if node._kind != NodeType.Input:
                statements.append(statement := node._statement(self._source.scope))
                if node._bodies and isinstance(statement, ast.If | ast.For | ast.While):
                    statement.body = self._statements(node._bodies[0]) or [ast.Pass()]
                    statement.orelse = self._statements(node._bodies[1])
        return statements

    def _class_code(self) -> str:
        definition = copy.copy(self._source.definition)
        definition.body = self._statements(self._body) or [ast.Pass()]
        base = self._source.scope.name_of(type(self._network))
        module = ast.parse(f"class {base}Opt({base}): pass")
        module.body[0].body = [definition]  # type: ignore[attr-defined]
        return ast.unparse(ast.fix_missing_locations(module)) + "\n"

    def get_code(self) -> str:
        """The source of the edited class, after those of the subtrees that have been opened."""
        below = [self._opened.trees.get(id(cell)) for _, cell in self._network.cells_and_names()]
        return "\n\n".join(tree._class_code() for tree in reversed(below) if tree is not None)

    def _edited_class(self) -> type:
        for node, state in reaching(self._body).items():
            for name in node._argument_variables():
                is_local = name in self._source.locals and name != self._source.self_name
                if is_local and name not in state:
                    raise ValueError(
                        f"SymbolTree: {node._name} reads {name!r}, which nothing before it assigns"
                    )
        code, file = self._class_code(), f"<rewritten {self._network.cls_name} {next(_file_numbers)}>"
        # Tracebacks and graph mode read the source from here.
        linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
        made: dict[str, type] = {}
        exec(compile(code, file, "exec", dont_inherit=True), self._source.namespace(), made)
        return made.popitem()[1]

    def get_network(self) -> Cell:
        """A new Cell that runs the edited code. It shares Parameters and unedited Cells with the original."""
        return _Builder(self._opened, self._network).build(self._network, "")


class _Builder:
    """Copies the opened Cells of a network, and those that hold them, with the edits applied."""

    def __init__(self, opened: _Opened, network: Cell) -> None:
        self._opened = opened
        self._named = {id(parameter) for parameter in network.get_parameters()}
        self._built: dict[int, Cell] = {}

    def build(self, cell: Cell, prefix: str) -> Cell:
        if id(cell) not in self._built:
            self._built[id(cell)] = cell
            members = self._opened.containers.get(id(cell))
            is_same = members is None or [node._instance for node in members] == [*cell._child_cells.values()]
            self._built[id(cell)] = self._copy(cell, prefix, None if is_same else members)
        return self._built[id(cell)]

    def _new_member(self, node: Node, prefix: str) -> Cell:
        """The Cell of a node, whose Parameters are named after it unless the network has them already."""
        prefix = f"{prefix}{node._name}."
        for path, parameter in node._instance.parameters_and_names():
            if id(parameter) not in self._named:
                self._named.add(id(parameter))
                parameter.name = prefix + path
        return self.build(node._instance, prefix)

    def _copy(self, cell: Cell, prefix: str, members: list[Node] | None) -> Cell:
        tree = self._opened.trees.get(id(cell))
        if members is None:
            children = {
                name: self.build(child, f"{prefix}{name}.") for name, child in cell._child_cells.items()
            }
            if tree is None and children == cell._child_cells:
                return cell
        else:
            children = {str(index): self._new_member(node, prefix) for index, node in enumerate(members)}
        result = copy.copy(cell)
        for name in cell._child_cells if members is not None else ():
            delattr(result, name)
        for name, child in children.items():
            result._attach_member(name, child)
        if tree is not None:
            result.__class__ = tree._edited_class()
            for node in walk(tree._body):
                if node._is_made and node._kind != NodeType.CallFunction:
                    is_cell = isinstance(node._instance, Cell)
                    result._attach_member(
                        node._name, self._new_member(node, prefix) if is_cell else node._instance
                    )
        return result
