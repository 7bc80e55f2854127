"""Swaps the code of the user's functions for a rewritten form, for as long as a trace runs."""

from __future__ import annotations
import __future__

import ast
import copy
import functools
import gc
import itertools
import linecache
import pickle
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType

from ascus._compile import _flow
from ascus._compile._attempt import CodeKey
from ascus._compile._rewriting import FLOW, rewrite
from ascus._locks import fork_safe_lock

_WANTED = "<ascus wanted>"
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")

#: What each running trace wants rewritten. Traces overlap when one has waited too long for its turn.
_requests: list[frozenset[CodeKey]] = []
_originals: dict[FunctionType, CodeType] = {}
_lock = fork_safe_lock()


def _key_of(code: CodeType) -> CodeKey:
    return code.co_filename, code.co_firstlineno, code.co_name


def _nested_codes(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of every function defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_codes(constant)


def code_to_rewrite(frame: FrameType) -> CodeKey | None:
    """The code that runs in `frame`, if it can be rewritten and is not yet."""
    code = frame.f_code
    caller = frame.f_back
    while code.co_name in _COMPREHENSIONS and caller is not None:
        if any(constant is code for constant in caller.f_code.co_consts):
            code = caller.f_code
        caller = caller.f_back
    if any(constant is _flow for constant in code.co_consts) or code.co_name.startswith("."):
        return None
    linecache.lazycache(code.co_filename, frame.f_globals)
    return _key_of(code) if _rewritten(code, code.co_filename) is not None else None


@functools.lru_cache(maxsize=8)
def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source)


def _is_source_of(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first_line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
        return node.name == code.co_name and first_line == code.co_firstlineno
    if not isinstance(node, ast.Lambda) or code.co_name != "<lambda>" or node.lineno != code.co_firstlineno:
        return False
    # Several lambdas may share a line: this one's body is just what the instructions span.
    spans = [
        (a, c, b, d) for a, b, c, d in code.co_positions() if (c, d) != (0, 0) and None not in (a, b, c, d)
    ]
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return bool(spans) and start == min(span[:2] for span in spans) and end == max(span[2:] for span in spans)


def _holds_line(statement: ast.stmt, line: int) -> bool:
    first = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))
    return first <= line <= (statement.end_lineno or first)


def _excerpt(module: ast.Module, line: int) -> ast.Module:
    """A copy of just the statement around `line`. Compiled there, a function gets its own free variables."""
    kept: list[ast.stmt] = []
    for statement in module.body:
        if _holds_line(statement, line):
            kept.append(part := copy.copy(statement))
            if isinstance(part, ast.ClassDef):
                part.body = [member for member in part.body if _holds_line(member, line)] or part.body
    # Pickling is the quickest deep copy.
    return ast.Module(pickle.loads(pickle.dumps(kept)), [])


def _with_flow(code: CodeType) -> CodeType:
    constants = (
        _with_flow(item)
        if isinstance(item, CodeType)
        else _flow
        if isinstance(item, str) and item == FLOW
        else item
        for item in code.co_consts
    )
    return code.replace(co_consts=tuple(constants))


@functools.lru_cache(maxsize=1024)
def _rewritten(code: CodeType, file: str) -> CodeType | None:
    """None if there is no source. `file` is an argument because code from two files can be equal."""
    try:
        excerpt = _excerpt(_parse("".join(linecache.getlines(file))), code.co_firstlineno)
        node = next((node for node in ast.walk(excerpt) if _is_source_of(node, code)), None)
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            return None
        _mark_as_wanted(rewrite(node))
        flags = code.co_flags & __future__.annotations.compiler_flag
        compiled = compile(ast.fix_missing_locations(excerpt), file, "exec", flags, dont_inherit=True)
    except (SyntaxError, RecursionError):
        return None
    new = next(inner for inner in _nested_codes(compiled) if _WANTED in inner.co_consts)
    # A file that was edited since it was imported may hold another function at that line.
    count = code.co_argcount + code.co_kwonlyargcount
    is_same = new.co_freevars == code.co_freevars and new.co_varnames[:count] == code.co_varnames[:count]
    return _with_flow(new) if is_same else None


def _mark_as_wanted(node: ast.FunctionDef | ast.Lambda) -> None:
    """Gives the function a constant by which its code can be found."""
    mark = ast.Attribute(ast.Constant(_WANTED), "upper", ast.Load())
    if isinstance(node, ast.Lambda):
        node.body = ast.copy_location(ast.BoolOp(ast.And(), [mark, node.body]), node.body)
    else:
        node.body.insert(0, ast.copy_location(ast.Expr(mark), node.body[0]))


def _patched(code: CodeType, wanted: set[CodeKey]) -> CodeType:
    """`code` with those of its inner functions rewritten that are wanted; the same object if none is."""
    if _key_of(code) in wanted:
        return _rewritten(code, code.co_filename) or code
    constants = [_patched(item, wanted) if isinstance(item, CodeType) else item for item in code.co_consts]
    is_same = all(new is old for new, old in zip(constants, code.co_consts, strict=True))
    return code if is_same else code.replace(co_consts=tuple(constants))


def _live_functions(files: set[str]) -> list[FunctionType]:
    """Every function from these files. Nothing leads from a code object to the functions that run it."""
    # The list of all objects holds the tuples that other threads are building, and one of those fails if it
    # has to grow meanwhile. So the list is made and dropped within one call, in which no other thread runs.
    callables = list(filter(callable, itertools.chain.from_iterable(map(gc.get_objects, [None]))))
    return [item for item in callables if type(item) is FunctionType and item.__code__.co_filename in files]


def _serve_requests(functions: Iterable[FunctionType]) -> None:
    """Gives each function the code that the running traces want, which is its own if none wants another."""
    wanted = {key for request in _requests for key in request}
    for function in functions:
        original = _originals.pop(function, function.__code__)
        function.__code__ = _patched(original, wanted)
        if function.__code__ is not original:
            _originals[function] = original


@contextmanager
def rewritten(wanted: set[CodeKey]) -> Iterator[None]:
    """Meanwhile, every function that has or defines any of this code runs it rewritten."""
    request = frozenset(wanted)
    try:
        with _lock:
            _requests.append(request)
            _serve_requests(_live_functions({file for file, _, _ in request}))
        yield
    finally:
        with _lock:
            _requests.remove(request)
            _serve_requests(list(_originals))
