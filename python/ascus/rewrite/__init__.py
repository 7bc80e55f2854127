"""Edits a Cell's `construct` as a list of simple statements, and makes a new Cell from the result."""

from ascus.rewrite._node import Node, NodeType
from ascus.rewrite._tree import SymbolTree
from ascus.rewrite._values import ScopedValue, ValueType

__all__ = ["Node", "NodeType", "ScopedValue", "SymbolTree", "ValueType"]
