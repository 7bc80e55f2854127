"""Which assignments can reach each statement."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ascus.rewrite._node import Node

#: For each variable, the nodes whose value it may have.
Reaching = dict[str, list[Node]]


def walk(block: list[Node]) -> Iterator[Node]:
    """The nodes of `block`, each followed by those in its bodies."""
    for node in list(block):
        yield node
        for body in node._bodies:
            yield from walk(body)


def _merged(*states: Reaching) -> Reaching:
    names = {name for state in states for name in state}
    return {name: list(dict.fromkeys(n for state in states for n in state.get(name, ()))) for name in names}


def reaching(block: list[Node]) -> dict[Node, Reaching]:
    """The assignments in force at each node."""
    seen: dict[Node, Reaching] = {}

    def run(nodes: list[Node], state: Reaching, jumps: list[Reaching]) -> Reaching:
        for node in nodes:
            seen[node] = state
            state = state | {name: [node] for name in node._writes()}
            if isinstance(node._template, ast.Break | ast.Continue):
                jumps.append(state)
            elif isinstance(node._template, ast.If):
                state = _merged(*(run(body, state, jumps) for body in node._bodies))
            elif node._bodies:
                # A second turn sees what the first assigned, and further turns add nothing.
                for _ in range(2):
                    early: list[Reaching] = []
                    state = _merged(state, run(node._bodies[0], state, early), *early)
                if isinstance(node._template, ast.While):
                    seen[node] = state
                state = _merged(state, run(node._bodies[1], state, jumps))
        return state

    run(block, {}, [])
    return seen
